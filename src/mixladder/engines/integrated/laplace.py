"""Laplace's approximation over the effects of several groupings at once, in the notation of `quadrature`.

Each Newton step is the Gaussian engine's elimination, with the loadings as its Z, Λ = I and the weights -ℓ''. With
several random slots, a row's weights are a matrix W. That is written as Σ w dd' over fixed directions d, one for each
slot and one for each pair, and the row is copied for each. The weights w may then be negative.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from mixladder.engines.integrated.groups import by_slot
from mixladder.engines.integrated.quadrature import MOST_HALVINGS, MOST_STEPS
from mixladder.engines.integrated.rows import Integral, Rows
from mixladder.engines.system import System
from mixladder.model.groupings import Grouping

_LEAST_WEIGHT, _SETTLED = 1e-100, 1e-9
_NO_COLUMN = np.zeros((0, 1))


class JointLaplace:
    def __init__(self, groupings: Sequence[Grouping], slots: Sequence[np.ndarray], units: np.ndarray) -> None:
        """The groupings are in order of elimination. `units` are the sizes of a typical change in each slot."""
        self.codes, self.slots, random = [each.codes for each in groupings], np.concatenate(slots), len(units)
        own = np.eye(random)
        self.directions = np.array([*own, *(a + b for a, b in combinations(own, 2))]) / units
        self.units, copies = units, len(self.directions)
        self.to_weights = np.linalg.pinv([np.outer(d, d).ravel() for d in self.directions * units]).T
        self.to_weights = self.to_weights.round(12) * np.outer(units, units).ravel()
        copied = [
            replace(each, codes=np.tile(each.codes, copies), z=np.tile(each.z.T, copies).T)
            for each in groupings
        ]
        self.system = System(copied, copies * len(self.codes[0]), 1)
        self.system.transforms = [np.eye(size) for size in self.system.sizes]
        self.identity = self.system.factors.identity()
        self.last: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    def _weights(self, second: np.ndarray) -> np.ndarray:
        weights = -self.to_weights @ second.reshape(self.to_weights.shape[1], -1)
        return np.where(np.abs(weights) < _LEAST_WEIGHT, _LEAST_WEIGHT, weights)

    def _factorise(self, second: np.ndarray, target: np.ndarray) -> float:
        """log det M, for the curvature M = I + V'WV, ready to solve for V' target."""
        weights = self._weights(second)
        working = self.system.shared.reshape(weights.shape)
        working[len(target) :] = 0.0
        working[: len(target)] = target * self.units[:, None] / weights[: len(target)]
        self.system.accumulate(weights.ravel())
        return self.system.eliminate(self.identity)[0]

    def _solution(self) -> list[np.ndarray]:
        return [np.ascontiguousarray(each.T) for each in self.system.modes(self.identity)]

    def _spread(self, effects: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate(
            [each.take(codes, axis=1) for each, codes in zip(effects, self.codes, strict=True)]
        )

    def _shift(self, v: np.ndarray, effects: Sequence[np.ndarray]) -> np.ndarray:
        return by_slot(v * self._spread(effects), self.slots, len(self.units))

    def _newton(self, shift: np.ndarray, score: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
        """The effects after a step. Away from the modes M may not be positive, and a matrix that is stands in."""
        self.logdet = self._factorise(second, score - np.einsum("rsi,si->ri", second, shift))
        if not np.isfinite(self.logdet):
            second = -np.abs(second) * np.eye(len(second))[:, :, None]
            self._factorise(second, score - np.einsum("rsi,si->ri", second, shift))
        return self._solution()

    def _modes(self, rows: Rows, eta: np.ndarray, v: np.ndarray) -> list[np.ndarray] | None:
        """The system is left factorised at them."""
        u = [
            np.zeros((size, each.count))
            for size, each in zip(self.system.sizes, self.system.groupings, strict=True)
        ]
        target = self._newton(self.last[0] - eta, *self.last[1:]) if self.last else u
        height = -np.inf
        for _ in range(MOST_STEPS):
            for share in 0.5 ** np.arange(MOST_HALVINGS):
                trial = [old + share * (new - old) for old, new in zip(u, target, strict=True)]
                shift = self._shift(v, trial)
                kernel, score, second = rows.kernel(eta + shift, rows.random, rows.random)
                reached = kernel.sum() - sum(np.vdot(each, each) for each in trial) / 2
                if reached > height - 1e-9 * (1 + abs(reached)):
                    break
            else:
                break
            u, height, target = trial, reached, self._newton(shift, score, second)
            if not np.abs((self._shift(v, target) - shift) / self.units[:, None]).max() > _SETTLED:
                return u
        if self.last:
            self.last = None
            return self._modes(rows, eta, v)
        return None

    def __call__(self, rows: Rows, eta: np.ndarray, loadings: Sequence[np.ndarray]) -> Integral:
        system, v, random = self.system, np.concatenate(loadings), len(self.units)
        reach = self.directions.T[self.slots, :, None]
        columns = system.columns[: len(v)].reshape(len(v), len(self.directions), -1)
        np.multiply(v[:, None], reach, out=columns)
        if (u := self._modes(rows, eta, v)) is None:
            return Integral(np.array(np.nan), np.zeros((len(rows.slots), v.shape[1])), list(loadings), eta)
        self.effects, shift = u, self._shift(v, u)
        kernel, score, second, third = rows.kernel(eta + shift, rows.slots, rows.random, rows.random)
        loglik = kernel.sum() - (sum(np.vdot(each, each) for each in u) + self.logdet) / 2
        self.last = (eta + shift, score[:random], second[:random]) if np.isfinite(loglik) else None
        system.differentiate(self.identity, 1.0, _NO_COLUMN)
        pulled = system.pull_back(_NO_COLUMN)[: len(v)].reshape(columns.shape)  # M⁻¹v
        leverages = self.to_weights.T @ np.einsum("ami,ami->mi", pulled, columns)
        by_eta = score + np.einsum("kpi,pi->ki", third.reshape(len(third), *leverages.shape), leverages) / 2
        # What the determinant gains as the modes move, and what is left of the step towards them.
        moved = self._newton(shift, by_eta[:random], second[:random])
        passed = [new - old for new, old in zip(moved, u, strict=True)]
        by_eta += np.einsum("kri,ri->ki", second, self._shift(v, passed))
        by_v = by_eta[self.slots] * self._spread(u) + score[self.slots] * self._spread(passed)
        by_v -= np.einsum("ami,mi->ai", pulled * reach, self._weights(second[:random]))
        return Integral(loglik, by_eta, np.split(by_v, system.starts[1:-1]), eta + shift)

    def conditional(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """After an integral, each grouping's modes (levels, terms) and their covariances."""
        covariances = self.system.conditional_covariances(self.identity)
        return [(modes.T, covariance) for modes, covariance in zip(self.effects, covariances, strict=True)]
