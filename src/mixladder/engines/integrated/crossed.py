"""Quadrature for the smallest groups given the other effects b, and Laplace's approximation for b.

With F(b) the sum of the groups' log integrals less |b|²/2, the log-likelihood is F - ½ log det H at the mode of F.
Here H = I + Z'AZ, for the loadings Z of b, and a group's block of A is -E ℓ'' - Cov ℓ' under its nodes' weights. The
determinant's gradient takes those nodes as fixed, so it is as exact as the quadrature is.

In the subscripts, g is a group, i and j are its rows, n a node, r and s random slots, k any slot, a and c terms.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from mixladder.engines.independent import batches
from mixladder.engines.integrated.groups import Groups, by_slot
from mixladder.engines.integrated.quadrature import MOST_HALVINGS, MOST_STEPS, SETTLED, Innermost
from mixladder.engines.integrated.rows import Integral, Rows
from mixladder.model.groupings import Grouping

_CELLS_AT_ONCE, _DIFFERENCE = 2**16, 1e-3


class _Batch(NamedTuple):
    """Groups of one size, at their nodes."""

    rows: np.ndarray  # gi
    u: np.ndarray  # agn
    weights: np.ndarray  # gn
    derivatives: list[np.ndarray]  # kgin, krgin and, if asked for, krsgin
    departures: np.ndarray  # g(ri)n: of ℓ' from its mean
    block: np.ndarray  # grisj: of A


class CrossedQuadrature:
    def __init__(
        self, groupings: Sequence[Grouping], slots: Sequence[np.ndarray], random: int, points: int
    ) -> None:
        self.inner = Innermost(Groups(groupings[0].codes, slots[0], random), max(points, 5))
        self.slots, self.random = np.concatenate(slots[1:]), random
        terms = [each for each, own in zip(groupings[1:], slots[1:], strict=True) for _ in own]
        firsts = np.cumsum([0, *(each.count for each in terms)])
        self.places = np.array(
            [first + each.codes for first, each in zip(firsts, terms, strict=False)]
        )  # in b
        self.ends = np.cumsum([len(own) for own in slots[1:-1]], dtype=int)
        self.batches = list(
            batches(
                self.inner.groups.codes,
                per_row=len(self.inner.nodes),
                per_pair=len(terms) ** 2,
                most_cells=_CELLS_AT_ONCE,
            )
        )
        self.b = np.zeros(firsts[-1])
        self.factor: np.ndarray = np.empty(0)  # of the last H, if there is one

    def _shift(self, z: np.ndarray, b: np.ndarray) -> np.ndarray:
        return by_slot(z * b[self.places], self.slots, self.random)

    def _gather(self, z: np.ndarray, by_eta: np.ndarray) -> np.ndarray:
        return np.bincount(self.places.ravel(), (z * by_eta[self.slots]).ravel(), len(self.b))

    def _at_nodes(self, rows: Rows, found: Integral, v: np.ndarray, order: int) -> Iterator[_Batch]:
        inner, random = self.inner, self.random
        lines, (centres, roots) = inner.lines(found.eta, v), inner.placement
        for own in self.batches:
            groups, size = inner.groups.codes[own[:, 0]], own.shape[1]
            eta = np.moveaxis(lines[:, :, own], 1, -1) @ inner.nodes.T
            kernel, *derivatives = rows[own[:, :, None]].kernel(eta, rows.slots, *[rows.random] * (order - 1))
            u = centres[:, groups, None] + roots[:, :, groups].mT @ inner.nodes[:, 1:].T
            heights = (
                np.nan_to_num(kernel.sum(axis=1), nan=-np.inf) - (u * u).sum(axis=0) / 2 + inner.log_weights
            )
            weights = np.exp(heights - heights.max(axis=1, keepdims=True))
            weights /= weights.sum(axis=1, keepdims=True)
            if not weights.all():
                derivatives = [np.where(weights[:, None] > 0, each, 0.0) for each in derivatives]
            score = derivatives[0][:random].swapaxes(0, 1).reshape(len(own), random * size, -1)
            departures = score - score @ weights[:, :, None]
            block = -((departures * weights[:, None]) @ departures.mT).reshape(-1, random, size, random, size)
            np.einsum("grisi->rsgi", block)[...] -= np.einsum(
                "rsgin,gn->rsgi", derivatives[1][:random], weights
            )
            yield _Batch(own, u, weights, derivatives, departures, block)

    def _pairs(self, rows: np.ndarray) -> np.ndarray:
        """gaicj: the flat positions in H of a batch's pairs of effects."""
        places = self.places[:, rows].swapaxes(0, 1)
        return places[:, :, :, None, None] * len(self.b) + places[:, None, None]

    def _factorise(self, rows: Rows, found: Integral, v: np.ndarray, z: np.ndarray) -> bool:
        curvature = np.eye(len(self.b))
        for batch in self._at_nodes(rows, found, v, 2):
            own = z[:, batch.rows].swapaxes(0, 1)
            entries = (
                batch.block[:, self.slots][:, :, :, self.slots] * own[..., None, None] * own[:, None, None]
            )
            np.add.at(curvature.ravel(), self._pairs(batch.rows).ravel(), entries.ravel())
        factor, failed = lapack.dpotrf(curvature.T, lower=True, overwrite_a=True)
        self.factor = np.eye(len(self.b)) if failed else factor
        return not failed

    def _solve(self, gradient: np.ndarray) -> np.ndarray:
        return lapack.dpotrs(self.factor, gradient, lower=True)[0]

    def _mode(self, rows: Rows, eta: np.ndarray, v: np.ndarray, z: np.ndarray) -> Integral | None:
        """Newton's method, which keeps an old H for as long as that makes good progress."""
        b, step, height, gain = np.zeros_like(self.b), self.b, -np.inf, np.inf
        for _ in range(MOST_STEPS):
            for _ in range(MOST_HALVINGS):
                found = self.inner(rows, eta + self._shift(z, b + step), [v])
                if (reached := found.loglik.sum() - (b + step) @ (b + step) / 2) > height - 1e-9 * (
                    1 + abs(reached)
                ):
                    break
                step, gain = step / 2, 0.0
            else:
                break
            b, height = b + step, reached
            gradient = self._gather(z, found.by_eta) - b
            if not len(self.factor) or gradient @ self._solve(gradient) > gain / 100:
                self._factorise(rows, found, v, z)
            step = self._solve(gradient)
            if (gain := gradient @ step) < SETTLED * 1e-6 * len(b):
                self.b = b
                return found
        self.b, self.factor = np.zeros_like(b), np.empty(0)
        return None

    def _determinant_gradient(
        self, rows: Rows, found: Integral, v: np.ndarray, z: np.ndarray
    ) -> list[np.ndarray]:
        """That of -½ log det H by η, by the inner loadings and by Z, with b held."""
        inverse = lapack.dpotri(self.factor, lower=True)[0]
        inverse = (inverse + np.tril(inverse, -1).T).ravel()
        by_eta, by_v, by_z = np.empty(found.by_eta.shape), np.empty(v.shape), np.empty(z.shape)
        member = np.eye(self.random)[self.slots]
        for own, u, weights, (score, second, third), departures, block in self._at_nodes(rows, found, v, 3):
            loadings = np.einsum("agi,ar->grai", z[:, own], member)
            half = np.einsum("gaicj,gscj->gaisj", inverse[self._pairs(own)], loadings)
            by_z[:, own] = -np.einsum("gaisj,gaisj->agi", half, block[:, self.slots])
            spread = np.einsum("grai,gaisj->grisj", loadings, half)  # Z H⁻¹ Z'
            leverages = np.einsum("grisi->rsgi", spread)
            pulled = spread.reshape(len(own), departures.shape[1], -1) @ departures
            heights = np.einsum("rsgi,rsgin->gn", leverages, second[: self.random]) + (
                departures * pulled
            ).sum(axis=1)
            heights -= (heights * weights).sum(axis=1, keepdims=True)
            slopes = (heights[:, None] * score + np.einsum("rsgi,krsgin->kgin", leverages, third)) / 2
            slopes += np.einsum(
                "krgin,grin->kgin", second, pulled.reshape(len(own), self.random, own.shape[1], -1)
            )
            by_eta[:, own] = np.einsum("kgin,gn->kgi", slopes, weights)
            by_v[:, own] = np.einsum("agin,agn->agi", slopes[self.inner.groups.slots], u * weights)
        return [by_eta, by_v, by_z]

    def __call__(self, rows: Rows, eta: np.ndarray, loadings: Sequence[np.ndarray]) -> Integral:
        v, z = loadings[0], np.concatenate(loadings[1:])
        found = self._mode(rows, eta, v, z)
        if found is None or not self._factorise(rows, found, v, z):
            return Integral(np.array(np.nan), np.zeros((len(rows.slots), v.shape[1])), list(loadings), eta)
        loglik = found.loglik.sum() - self.b @ self.b / 2 - np.log(self.factor.diagonal()).sum()
        by_eta, by_v, by_z = self._determinant_gradient(rows, found, v, z)
        # The determinant also moves with the mode, which passes that on as the gradient of F changes along `passed`.
        passed = self._solve(self._gather(z, by_eta + found.by_eta) - self.b)
        above, below = (
            self.inner(rows, eta + self._shift(z, self.b + h * passed), [v])
            for h in (_DIFFERENCE, -_DIFFERENCE)
        )
        by_eta += found.by_eta + (above.by_eta - below.by_eta) / (2 * _DIFFERENCE)
        by_v += found.by_loadings[0] + (above.by_loadings[0] - below.by_loadings[0]) / (2 * _DIFFERENCE)
        by_z += by_eta[self.slots] * self.b[self.places] + found.by_eta[self.slots] * passed[self.places]
        return Integral(loglik, by_eta, [by_v, *np.split(by_z, self.ends)], found.eta)
