"""Correlations that are a matrix over the schedule of visits, of which each subject has some rows."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from mixladder.model.residuals.correlations import Correlation, Whitener


class Cohort(NamedTuple):
    """The subjects with one number of rows. Those seen at the same visits share a factorisation."""

    rows: np.ndarray  # (subjects, visits seen), sorted by pattern
    pattern: np.ndarray  # by subject
    starts: np.ndarray  # each pattern's first subject
    places: np.ndarray  # (patterns, visits seen, visits seen): which coefficient is there; -1 on the diagonal


class ScheduledWhitener(Whitener):
    def __init__(self, cohorts: list[Cohort], coefficients: np.ndarray) -> None:
        self.cohorts, self.count = cohorts, len(coefficients)
        entries = np.append(coefficients, 1.0)
        self.factors = [np.linalg.cholesky(entries[cohort.places]) for cohort in cohorts]
        self.roots = [np.linalg.inv(factor) for factor in self.factors]
        self.logdet = sum(
            2 * np.log(factor.diagonal(axis1=1, axis2=2)).sum(axis=1)[cohort.pattern].sum()
            for cohort, factor in zip(cohorts, self.factors, strict=True)
        )

    def _apply(self, matrices: list[np.ndarray], columns: np.ndarray) -> np.ndarray:
        rows = np.ascontiguousarray(columns.T)
        for cohort, matrix in zip(self.cohorts, matrices, strict=True):
            rows[cohort.rows] = matrix[cohort.pattern] @ rows.take(cohort.rows, axis=0)
        return rows.T

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        return self._apply(self.roots, columns.copy())

    def colour(self, columns: np.ndarray) -> np.ndarray:
        return self._apply(self.factors, columns.copy())

    def back(
        self, columns: np.ndarray, white: np.ndarray, pulled: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """With R = L L' and Ψ = pulled white' for a subject, the derivative by R is L⁻ᵀ(I - Ψ)L⁻¹."""
        gradient, by_row = np.zeros(self.count + 1), np.empty(columns.shape[1])
        white, pulled = np.ascontiguousarray(white.T), np.ascontiguousarray(pulled.T)
        for cohort, factor, root in zip(self.cohorts, self.factors, self.roots, strict=True):
            products = pulled.take(cohort.rows, axis=0) @ white.take(cohort.rows, axis=0).transpose(0, 2, 1)
            mixed = products @ factor.transpose(0, 2, 1)[cohort.pattern]
            by_row[cohort.rows] = np.einsum("sji,sji->si", root[cohort.pattern], mixed)
            summed = np.add.reduceat(np.eye(root.shape[1]) - products, cohort.starts)
            by_entry = root.transpose(0, 2, 1) @ summed @ root
            gradient += np.bincount(cohort.places.ravel() % len(gradient), by_entry.ravel(), len(gradient))
        return gradient[:-1], by_row


class Scheduled(Correlation):
    most_visits: int

    @abstractmethod
    def _place(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray: ...

    @cached_property
    def cohorts(self) -> list[Cohort]:
        order, sizes = self.series.order, np.bincount(self.series.subjects)
        cohorts = []
        for size in np.unique(sizes):
            rows = order[(sizes.cumsum() - sizes)[sizes == size, None] + np.arange(size)]
            slots = self.slots[rows]
            seen = (1 << (slots - slots[:, :1])).sum(axis=1) * (self.slots.max() + 1) + slots[:, 0]
            rows = rows[seen.argsort(kind="stable")]
            _, starts, pattern = np.unique(np.sort(seen), return_index=True, return_inverse=True)
            first = self.slots[rows[starts]][:, :, None]
            second = self.slots[rows[starts]][:, None]
            places = np.where(
                first == second, -1, self._place(np.minimum(first, second), np.maximum(first, second))
            )
            cohorts.append(Cohort(rows, pattern, starts, places))
        return cohorts

    def between(self, coefficients: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        return coefficients[self._place(earlier, later)]

    def at(self, coefficients: np.ndarray) -> Whitener:
        return ScheduledWhitener(self.cohorts, coefficients)


class Toeplitz(Scheduled):
    """A correlation for each number of visits apart, from partial autocorrelations by Durbin's recursion."""

    most_visits = 40

    @property
    def names(self) -> list[str]:
        return [f"{lag} visit{'s' * (lag > 1)} apart" for lag in range(1, len(self.visits))]

    def _place(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        return later - earlier - 1

    def coefficients(self, free: np.ndarray) -> np.ndarray:
        partial = np.tanh(free)
        lags, weights, left = np.zeros_like(partial), np.zeros_like(partial), np.ones_like(partial[..., 0])
        for k in range(partial.shape[-1]):
            lags[..., k] = (weights[..., :k] * lags[..., :k][..., ::-1]).sum(axis=-1) + partial[..., k] * left
            weights[..., :k] -= partial[..., k, None] * weights[..., :k][..., ::-1]
            weights[..., k], left = partial[..., k], left * (1 - partial[..., k] ** 2)
        return lags


class Unstructured(Scheduled):
    """A correlation for each pair of visits, from a unit lower triangle whose rows are scaled to length 1."""

    most_visits = 20

    @property
    def names(self) -> list[str]:
        return [f"{first} and {second}" for j, second in enumerate(self.visits) for first in self.visits[:j]]

    @cached_property
    def _below(self) -> tuple[np.ndarray, ...]:
        return np.tril_indices(len(self.visits), -1)

    def _place(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        return later * (later - 1) // 2 + earlier

    def coefficients(self, free: np.ndarray) -> np.ndarray:
        factor = np.zeros((*free.shape[:-1], 1, 1), free.dtype) + np.eye(len(self.visits))
        row, column = self._below
        factor[..., row, column] = free
        factor /= np.sqrt((factor * factor).sum(axis=-1, keepdims=True))
        return (factor @ factor.swapaxes(-1, -2))[..., row, column]

    def start(self, correlation: float) -> np.ndarray:
        steps = np.arange(len(self.visits))
        common = max(correlation, 0) / 2
        factor = np.linalg.cholesky(
            common + (1 - common) * (common / (1 - common)) ** np.abs(steps - steps[:, None])
        )
        return (factor / factor.diagonal()[:, None])[self._below]


@dataclass(frozen=True, eq=False)
class UnstructuredByArm(Unstructured):
    """One such matrix for each arm."""

    schedules: dict[str, tuple[str, ...]]  # each arm's visits
    cells: np.ndarray  # each row's place among all of those, arm after arm

    @property
    def slots(self) -> np.ndarray:
        return self.cells

    def rows(self, rows: np.ndarray) -> Self:
        return replace(super().rows(rows), cells=self.cells[rows])

    @cached_property
    def _arms(self) -> dict[str, Unstructured]:
        return {arm: Unstructured(self.series, visits) for arm, visits in self.schedules.items()}

    @cached_property
    def _firsts(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each arm's cells begin, and where its coefficients do."""
        sizes = np.array([0, *map(len, self.schedules.values())])
        return sizes.cumsum()[:-1], (sizes * (sizes - 1) // 2).cumsum()[:-1]

    @property
    def names(self) -> list[str]:
        return [f"{arm}: {name}" for arm, own in self._arms.items() for name in own.names]

    def _place(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        cells, coefficients = self._firsts
        arm = np.searchsorted(cells, earlier, side="right") - 1
        return coefficients[arm] + super()._place(earlier - cells[arm], later - cells[arm])

    def coefficients(self, free: np.ndarray) -> np.ndarray:
        parts = zip(self._arms.values(), np.split(free, self._firsts[1][1:], axis=-1), strict=True)
        return np.concatenate([own.coefficients(part) for own, part in parts], axis=-1)

    def start(self, correlation: float) -> np.ndarray:
        return np.concatenate([own.start(correlation) for own in self._arms.values()])
