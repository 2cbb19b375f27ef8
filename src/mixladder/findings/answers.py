"""The answers to a study's questions, from any fit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.findings.changes import predict
from mixladder.findings.questions import Question, ask
from mixladder.findings.steps import FindingsSettings
from mixladder.findings.times import visits
from mixladder.fitting.fit import Fit
from mixladder.fitting.rubin import INFORMATION
from mixladder.inference.pooled import pooled
from mixladder.inference.prediction.averaging import AS_SAMPLED, Averaging
from mixladder.inference.prediction.contrasts import contrast_table
from mixladder.inference.prediction.means import predicted
from mixladder.inference.prediction.prototypes import Prototypes
from mixladder.inference.prediction.reference_grid import Grid
from mixladder.inference.prediction.scales import Scale, ends_of, scale_of, with_ratios
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.syntax.labels import is_number, label_of

NUMBERS = ("estimate", "se", "df", "lower", "upper", "p")
WHAT = (
    *("model", "declared", "value", "reference", "group"),
    *("moderator", "moderator_value", "moderator_reference", "moderates", "given", "any_time"),
)
COLUMNS = (
    *("rank", "kind", "predictor", "comparison", "since", "at", "scale", *NUMBERS, "standardised", *WHAT),
    *("level", "adjustment", "p_unadjusted", "interval", "ratio_name", *ends_of("ratio")),
    *("standardised_lower", "standardised_upper", "conclusion", "margin", "non_inferior", "note"),
)


def _tested(
    questions: Sequence[Question], averaging: Averaging, prototypes: Prototypes
) -> tuple[pd.DataFrame, np.ndarray]:
    """The tests of questions of one request, or that state the same columns; and their weights on the coefficients."""
    first = questions[0]
    if not first.request:
        predictions, weights = predict(averaging, [each.cases for each in questions], first.level)
        return predictions.contrasts(weights), weights @ predictions.x
    grid, rows = Grid(prototypes, first.request), [each.row for each in questions]
    predictions = predicted(averaging.fit, grid, first.level)
    if not grid.comparisons:
        return predictions.contrasts(grid.rows[rows]), grid.rows[rows] @ predictions.x
    table = contrast_table(predictions, grid).iloc[rows]
    table = table.assign(p_unadjusted=table["p"], **{name: table[f"{name}_adjusted"] for name in NUMBERS[3:]})
    return table, np.array([grid.comparisons[row].weights for row in rows]) @ predictions.x


def _tests(
    questions: Sequence[Question], fit: Fit, prototypes: Prototypes
) -> Iterator[tuple[dict, np.ndarray]]:
    averaging = Averaging(fit, prototypes.holding_predictors(), AS_SAMPLED)
    for _, batch in groupby(questions, lambda each: each.request or {*each.cases[0].stated}):
        alike = list(batch)
        try:
            fit.require_usable()
            table, weights = _tested(alike, averaging, prototypes)
        except MixladderError as error:
            yield from [({"note": str(error)}, np.full(len(fit.terms), np.nan))] * len(alike)
        else:
            weights[table["estimate"].isna().to_numpy()] = np.nan
            yield from zip(table.to_dict("records"), weights, strict=True)


def _prototypes(fit: Fit, results: Results, data: pd.DataFrame | None) -> Prototypes:
    """A refit may hold only its own columns, and others behind them are needed to set them."""
    data = results.data if data is None else data
    is_whole = isinstance(fit.source, pd.DataFrame) and len(fit.source) == fit.n
    own: Any = fit.source if is_whole else fit.design.table
    if own is not data:
        own = own.join(data[data.columns.difference(own.columns)])
    return Prototypes(fit, own, results.sample, results.transforms)


def coefficient_weights(questions: Sequence[Question], fit: Fit, results: Results) -> np.ndarray:
    """For each question, the weights on the fit's coefficients that give its estimate; NaN where there is none."""
    rows = [weights for _, weights in _tests(questions, fit, _prototypes(fit, results, None))]
    return np.reshape(rows, (len(questions), len(fit.terms))) @ np.linalg.inv(fit.uncentring)


def outcome_sd(fit: Fit, prototypes: Prototypes) -> float:
    """The outcome's standard deviation at one time, on the model's scale. docs/findings.md defines it."""
    if fit.is_linear:
        values, latent = prototypes.response(fit.spec).y, 0.0
    else:
        values = fit.design.x @ fit.coefficients
        latent = fit.residual_variance + sum(grouping.mean_variance for grouping in fit.groupings)
    if prototypes.time is None:
        return float(np.sqrt(np.var(values, ddof=1) + latent))
    time = prototypes.data[prototypes.time]
    if visits(prototypes) or not is_number(time):
        codes, times = pd.factorize(time)
        average, used = (np.bincount(codes, values) / np.bincount(codes))[codes], len(times)
    else:
        average, used = np.polynomial.Polynomial.fit(time, values, 1)(time.to_numpy()), 2
    return float(np.sqrt(((values - average) ** 2).sum() / (len(values) - used) + latent))


def _comparison(question: Question) -> str:
    def pair(value: str, reference: str) -> str:
        return f"{value} - {reference}" if value else "one unit more"

    if question.kind == "change" and question.since is not None:
        return pair(label_of(question.at), label_of(question.since))
    by = f", by {question.moderator}: {pair(question.moderator_value, question.moderator_reference)}"
    return pair(question.value, question.reference) + by * bool(question.moderator)


def conclusion_of(lower: float, upper: float) -> str:
    return "higher" if lower > 0 else "lower" if upper < 0 else "" if np.isnan(lower) else "unclear"


def _non_inferior(margin: float | None, lower: float, upper: float, scale: Scale) -> str:
    """Whether the interval lies wholly on the better side of the margin, which is that of no difference."""
    if margin is None or np.isnan(lower) or (scale.ratio and margin <= 0):  # a refit may be on another scale
        return ""
    limit = np.log(margin) / np.log(scale.base) if scale.ratio else margin
    return "yes" if (lower > limit if limit < 0 else upper < limit) else "no"


def _profiled(fit: Fit, weights: np.ndarray, level: float) -> dict[str, object]:
    """The interval and p by the likelihood ratio, or nothing if they cannot be found."""
    from mixladder.fitting.profiles import CoefficientProfile  # the optimiser is slow to import

    with suppress(MixladderError):
        profile = CoefficientProfile(fit, weights)
        (lower, upper), p = profile.interval(level), profile.p()
        if not np.isnan([lower, upper, p]).any():
            return {"lower": lower, "upper": upper, "p": p, "interval": "profile"}
    return {}


def answer(
    questions: Sequence[Question],
    fit: Fit,
    results: Results,
    data: pd.DataFrame | None = None,
    exact: bool = True,
) -> pd.DataFrame:
    """A row of `COLUMNS` for each question, from this fit whatever its rows, outcome or family.

    `data` stands in for `results.data`. Without `exact`, a carry-over keeps Wald's interval.
    """
    fit = fit.centred
    prototypes, scale = _prototypes(fit, results, data), scale_of(fit, results.transforms)
    information = INFORMATION if fit.imputations else ()
    sd, rows = outcome_sd(fit, prototypes) if fit.usable else np.nan, []
    for question, (test, weights) in zip(questions, _tests(questions, fit, prototypes), strict=True):
        row = {name: getattr(question, name) for name in Question.__struct_fields__ if name in COLUMNS}
        row |= {name: test.get(name, np.nan) for name in NUMBERS + information} | {"interval": "wald"}
        if exact and not information and question.kind == "carry_over" and np.isfinite(row["se"]):
            row |= _profiled(fit, weights, question.level)
        lower, upper = row["lower"], row["upper"]
        sizes = zip(ends_of("standardised"), ends_of("estimate"), strict=True)
        rows.append(
            row
            | {size: row[name] * question.spread / sd for size, name in sizes}
            | {
                "comparison": _comparison(question),
                "adjustment": test.get("adjustment", "none"),
                "p_unadjusted": test.get("p_unadjusted", row["p"]),
                "conclusion": conclusion_of(lower, upper),
                "non_inferior": _non_inferior(question.margin, lower, upper, scale),
                "note": test["note"] or question.note,
            }
        )
    table = pd.DataFrame(rows, columns=COLUMNS + information).astype(
        dict.fromkeys([*NUMBERS, "margin"], float)
    )
    return _tidy(with_ratios(table, scale).assign(scale=scale.name, ratio_name=scale.ratio))


def with_one_kind_of_time(table: pd.DataFrame) -> pd.DataFrame:
    """With times that are all numbers or, where any visit is a label, all text."""
    times = table[["since", "at"]]
    if any(isinstance(time, str) for time in times.to_numpy().flat):
        times = times.map(label_of, na_action="ignore").astype("str")
    else:
        times = times.astype(float)
    return table.assign(since=times["since"], at=times["at"])


def _tidy(table: pd.DataFrame) -> pd.DataFrame:
    return with_one_kind_of_time(table).assign(rank=np.arange(1, len(table) + 1))


def check_margins(settings: FindingsSettings, results: Results) -> None:
    stated = [(f"means.{each.name}", each.model, each.question.margin) for each in settings.entries]
    for key, model, margin in [("design", settings.primary, settings.margin), *stated]:
        if margin is not None and (design := results.design(str(model))):
            is_ratio = bool(scale_of(design, results.transforms).ratio)
            if margin == is_ratio or (is_ratio and margin <= 0):
                wanted = "a ratio, such as 0.8 or 1.25" if is_ratio else "a difference, such as -3 or 3"
                raise MixladderError(
                    f"{key}.margin is {margin:g}, and must be the value to rule out: {wanted}."
                )


def find(settings: FindingsSettings, results: Results) -> Outputs:
    check_margins(settings, results)
    results = pooled(results)
    questions = ask(settings, results)
    tables = [
        answer(list(own), results.fitted(model).fit(data=results.data), results)
        for model, own in groupby(questions, lambda each: each.model)
    ]
    table = _tidy(pd.concat(tables, ignore_index=True)) if tables else pd.DataFrame(columns=COLUMNS)
    return {"findings": table, "questions": questions}
