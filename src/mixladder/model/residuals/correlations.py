"""Correlations between one subject's residuals.

For a correlation matrix R, each structure has a matrix W with W'W = R⁻¹ that mixes only one subject's rows.
Arrays of columns hold a column a row, in the data's own order.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import solve_banded

from mixladder.model.residuals.series import Series, series_of


class Whitener(ABC):
    """W at given coefficients."""

    logdet: float  # of R

    @abstractmethod
    def whiten(self, columns: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def colour(self, columns: np.ndarray) -> np.ndarray:
        """W⁻¹ times each column."""

    @abstractmethod
    def back(
        self, columns: np.ndarray, white: np.ndarray, pulled: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The derivative of log det R + f by the coefficients, and half that of f by the log-scale of each row.

        f is a function of the whitened columns' cross-products, and `pulled` is half its derivative by them.
        """


@dataclass(frozen=True, eq=False)
class Correlation(ABC):
    series: Series
    visits: tuple[str, ...]  # when the series' times are positions in a schedule

    @property
    def slots(self) -> np.ndarray:
        """What `between` needs to know of each row. Within a subject, it rises with time."""
        return self.series.times

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """What each coefficient is."""

    @abstractmethod
    def coefficients(self, free: np.ndarray) -> np.ndarray:
        """From unconstrained numbers along the last axis. They may be complex, for derivatives."""

    @abstractmethod
    def between(self, coefficients: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        """The correlation of one subject's rows in two different slots."""

    @abstractmethod
    def at(self, coefficients: np.ndarray) -> Whitener: ...

    def rows(self, rows: np.ndarray) -> Self:
        subjects = np.unique(self.series.subjects[rows], return_inverse=True)[1]
        return replace(self, series=series_of(subjects, self.series.times[rows]))

    def start(self, correlation: float) -> np.ndarray:
        """Unconstrained numbers that give neighbouring rows about this correlation."""
        return np.arctanh([correlation] + [0.0] * (len(self.names) - 1))


class MarkovWhitener(Whitener):
    """Each row less its link r times the row before, over √(1 - r²)."""

    def __init__(
        self, series: Series, pairs: tuple[np.ndarray, np.ndarray], links: np.ndarray, slopes: np.ndarray
    ) -> None:
        self.order, rows = series.order, len(series.order)
        self.previous, self.links, self.slopes = np.arange(rows), np.zeros(rows), np.zeros(rows)
        self.previous[pairs[1]], self.links[pairs[1]], self.slopes[pairs[1]] = pairs[0], links, slopes
        self.scales = np.sqrt(1 - self.links**2)
        self.logdet = 2 * np.log(self.scales).sum()

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        return (columns - self.links * columns.take(self.previous, axis=1)) / self.scales

    def colour(self, columns: np.ndarray) -> np.ndarray:
        band = np.array([np.ones(len(self.order)), np.roll(-self.links[self.order], -1)])
        coloured = np.empty_like(columns)
        coloured[:, self.order] = solve_banded((1, 0), band, (columns * self.scales)[:, self.order].T).T
        return coloured

    def back(
        self, columns: np.ndarray, white: np.ndarray, pulled: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        own = np.einsum("ci,ci->i", pulled, white)
        lagged = np.einsum("ci,ci->i", pulled, columns.take(self.previous, axis=1)) / self.scales
        by_link = 2 * ((own - 1) * self.links / self.scales**2 - lagged)
        carried = self.links * lagged
        return np.array([by_link @ self.slopes]), own + carried - np.bincount(
            self.previous, carried, len(own)
        )


class Autoregressive(Correlation):
    """ρ to the power of the number of visits between two rows."""

    @property
    def names(self) -> list[str]:
        return ["one visit apart"]

    @cached_property
    def _neighbours(self) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray, np.ndarray]:
        return self.series.pairs(1), *np.unique(self.series.gaps(), return_inverse=True)

    def coefficients(self, free: np.ndarray) -> np.ndarray:
        return np.tanh(free)

    def between(self, coefficients: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        return coefficients[0] ** (later - earlier)

    def _slope(self, coefficient: float, gaps: np.ndarray) -> np.ndarray:
        return gaps * coefficient ** (gaps - 1)

    def at(self, coefficients: np.ndarray) -> Whitener:
        pairs, gaps, which = self._neighbours
        links = self.between(coefficients, np.zeros_like(gaps), gaps)
        return MarkovWhitener(self.series, pairs, links[which], self._slope(coefficients[0], gaps)[which])


class ContinuousAutoregressive(Autoregressive):
    """φ to the power of the time between two rows, with φ stated for the median gap, which makes it free of units."""

    @cached_property
    def unit(self) -> float:
        return float(np.median(self.series.gaps()))

    @property
    def names(self) -> list[str]:
        return [f"{self.unit:.4g} units of time apart"]

    def coefficients(self, free: np.ndarray) -> np.ndarray:
        return np.exp(-np.exp(-free))

    def start(self, correlation: float) -> np.ndarray:
        return -np.log(-np.log([max(correlation, 0.1)]))

    def between(self, coefficients: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        return coefficients[0] ** ((later - earlier) / self.unit)

    def _slope(self, coefficient: float, gaps: np.ndarray) -> np.ndarray:
        return super()._slope(max(coefficient, 1e-300), gaps / self.unit)


class CompoundWhitener(Whitener):
    """A subject's mean has the variance 1 + (n - 1)ρ, and each contrast within it 1 - ρ."""

    def __init__(self, subjects: np.ndarray, correlation: float) -> None:
        self.subjects, self.sizes = subjects, np.bincount(subjects)
        self.within, self.of_mean = 1 - correlation, 1 + (self.sizes - 1) * correlation
        self.logdet = (self.sizes - 1).sum() * np.log(self.within) + np.log(self.of_mean).sum()

    def _means(self, columns: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(self.subjects, column) for column in columns]) / self.sizes

    def _power(self, columns: np.ndarray, power: float) -> np.ndarray:
        shifts = self._means(columns) * (self.of_mean**power - self.within**power)
        return columns * self.within**power + shifts.take(self.subjects, axis=1)

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        return self._power(columns, -0.5)

    def colour(self, columns: np.ndarray) -> np.ndarray:
        return self._power(columns, 0.5)

    def back(
        self, columns: np.ndarray, white: np.ndarray, pulled: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        on_means = (self._means(white) * self._means(pulled)).sum(axis=0) * self.sizes
        on_contrasts = np.vdot(white, pulled) - on_means.sum()
        slope = (on_contrasts - (self.sizes - 1).sum()) / self.within + (1 - on_means) @ (
            (self.sizes - 1) / self.of_mean
        )
        return np.array([slope]), np.einsum("ci,ci->i", self.whiten(pulled), columns)


class Compound(Correlation):
    """One correlation for any two rows. It may be negative, as far as the longest series allows."""

    @property
    def names(self) -> list[str]:
        return ["any two rows"]

    def coefficients(self, free: np.ndarray) -> np.ndarray:
        return np.expm1(free) / (np.expm1(free) + np.bincount(self.series.subjects).max())

    def start(self, correlation: float) -> np.ndarray:
        return np.log1p([np.bincount(self.series.subjects).max() * max(correlation, 0) / (1 - correlation)])

    def between(self, coefficients: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        return np.full(len(earlier), coefficients[0])

    def at(self, coefficients: np.ndarray) -> Whitener:
        return CompoundWhitener(self.series.subjects, coefficients[0])
