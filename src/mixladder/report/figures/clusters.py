"""The clusters: pooling, their lines, the variance along the slopes, and their random effects in rank order."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from mixladder.data.sample import Sample
from mixladder.report.figures.canvas import (
    BLUE,
    GREY,
    ORANGE,
    figure_files,
    new_figure,
    new_panels,
    series_style,
    shorten,
    shorten_apart,
)
from mixladder.report.figures.marks import draw_along
from mixladder.results import Results
from mixladder.steps import NoSettings, Outputs
from mixladder.wording.labels import column_label, effects_label, grouping_label
from mixladder.wording.numbers import value_text
from mixladder.wording.prose import capitalised

MOST_DRAWN, MOST_PANELS, MOST_CURVES = 200, 6, 3
_FEW = 40  # groups, which get larger marks
_KINDS = {"complete": "Complete pooling", "none": "No pooling", "partial": "Partial pooling"}


def _opacity(lines: int) -> float:
    return float(np.clip(4 / np.sqrt(lines), 0.25, 0.9))


def _values(column: pd.Series, name: str, sample: Sample) -> pd.Series:
    """Numbers are text in a table that also has a predictor with labels."""
    return column if sample.columns[name].levels else column.astype(float)


def _pooling(means: pd.DataFrame, words: pd.Series, sample: Sample) -> Figure:
    figure, grid = new_figure(1, 2, height=2.0, sharey=True)
    (sides, by_size), sizes, alpha = grid[0], means["rows"].to_numpy(), _opacity(len(means))
    heights = means[["none", "partial", "complete"]].to_numpy().T
    draw_along(sides, ["None", "Partial", "Complete"], heights, color=BLUE, lw=0.8, alpha=alpha, markersize=0)
    mean = words["mean"] + " per unit of exposure" * bool(words["exposure"])
    sides.set(title="Three estimates of each mean", xlabel="Pooling", ylabel=mean)
    by_size.axhline(heights[2, 0], color=GREY, linestyle="--", linewidth=1)
    by_size.vlines(sizes, *heights[:2], color=GREY, linewidth=0.6, alpha=alpha)
    size = 5 if len(means) <= _FEW else 2.5
    by_size.plot(sizes, heights[0], "o", color=ORANGE, fillstyle="none", markersize=size + 1, mew=0.7)
    by_size.plot(sizes, heights[1], "o", color=BLUE, markersize=size)
    by_size.set(title="Shrinkage against size", xlabel="Rows")
    by_size.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if sizes.max() > 20 * sizes.min():
        by_size.set_xscale("log")
        by_size.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_locator=NullLocator())
        by_size.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return figure


def _lines(lines: pd.DataFrame, words: pd.Series, sample: Sample) -> Figure:
    kinds, drawn = [kind for kind in _KINDS if lines[kind].notna().any()], lines["cluster"].nunique()
    figure, grid = new_figure(1, len(kinds), height=2.0, sharey=True)
    values = lines["value"].to_numpy().reshape(drawn, -1).T
    along = values[:, 0].tolist() if isinstance(values[0, 0], str) else values
    for axes, kind in zip(grid[0], kinds, strict=True):
        heights = lines[kind].to_numpy().reshape(drawn, -1).T
        draw_along(axes, along, heights, color=BLUE, linewidth=0.8, markersize=2, alpha=_opacity(drawn))
        axes.set(title=_KINDS[kind], xlabel=column_label(lines["predictor"].iloc[0], sample))
    grid[0, 0].set_ylabel(words["mean"])
    return figure


def _curves(table: pd.DataFrame, words: pd.Series, sample: Sample) -> Figure:
    predictors, groups = table["predictor"].unique()[:MOST_CURVES], table["group"].unique()[:-1]
    legend = [grouping_label(group, sample) for group in groups]
    figure, grid = new_figure(1, len(predictors), height=1.6, sharey=True, titles=False, legend=legend)
    for axes, name in zip(grid[0], predictors, strict=True):
        for index, group in enumerate(groups):
            curve = table[(table["predictor"] == name) & (table["group"] == group)]
            along = _values(curve["value"], name, sample).tolist()
            draw_along(axes, along, 100 * curve["share"].to_numpy(), **series_style(index))
        axes.set_xlabel(column_label(name, sample))
    grid[0, 0].set(ylabel="Share of variance (%)", ylim=(0, 1.1 * grid[0, 0].get_ylim()[1]))
    return figure


def _slopes(table: pd.DataFrame, words: pd.Series, sample: Sample) -> Figure:
    pairs = table.groupby(["predictor", "moderator"], sort=False)
    figure, grid = new_figure(1, len(pairs), height=2.2, sharey=True, titles=False)
    for axes, ((name, moderator), own) in zip(grid[0], pairs, strict=True):
        lines = own.groupby(_values(own["at"], str(moderator), sample), sort=False)
        labels = shorten_apart([value_text(at) for at, _ in lines], 18)
        for index, (label, (_, line)) in enumerate(zip(labels, lines, strict=True)):
            along = _values(line["value"], str(name), sample).tolist()
            draw_along(axes, along, line["height"].to_numpy(), label=f" {label}", **series_style(index))
        axes.legend(title=shorten(column_label(str(moderator), sample), 24), ncols=1 + (len(lines) > 4))
        axes.set_xlabel(column_label(str(name), sample))
    grid[0, 0].set_ylabel(f"Predicted {words['outcome']}" + f" ({words['link']})" * bool(words["link"]))
    return figure


def _draw_ranked(axes: Axes, effects: pd.DataFrame, letters: int) -> None:
    ranks = np.unique(np.linspace(1, len(effects), MOST_DRAWN).round().astype(int))
    shown = effects.iloc[effects["estimate"].to_numpy().argsort(kind="stable")[ranks - 1]]
    few, clear = len(shown) <= _FEW, ((shown["lower"] > 0) | (shown["upper"] < 0)).to_numpy()
    axes.axhline(0, color=GREY, linewidth=0.8)
    for own, colour, marker in ((~clear, BLUE, "o"), (clear, ORANGE, "s")):
        part = shown[own]
        axes.vlines(ranks[own], part["lower"], part["upper"], color=colour, linewidth=1.2 if few else 0.4)
        axes.plot(ranks[own], part["estimate"].to_numpy(), marker, color=colour, markersize=4 if few else 1.5)
    names = shorten_apart(shown["name"].tolist(), max(letters // len(shown) - 1, 5)) if few else []
    if len(set(names)) == len(shown) > 1 and len(names) * (max(map(len, names)) + 1) <= letters:
        axes.set_xticks(ranks, names)
    else:
        axes.set_xlabel("From lowest to highest")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))


def _caterpillar(effects: pd.DataFrame, words: pd.Series, sample: Sample) -> Figure:
    panels = list(effects.groupby(["group", "term"], sort=False))[:MOST_PANELS]
    figure, grid = new_panels(len(panels), 2, height=2.0 if len(panels) <= 2 else 1.6)
    for axes, ((group, term), own) in zip(grid, panels, strict=True):
        _draw_ranked(axes, own, letters=80 // min(len(panels), 2) - 4)
        axes.set(title=capitalised(effects_label(str(group), str(term), sample)), ylabel="Random effect")
    return figure


_FIGURES = {
    "pooling": ("pooling_points", _pooling),
    "cluster_lines": ("line_points", _lines),
    "partition_curve": ("variance_partition_curve", _curves),
    "simple_slopes": ("moderated_lines", _slopes),
    "caterpillar": ("ranked_effects", _caterpillar),
}


def draw(settings: NoSettings, results: Results) -> Outputs:
    files: dict[str, str | bytes] = {}
    for name, (source, make) in _FIGURES.items():
        points, words = results.table(source), results.table("cluster_labels")
        files |= figure_files(name, None if points.empty else make(points, words.iloc[0], results.sample))
    return files
