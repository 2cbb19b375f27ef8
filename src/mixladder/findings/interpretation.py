"""The primary model's predictions, its means at each visit and its joint tests, averaged as the findings are."""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
import pandas as pd

from mixladder.findings import population
from mixladder.findings.changes import Case, Sum, between, changes_of, compared_levels, crossed, predict
from mixladder.findings.questions import asked_about, grouping_predictors, prototypes_of, times_of
from mixladder.findings.steps import FindingsSettings
from mixladder.findings.times import visits
from mixladder.fitting.fit import Fit
from mixladder.fitting.wald import FTest
from mixladder.inference.pooled import pooled
from mixladder.inference.prediction.averaging import AS_SAMPLED, Averaging
from mixladder.inference.prediction.predictions import Predictions
from mixladder.inference.prediction.prototypes import Prototypes, Value
from mixladder.inference.prediction.scales import ends_of, scale_of, with_ratios
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.syntax.labels import is_number, label_of

MOST_VISITS = 12
_IN_CHANGE = "difference_in_change"
_TESTS = ("estimate", "se", "df", "lower", "upper")
_COLUMNS = {
    "predictions": ("predictor", "value", "time", *_TESTS, "note", *ends_of("shown"), "shown_as"),
    "visits": (
        *("predictor", "at", "value", "n", "observed_mean", "observed_sd", *ends_of("mean")),
        *("reference", *_TESTS, "p", *ends_of("ratio"), "level"),
    ),
    "finding_tests": ("kind", "predictor", *FTest._fields),
    "ratios": ("term", "ratio", "lower", "upper", "p"),
    "population_effects": population.COLUMNS,
}


def _shown(predictions: Predictions, averaging: Averaging) -> pd.DataFrame:
    """The means, with the scale that is nearest to what was observed as `shown`."""
    means = predictions.means()
    scale = next(name for name in ("averaged", "typical", "geometric", "estimate") if name in means)
    name = "geometric mean" if scale == "geometric" else averaging.fit.family_object.mean_name
    return means.assign(
        **dict(zip(ends_of("shown"), means[ends_of(scale)].to_numpy().T, strict=True)), shown_as=name
    )


def _times(prototypes: Prototypes) -> list[Value]:
    """Observed times up to that of the findings, so that no curve goes where few are left."""
    if not (prototypes.time and (times := times_of(prototypes))):
        return []
    grid = prototypes.grid(prototypes.time)
    if is_number(prototypes.data[prototypes.time]):
        return [*(time for time in grid if float(time) < float(times[1])), times[1]]
    return grid[: grid.index(times[1]) + 1]


def _drawn(prototypes: Prototypes, name: str, over_time: bool) -> list[Value]:
    if prototypes.is_discrete(name):
        return compared_levels(prototypes, name)
    if not (parts := prototypes.stand_ins(name)):
        return prototypes.contrasted(name) if over_time else prototypes.grid(name)
    usual = prototypes.data[name].mean() - prototypes.data[parts[0].column].mean()
    return [value + usual for value in prototypes.grid(parts[0].column)]


def _curves(averaging: Averaging, times: list[Value], level: float) -> Iterator[pd.DataFrame]:
    prototypes = averaging.prototypes
    for name in (*asked_about(prototypes), *[""] * bool(times)):
        over_time = bool(times) and (not name or changes_of(prototypes, name)[0].kind == "difference")
        axes = {name: _drawn(prototypes, name, over_time)} if name else {}
        axes |= {str(prototypes.time): times} if over_time else {}
        cases = pd.DataFrame(product(*axes.values()), columns=list(axes))
        table = _shown(Predictions(averaging, prototypes.in_parts(cases), level), averaging)
        if name:
            table = table.assign(predictor=name, value=cases[name].map(label_of))
        yield table.assign(time=cases[prototypes.time]) if over_time else table


def _visits(averaging: Averaging, level: float) -> Iterator[pd.DataFrame]:
    """For the first predictor that puts subjects in groups."""
    prototypes, time = averaging.prototypes, str(averaging.prototypes.time)
    names = (name for name in grouping_predictors(prototypes) if name in prototypes.predictors)
    name = next(names, None)
    if not (name and prototypes.time and 0 < len(times := visits(prototypes)) <= MOST_VISITS):
        return
    levels, response = compared_levels(prototypes, name), prototypes.response(averaging.fit.spec)
    cases = pd.DataFrame(product(times, levels), columns=[time, name])
    predictions = Predictions(averaging, cases, level)
    against_first = np.eye(len(levels)) - np.eye(len(levels))[0]
    table = predictions.contrasts(np.kron(np.eye(len(times)), against_first)).assign(
        reference=label_of(levels[0])
    )
    rows = pd.Series(response.y / response.trials + response.family.ordered, prototypes.data.index)
    seen = rows.groupby([prototypes.data[time], prototypes.data[name]], observed=True).agg(
        ["size", "mean", "std"]
    )
    counts, means, sds = seen.reindex(pd.MultiIndex.from_frame(cases)).to_numpy().T
    shown = _shown(predictions, averaging)[ends_of("shown")].set_axis(ends_of("mean"), axis="columns")
    about = {"predictor": name, "at": cases[time], "value": cases[name].map(label_of), "level": level}
    table = table[cases[name] != levels[0]].reindex(cases.index).join(shown)
    yield table.assign(**about, n=np.nan_to_num(counts).astype(int), observed_mean=means, observed_sd=sds)


def _joint_tests(averaging: Averaging, times: list[Value], level: float) -> Iterator[pd.DataFrame]:
    """Those that say more than one finding does: over three or more levels, or over a curve."""
    prototypes, time = averaging.prototypes, str(averaging.prototypes.time)
    if not prototypes.time_is_label:
        times = times[:: -(-len(times) // MOST_VISITS) or 1]
    each_time: list[Sum] = [(Case(1.0, {time: at}),) for at in times] or [(Case(),)]
    courses = [between(time, at, times[0]) for at in times[1:]]
    wanted: dict[tuple[str, str, str], list] = {}
    for name in asked_about(prototypes):
        for change in changes_of(prototypes, name, every_level=True):
            varies = bool(times) and prototypes.interact(change.columns, [time])
            kinds = {_IN_CHANGE: courses * varies, change.kind: each_time if varies else each_time[:1]}
            for kind, sums in kinds.items():
                wanted.setdefault((kind, name, change.group), []).extend(
                    crossed(change.cases, each) for each in sums
                )
    for (kind, name, group), sums in (wanted | {("change", time, ""): courses}).items():
        if len(sums) > 1:
            predictions, weights = predict(averaging, sums, level)
            test = predictions.joint_test(weights[predictions.estimable(weights)])
            # Two straight lines differ in a level and a slope, each of which is a finding.
            if test.df > 1 + (kind != _IN_CHANGE and bool(wanted.get((_IN_CHANGE, name, group)))):
                yield pd.DataFrame([{"kind": kind, "predictor": name} | test._asdict()])


def _ratios(fit: Fit, results: Results, level: float) -> Iterator[pd.DataFrame]:
    if (scale := scale_of(fit, results.transforms)).ratio:
        table = with_ratios(fit.test(np.eye(len(fit.terms)), level=level), scale)[[*ends_of("ratio"), "p"]]
        yield table.set_axis(_COLUMNS["ratios"][1:], axis="columns").assign(term=fit.terms)


def interpret(settings: FindingsSettings, results: Results) -> Outputs:
    results = pooled(results)
    model, level = results.fitted(settings.primary), settings.level
    found: dict[str, Iterable[pd.DataFrame]] = {}
    if model.usable:
        fit = model.fit(data=results.data)
        averaging = Averaging(fit, prototypes_of(results, model.name).holding_predictors(), AS_SAMPLED)
        times = _times(averaging.prototypes)
        found = {
            "predictions": _curves(averaging, times, level),
            "visits": _visits(averaging, level),
            "finding_tests": _joint_tests(averaging, times, level),
            "ratios": _ratios(fit, results, level),
            "population_effects": population.population_effects(averaging, level),
        }
    outputs = {}
    for name, columns in _COLUMNS.items():
        table = pd.DataFrame([row for part in found.get(name, ()) for row in part.to_dict("records")])
        further = table.columns.difference(columns, sort=False) if name == "predictions" else ()
        outputs[name] = table.assign(model=model.name).reindex(columns=["model", *columns, *further])
    return outputs
