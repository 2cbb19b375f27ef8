"""Differences and ratios of risks or means, for a population like the sample."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.report.blocks import Block, Figure, Paragraph, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.findings import is_given
from mixladder.wording.labels import column_label, level_labels, time_label
from mixladder.wording.models import outcome_words
from mixladder.wording.numbers import bracketed, interval_name, number, value_text
from mixladder.wording.prose import capitalised

TITLE = "Effects on the population"


def measure_of(effects: pd.DataFrame) -> str:
    return str(effects["kind"].iloc[0]).removesuffix("_difference")


def comparison_label(row: Any, sample: Sample) -> str:
    """As in "treatment, drug vs placebo, at month 5"."""
    label = column_label(row.predictor, sample)
    sides = " vs ".join(level_labels([row.value, row.reference], label)) if is_given(row.value) else ""
    parts = [label, sides or f"{value_text(row.step)} more"]
    parts += [f"at {time_label(row.at, sample)}"] if is_given(row.at) else []
    return ", ".join(parts + [f"reaching {row.at_least}"] * is_given(row.at_least))


def summary(study: Study, results: Results) -> Iterator[Block]:
    return (each for each in findings(study, results) if isinstance(each, Paragraph))


def findings(study: Study, results: Results) -> Iterator[Block]:
    if (effects := results.table("population_effects")).empty:
        return
    sample, rows, ends = results.sample, list(effects.itertuples()), interval_name(study.level)
    measure, outcome = (
        measure_of(effects),
        outcome_words(results.fitted(effects["model"].iloc[0]).fit(), sample),
    )
    labels = [comparison_label(row, sample) for row in rows]
    differences = list(map(bracketed, effects["estimate"], effects["lower"], effects["upper"], strict=True))
    ratios = [
        bracketed(*row, ratio=True) for row in effects[["ratio", "ratio_lower", "ratio_upper"]].to_numpy()
    ]
    # Of an ordered outcome's categories, the middle one gets the sentence.
    told = effects["at_least"].nunique() // 2
    yield Paragraph(
        f"Averaged over the sample ({labels[told]}), the {measure} difference in {outcome} was "
        f"{differences[told]} and the {measure} ratio {ratios[told]}, with {ends}s in brackets.",
        see=("population_effects",),
    )
    columns = {
        "Comparison": labels,
        f"{capitalised(measure)}s": [
            f"{number(a)} vs {number(b)}" for a, b in effects[["mean", "reference_mean"]].to_numpy()
        ],
        f"Difference ({ends})": differences,
        f"Ratio ({ends})": ratios,
    }
    yield Table.of("population_effects", f"Population-average effects on {outcome}.", columns)
    caption = f"Population-average {measure} differences in {outcome}, with {ends}s."
    yield Figure("population_differences", caption, "Points with intervals, beside a line of no difference.")


def methods(study: Study, results: Results) -> Iterator[Paragraph]:
    if len(effects := results.table("population_effects")):
        yield Paragraph(
            f"Population-average {measure_of(effects)}s were predicted with everyone at each value of a predictor, and "
            "averaged over any random effects and then over the sample. Their intervals are by the delta method, and "
            "allow for the uncertainty of the coefficients and of any variances.",
            "Standardisation.",
        )
