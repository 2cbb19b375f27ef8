"""Imputed values beside the observed ones."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mixladder.report.figures.canvas import BLUE, GREY, figure_files, new_panels, shorten
from mixladder.results import Results
from mixladder.steps import NoSettings, Outputs
from mixladder.wording.labels import column_label

MOST_PANELS, _MOST_NAMED = 9, 6


def _panel(axes: Axes, rows: pd.DataFrame) -> None:
    if rows["label"].iloc[0]:
        places = np.arange(len(rows))
        axes.bar(places - 0.2, rows["observed"], 0.4, color=GREY, label="Observed")
        axes.bar(places + 0.2, rows["imputed"], 0.4, color=BLUE, label="Imputed")
        step = -(-len(rows) // _MOST_NAMED)
        axes.set_xticks(places[::step], [shorten(label, 10) for label in rows["label"].iloc[::step]])
    else:
        edges = [*rows["lower"], rows["upper"].iloc[-1]]
        axes.stairs(rows["observed"], edges, fill=True, color=GREY, alpha=0.5, label="Observed")
        axes.stairs(rows["imputed"], edges, color=BLUE, linewidth=1.5, label="Imputed")


def draw(settings: NoSettings, results: Results) -> Outputs:
    if (shares := results.table("imputed_shares")).empty:
        return figure_files("imputed_values", None)
    columns = list(shares.groupby("column", sort=False))[:MOST_PANELS]
    figure, panels = new_panels(len(columns), 3)
    for place, (axes, (name, rows)) in enumerate(zip(panels, columns, strict=True)):
        _panel(axes, rows)
        axes.set(
            xlabel=shorten(column_label(str(name), results.sample), 30), ylabel="" if place % 3 else "Share"
        )
    panels[0].legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    return figure_files("imputed_values", figure)
