"""The classes' trajectories, and the slopes of outcomes that are modelled together."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mixladder.report.figures.canvas import BLUE, GREY, figure_files, new_panels, series_style
from mixladder.report.figures.marks import draw_along
from mixladder.results import Results
from mixladder.steps import NoSettings, Outputs
from mixladder.wording.labels import column_label, outcome_label
from mixladder.wording.numbers import bracketed, count

_MOST_PANELS = 6
_MOST_POINTS = 5000
_RADIUS = 2.448  # in standard deviations, of the ellipse that holds 95% of a normal pair


def draw_classes(settings: NoSettings, results: Results) -> Outputs:
    fits, curves, sample = results.table("classes"), results.table("class_trajectories"), results.sample
    if fits.empty:
        return figure_files("class_trajectories", None)
    legend = [f"Class {place}" for place in fits["classes"]]
    columns = 2 if len(fits) in (2, 4) else 3
    figure, panels = new_panels(len(fits), columns, sharey=True, legend=legend)
    for axes, fit in zip(panels, fits.itertuples(), strict=True):
        for place, (_, curve) in enumerate(curves[curves["classes"] == fit.classes].groupby("class")):
            times, style = curve["time"].tolist(), series_style(place)
            draw_along(axes, times, curve["estimate"].to_numpy(), **style)
            if fit.chosen:
                along = range(len(times)) if isinstance(times[0], str) else times
                axes.fill_between(
                    along, curve["lower"], curve["upper"], color=style["color"], alpha=0.2, linewidth=0
                )
        title = count(fit.classes, "class", "classes") + " (lowest BIC)" * fit.chosen
        axes.set(title=title, xlabel=column_label(str(sample.time or sample.visit), sample))
        if (fit.classes - 1) % columns == 0:
            axes.set_ylabel(outcome_label(results.fitted(fit.model).fit(), sample))
    return figure_files("class_trajectories", figure)


def _ellipse(axes: Axes, spreads: pd.Series, correlation: float) -> None:
    turn = np.linspace(0, 2 * np.pi, 100)
    unit = np.column_stack([np.cos(turn), np.cos(turn - np.arccos(correlation))])
    axes.plot(*(_RADIUS * spreads.to_numpy() * unit).T, color=BLUE)


def draw_parallel(settings: NoSettings, results: Results) -> Outputs:
    if not results.has("parallel_correlations"):
        return figure_files("parallel_slopes", None)
    pairs = results.table("parallel_correlations").query("interval == 'profile'")[:_MOST_PANELS]
    slopes, spreads = (
        results.table("parallel_slopes"),
        results.table("parallel_outcomes").set_index("outcome"),
    )
    slopes = slopes[:: -(-len(slopes) // _MOST_POINTS)]
    figure, panels = new_panels(len(pairs), 2, height=2.4, **({"width": 3.6} if len(pairs) == 1 else {}))
    for axes, pair in zip(panels, pairs.itertuples(), strict=True):
        names = [pair.outcome, pair.outcome2]
        axes.scatter(slopes[pair.outcome], slopes[pair.outcome2], s=6, color=GREY, alpha=0.5, linewidths=0)
        _ellipse(axes, spreads.loc[names, "slope_sd"], pair.estimate)
        across, up = (f"Slope of {column_label(name, results.sample)}, less the average" for name in names)
        axes.set(
            title=f"Correlation {bracketed(pair.estimate, pair.lower, pair.upper)}", xlabel=across, ylabel=up
        )
    return figure_files("parallel_slopes", figure)
