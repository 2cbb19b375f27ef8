"""Ordered-quantile normalisation (Peterson and Cavanaugh, 2020).

An observed value scores `ndtri((rank - 0.5) / n)`, with average ranks for ties. Scores are interpolated
between observed values. Beyond them they follow a logistic curve fitted to the ranks, shifted so that it
meets the outermost score.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, log_ndtr, ndtri, ndtri_exp

from mixladder.data.groups import Groups
from mixladder.data.transforms.grouped import Grouped, grouped
from mixladder.syntax.functions import numbers

_POINTS_FOR_TAILS = 10_000
_MOST_NEWTON_STEPS = 200


def _quantiles(counts: np.ndarray) -> np.ndarray:
    return (np.cumsum(counts) - counts / 2) / counts.sum()


def _probit_of_logit(logit: np.ndarray) -> np.ndarray:
    """`ndtri(expit(logit))`, finite however far out."""
    return -np.sign(logit) * ndtri_exp(log_expit(-np.abs(logit)))


@dataclass(frozen=True)
class OrderedQuantiles:
    values: np.ndarray  # distinct and ascending
    counts: np.ndarray

    @classmethod
    def fit(cls, observed: ArrayLike) -> OrderedQuantiles:
        values = np.asarray(observed, dtype=float)
        return cls(*np.unique(values[~np.isnan(values)], return_counts=True))

    @cached_property
    def scores(self) -> np.ndarray:
        return ndtri(_quantiles(self.counts))

    @cached_property
    def _tail(self) -> tuple[float, float]:
        """Where the logistic curve crosses one half, and its slope. One value alone defines no curve."""
        if len(self.values) < 2:
            return np.nan, np.nan
        total = self.counts.sum()
        ranks = np.linspace(1, total, min(total, _POINTS_FOR_TAILS)).round()
        chosen, counts = np.unique(np.searchsorted(np.cumsum(self.counts), ranks), return_counts=True)
        values, quantiles = self.values[chosen], _quantiles(counts)
        centre, width = np.median(values), np.ptp(values)
        x = np.column_stack([np.ones(len(values)), (values - centre) / width])
        beta = np.zeros(2)
        for _ in range(_MOST_NEWTON_STEPS):
            fitted = expit(x @ beta)
            information = (x.T * (counts * fitted * (1 - fitted))) @ x
            step = np.linalg.solve(information, x.T @ (counts * (quantiles - fitted)))
            beta += step
            if (np.abs(step) <= 1e-12 * (1 + np.abs(beta))).all():
                break
        return centre - width * beta[0] / beta[1], beta[1] / width

    def _curve(self, values: np.ndarray) -> np.ndarray:
        middle, slope = self._tail
        return _probit_of_logit((values - middle) * slope)

    def _shift(self, above: np.ndarray) -> np.ndarray:
        """How far the curve lies from the outermost score, on the side of each value."""
        end = np.where(above, -1, 0)
        return self._curve(self.values[end]) - self.scores[end]

    def transform(self, new: ArrayLike) -> np.ndarray:
        values = np.atleast_1d(np.asarray(new, dtype=float))
        scores = np.where(np.isnan(values), np.nan, np.interp(values, self.values, self.scores))
        above = values > self.values[-1]
        if (beyond := above | (values < self.values[0])).any():
            scores[beyond] = self._curve(values[beyond]) - self._shift(above[beyond])
        return scores

    def inverse(self, new: ArrayLike) -> np.ndarray:
        scores = np.atleast_1d(np.asarray(new, dtype=float))
        values = np.where(np.isnan(scores), np.nan, np.interp(scores, self.scores, self.values))
        above = scores > self.scores[-1]
        if (beyond := above | (scores < self.scores[0])).any():
            probit = scores[beyond] + self._shift(above[beyond])
            middle, slope = self._tail
            values[beyond] = middle + (log_ndtr(probit) - log_ndtr(-probit)) / slope
        return values


@dataclass(frozen=True)
class Ranking:
    """Every group's distinct values and their counts, one group after another."""

    scores: np.ndarray  # for each row
    values: np.ndarray
    counts: np.ndarray
    distinct: np.ndarray  # for each group, how many of `values` are its own


def rank_within(observed: np.ndarray, groups: Groups) -> Ranking:
    rows = np.flatnonzero(~np.isnan(observed) & (groups.codes >= 0))
    rows = rows[np.argsort(observed[rows])]
    if groups.count > 1:
        # NumPy sorts narrow integers by radix, in linear time.
        rows = rows[np.argsort(groups.codes[rows].astype(np.min_scalar_type(groups.count)), kind="stable")]
    values, codes = observed[rows], groups.codes[rows]
    is_first = np.ones(len(rows), dtype=bool)
    is_first[1:] = (values[1:] != values[:-1]) | (codes[1:] != codes[:-1])
    starts = np.flatnonzero(is_first)
    counts, owners = np.diff(starts, append=len(rows)), codes[starts]
    sizes = np.bincount(codes, minlength=groups.count)
    below = starts - (np.cumsum(sizes) - sizes)[owners]
    scores = np.full(len(observed), np.nan)
    scores[rows] = np.repeat(ndtri((below + counts / 2) / sizes[owners]), counts)
    return Ranking(scores, values[starts], counts, np.bincount(owners, minlength=groups.count))


class Normalise(Grouped, frozen=True):
    """Its arrays are bytes, which JSON holds as base64: as text, a million values are slow to write and read."""

    distinct: list[int]  # for each group, how many of `values` are its own
    values: bytes  # little-endian doubles: each group's distinct values, ascending, one group after another
    ties: bytes  # little-endian 32-bit pairs: the place of each value that recurs, and its count

    @classmethod
    def fit(cls, table: pd.DataFrame, source: str, within: tuple[str, ...]) -> tuple[np.ndarray, Self]:
        groups, keys = grouped(table, within)
        ranking = rank_within(numbers(table[source]).to_numpy(), groups)
        tied = np.flatnonzero(ranking.counts > 1)
        ties = np.column_stack([tied, ranking.counts[tied]]).astype("<i4").tobytes()
        values = ranking.values.astype("<f8").tobytes()
        return ranking.scores, cls(source, within, keys, ranking.distinct.tolist(), values, ties)

    def _map(self, given: np.ndarray, table: pd.DataFrame, inverse: bool) -> np.ndarray:
        mapped, ends = np.full(len(table), np.nan), np.cumsum(self.distinct)
        codes, values = self._match(table).codes, np.frombuffer(self.values, "<f8")
        counts, ties = np.ones(len(values), dtype=int), np.frombuffer(self.ties, "<i4")
        counts[ties[::2]] = ties[1::2]
        for group, rows in pd.Series(codes).groupby(codes).indices.items():
            if group >= 0 and self.distinct[group]:
                own = slice(ends[group] - self.distinct[group], ends[group])
                curve = OrderedQuantiles(values[own], counts[own])
                mapped[rows] = curve.inverse(given[rows]) if inverse else curve.transform(given[rows])
        return mapped

    def apply(self, table: pd.DataFrame) -> np.ndarray:
        return self._map(self._source(table), table, inverse=False)

    def undo(self, values: ArrayLike, table: pd.DataFrame) -> np.ndarray:
        return self._map(np.asarray(values, dtype=float), table, inverse=True)
