"""Marks that several figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mixladder.report.figures.canvas import LETTERS_PER_INCH, shorten, shorten_apart
from mixladder.wording.numbers import exact


def _letters_across(axes: Axes) -> float:
    return axes.bbox.width / axes.figure.dpi * (LETTERS_PER_INCH - 1)  # with a gap between labels


def mark_times(axes: Axes, times: np.ndarray) -> None:
    """Put the ticks at the times themselves where they fit, so that ages 14 to 16 show no 14.25."""
    labels = list(map(exact, times))
    closest = np.diff(times).min() / np.ptp(times) if len(times) > 1 else 1.0
    if max(map(len, labels)) + 1 <= closest * _letters_across(axes):
        axes.set_xticks(times, labels)


def label_levels(axes: Axes, labels: Sequence[str]) -> None:
    """Name the positions 0, 1, ... of the horizontal axis."""
    letters = max(3, int(_letters_across(axes) / len(labels)))
    axes.set_xticks(range(len(labels)), shorten_apart(labels, letters))
    axes.set_xlim(-0.6, len(labels) - 0.4)


def draw_along(axes: Axes, values: Sequence[Any], heights: np.ndarray, **style: Any) -> None:
    """A line along numbers, or along labels with a marker at each. `heights` may have a column for each line."""
    if isinstance(values[0], str):
        axes.plot(range(len(values)), heights, marker="o", **style)
        label_levels(axes, values)
    else:
        axes.plot(values, heights, **style)


def legend_of(predictor: str, levels: Sequence[str]) -> list[str]:
    """A long name is cut here, or the legend would cut off the levels instead."""
    return [f"{shorten(predictor, 32)}: {level}" for level in shorten_apart(levels, 46)]


def draw_intervals(axes: Axes, x: Any, table: pd.DataFrame, centre: str, **style: Any) -> None:
    """The column `centre` as points, each with a bar from `lower` to `upper`."""
    axes.vlines(x, table["lower"], table["upper"], color=style["color"], linewidth=1.2, zorder=3)
    style.setdefault("linestyle", "none")
    axes.plot(x, table[centre].to_numpy(), zorder=3, **style)
