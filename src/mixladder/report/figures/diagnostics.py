"""The residuals of every model, and the primary model's simulations and influential groups."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mixladder.data.sample import Sample
from mixladder.diagnostics.words import covariate_label, level_name
from mixladder.findings.concerns.steps import NamesSettings
from mixladder.fitting.storage import StoredModel
from mixladder.report.figures.canvas import BLUE, GREY, ORANGE, PALE, figure_files, new_panels
from mixladder.report.figures.marks import label_levels, mark_times
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.wording.labels import grouping_label, outcome_label
from mixladder.wording.prose import capitalised

MOST_NAMED_LEVELS = 6
MOST_GROUPS = 40
MOST_PANELS = 32


def _points(panel: Axes, marks: pd.DataFrame) -> None:
    size, alpha = (3, 0.7) if len(marks) <= 300 else (2, 0.4)
    panel.plot(marks["x"], marks["y"], "o", color=BLUE, markersize=size, markeredgewidth=0, alpha=alpha)


def _quantiles(panel: Axes, marks: pd.DataFrame, sample: Sample) -> None:
    first, ends = marks.iloc[0], marks["x"].iloc[[0, -1]]
    panel.plot(ends, ends, color=GREY, linewidth=0.8)
    _points(panel, marks)
    panel.set(title=capitalised(level_name(first["group"], first["term"], sample)), xlabel="Normal quantile")


def _against(panel: Axes, marks: pd.DataFrame, sample: Sample) -> None:
    bands = marks[marks["mark"] == "band"]
    labels = bands["label"].dropna().tolist()
    _points(panel, marks[marks["mark"] == "point"])
    panel.axhline(0, color=GREY, linewidth=0.8)
    panel.vlines(bands["x"], bands["y"] - bands["sd"], bands["y"] + bands["sd"], color=ORANGE, zorder=3)
    panel.plot(bands["x"], bands["y"], "s" if labels else "s-", color=ORANGE, linewidth=1, markersize=3)
    panel.set(title="Residuals", xlabel=covariate_label(marks["against"].iloc[0], sample))
    if len(labels) > MOST_NAMED_LEVELS:
        panel.set_xticks([])
    elif labels:
        label_levels(panel, labels)
    elif (bands["x"] == bands["x"].round()).all():
        for ticks in bands["x"].iloc[[0, -1]], bands["x"]:  # all of them if they fit, and else the ends
            mark_times(panel, ticks.to_numpy())


def _lags(panel: Axes, marks: pd.DataFrame, sample: Sample) -> None:
    lower, upper = ((marks["implied"] + reach * marks["sd"]).clip(-1, 1) for reach in (-1.96, 1.96))
    panel.vlines(marks["x"], lower, upper, color=PALE, linewidth=6)
    panel.axhline(0, color=GREY, linewidth=0.8, linestyle=":")
    panel.plot(marks["x"], marks["y"], "o", color=BLUE)
    panel.margins(0.1)
    panel.set(title="Autocorrelation", xticks=marks["x"], xlabel="Rows apart")


def _residuals(models: Iterable[str], results: Results, *, named: bool) -> Figure | None:
    tables = [results.table("residual_marks", name).assign(model=name) for name in models]
    if not any(map(len, tables)):
        return None
    marks = pd.concat(filter(len, tables), ignore_index=True)
    kinds = marks["mark"].map({"quantile": _quantiles, "point": _against, "band": _against, "lag": _lags})
    panels = list(marks.groupby([kinds, "model", "group", "term", "against"], sort=False, dropna=False))
    count = min(len(panels), MOST_PANELS)
    figure, axes = new_panels(count, 3 if count in (5, 6, 9) else 4, height=1.15, left=0.45)
    for panel, ((drawing, model, *_), own) in zip(axes, panels, strict=False):
        drawing(panel, own, results.sample)
        panel.set_title(f"{model}: " * named + panel.get_title("left"))
    return figure


def _simulated(panel: Axes, table: pd.DataFrame, label: str) -> None:
    percentiles = 100 * table["share"]
    panel.fill_between(percentiles, table["lower"], table["upper"], color=PALE, linewidth=0)
    panel.plot(percentiles, table["observed"], "o", color=BLUE, markersize=2.5)
    panel.set(title="Data and simulations", xlabel="Percentile", ylabel=label)


def _distances(panel: Axes, table: pd.DataFrame, label: str) -> None:
    ranks, distances = np.arange(1, len(table) + 1), table["cooks_distance"].to_numpy()
    panel.vlines(ranks, 0, distances, color=BLUE, linewidth=0.8)
    matters = table["matters"].to_numpy(dtype=bool)
    panel.plot(ranks[matters], distances[matters], "D", color=ORANGE)
    panel.set(title=f"Influence, by {label}", xlabel="Rank", ylabel="Cook's distance", ylim=(0, None))
    panel.set_xticks(ranks[:: 1 + len(ranks) // 5])


def _assumptions(primary: StoredModel, results: Results) -> Figure | None:
    """A yes/no outcome has no distribution to draw, and groups are drawn only where some matter."""
    sample, influence, drawings = results.sample, results.table("influence"), []
    if len(quantiles := results.table("simulated_quantiles")) and quantiles["upper"].nunique() > 2:
        fit = primary.fit()
        label = "Share of successes" if fit.family_object.has_trials else outcome_label(fit, sample)
        drawings.append((_simulated, quantiles, label))
    for name, own in influence.dropna(subset="cooks_distance").groupby("group") if len(influence) else ():
        if own["matters"].any():
            drawings.append((_distances, own.head(MOST_GROUPS), grouping_label(str(name), sample)))
    if not drawings:
        return None
    figure, axes = new_panels(len(drawings), 3, height=1.4)
    for panel, (drawing, table, label) in zip(axes, drawings, strict=True):
        drawing(panel, table, label)
    return figure


def draw(settings: NamesSettings, results: Results) -> Outputs:
    primary = results.fitted(settings.models[0])
    others = [name for name in results.parts("residual_marks") if name != primary.name]
    return (
        figure_files("residuals", _residuals([primary.name], results, named=False))
        | figure_files("other_residuals", _residuals(others, results, named=True))
        | figure_files("assumptions", _assumptions(primary, results))
    )
