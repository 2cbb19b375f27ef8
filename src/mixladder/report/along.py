"""A line along a predictor that may hold numbers or labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mixladder.report.marks import label_levels


def draw_along(axes: Axes, values: Sequence[Any], heights: np.ndarray, **style: Any) -> None:
    """Labels are put at 0, 1, ... with a marker at each. `heights` may have a column for each of many lines."""
    if isinstance(values[0], str):
        axes.plot(range(len(values)), heights, marker="o", **style)
        label_levels(axes, values)
    else:
        axes.plot(values, heights, **style)
