"""The models: what each is, and all of them side by side."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import StoredModel
from mixladder.report.blocks import Block, Code, Fold, Paragraph, Row, Table
from mixladder.results import Results
from mixladder.study.plan import RUNGS, model_names, primary_model
from mixladder.study.spec import Study
from mixladder.wording.findings import is_given
from mixladder.wording.glossary import generated_columns
from mixladder.wording.labels import column_label, component_label, grouping_label, term_label
from mixladder.wording.models import kind_of_model, structure_label, trouble_with
from mixladder.wording.numbers import bracketed, count, interval_name, number, percent, with_error
from mixladder.wording.privacy import subject_terms
from mixladder.wording.prose import capitalised, model_name, models_named

MOST_COLUMNS = 8
_TIE = 0.01  # in AIC, as between one model's several spellings
_STARS = (0.05, 0.01, 0.001)
_MEASURES = {
    "icc": "ICC",
    "pseudo_r2": "Pseudo-R²",
    "r2_outcome": "Pseudo-R², outcome",
    "r2_marginal": "Marginal R²",
    "r2_conditional": "Conditional R²",
}
_PARTS = {"zero": "Zeros", "dispersion": "Log dispersion"}

type Cells = Iterable[tuple[str, str]]  # one model's row labels and cells


def _rows_of(table: pd.DataFrame, model: str) -> list[Any]:
    return [] if table.empty else list(table[table["model"] == model].itertuples())


def _merged(title: str, models: Iterable[Cells]) -> list[Row]:
    """The labels of all models in one order: a new one follows the label before it in its own model."""
    columns = [dict(cells) for cells in models]
    labels: list[str] = []
    for column in columns:
        position = 0
        for label in column:
            if label not in labels:
                labels.insert(position, label)
            position = labels.index(label) + 1
    rows = [Row((label, *(column.get(label, "") for column in columns))) for label in labels]
    return [Row((title,), heading=True), *rows] if rows else []


def _factors(label: str) -> frozenset[str]:
    return frozenset(label.split(" × "))


def _aligned(models: Iterable[Cells]) -> list[Cells]:
    """Every term for every model: a × b and b × a as one, main effects first, a centred one by its source."""
    columns = [dict(cells) for cells in models]
    spellings: dict[frozenset[str], str] = {}
    kin: dict[frozenset[str], list[str]] = {}
    for label in (label for column in columns for label in column):
        if _factors(label) not in spellings:
            spellings[_factors(label)] = label
            kin.setdefault(_factors(label.replace(" (centred)", "")), []).append(label)
    labels = [label for source in sorted(kin, key=len) for label in kin[source]]
    respelt = [{spellings[_factors(label)]: cell for label, cell in column.items()} for column in columns]
    return [[(label, column.get(label, "")) for label in labels] for column in respelt]


class _Columns:
    """The parts of a model's column."""

    def __init__(self, study: Study, results: Results) -> None:
        self.results, self.sample = results, results.sample
        self.errors = study.report.uncertainty == "errors"

    def _rows(self, table: str, model: str) -> list[Any]:
        return _rows_of(self.results.table(table), model)

    def _estimate(self, row: Any) -> str:
        if not self.errors:
            return bracketed(row.estimate, row.lower, row.upper).replace(" to ", ", ")  # a narrower column
        return with_error(row.estimate, row.se).replace(
            " (", "*" * sum(row.p < each for each in _STARS) + " ("
        )

    def fixed(self, model: str, fit: Fit) -> Cells:
        cells = {row.term: self._estimate(row) for row in self._rows("fixed_effects", model)}
        cells |= dict.fromkeys(fit.not_estimable, "not estimable")
        hidden = subject_terms(fit, self.sample)
        return [(term_label(term, self.sample), cell) for term, cell in cells.items() if term not in hidden]

    def other(self, model: str, fit: Fit) -> Cells:
        hidden = subject_terms(fit, self.sample)
        for row in self._rows("thresholds", model):
            yield f"Threshold {row.term}", self._estimate(row)
        for row in self._rows("other_effects", model):
            if row.term not in hidden:
                yield (
                    f"{_PARTS.get(row.part, row.part)}: {term_label(row.term, self.sample)}",
                    self._estimate(row),
                )

    def variances(self, model: str, fit: Fit) -> Cells:
        for row in self._rows("variance_components", model):
            term, second = (each if is_given(each) else "" for each in (row.term, row.term2))
            if label := component_label(row.group, term, second, self.sample, "Variance"):
                is_correlation = second or not is_given(row.variance)
                yield label, number(row.sd_or_correlation, 2) if is_correlation else number(row.variance)

    def shares(self, model: str, fit: Fit) -> Cells:
        rows = self._rows("explained_variance", model)
        for measure, label in _MEASURES.items():
            for row in (row for row in rows if row.measure == measure):
                of = (
                    f", {grouping_label(row.group, self.sample)}".replace("Residual", "residual")
                    if is_given(row.group)
                    else ""
                )
                of += f": {term_label(row.term, self.sample)}" if is_given(row.term) else ""
                yield label + of, number(row.value, 3)

    def criteria(self, model: str, fit: Fit) -> Cells:
        for row in self._rows("comparison", model):
            for label, value in {"Deviance": row.deviance, "AIC": row.aic, "BIC": row.bic}.items():
                yield label, number(value, 1)
            yield "Parameters", count(row.parameters)
            yield "Observations", count(row.n)

    def kind(self, model: str, fit: Fit) -> Cells:
        yield "Family", fit.family_object.title
        yield "Residuals", structure_label(fit, self.sample)
        yield "Method", fit.method.upper()
        yield "Status", fit.status


def _table(study: Study, results: Results, fits: Mapping[str, Fit], part: int) -> Table:
    columns, sample = _Columns(study, results), results.sample
    spread = "standard error" if columns.errors else interval_name(study.level)
    parts = {
        f"Fixed effects: estimate ({spread})": _aligned(columns.fixed(*each) for each in fits.items()),
        f"Other parameters: estimate ({spread})": [columns.other(*each) for each in fits.items()],
        "Variance components": [columns.variances(*each) for each in fits.items()],
        "Shares of variance": [columns.shares(*each) for each in fits.items()],
        "Fit": [columns.criteria(*each) for each in fits.items()],
    }
    rows = [row for title, cells in parts.items() for row in _merged(title, cells)]
    kinds = _merged("", (columns.kind(*each) for each in fits.items()))[1:]
    rows += [row for row in kinds if len(set(row.cells[1:])) > 1 or "singular" in row.cells]
    methods = listing(dict.fromkeys(fit.method.upper() for fit in fits.values()))
    scales = listing(dict.fromkeys(filter(None, (fit.family_object.scale_words for fit in fits.values()))))
    notes = ["* p < 0.05, ** p < 0.01, *** p < 0.001."] * columns.errors
    notes += [f"Estimates, ICC and R² are on the {scales} scale."] * bool(scales)
    notes += ["ICC, intraclass correlation."] * any(row.cells[0].startswith("ICC") for row in rows)
    notes += ["A pseudo-R² is the share by which a variance fell from that of a simpler model."] * any(
        row.cells[0].startswith("Pseudo") and row.cells[0] != _MEASURES["r2_outcome"] for row in rows
    )
    notes += ["Deviance, AIC and BIC are by ML."] * (methods != "ML")
    ranking = results.table("comparison")
    if ranking[ranking["model"].isin(fits)]["set"].nunique() > 1:
        notes.append("These models differ in their rows, outcome or likelihood, so not all can be compared.")
    if any(subject_terms(fit, sample) for fit in fits.values()):
        notes.append("The fixed effects of single subjects are not shown.")
    outcomes = listing(dict.fromkeys(column_label(fit.outcome, sample) for fit in fits.values()))
    caption = f"Models of {outcomes}, fitted by {methods}{' (continued)' * bool(part)}"
    further = [name for name in ("thresholds", "other_effects") if len(results.table(name))]
    files = ("fixed_effects", *further, "variance_components", "explained_variance", "comparison")
    header = ("Model", *fits)
    return Table(f"taxonomy_{part + 1}" if part else "taxonomy", caption, header, tuple(rows), notes, files)


def models_of(study: Study, results: Results) -> list[StoredModel]:
    return [results.model(name) for name in model_names(study)]


def ladder_tables(study: Study, results: Results) -> list[Table]:
    fits = {model.name: model.fit() for model in models_of(study, results) if model.usable}
    width = MOST_COLUMNS if len(fits) <= MOST_COLUMNS else len(RUNGS)  # a whole ladder stays by itself
    return [
        _table(study, results, dict(each), part)
        for part, each in enumerate(batched(fits.items(), width, strict=False))
    ]


def rungs_in_words(models: Sequence[StoredModel]) -> str:
    """As in "A, unconditional means; B, unconditional growth"."""
    return "; ".join(
        f"{each.name}, {each.description}" for each in models if each.fitted and each.description
    )


def _outcomes(study: Study, results: Results) -> Iterator[str]:
    sample, primary = results.sample, results.fitted(primary_model(study)).name
    shares = results.table("explained_variance")
    if study.design.ladder and (
        own := [row for row in _rows_of(shares, "A") if row.measure == "icc" and is_given(row.group)]
    ):
        first, *others = (
            f"{percent(row.value)} at the {grouping_label(row.group, sample)} level" for row in own
        )
        latent = "" if results.model("A").fit().family_object.normal else "latent "
        levels = listing([first.replace(" at ", f" of the {latent}variance lay at ", 1), *others])
        yield f"Before any predictor was added, {levels}."
    ranking = results.table("comparison")
    for own in _rows_of(ranking, primary):
        best = ranking[(ranking["set"] == own.set) & (ranking["delta_aic"] < _TIE)]["model"].tolist()
        if primary in best:
            yield "The primary model had the lowest AIC."
        elif best and is_given(own.delta_aic):
            gap = number(own.delta_aic, 1)
            yield f"Model {model_name(best[0])} had the lowest AIC, {gap} below the primary model's."


def what_the_ladder_showed(study: Study, results: Results) -> str:
    return " ".join(_outcomes(study, results))


def _described(model: StoredModel, sample: Sample, said: set[str]) -> Iterator[Block]:
    """What was `said` of an earlier rung is not said again."""
    name = ": ".join(filter(None, [f"Model {model.name}", model.description]))
    if model.same_as:
        yield Paragraph(
            f"In this study it would repeat model {model.same_as}, so it is left out.", f"{name}."
        )
        return
    facts = [f"It is {kind_of_model(model.fit(), sample)}."] if model.fitted else []
    facts += [f"It uses only the rows where {model.spec.keep}."] * bool(model.spec.keep)
    facts += [*(trouble_with(model) or ()), *(model.fit().notes if model.fitted else ())]
    facts = [each for each in facts if each not in said or not (model.description and model.usable)]
    said.update(facts)
    yield Paragraph(" ".join(facts), f"{name}.") if facts else Paragraph(f"{name}.")
    yield Code(model.formula or "")


def ladder_blocks(study: Study, results: Results, tables: Sequence[Table]) -> Iterator[Block]:
    models, sample = models_of(study, results), results.sample
    rungs = f"The rungs are: {rungs_in_words(models)}. " * bool(rungs_in_words(models))
    yield Paragraph(f"{rungs}{what_the_ladder_showed(study, results)}".strip(), see=("taxonomy",))
    if absent := [each.name for each in models if not each.usable and not each.same_as]:
        yield Paragraph(
            f"{capitalised(models_named(absent))} gave no usable fit; the formulas below say why."
        )
    yield from tables
    glossary = generated_columns([each.formula for each in models if each.formula], sample)
    said = set[str]()
    described = [block for each in models for block in _described(each, sample, said)]
    yield Fold(
        "Each model's formula", [Paragraph(f"In the formulas, {glossary}." * bool(glossary)), *described]
    )
