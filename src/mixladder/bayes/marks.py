"""The points of the posteriors' figures, as rows of one table."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

type Mark = Literal["line", "faint", "area", "band", "range", "observed", "cloud"]


def spread_out(order: np.ndarray, most: int) -> np.ndarray:
    """All of an ordering, or evenly spaced members of it that include both ends."""
    return order[np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int)]


@dataclass(frozen=True)
class Panel:
    figure: str
    title: str
    x_label: str = ""
    y_label: str = ""

    def marks(self, mark: Mark, x: Any, y: Any = np.nan, series: int = 0, **more: Any) -> pd.DataFrame:
        """`more` may be `lower` and `upper`, and the `tick` that names each x."""
        columns = {"x": np.asarray(x, float), "y": y, "lower": np.nan, "upper": np.nan, "tick": ""} | more
        return pd.DataFrame(columns | vars(self) | {"mark": mark, "series": series})

    def histogram(self, mark: Mark, values: np.ndarray, edges: np.ndarray, series: int = 0) -> pd.DataFrame:
        heights = np.histogram(values, edges)[0] / len(values) / np.diff(edges)
        return self.marks(mark, (edges[1:] + edges[:-1]) / 2, heights, series)

    def posterior(self, draws: np.ndarray) -> pd.DataFrame:
        low, high = np.quantile(draws, [0.001, 0.995])
        return self.histogram("area", draws, np.linspace(low, high, 31))
