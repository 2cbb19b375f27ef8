"""Caterpillar plots: each group's random effect in rank order, with its interval."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mixladder.report.figures.canvas import BLUE, GREY, ORANGE, new_panels, shorten_apart
from mixladder.wording.prose import capitalised

MOST_DRAWN, MOST_PANELS = 200, 6
_FEW = 40  # groups, which get larger marks


def _draw(axes: Axes, effects: pd.DataFrame, letters: int) -> None:
    ranks = np.unique(np.linspace(1, len(effects), MOST_DRAWN).round().astype(int))
    shown = effects.iloc[effects["estimate"].to_numpy().argsort(kind="stable")[ranks - 1]]
    few, clear = len(shown) <= _FEW, ((shown["lower"] > 0) | (shown["upper"] < 0)).to_numpy()
    axes.axhline(0, color=GREY, linewidth=0.8)
    for own, colour, marker in ((~clear, BLUE, "o"), (clear, ORANGE, "s")):
        part = shown[own]
        axes.vlines(ranks[own], part["lower"], part["upper"], color=colour, linewidth=1.2 if few else 0.4)
        axes.plot(ranks[own], part["estimate"].to_numpy(), marker, color=colour, markersize=4 if few else 1.5)
    names = [str(name) for name in shown.get("name", ())]
    names = shorten_apart(names, max(letters // len(shown) - 1, 5)) if few else []
    if len(set(names)) == len(shown) and len(names) * (max(map(len, names)) + 1) <= letters:
        axes.set_xticks(ranks, names)
    else:
        axes.set_xlabel("From lowest to highest")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))


def caterpillar_figure(panels: Mapping[str, pd.DataFrame]) -> Figure | None:
    """A panel for each title, up to `MOST_PANELS`. Orange squares have intervals that exclude zero.

    Each table has a row a group: estimate, lower, upper and, if it may be shown, the group's name.
    """
    if not (titles := list(panels)[:MOST_PANELS]):
        return None
    columns = min(len(titles), 2)
    figure, grid = new_panels(len(titles), columns, height=2.0 if len(titles) <= 2 else 1.6)
    for axes, title in zip(grid, titles, strict=True):
        _draw(axes, panels[title], letters=80 // columns - 4)
        axes.set(title=capitalised(title), ylabel="Random effect")
    return figure
