"""Within, between and contextual effects, and cross-level interactions as simple slopes."""

from pathlib import Path
from typing import Any

import pandas as pd

from mixladder.clusters.analysis import Clusters
from mixladder.clusters.rows import MOST_AVERAGED
from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.fitting.fit import Fit
from mixladder.report import blocks
from mixladder.report.figures.canvas import new_figure, save_figure, series_style, shorten, shorten_apart
from mixladder.report.figures.marks import draw_along
from mixladder.report.wording.labels import column_label
from mixladder.report.wording.numbers import (
    count,
    estimate_and_interval,
    number,
    p_value,
    value_text,
    with_interval,
)
from mixladder.report.wording.outcome import link_label

MOST_SENTENCES = 4
_HEADER = ("Estimate", "95% CI", "df", "p")


def _subject(row: Any, sample: Sample) -> str:
    label = column_label(row.predictor, sample)
    return label if pd.isna(row.level) else f"{label}: {row.level}"


def _size(row: Any) -> str:
    return with_interval(*estimate_and_interval(row.estimate, row.lower, row.upper))


def _row(label: str, row: Any) -> blocks.Row:
    numbers = *estimate_and_interval(row.estimate, row.lower, row.upper), number(row.df, 1), p_value(row.p)
    return blocks.Row((label, *numbers))


def _notes(fit: Fit) -> tuple[str, ...]:
    rows = "the rows" if fit.n <= MOST_AVERAGED else f"a random {count(MOST_AVERAGED)} rows"
    return (
        "Estimates are per unit of a number, or for a level against the reference.",
        f"Other interactions are averaged over {rows}. No adjustment for multiple comparisons.",
    )


def contextual_sections(found: Clusters, fit: Fit, sample: Sample) -> list[blocks.Section]:
    table = found.tables["contextual_effects"]
    model, scale = table["model"].iloc[0], link_label(fit, sample)
    rows, sentences = list[blocks.Row](), []
    for _, own in table.groupby(["predictor", "mean"], sort=False):
        within, between, contextual = effects = list[Any](own.itertuples())
        subject = _subject(within, sample)
        heading = f"{subject}, with {column_label(within.mean, sample)} as its mean"
        rows += [blocks.Row((heading,), True), *(_row(each.effect.capitalize(), each) for each in effects)]
        verdict = "lower than" if contextual.upper < 0 else "higher than" if contextual.lower > 0 else None
        sentences.append(
            f"For {subject}, the slope between clusters is {verdict or 'not clearly different from'} "
            f"that within them: {_size(between)} against {_size(within)}. The contextual effect, their "
            f"difference, is {_size(contextual)}."
        )
    meaning = (
        "Within compares rows of one cluster. Between compares clusters by their means. Contextual compares rows "
        "with the same value of their own, in clusters whose means differ by one unit (for a level, from none "
        "of the cluster to all of it)."
    )
    caption = f"Effects on the scale of {scale} under model {model}"
    content: tuple[blocks.Block, ...] = (
        *map(blocks.Paragraph, sentences[:MOST_SENTENCES]),
        blocks.Table(
            "contextual_effects", caption, ("Effect", *_HEADER), tuple(rows), (meaning, *_notes(fit))
        ),
    )
    return [blocks.Section("findings", f"Model {model}: within and between clusters", content, model)]


def _moderation_figure(
    found: Clusters, model: str, scale: str, sample: Sample, folder: Path
) -> blocks.Figure:
    figure, grid = new_figure(1, len(found.moderated), height=2.4, sharey=True, titles=False)
    for axes, ((predictor, moderator), lines) in zip(grid[0], found.moderated.items(), strict=True):
        labels = shorten_apart(list(map(value_text, lines.index)), 18)
        for index, (label, heights) in enumerate(zip(labels, lines.to_numpy(), strict=True)):
            draw_along(axes, lines.columns.tolist(), heights, label=f" {label}", **series_style(index))
        axes.legend(
            title=shorten(column_label(moderator, sample), 24), loc="best", ncols=1 + (len(lines) > 4)
        )
        axes.set_xlabel(column_label(predictor, sample))
    grid[0, 0].set_ylabel(f"Predicted {scale}")
    pairs = listing(f"{column_label(a, sample)} by {column_label(b, sample)}" for a, b in found.moderated)
    caption = (
        f"Predictions of model {model} for a typical cluster, averaged over the other predictors: {pairs}."
    )
    description = f"A line of predicted {scale} for each value of the moderator."
    return save_figure(figure, folder, f"{model}_simple_slopes", caption, description)


def slope_sections(
    found: Clusters, model: str, fit: Fit, sample: Sample, folder: Path
) -> list[blocks.Section]:
    """None without a cross-level interaction."""
    if not found.moderated:
        return []
    table, scale = found.tables["cross_level_slopes"], link_label(fit, sample)
    rows, sentences = list[blocks.Row](), []
    for _, own in table.groupby(["predictor", "moderator", "level"], sort=False, dropna=False):
        slopes = list[Any](own.itertuples())
        subject, moderator = _subject(slopes[0], sample), column_label(slopes[0].moderator, sample)
        cases = [f"{moderator} = {value_text(slope.at)}" for slope in slopes]
        rows += [blocks.Row((f"{subject}, by {moderator}",), True), *map(_row, cases, slopes, strict=False)]
        sizes = listing((f"{_size(slope)} at {case}" for slope, case in zip(slopes, cases, strict=True)), 4)
        sentences.append(f"The slope for {subject} is {sizes}.")
    notes = (
        "A numeric moderator is set at its quartiles over the clusters, unless it has few values.",
        *_notes(fit),
    )
    caption = f"Simple slopes of {scale} under model {model}"
    content: tuple[blocks.Block, ...] = (
        *map(blocks.Paragraph, sentences[:MOST_SENTENCES]),
        _moderation_figure(found, model, scale, sample, folder),
        blocks.Table("cross_level_slopes", caption, ("Slope", *_HEADER), tuple(rows), notes),
    )
    return [blocks.Section("findings", f"Model {model}: cross-level interactions", content, model)]
