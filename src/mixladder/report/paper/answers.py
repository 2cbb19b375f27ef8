"""The findings: as sentences, as the main table, and visit by visit."""

from collections.abc import Iterator, Sequence

import pandas as pd

from mixladder.errors import listing
from mixladder.report.blocks import Figure, Table
from mixladder.results import Results
from mixladder.study.plan import primary_model
from mixladder.study.spec import Study
from mixladder.wording.findings import (
    Finding,
    finding_label,
    finding_rows,
    finding_sentences,
    is_adjusted,
    is_given,
)
from mixladder.wording.labels import column_label, level_labels, time_label
from mixladder.wording.models import outcome_words, unlogged
from mixladder.wording.numbers import MISSING, bracketed, count, degrees, interval_name, number, p_value
from mixladder.wording.prose import capitalised, model_name

_ADJUSTMENTS = {"fdr": "Benjamini and Hochberg", "bh": "Benjamini and Hochberg", "sidak": "Šidák"}


def adjustments(findings: Sequence[Finding]) -> str:
    """As in "Dunnett's method". Empty if no finding is adjusted."""
    methods = dict.fromkeys(row.adjustment for row in findings if is_adjusted(row))
    return listing(f"{_ADJUSTMENTS.get(each, each.capitalize())}'s method" for each in methods)


def sentences(study: Study, results: Results, most: int) -> list[str]:
    findings, primary = results.table("findings"), primary_model(study)
    return finding_sentences(findings, most, results.fitted, primary, results.sample, results.transforms)


def conditional(results: Results) -> str:
    """What must be known of a mixed model's odds ratios, which can be far larger than the raw data suggest."""
    models = map(results.fitted, dict.fromkeys(results.table("findings").get("model", ())))
    fits = (model.fit() for model in models if model.fitted)
    return (
        "These compare subjects or clusters with the same random effects; between whole populations the "
        "differences would be smaller."
    ) * any(fit.groupings and fit.family_object.fixed_scale for fit in fits)


def joint_tests(results: Results) -> Iterator[str]:
    for row in results.table("finding_tests").itertuples():
        label = column_label(row.predictor, results.sample)
        what = {
            "change": "no change over time",
            "difference": f"no difference by {label}{' at any time' * results.sample.over_time}",
        }.get(row.kind, f"no difference in change by {label}")
        if is_given(row.p):
            statistic = f"F({count(row.df)}, {degrees(row.denominator_df)}) = {number(row.statistic, 2)}"
            yield f"The joint test of {what} gave {statistic}, {p_value(row.p, named=True)}."


def _effect(row: Finding, ratio: bool) -> str:
    if ratio:
        return bracketed(row.ratio, row.ratio_lower, row.ratio_upper, ratio=True)
    return bracketed(row.estimate, row.lower, row.upper)


def findings_table(study: Study, results: Results) -> Table:
    sample, rows = results.sample, finding_rows(results.table("findings"))
    adjusted = [is_adjusted(row) for row in rows]
    ends = interval_name(study.level, adjusted=all(adjusted))
    remarks = {
        note: "†" * place for place, note in enumerate(dict.fromkeys(row.note for row in rows if row.note), 1)
    }
    marks = [remarks.get(row.note, "") for row in rows]
    ratios = dict.fromkeys(row.ratio_name for row in rows if row.ratio_name)
    scales = listing(dict.fromkeys(row.scale.replace("_", "-") for row in rows if row.scale != "outcome"))
    columns = {"Finding": [finding_label(row, sample) + mark for row, mark in zip(rows, marks, strict=True)]}
    for name in ratios:
        columns[f"{capitalised(name)} ({ends})"] = [
            _effect(row, True) * (row.ratio_name == name) for row in rows
        ]
    columns[f"Estimate ({ends})"] = [_effect(row, False) for row in rows]
    columns["Adjusted p" if all(adjusted) else "p"] = [p_value(row.p) for row in rows]
    if any(is_given(row.standardised) for row in rows):
        columns["Standardised"] = [number(row.standardised, 2) for row in rows]
    if any(row.non_inferior for row in rows):
        columns["Non-inferior"] = [row.non_inferior for row in rows]
    models = [results.fitted(row.model).name for row in rows]
    notes = ["CI, confidence interval.", *[f"Estimates are on the {scales} scale."] * bool(scales)]
    notes += filter(None, [conditional(results)])
    notes += ["A standardised size is in standard deviations of the outcome."] * ("Standardised" in columns)
    notes += [f"What is adjusted allows for several comparisons, by {adjustments(rows)}."] * any(adjusted)
    notes += (f"{mark} {note}" for note, mark in remarks.items())
    several = len(set(models)) > 1
    caption = "Findings" + (f" for {column_label(sample.outcome, sample)}" if sample.outcome else "")
    caption += "" if several or not models else f", from model {model_name(models[0])}"
    kinds = [
        f"{'adjusted' if each else 'unadjusted'} CI and p" * (len(set(adjusted)) > 1) for each in adjusted
    ]
    names = (f"model {model_name(name)}" * several for name in models)
    under = [capitalised(", ".join(filter(None, pair))) for pair in zip(names, kinds, strict=True)]
    return Table.of("findings", caption, columns, under=under, notes=notes)


def visits_table(study: Study, results: Results) -> Table:
    """A trial's efficacy table."""
    sample, visits = results.sample, results.table("visits")
    if visits.empty:
        return Table("visits", "", (), ())
    rows, ends, first = list(visits.itertuples()), interval_name(study.level), visits.iloc[0]
    label, ratio = column_label(first["predictor"], sample), visits["ratio"].notna().any()
    ratios = results.table("findings").get("ratio_name", pd.Series()).dropna()
    measure = capitalised(next(filter(None, ratios), "ratio")) if ratio else "Difference"
    names = level_labels(visits["value"], label)
    columns = {
        label: names,
        "n": [count(row.n) for row in rows],
        f"Adjusted {_shown_as(results)} ({ends})": [
            bracketed(row.mean, row.mean_lower, row.mean_upper) for row in rows
        ],
        f"{measure} ({ends})": [
            _effect(row, ratio) if is_given(row.reference) and row.reference != row.value else ""
            for row in rows
        ],
        "p": [p_value(row.p).replace(MISSING, "") for row in rows],
    }
    reference = listing(
        dict.fromkeys(
            name for name, row in zip(names, rows, strict=True) if row.value in set(visits["reference"])
        )
    )
    note = (
        f"n counts those observed at the visit. Comparisons are with “{reference}”, in model "
        f"{model_name(first['model'])}, and do not allow for there being several."
    )
    caption = f"{'Efficacy' if study.design.randomised else 'The groups'} at each visit, by {label}"
    under = [capitalised(time_label(row.at, sample)) for row in rows]
    return Table.of("visits", caption, columns, under=under, notes=[note])


def _shown_as(results: Results) -> str:
    return str(next(iter(results.table("predictions").get("shown_as", ())), "mean"))


def main_points(results: Results) -> pd.DataFrame:
    """The predictions for the first finding that has any."""
    points = results.table("predictions")
    if points.empty or (points := points.dropna(subset="shown")).empty:
        return points
    points = points.astype({"predictor": object, "value": object}).fillna({"predictor": "", "value": ""})
    wanted = [*results.table("findings").get("predictor", ()), *points["predictor"]]
    chosen = points[points["predictor"] == next(name for name in wanted if name in set(points["predictor"]))]
    return chosen[chosen["model"] == chosen["model"].iloc[0]]


def predicted_label(points: pd.DataFrame, results: Results) -> str:
    """As in "Probability of relapse"."""
    shown, fit = points["shown_as"].iloc[0], results.fitted(points["model"].iloc[0]).fit()
    outcome = (
        unlogged(fit, results.sample, results.transforms)
        if shown == "geometric mean"
        else outcome_words(fit, results.sample)
    )
    return capitalised(f"{shown} {outcome}" if shown.endswith("mean") else f"{shown} of {outcome}")


def main_figure(study: Study, results: Results) -> Figure:
    sample = results.sample
    if (points := main_points(results)).empty:
        return Figure("main_figure", "", "")
    first, over_time = points.iloc[0], points["time"].notna().any()
    ends = interval_name(study.level, kind="confidence intervals")
    what = predicted_label(points, results)
    by = [first["predictor"], (sample.time or sample.visit) if over_time else ""]
    subject = f"{what} by {listing(column_label(name, sample) for name in by if name)}"
    caption = f"{subject}, from model {model_name(first['model'])}, with {ends}."
    return Figure("main_figure", caption, f"A plot. {subject}. Its points are in tables/predictions.csv.")
