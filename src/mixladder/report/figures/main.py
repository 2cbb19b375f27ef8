"""The figures of the open page, which are as wide as a journal's column so that a phone can show them whole."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mixladder.data.sample import Sample
from mixladder.report.equations.diagrams import causal_links, model_structure
from mixladder.report.figures.canvas import COLUMN, MARKERS, figure_files, new_figure, series_style
from mixladder.report.figures.effects import population_figure
from mixladder.report.figures.flow import flow_diagram
from mixladder.report.figures.graph import draw_graph
from mixladder.report.figures.marks import label_levels, legend_of, mark_times
from mixladder.report.paper.answers import main_points, predicted_label
from mixladder.report.steps import DrawSettings
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.wording.labels import column_label, level_labels
from mixladder.wording.numbers import value_text

MOST_MARKED = 8  # points of a line; with more it has a band, and no bars
LINE_ART_DPI = 600


def _draw_series(axes: Axes, x: np.ndarray, points: pd.DataFrame, index: int, *, joined: bool) -> None:
    style: dict[str, Any] = series_style(index) | ({} if joined else {"linestyle": "none"})
    ends = points["shown_lower"], points["shown_upper"]
    if joined and len(x) > MOST_MARKED:
        axes.fill_between(x, *ends, color=style["color"], alpha=0.16, linewidth=0)
    else:
        axes.vlines(x, *ends, color=style["color"], linewidth=1.1)
        style["marker"] = MARKERS[index % len(MARKERS)]
    axes.plot(x, points["shown"].to_numpy(), **style)


def _value_label(value: str, predictor: str, sample: Sample) -> str:
    is_label = predictor not in sample.columns or sample.columns[predictor].levels
    return (
        value if is_label or np.isnan(number := pd.to_numeric(value, errors="coerce")) else value_text(number)
    )


def _main_figure(points: pd.DataFrame, predicted: str, sample: Sample) -> Figure:
    predictor, over_time = points["predictor"].iloc[0], points["time"].notna().any()
    along = "time" if over_time else "value"
    series = [rows for _, rows in points.groupby("value", sort=False)] if over_time else [points]
    names = [_value_label(rows["value"].iloc[0], predictor, sample) for rows in series]
    label = column_label(predictor, sample)
    legend = legend_of(label, level_labels(names, label)) if len(series) > 1 else []
    figure, grid = new_figure(height=1.9, width=COLUMN, left=0.68, titles=False, legend=legend)
    axes, places = grid[0, 0], list(dict.fromkeys(points[along]))
    numbers = pd.to_numeric(pd.Series(places, index=places), errors="coerce")
    has_levels = predictor in sample.columns and sample.columns[predictor].levels
    is_scale = numbers.notna().all() and (over_time or (len(places) > 2 and not has_levels))
    positions = numbers if is_scale else pd.Series(range(len(places)), index=places)
    # Bars at the same time stand a little apart.
    gap = 0.022 * np.ptp(positions.to_numpy()) * (len(places) <= MOST_MARKED)
    for index, rows in enumerate(series):
        x = positions.loc[rows[along]].to_numpy() + gap * (index - (len(series) - 1) / 2)
        _draw_series(axes, x, rows, index, joined=over_time or is_scale)
    if not is_scale:
        label_levels(axes, level_labels(map(str, places), "" if over_time else label))
    elif over_time:
        mark_times(axes, np.sort(numbers.to_numpy()))
    across = str(sample.time or sample.visit) if over_time else predictor
    axes.set(xlabel=column_label(across, sample), ylabel=predicted)
    return figure


def draw(settings: DrawSettings, results: Results) -> Outputs:
    sample, points = results.sample, main_points(results)
    main = _main_figure(points, predicted_label(points, results), sample) if len(points) else None
    structure, links = (
        model_structure(results.fitted(settings.primary), results),
        causal_links(settings.report, sample),
    )
    return (
        figure_files("main_figure", main, LINE_ART_DPI)
        | figure_files(
            "population_differences", population_figure(results.table("population_effects"), sample)
        )
        | figure_files("sample_flow", flow_diagram(settings, results))
        | figure_files("model_structure", draw_graph(structure) if structure else None)
        | figure_files("assumed_links", draw_graph(links) if links else None)
    )
