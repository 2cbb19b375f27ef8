"""What residuals are set against, cut into bands within which their spread can be measured."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

FITTED = "(Fitted)"
MOST_DISTINCT = 12
BANDS = 5


@dataclass(frozen=True)
class Covariate:
    name: str
    values: np.ndarray  # numbers, or positions in `levels`
    levels: tuple[str, ...]  # empty for numbers
    bands: np.ndarray  # 0, 1, ... in the order of the values

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.bands)

    @property
    def varies(self) -> bool:
        return bool(np.count_nonzero(self.counts) > 1)

    def at(self, positions: np.ndarray) -> Covariate:
        values = self.values[positions]
        return Covariate(self.name, values, self.levels, values if self.levels else _bands(values))

    def means(self, values: np.ndarray) -> np.ndarray:
        """The mean of `values` in each band; zero in an empty one."""
        return np.bincount(self.bands, values) / np.maximum(self.counts, 1)


def covariate(name: str, column: pd.Series | np.ndarray) -> Covariate:
    """Labels and numbers with few values get a band for each; other numbers are cut into fifths."""
    if pd.api.types.is_numeric_dtype(column):
        values = np.asarray(column, dtype=float)
        return Covariate(name, values, (), _bands(values))
    labels = pd.Categorical(column)
    codes = labels.codes.astype(np.intp)
    return Covariate(name, codes, tuple(map(str, labels.categories)), codes)


def _bands(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    tops = ordered[:-1][ordered[:-1] < ordered[1:]]
    if len(tops) >= MOST_DISTINCT:
        # A value at the maximum would close no band, so the last cut is kept below it.
        tops = np.unique(np.minimum(ordered[np.arange(1, BANDS) * len(ordered) // BANDS - 1], tops[-1]))
    return np.searchsorted(tops, values)
