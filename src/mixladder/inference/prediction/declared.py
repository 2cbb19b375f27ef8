"""The answers to the study file's `means`, as tables with a column `at_<name>` for each stated column."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from mixladder.errors import MixladderError, listing
from mixladder.inference.pooled import pooled
from mixladder.inference.prediction.averaging import Averaging
from mixladder.inference.prediction.means import MarginalMeans, answered
from mixladder.inference.prediction.prototypes import Prototypes
from mixladder.inference.prediction.reference_grid import Grid
from mixladder.inference.steps import MeansSettings
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.study.spec import MeansEntry
from mixladder.syntax.labels import label_of
from mixladder.wording.labels import column_label
from mixladder.wording.numbers import value_text

_ESTIMATE = ["estimate", "se", "df", "lower", "upper"]
_ADJUSTED = ["p_adjusted", "lower_adjusted", "upper_adjusted", "adjustment"]
_ALWAYS = {
    "means": ["slope", *_ESTIMATE, "note"],
    "contrasts": ["compare", "kind", "reference", *_ESTIMATE, "statistic", "p", *_ADJUSTED, "note"],
    "joint_tests": ["compare", "kind", "statistic", "df", "denominator_df", "p"],
}


@contextmanager
def naming(entry: MeansEntry) -> Iterator[None]:
    try:
        yield
    except MixladderError as error:
        raise MixladderError(f"means.{entry.name}, of model {entry.model}: {error}") from None


def check_means(settings: MeansSettings, results: Results) -> None:
    for entry in settings.entries:
        if (design := results.design(str(entry.model))) is None:
            continue
        prototypes = Prototypes(design, design.table, results.sample, results.transforms)
        with naming(entry):
            cases = Grid(prototypes, entry.question).cases
            Averaging(design, prototypes, entry.question.weights).matrix(
                design.formula.fixed, cases, cases[[]]
            )


def _conditions(found: MarginalMeans, results: Results) -> dict[str, str]:
    def label(name: str) -> str:
        return column_label(name, results.sample)

    held = (f"{label(name)} at {value_text(value)}" for name, value in found.held.items())
    return {
        "held": listing(held, 12),
        "averaged_over": listing(map(label, found.averaged), 12),
        "extrapolated": listing(map(label, found.extrapolated), 12),
    }


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    if not table.index.names[0]:
        return table
    return table.rename_axis([f"at_{name}" for name in table.index.names]).reset_index()


def _stacked(tables: list[pd.DataFrame], always: list[str]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    if "reference" in table and table["reference"].dtype == object:  # numbers in some rows, labels in others
        table["reference"] = table["reference"].map(label_of, na_action="ignore")
    stated = [name for name in table.columns if name.startswith("at_")]
    return table.reindex(columns=list(dict.fromkeys(["name", "model", *stated, *always, *table.columns])))


def declared_means(settings: MeansSettings, results: Results) -> Outputs:
    """An entry whose model has no usable fit has one row of `means`, whose note says why."""
    results = pooled(results)
    parts: dict[str, list[pd.DataFrame]] = {part: [] for part in _ALWAYS}
    for entry in settings.entries:
        model, request = results.fitted(str(entry.model)), entry.question
        about = {"name": entry.name, "model": model.name, "compare": request.compare, "slope": request.slope}
        if not model.usable:
            parts["means"].append(pd.DataFrame([about | {"note": model.left_out or model.fit().explanation}]))
            continue
        fit = model.fit(data=results.data)
        prototypes = Prototypes(fit, results.data, results.sample, results.transforms)
        with naming(entry):
            found = answered(fit, Grid(prototypes, request), settings.level)
        for part, tables in parts.items():
            if len(table := getattr(found, part)):
                more = _conditions(found, results) if part == "means" else {}
                tables.append(_flat(table).assign(**about, **more))
    return {part: _stacked(tables, _ALWAYS[part]) for part, tables in parts.items()}
