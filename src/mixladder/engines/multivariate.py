"""Several outcomes' growth at once, by maximum likelihood.

Outcome m of a visit is x_m'β_m + z'b_m + e_m. A subject's effects b have the covariance Λ Λ', and a visit's
residuals R = L L'. Every column of [Z X y] belongs to one outcome, so the cross-products of a subject's visits
with the same outcomes are formed once, and then only weighted by the entries of their R⁻¹.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import brentq

from mixladder.engines.factors import Block, Factors, cholesky_of, lower
from mixladder.engines.optimiser import Point, descend, positive_inverse, survey
from mixladder.engines.search import Search, search
from mixladder.engines.subject_sums import products, summing
from mixladder.model.basis import orthogonaliser


class Evaluation(NamedTuple):
    deviance: float
    by_factor: np.ndarray  # its derivative by Λ
    by_residual: np.ndarray  # and by L
    coefficients: np.ndarray  # in the outcomes' own units, as is their covariance
    covariance: np.ndarray
    effects: np.ndarray  # (subjects, outcomes × terms), predicted


class Multivariate:
    """`y` is (visits, outcomes) with NaN for gaps, and `xs` has each outcome's X at the visits that have it.

    Inside, each outcome is over its entry of `scales`, which should be near its residual standard deviation. A
    subject's Z'Z should be near the identity.
    """

    def __init__(
        self, y: np.ndarray, xs: Sequence[np.ndarray], z: np.ndarray, codes: np.ndarray, scales: np.ndarray
    ) -> None:
        seen, self._outcomes = ~np.isnan(y), y.shape[1]
        self._q, self._subjects = self._outcomes * z.shape[1], codes.max() + 1
        bases = [orthogonaliser(x.T, self._subjects) for x in xs]
        fixed, left, origins = [np.zeros((len(y), x.shape[1])) for x in xs], np.zeros_like(y), []
        for m, (x, basis, rows) in enumerate(zip(xs, bases, seen.T, strict=True)):
            fixed[m][rows] = x @ basis
            origins.append(basis @ (y[rows, m] @ fixed[m][rows]) / self._subjects)
            left[rows, m] = (y[rows, m] - x @ origins[m]) / scales[m]
        self._origin = np.concatenate(origins)
        self._basis = block_diag(*(basis * scale for basis, scale in zip(bases, scales, strict=True)))
        columns = np.hstack([*(z * rows[:, None] for rows in seen.T), *fixed, left])
        widths = [z.shape[1]] * len(xs) + [x.shape[1] for x in xs] + [1] * len(xs)
        self._owner = np.tile(np.arange(len(xs)), 3).repeat(widths)
        _, firsts, patterns = np.unique(
            seen @ 2 ** np.arange(len(xs)), return_index=True, return_inverse=True
        )
        self._together, self._visits = seen[firsts, :, None] & seen[firsts, None], np.bincount(patterns)
        cells, of_row = np.unique(codes * len(firsts) + patterns, return_inverse=True)
        self._subject, self._pattern = np.divmod(cells, len(firsts))
        self._products = products(summing(of_row), columns, columns)
        self._by_subject, self._by_pattern = summing(self._subject), summing(self._pattern)
        self._constant = seen.sum(axis=0) @ np.log(2 * np.pi * scales**2)
        self._factors, self._random = Factors([[self._q]]), self._q * (self._q + 1) // 2
        along = products(summing(codes), left, z).reshape(self._subjects, -1)
        self._start = self.theta(np.diag(np.sqrt(np.mean(along**2, axis=0)) / 2 + 0.3), np.eye(len(xs)))

    def theta(self, factor: np.ndarray, residual: np.ndarray) -> np.ndarray:
        return np.concatenate([factor[lower(self._q)], residual[lower(self._outcomes)]])

    def factors(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Λ and L."""
        residual = Block(0, slice(0, self._outcomes), slice(self._random, None))
        return self._factors.blocks[0].factor(theta), residual.factor(theta)

    def evaluate(self, factor: np.ndarray, residual: np.ndarray) -> Evaluation:
        q, outcomes, owner, size = self._q, self._outcomes, self._owner, len(self._owner)
        covariances = np.where(self._together, residual @ residual.T, np.eye(outcomes))
        precisions = np.linalg.inv(covariances) * self._together
        weighted = self._products * precisions[:, owner[:, None], owner][self._pattern]
        sums = (self._by_subject @ weighted.reshape(-1, size * size)).reshape(-1, size, size)
        zz, zs = sums[:, :q, :q], sums[:, :q, q:]
        inner = np.eye(q) + factor.T @ zz @ factor
        shrunk = factor @ np.linalg.inv(inner)
        spread = shrunk @ factor.T  # the effects' conditional covariance
        gram = sums[:, q:, q:].sum(axis=0) - np.tensordot(zs, spread @ zs, axes=([0, 1], [0, 1]))
        covariance = np.linalg.inv(gram[:-outcomes, :-outcomes])
        beta = covariance @ gram[:-outcomes, -outcomes:].sum(axis=1)
        to_residual = np.append(-beta, np.ones(outcomes))
        effects = np.matvec(spread, zr := zs @ to_residual)
        scores = zr - np.matvec(zz, effects)
        weights = np.hstack([-effects, np.tile(to_residual, (len(effects), 1))])
        moments = weights[:, None] * weights[..., None]
        moments[:, :q, :q] += spread
        expected = self._by_pattern @ (self._products * moments[self._subject]).reshape(-1, size * size)
        owned = np.eye(outcomes)[owner]
        squares = owned.T @ expected.reshape(-1, size, size) @ owned
        by_covariance = (self._visits[:, None, None] * precisions - precisions @ squares @ precisions).sum(
            axis=0
        )
        log_det = self._visits @ np.linalg.slogdet(covariances)[1] + np.linalg.slogdet(inner)[1].sum()
        return Evaluation(
            self._constant + log_det + to_residual @ gram @ to_residual,
            2 * ((zz @ shrunk).sum(axis=0) - scores.T @ scores @ factor),
            2 * by_covariance @ residual,
            self._origin + self._basis @ beta,
            self._basis @ covariance @ self._basis.T,
            effects,
        )

    def _point(self, theta: np.ndarray, order: np.ndarray | None = None) -> Point:
        """θ describes the random effects in this order."""
        (factor, residual), order = self.factors(theta), np.arange(self._q) if order is None else order
        try:
            found = self.evaluate(factor[order.argsort()], residual)
        except np.linalg.LinAlgError:
            return Point(theta, np.inf, theta * np.nan, theta[:0])
        return Point(theta, found.deviance, self.theta(found.by_factor[order], found.by_residual), theta[:0])

    def solve(self) -> Search:
        def starter(objective: Callable[[np.ndarray], Point], theta: np.ndarray) -> tuple[Point, np.ndarray]:
            return objective(theta), np.diag(2 * self._subjects / (1 + theta**2))

        return search(self._point, self._factors, self._start, starter)

    def profile(self, best: Point, first: int, second: int) -> Callable[[float], float]:
        """The rise in deviance when two effects' correlation ρ is held.

        With those two first, Λ begins with a², then ρ c² and √(1 - ρ²) c², so that no sign can turn ρ about.
        """
        order = np.array([first, second, *np.setdiff1d(np.arange(self._q), [first, second])])
        factor, residual = self.factors(best.parameters)
        # At a variance of zero the search could not leave it.
        factor = cholesky_of(np.hstack([factor[order], 0.1 * np.eye(self._q)]))
        factor *= np.sign(factor.diagonal())
        start = np.append(np.sqrt(np.linalg.norm(factor[:2], axis=1)), self.theta(factor, residual)[3:])

        def held(rho: float) -> Callable[[np.ndarray], Point]:
            spreading = np.array([[1, 0], [0, rho], [0, np.sqrt(1 - rho**2)]])

            def objective(free: np.ndarray) -> Point:
                point = self._point(np.append(spreading @ free[:2] ** 2, free[2:]), order)
                gradient = np.append(2 * free[:2] * (point.gradient[:3] @ spreading), point.gradient[3:])
                return point._replace(parameters=free, gradient=gradient)

            return objective

        solved = {
            factor[1, 0] / np.linalg.norm(factor[1]): start
        }  # to start from, unless a variance has gone
        near = held(*solved)
        inverse = positive_inverse(survey(near, near(start)).hessian)

        @cache
        @np.errstate(all="ignore")
        def rise(rho: float) -> float:
            nearest = solved[min(solved, key=lambda other: abs(other - rho))]
            point = descend(held(rho), held(rho)(nearest), inverse, 1e-5)
            if (np.abs(point.parameters[:2]) > start[:2] / 2).all():
                solved[rho] = point.parameters
            return max(point.deviance - best.deviance, 0.0)

        return rise


def correlation_limit(rise: Callable[[float], float], estimate: float, z: float, side: int) -> float:
    """Where the profile has risen by z² on one side of the estimate, or ±1 if it never does."""
    inside = estimate
    for outside in (estimate + (side - estimate) * share for share in (0.2, 0.5, 1.0)):
        if rise(outside := float(np.clip(outside, -1, 1))) > z**2:
            return brentq(
                lambda rho: -z if rho == estimate else np.sqrt(rise(rho)) - z, inside, outside, xtol=3e-4
            )
        inside = outside
    return float(side)
