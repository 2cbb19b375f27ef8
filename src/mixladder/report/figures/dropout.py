"""The difference between arms as those who left are taken to have fared better or worse."""

import pandas as pd

from mixladder.report.figures.canvas import BLUE, GREY, ORANGE, figure_files, new_panels, shorten
from mixladder.results import Results
from mixladder.steps import NoSettings, Outputs

_MOST_PANELS = 4


def draw(settings: NoSettings, results: Results) -> Outputs:
    points, curves = results.table("tipping_points")[:_MOST_PANELS], results.table("tipping_curve")
    if points.empty:
        return figure_files("tipping_point", None)
    figure, panels = new_panels(len(points), min(len(points), 2))
    for axes, point in zip(panels, points.itertuples(), strict=True):
        curve = curves[curves["value"] == point.value]
        axes.fill_between(curve["delta"], curve["lower"], curve["upper"], color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(curve["delta"], curve["estimate"], color=BLUE)
        axes.axhline(point.margin, color=GREY, linewidth=0.8)
        if pd.notna(point.delta):
            axes.axvline(point.delta, color=ORANGE, linestyle="--")
        title = shorten(f"{point.value} vs {point.reference}", 40)
        axes.set(title=title, xlabel="Shift added after leaving", ylabel="Difference at the last visit")
    return figure_files("tipping_point", figure)
