"""Adaptive Gauss-Hermite quadrature, for one grouping with one or two random effects.

A level's integrand exp g(u), with g = ℓ - |u|²/2, is evaluated at u = û + R x for the nodes x, where R R' = M⁻¹ is
the inverse curvature at its mode. The gradient is exact for any number of nodes: it follows û and R as they move.
Below, v = Λ'z for a row, and a name that starts with `by_` is a derivative of the log-likelihood.
"""

from itertools import product

import numpy as np
from scipy import sparse

from mixladder.estimation.laplace import LaplaceLikelihood, Mode
from mixladder.model.design import Design

_CELLS_AT_ONCE = 50_000  # rows times nodes, so that the arrays stay in the cache


class QuadratureLikelihood(LaplaceLikelihood):
    def __init__(self, design: Design, points: int) -> None:
        super().__init__(design)
        nodes, weights = np.polynomial.hermite_e.hermegauss(points)
        grid = np.array(list(product(range(points), repeat=self.system.sizes[0])))
        self.nodes = nodes[grid]
        self.log_weights = np.log(weights / weights.sum())[grid].sum(axis=1) + (self.nodes**2).sum(axis=1) / 2
        self.codes = self.system.codes[0]
        self.by_level = sparse.csc_array((np.ones(self.rows), self.codes, np.arange(self.rows + 1)))

    def _posterior(
        self, parameters: np.ndarray, mode: Mode, centres: np.ndarray, roots: np.ndarray, v: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        """With x̃ = (1, x) and expectations under the normalised weights of a level's nodes: the log of the sum of
        those weights over all levels, E x̃x̃' by level, E s x̃ by row, and the derivative of E ℓ by φ."""
        y, trials = self.response.y[:, None], np.reshape(self.response.trials, (-1, 1))
        size = self.dispersion(parameters)
        directions = np.einsum("ia,iab->ib", v, roots[self.codes])
        at_mode = self.by_level @ mode.kernel - (centres**2).sum(axis=1) / 2
        extended = np.column_stack([np.ones(len(self.nodes)), self.nodes])
        weights, scores = np.empty((len(centres), len(self.nodes))), np.zeros((self.rows, extended.shape[1]))
        by_phi, step = np.zeros(len(centres)), max(1, _CELLS_AT_ONCE // self.rows)
        for part in (slice(first, first + step) for first in range(0, len(self.nodes), step)):
            eta = np.minimum(mode.eta[:, None] + directions @ self.nodes[part].T, 300.0)
            kernel, score = self.family.kernel(y, eta, trials, size)
            u = centres[:, :, None] + (roots.reshape(-1, roots.shape[2]) @ self.nodes[part].T).reshape(
                *centres.shape, -1
            )
            heights = self.by_level @ kernel - np.einsum("lak,lak->lk", u, u) / 2 - at_mode[:, None]
            weights[:, part] = current = np.exp(heights + self.log_weights[part])
            scores += (current[self.codes] * score) @ extended[part]
            if self.family.has_dispersion:
                by_phi += (current * (self.by_level @ self.by_dispersion(parameters[-1], eta)[1][0])).sum(
                    axis=1
                )
        totals = weights.sum(axis=1)
        squares = (extended[:, :, None] * extended[:, None]).reshape(len(extended), -1)
        moments = (weights @ squares / totals[:, None]).reshape(-1, *extended.shape[1:] * 2)
        return (np.log(totals) + at_mode).sum(), moments, scores / totals[self.codes, None], by_phi / totals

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
        roots = np.linalg.inv(np.linalg.cholesky(np.eye(q) + summed(mode.weights[:, None] * v))).transpose(
            0, 2, 1
        )
        loglik, moments, scores, by_phi = self._posterior(parameters, mode, centres, roots, v)
        placement = np.concatenate([centres[:, :, None], roots], axis=2)  # u = placement x̃
        by_placement = summed(scores) - placement @ moments
        turned = np.triu(roots.transpose(0, 2, 1) @ by_placement[:, :, 1:])
        by_curvature = (
            -roots
            @ (turned + np.triu(turned, 1).transpose(0, 2, 1) + np.eye(q))
            @ roots.transpose(0, 2, 1)
            / 2
        )
        pulled = np.einsum("iab,ib->ia", by_curvature[codes], v)
        by_weight = np.einsum("ia,ia->i", pulled, v)
        by_eta = by_weight * mode.weights * mode.weight_slopes
        by_centre = by_placement[:, :, :1] + summed(by_eta)
        passed = (roots @ (roots.transpose(0, 2, 1) @ by_centre))[codes, :, 0]
        by_score = np.einsum("ia,ia->i", passed, v)
        by_eta -= mode.weights * by_score
        by_v = np.einsum("iab,ib->ia", placement[codes], scores) + by_eta[:, None] * centres[codes]
        by_v += mode.score[:, None] * passed + 2 * mode.weights[:, None] * pulled
        gradient = [(z.T @ by_v).ravel()[factors.places], self.x @ (scores[:, 0] + by_eta)]
        if self.family.has_dispersion:
            constant, (_, score, weights) = self.by_dispersion(parameters[-1], mode.eta)
            gradient.append(np.array([constant + by_phi.sum() + by_weight @ weights + by_score @ score]))
        return mode.logdet - 2 * loglik, -2 * np.concatenate(gradient)
