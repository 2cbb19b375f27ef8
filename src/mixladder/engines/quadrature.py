"""Adaptive Gauss-Hermite quadrature, for one grouping with one or two random effects.

A level's integrand exp g(u), with g = ℓ - |u|²/2, is evaluated at u = û + R x for the nodes x, where R R' = M⁻¹ is
the inverse curvature at its mode. The gradient is exact for any number of nodes: it follows û and R as they move.
Below, v = Λ'z for a row, and a name that starts with `by_` is a derivative of the log-likelihood.
"""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mixladder.engines.independent import batches
from mixladder.engines.laplace import LaplaceLikelihood, Mode
from mixladder.model.design import Design

_CELLS_AT_ONCE = 2**15  # rows times nodes, so that the arrays stay in the cache


def hermite_grid(points: int, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Log weights and nodes (nodes, dimensions) that integrate a function shaped like exp(-|x|²/2) to about 1."""
    places, weights = np.polynomial.hermite_e.hermegauss(points)
    grid = np.array(list(product(range(points), repeat=dimensions)), int)
    return (np.log(weights / weights.sum()) + places**2 / 2)[grid].sum(axis=1), places[grid]


class Moments(NamedTuple):
    """With x̃ = (1, x), and expectations under the normalised weights of a level's nodes."""

    loglik: float  # the log of the sum of those weights, over all levels
    nodes: np.ndarray  # E x̃x̃', by level
    scores: np.ndarray  # E s x̃, by row
    by_phi: float  # of E ℓ


class QuadratureLikelihood(LaplaceLikelihood):
    def __init__(self, design: Design, points: int) -> None:
        super().__init__(design)
        self.log_weights, grid = hermite_grid(points, self.system.sizes[0])
        self.nodes = np.column_stack([np.ones(len(grid)), grid])  # each x̃
        self.squares = (self.nodes[:, :, None] * self.nodes[:, None]).reshape(len(grid), -1)
        self.codes = self.system.codes[0]
        self.by_level = sparse.csc_array((np.ones(self.rows), self.codes, np.arange(self.rows + 1)))
        self.batches = list(batches(self.codes, per_row=len(grid), most_cells=_CELLS_AT_ONCE))

    def _kernel(self, y: np.ndarray, eta: np.ndarray, size: float) -> np.ndarray:
        return self.family.kernel(y, eta, 1.0, size)[0]

    def _moments(self, parameters: np.ndarray, mode: Mode, placement: np.ndarray, v: np.ndarray) -> Moments:
        """A level's nodes are u = placement x̃. Their weights are relative to that of its mode."""
        size, trials = self.dispersion(parameters), np.broadcast_to(self.response.trials, self.rows)
        lines = np.einsum("ia,iab->ib", v, placement[self.codes])  # η = line x̃
        lines[:, 0] = mode.eta
        penalties = (placement.mT @ placement).reshape(len(placement), -1) / 2
        at_mode = self.by_level @ mode.kernel - penalties[:, 0]
        sums, by_phi = np.zeros(penalties.shape), np.zeros(len(placement))
        scores = np.zeros(lines.shape)
        for rows in self.batches:
            levels, flat, step = self.codes[rows[:, 0]], rows.T.ravel(), max(1, _CELLS_AT_ONCE // rows.size)
            y = self.response.y[flat, None]
            for part in (slice(first, first + step) for first in range(0, len(self.nodes), step)):
                nodes, squares, shape = self.nodes[part], self.squares[part], (*rows.shape[::-1], -1)
                eta = np.minimum(lines[flat] @ nodes.T, 300.0)
                kernel, score = self.family.kernel(y, eta, trials[flat, None], size)
                heights = kernel.reshape(shape).sum(axis=0) - penalties[levels] @ squares.T
                weights = np.exp(heights - at_mode[levels, None] + self.log_weights[part])
                sums[levels] += weights @ squares
                scores[flat] += (score.reshape(shape) * weights).reshape(eta.shape) @ nodes
                if self.family.has_dispersion:
                    slopes = self.by_phi(parameters[-1], partial(self._kernel, y, eta))
                    by_phi[levels] += (slopes.reshape(shape) * weights).sum(axis=(0, 2))
        totals = sums[:, :1]
        return Moments(
            (np.log(totals[:, 0]) + at_mode).sum(),
            (sums / totals).reshape(len(sums), lines.shape[1], -1),
            scores / totals[self.codes],
            (by_phi / totals[:, 0]).sum(),
        )

    def _integrate(self, parameters: np.ndarray, mode: Mode) -> tuple[float, np.ndarray]:
        factors, q, codes = self.system.factors, self.system.sizes[0], self.codes
        z = self.system.z(0).T
        v = z @ factors.expand(parameters).reshape(q, q)

        def summed(rows: np.ndarray) -> np.ndarray:
            """The sum over each level's rows of v times each of these columns."""
            return (
                self.by_level @ (v[:, :, None] * rows.reshape(len(v), 1, -1)).reshape(len(v), -1)
            ).reshape(-1, q, rows.size // len(v))

        centres = summed(mode.score)[:, :, 0]
        roots = np.linalg.inv(np.linalg.cholesky(np.eye(q) + summed(mode.weights[:, None] * v))).mT
        placement = np.concatenate([centres[:, :, None], roots], axis=2)
        loglik, moments, scores, by_phi = self._moments(parameters, mode, placement, v)
        by_placement = summed(scores) - placement @ moments
        turned = np.triu(roots.mT @ by_placement[:, :, 1:])
        by_curvature = -roots @ (turned + np.triu(turned, 1).mT + np.eye(q)) @ roots.mT / 2
        pulled = np.einsum("iab,ib->ia", by_curvature[codes], v)
        by_weight = np.einsum("ia,ia->i", pulled, v)
        by_eta = by_weight * mode.weights * mode.weight_slopes
        by_centre = by_placement[:, :, :1] + summed(by_eta)
        passed = (roots @ (roots.mT @ by_centre))[codes, :, 0]
        by_score = np.einsum("ia,ia->i", passed, v)
        by_eta -= mode.weights * by_score
        by_v = np.einsum("iab,ib->ia", placement[codes], scores) + by_eta[:, None] * centres[codes]
        by_v += mode.score[:, None] * passed + 2 * mode.weights[:, None] * pulled
        gradient = [(z.T @ by_v).ravel()[factors.places], self.x @ (scores[:, 0] + by_eta)]
        if self.family.has_dispersion:
            constant, (_, score, weights) = self.by_dispersion(parameters[-1], mode.eta)
            gradient.append(np.array([constant + by_phi + by_weight @ weights + by_score @ score]))
        return mode.logdet - 2 * loglik, -2 * np.concatenate(gradient)
