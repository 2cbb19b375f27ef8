"""The data before any model: the levels, single subjects, the groups' means, and who was seen when."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mixladder.data.sample import Sample
from mixladder.exploration.cohort import visit_labels
from mixladder.exploration.outcome import outcome_labels
from mixladder.report.figures.canvas import (
    BLUE,
    INK,
    MARKERS,
    ORANGE,
    figure_files,
    new_figure,
    new_panels,
    series_style,
    shorten,
    shorten_apart,
)
from mixladder.report.figures.graph import Box, draw_graph
from mixladder.report.figures.marks import draw_intervals, label_levels, mark_times
from mixladder.results import Results
from mixladder.steps import NoSettings, Outputs
from mixladder.wording.labels import column_label, grouping_label
from mixladder.wording.numbers import count

MOST_PANELS, SUBJECTS_ACROSS = 4, 4
_FEW_TIMES, _FEWEST_LETTERS = 16, 5


def _levels(table: pd.DataFrame, sample: Sample) -> Figure | None:
    boxes = {
        row.grouping: Box(
            f"{grouping_label(row.grouping, sample) or 'observation'} (n = {count(row.units)})",
            row.variables,
            key=row.grouping,
        )
        for row in list[Any](table.itertuples())
    }
    links = [(boxes[outer], boxes[inner]) for outer, inner in table[["grouping", "contains"]].to_numpy()[1:]]
    return draw_graph(links) if links else None


def _histograms(table: pd.DataFrame, sample: Sample) -> Figure:
    columns = table.groupby("variable", sort=False)
    figure, panels = new_panels(len(columns), 4, height=1.2, titles=False, left=0.3)
    for axes, (name, bars) in zip(panels, columns, strict=True):
        axes.stairs(
            bars["density"].to_numpy()[:-1], bars["edge"].to_numpy(), fill=True, color=BLUE, alpha=0.6
        )
        x, (mean, sd) = np.linspace(bars["edge"].min(), bars["edge"].max(), 80), bars[["mean", "sd"]].iloc[0]
        if sd > 0:
            axes.plot(x, np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi)), color=INK)
        axes.set(xlabel=column_label(str(name), sample), yticks=[])
        axes.spines["left"].set_visible(False)
    return figure


def _time_axis(axes: Axes, times: pd.Series, name: str | None, sample: Sample) -> str:
    """Mark the visits if they are few, and give the label of the column `name` that they come from."""
    distinct = np.unique(times)
    if (labels := visit_labels(sample)) and name == sample.visit:
        if (letters := int(13 * axes.bbox.width / axes.figure.dpi / len(distinct))) < _FEWEST_LETTERS:
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
            return f"{column_label(str(name), sample)}, numbered in order"
        axes.set_xticks(distinct, shorten_apart([labels[round(at) - 1] for at in distinct], letters))
    elif len(distinct) <= _FEW_TIMES:
        mark_times(axes, distinct)
    return column_label(str(name), sample)


def _growth_plots(points: pd.DataFrame, sample: Sample) -> Figure:
    subjects = points.groupby("number")
    across = min(SUBJECTS_ACROSS, len(subjects))
    figure, grid = new_figure(len(subjects) // across, across, height=0.85, sharex=True, sharey=True)
    for axes, (number, own) in zip(grid.flat, subjects, strict=False):
        axes.plot(own["time"], own["line"].fillna(own["outcome"]), color=ORANGE, linewidth=1.2)
        axes.plot(own["time"], own["outcome"], "o", color=BLUE, markersize=3)
        axes.set_title(f"Subject {number}", pad=3)
    time = _time_axis(grid[0, 0], points["time"], sample.time or sample.visit, sample)
    grid[0, 0].margins(0.08)
    if sample.event is not None:
        grid[0, 0].set_yticks([0, 1], ["no", "yes"])
        grid[0, 0].set_ylim(-0.2, 1.2)
    figure.supxlabel(shorten(time, 80), x=0.545, y=0.04, fontsize="medium")
    figure.supylabel(shorten(outcome_labels(sample)[0], 17 * len(grid), lines=2), x=0.008, fontsize="medium")
    return figure


def _legend(axes: Axes, name: str, sample: Sample) -> None:
    handles, labels = axes.get_legend_handles_labels()
    title = shorten(column_label(name, sample), 30)
    axes.legend(
        handles,
        shorten_apart(labels, 24),
        title=title,
        ncols=min(len(labels), 4 if max(map(len, labels)) < 9 else 2),
        fontsize=8,
    )


def _trajectories(table: pd.DataFrame, sample: Sample) -> Figure:
    predictors = list(table.groupby("predictor", sort=False))[:MOST_PANELS]
    figure, panels = new_panels(len(predictors), 2, height=2.0, titles=False)
    step = 0.008 * np.ptp(table["time"])  # so that bars do not hide each other
    for axes, (name, own) in zip(panels, predictors, strict=True):
        lines = own.groupby("group", sort=False)
        for index, (group, line) in enumerate(lines):
            x = line["time"].to_numpy() + step * (index - (len(lines) - 1) / 2)
            draw_intervals(
                axes, x, line, "mean", marker=MARKERS[index], label=f" {group}", **series_style(index)
            )
        time = _time_axis(axes, own["time"].round(10), sample.time or sample.visit, sample)
        axes.set(xlabel=time, ylabel=outcome_labels(sample)[1])
        if name:
            low, high = axes.get_ylim()
            axes.set_ylim(low, high + 0.3 * (high - low))  # room for the legend
            _legend(axes, str(name), sample)
    return figure


def _own_lines(dots: pd.DataFrame, means: pd.DataFrame, sample: Sample) -> Figure:
    panels = dots.groupby(["predictor", "term"], sort=False)
    figure, grid = new_figure(2, len(panels) // 2, height=1.3, titles=False)
    for axes, ((name, term), own) in zip(grid.T.flat, panels, strict=True):
        trend, jitter = means[(means["predictor"] == name) & (means["term"] == term)], np.zeros(len(own))
        if trend["level"].any():
            jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(own))
            draw_intervals(axes, trend["x"], trend, "mean", color=INK, marker="D")
            label_levels(axes, trend["level"].tolist())
        else:
            axes.plot(trend["x"], trend["mean"], color=INK, zorder=3)
        axes.plot(
            own["x"] + jitter, own["value"], "o", color=BLUE, mew=0, alpha=0.5 if len(own) < 300 else 0.2
        )
        # A few wild lines, fitted to visits close in time, would stretch the axis.
        low, high = own["value"].quantile([0.01, 0.99])
        if 0 < 2.5 * (high - low) < np.ptp(own["value"]):
            axes.set_ylim(low - (high - low) / 4, high + (high - low) / 4)
        axes.set_xlabel(column_label(str(name), sample))
    grid[0, 0].set_ylabel("Intercept")
    grid[1, 0].set_ylabel("Slope")
    return figure


def _attendance(table: pd.DataFrame, sample: Sample) -> Figure | None:
    if (table["share"] == 1).all():
        return None
    arm = table["by"].iloc[0]
    figure, grid = new_figure(height=1.5, titles=False)
    for index, (group, own) in enumerate(
        table[(table["group"] != "") == bool(arm)].groupby("group", sort=False)
    ):
        style = {"marker": MARKERS[index], "label": f" {group}", **series_style(index)}
        grid[0, 0].plot(own["time"], 100 * own["share"], clip_on=False, **style)
    time = _time_axis(grid[0, 0], table["time"], sample.visit or sample.time, sample)
    grid[0, 0].set(xlabel=time, ylabel="Subjects seen (%)", ylim=(0, 100))
    if arm:
        _legend(grid[0, 0], arm, sample)
    return figure


def draw(settings: NoSettings, results: Results) -> Outputs:
    files: dict[str, str | bytes] = {}
    for name, source, make in (
        ("design_levels", "levels", _levels),
        ("normalised", "histograms", _histograms),
        ("growth_plots", "growth_points", _growth_plots),
        ("mean_trajectories", "trajectories", _trajectories),
        ("own_lines", "own_lines", lambda dots, x: _own_lines(dots, results.table("own_line_means"), x)),
        ("attendance", "attendance", _attendance),
    ):
        points = results.table(source)
        files |= figure_files(name, None if points.empty else make(points, results.sample))
    return files
