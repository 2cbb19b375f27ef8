"""Rows in groups, without a loop over the groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from mixladder.syntax.labels import as_labels

_ROUNDING = 1e-10
_TRIAL_ROWS = 2000
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Groups:
    codes: np.ndarray  # each row's group, from 0; -1 where a column that defines it is missing
    count: int

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=self.count + 1)[1:]

    @cached_property
    def representatives(self) -> np.ndarray:
        """The position of one row of each group."""
        rows = np.zeros(self.count + 1, dtype=np.intp)
        rows[self.codes] = np.arange(len(self.codes))
        return rows[:-1]

    @cached_property
    def _continues(self) -> np.ndarray:
        """For each row after the first, whether it is in the group of the row above."""
        return self.codes[1:] == self.codes[:-1]

    @cached_property
    def _in_runs(self) -> bool:
        """Whether the rows are in the order of their groups, so that only neighbours need comparing."""
        return bool((self.codes[1:] >= self.codes[:-1]).all())

    def spread(self, values: np.ndarray | Sequence[float | None]) -> np.ndarray:
        """One value for each group as one for each row."""
        return np.append(np.asarray(values, dtype=float), np.nan)[self.codes]

    def summarise(self, values: np.ndarray, statistic: str) -> np.ndarray:
        """A statistic such as "mean" or "std" for each group, over the values that are not missing."""
        by = pd.Categorical.from_codes(self.codes, pd.RangeIndex(self.count), validate=False)
        return pd.Series(values).groupby(by, observed=False).agg(statistic).to_numpy()

    def hold_constant(self, values: np.ndarray) -> bool:
        """Whether the values are the same throughout each group, missing ones and rounding aside."""
        codes = self.codes
        if self._in_runs and not ((values[1:] != values[:-1]) & self._continues).any():
            return True
        if not (known := (codes >= 0) & ~np.isnan(values)).all():
            codes, values = codes[known], values[known]
        if not len(values):
            return True
        one_each, tolerance = np.empty(self.count), _ROUNDING * np.ptp(values)
        # The first rows usually settle it when the answer is no.
        for rows in slice(_TRIAL_ROWS), slice(None):
            one_each[codes[rows]] = values[rows]
            differences = one_each[codes[rows]]
            differences -= values[rows]
            if max(differences.max(), -differences.min()) > tolerance:
                return False
        return True

    def lie_within(self, other: Groups) -> bool:
        return self.hold_constant(np.where(other.codes < 0, np.nan, other.codes))


def _codes(column: pd.Series) -> np.ndarray:
    """Unlike `column.cat.codes`, this makes no copy."""
    return cast(pd.Categorical, column.array).codes


def values_of(column: pd.Series) -> np.ndarray:
    """Numbers as they are, and labels as the positions of their levels."""
    if column.dtype == "category":
        codes = _codes(column)
        return np.where(codes < 0, np.nan, codes)
    return column.to_numpy(dtype=float, na_value=np.nan)


def _of_column(column: pd.Series) -> Groups:
    if column.dtype != "category":
        codes, values = pd.factorize(column, sort=True)
        return Groups(codes, len(values))
    codes = _codes(column).astype(np.intp)
    used = np.zeros(len(column.cat.categories) + 1, dtype=bool)
    used[codes] = True
    used = used[:-1]
    return Groups(codes if used.all() else np.append(np.cumsum(used) - 1, -1)[codes], int(used.sum()))


def groups_of(table: pd.DataFrame, columns: Sequence[str]) -> Groups:
    """The combinations of the columns that occur, in sorted order. No columns make one group."""
    if not columns:
        return Groups(np.zeros(len(table), dtype=np.intp), 1)
    groups = _of_column(table[columns[0]])
    for name in columns[1:]:
        inner = _of_column(table[name])
        unknown = (groups.codes < 0) | (inner.codes < 0)
        groups = _of_column(
            pd.Series(pd.arrays.IntegerArray(groups.codes * inner.count + inner.codes, unknown))
        )
    return groups


def keys_of(table: pd.DataFrame, columns: Sequence[str], groups: Groups) -> list[list[str]]:
    """For each of the columns, its label in each group."""
    return [as_labels(table[name].iloc[groups.representatives]).tolist() for name in columns]


def match(table: pd.DataFrame, columns: Sequence[str], keys: Sequence[Sequence[str]]) -> Groups:
    """The rows' places among groups with these distinct keys; -1 for a row that is in none of them."""
    if not columns:
        return groups_of(table, columns)
    wanted = pd.MultiIndex.from_arrays([as_labels(table[name]) for name in columns])
    places = pd.MultiIndex.from_arrays(keys).get_indexer(wanted)
    return Groups(np.where(table[list(columns)].isna().any(axis=1), -1, places), len(keys[0]))


def repeated_visits(groups: Groups, times: np.ndarray) -> np.ndarray:
    """The positions of the rows whose group has an earlier row at the same time."""
    before, after = groups.codes[:-1], groups.codes[1:]
    if ((after > before) | ((after == before) & (times[1:] > times[:-1]))).all():
        return np.array([], dtype=int)
    known = np.flatnonzero((groups.codes >= 0) & ~np.isnan(times))
    codes, times = groups.codes[known], times[known].astype(float) + 0.0
    # Equal visits have equal digests, and those are quick to sort.
    digests = np.sort(codes.astype(np.uint64) * _SCATTER ^ times.view(np.uint64))
    if (digests[1:] != digests[:-1]).all():
        return known[:0]
    return known[pd.DataFrame({"group": codes, "time": times}).duplicated().to_numpy()]
