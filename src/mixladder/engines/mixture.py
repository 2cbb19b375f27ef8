"""Mixtures of linear mixed models, fitted from many starts at once.

A subject of class k has y ~ N(X β_k, σ²(I + Z Λ Λ' Z')), and Λ may be the class's own. With Z = U R',
r = y - X β_k, t = U'r and H = I + R'Λ Λ'R, its deviance is

    n log 2πσ² + log det H + (|r - U t|² + t'H⁻¹t) / σ²,

so the rows are needed only once. A *run* is one search. Arrays have any terms first and then (runs, classes,
subjects), so that every operation covers many numbers that lie together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from mixladder.engines.factors import cholesky_of
from mixladder.engines.optimiser import Optimum, Point, minimise
from mixladder.engines.subject_sums import Projection, products
from mixladder.model.basis import orthogonaliser

SAME_OPTIMUM = 0.02  # in deviance
_TOLERANCE, _MOST_STEPS, _LONGEST_STEP = 1e-4, 300, 1.5
_CELLS = 24_000  # of runs, classes and subjects at a time, which stay in the cache
_FIRST_STARTS, _REACH = 6, 6.0  # a replicate gets the other starts if these bring it this near in deviance
_BATCH, _ENOUGH = 20, 10  # replicates at a time; and how many as extreme as the data end a test


class Values(NamedTuple):
    """Of each run."""

    coefficients: np.ndarray  # (runs, classes, p)
    log_shares: np.ndarray  # (runs, classes)
    factors: np.ndarray  # (runs, classes or 1, q, q)
    log_sigma: np.ndarray


class _Outcomes(NamedTuple):
    """The sums of one or more data sets. `xy` and `yy` are of what the subject's own curve leaves."""

    uy: np.ndarray  # (q, sets, subjects)
    xy: np.ndarray  # (sets, p, subjects)
    yy: np.ndarray  # (sets, subjects)


@dataclass(frozen=True)
class Solution:
    classes: int
    optimum: Optimum  # with the classes in falling order of size
    found: int  # how many of the starts led to it


def _invert(matrices: np.ndarray) -> np.ndarray:
    """Invert positive definite (q, q, ...) in place, and give their log determinants."""
    determinants = np.ones(matrices.shape[2:])
    for j in range(len(matrices)):
        column = matrices[:, j].copy()
        determinants *= column[j]
        matrices[:, j] = 0
        matrices[j, j] = 1
        row = matrices[j] / column[j]
        matrices -= column[:, None] * row
        matrices[j] = row
    return np.log(determinants)


def normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Along the second axis: the log of the sum of the exponentials, and each one's share of it."""
    top = logs.max(axis=1, keepdims=True)
    shares = np.exp(np.maximum(logs - top, -300.0))  # any less is slow to work with
    total = shares.sum(axis=1, keepdims=True)
    return (top + np.log(total))[:, 0], shares / total


def _descend(
    objective: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]],
    theta: np.ndarray,
    inverse: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """BFGS from every row of θ, in place. `objective` takes the rows that still move, and their positions."""
    deviance, gradient = objective(theta, np.arange(len(theta)))
    length = np.ones(len(theta))
    for _ in range(_MOST_STEPS):
        step = -np.matvec(inverse, gradient)
        if not len(live := np.flatnonzero((np.vecdot(gradient, step) < -_TOLERANCE) & (length > 1e-7))):
            break
        taken = np.minimum(length[live], _LONGEST_STEP / np.abs(step[live]).max(axis=1))
        moved = taken[:, None] * step[live]
        reached, slope = objective(theta[live] + moved, live)
        lower = reached <= deviance[live] + 1e-4 * np.vecdot(gradient[live], moved)
        length[live] = np.where(lower, 1.0, 0.3 * taken)
        live, moved, change = live[lower], moved[lower], (slope - gradient[live])[lower]
        theta[live], deviance[live], gradient[live] = theta[live] + moved, reached[lower], slope[lower]
        curvature, image = np.vecdot(moved, change)[:, None], np.matvec(inverse[live], change)
        left = moved * (1 + np.vecdot(change, image)[:, None] / curvature) / 2 - image
        update = left[:, :, None] * (moved / curvature)[:, None]
        inverse[live] += np.where(curvature[..., None] > 0, update + update.mT, inverse[live])
    return theta, np.where(np.isfinite(deviance), deviance, np.inf)


class Mixture:
    """Inside, y is the residual of the one-class fit over its σ, and X and Z are scaled by that fit.

    Coefficients in the model's own units are `origin + basis @ coefficients`.
    """

    @np.errstate(all="ignore")
    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        z: np.ndarray,
        blocks: Sequence[Sequence[int]],
        codes: np.ndarray,
        separate: bool = False,
    ) -> None:
        self._sizes, self._separate = np.bincount(codes).astype(float), separate
        self.subjects, self._p, self._q = len(self._sizes), x.shape[1], z.shape[1]
        self._free = np.nonzero(block_diag(*(np.tri(len(block)) for block in blocks)))
        self.basis = orthogonaliser(x.T, self.subjects)
        self.origin, self.scale = self.basis @ (y @ x @ self.basis) / self.subjects, 1.0
        self.z_basis = block_diag(*(orthogonaliser(z.T[list(block)], self.subjects) for block in blocks))
        self._rescale(np.sqrt(np.mean((y - x @ self.origin) ** 2)))
        self._arrange(x, y, z, codes)
        factors = np.multiply.outer([0.3, 2.0, 10.0], np.eye(self._q))[:, None]
        starts = self._pack(Values(np.zeros((3, 1, self._p)), np.zeros((3, 1)), factors, np.zeros(3)))
        one = self.values(self._best(starts, 1).optimum.point.parameters, 1)
        factor, information = one.factors[0, 0], self._information(one.factors[0, 0])[0].mean(axis=0)
        widths = cholesky_of(np.hstack([factor, np.eye(self._q)]))
        self.origin = self.origin + self.basis @ one.coefficients[0, 0]
        self.basis = self.basis @ np.linalg.inv(np.linalg.cholesky(information)).T
        self.z_basis, self._factor = self.z_basis @ widths, np.linalg.solve(widths, factor)
        self._rescale(np.exp(one.log_sigma[0]))
        self._arrange(x, y, z, codes)
        own, self._weighted = self._information(self._factor)
        self._shrinking = np.linalg.inv(own + 0.2 * np.eye(self._p))

    def _rescale(self, by: float) -> None:
        self.scale, self.basis = self.scale * by, self.basis * by

    def _arrange(self, x: np.ndarray, y: np.ndarray, z: np.ndarray, codes: np.ndarray) -> None:
        self._x, self._z = x @ self.basis / self.scale, z @ self.z_basis
        self._projection = Projection(self._z, codes)
        along, self._left = self._projection.split(self._x)
        roots, total = self._projection.roots, self._projection.total
        self._ux = np.ascontiguousarray(along.transpose(1, 2, 0))
        self._xx = np.ascontiguousarray(products(total, self._left, self._left).reshape(self.subjects, -1).T)
        self._rr = np.einsum("ica,idb->abcdi", roots, roots, order="C").reshape(
            self._q, self._q, -1, len(roots)
        )
        self._observed = self._sums((y - x @ self.origin)[:, None] / self.scale)

    def _sums(self, y: np.ndarray) -> _Outcomes:
        (along, left), total = self._projection.split(y), self._projection.total
        sums = along.transpose(1, 2, 0), products(total, self._left, left).T, (total @ left**2).T
        return _Outcomes(*map(np.ascontiguousarray, sums))

    def _information(self, factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each subject's X'V⁻¹X, and X'U H⁻¹."""
        spread, ux = self._projection.roots.mT @ factor, self._ux.transpose(2, 0, 1)
        weighted = np.linalg.solve(np.eye(self._q) + spread @ spread.mT, ux).mT
        return self._xx.T.reshape(-1, self._p, self._p) + weighted @ ux, weighted

    def _pack(self, values: Values, relative: bool = True) -> np.ndarray:
        logits = values.log_shares[:, 1:] - relative * values.log_shares[:, :1]
        parts = values.coefficients, logits, values.factors[:, :, *self._free], values.log_sigma
        return np.hstack([part.reshape(len(logits), -1) for part in parts])

    def values(self, theta: np.ndarray, classes: int) -> Values:
        theta = np.atleast_2d(theta)
        runs, end = len(theta), classes * self._p
        logits = np.hstack([np.zeros((runs, 1)), theta[:, end : end + classes - 1]])
        factors = np.zeros((runs, classes if self._separate else 1, self._q, self._q))
        factors[:, :, *self._free] = theta[:, end + classes - 1 : -1].reshape(*factors.shape[:2], -1)
        log_shares = logits - normalised(logits)[0][:, None]
        return Values(theta[:, :end].reshape(runs, classes, -1), log_shares, factors, theta[:, -1])

    def _densities(self, values: Values, outcomes: _Outcomes) -> tuple[np.ndarray, ...]:
        """The log densities less their constant, with the sums of squares over σ², H⁻¹t and H⁻¹."""
        beta, (runs, classes, p), q = values.coefficients, values.coefficients.shape, self._q
        inverse = (values.factors @ values.factors.mT).reshape(-1, q * q) @ self._rr
        inverse = inverse.reshape(q, q, runs, -1, self.subjects)
        for j in range(q):
            inverse[j, j] += 1
        log_det = _invert(inverse) + 2 * values.log_sigma[:, None, None] * self._sizes
        t = outcomes.uy[:, :, None] - (beta.reshape(-1, p) @ self._ux).reshape(q, runs, classes, -1)
        solved = np.einsum("ab...,b...->a...", inverse, t)
        squares = np.einsum("a...,a...->...", t, solved) + outcomes.yy[:, None] - (2 * beta) @ outcomes.xy
        squares += ((beta[..., None] * beta[:, :, None]).reshape(-1, p * p) @ self._xx).reshape(squares.shape)
        squares *= np.exp(-2 * values.log_sigma)[:, None, None]
        return -0.5 * (squares + log_det), squares, solved, inverse

    def _evaluate(self, values: Values, outcomes: _Outcomes) -> tuple[np.ndarray, np.ndarray]:
        """Each run's deviance less its constant, and its gradient."""
        beta, (runs, _, p), q = values.coefficients, values.coefficients.shape, self._q
        densities, squares, solved, inverse = self._densities(values, outcomes)
        marginal, weights = normalised(densities + values.log_shares[..., None])
        precision, weighted = np.exp(-2 * values.log_sigma)[:, None, None], solved * weights
        xx = (weights.reshape(-1, self.subjects) @ self._xx.T).reshape(runs, -1, p, p)
        along = (weighted.reshape(q, -1, self.subjects) @ self._ux.mT).sum(axis=0).reshape(beta.shape)
        by_beta = -2 * precision * (weights @ outcomes.xy.mT - np.matvec(xx, beta) + along)
        if self._separate:
            by_h = inverse * weights - precision * weighted * solved[:, None]
        else:
            by_h = inverse - precision * np.einsum("arki,brki->abri", weighted, solved)[:, :, :, None]
        by_covariance = (by_h.reshape(q, q, -1, self.subjects) @ self._rr.mT).sum(axis=(0, 1))
        by_factors = 2 * by_covariance.reshape(values.factors.shape) @ values.factors
        by_logits = 2 * (self.subjects * np.exp(values.log_shares) - weights.sum(axis=2))
        by_sigma = 2 * (self._sizes.sum() - np.vecdot(weights, squares).sum(axis=1))
        return -2 * marginal.sum(axis=1), self._pack(Values(by_beta, by_logits, by_factors, by_sigma), False)

    def _guessed_inverse(self, values: Values) -> np.ndarray:
        """Roughly the inverse Hessian, were the classes known."""
        scarcity = 1 / np.maximum(self.subjects * np.exp(values.log_shares), 1.0)
        of_factors = scarcity[..., None, None] if self._separate else 1 / self.subjects
        diagonal = Values(
            np.broadcast_to(scarcity[..., None] / 2, values.coefficients.shape),
            scarcity,
            np.broadcast_to(of_factors / 3, values.factors.shape),
            np.full(len(scarcity), 0.25 / self._sizes.sum()),
        )
        return self._pack(diagonal, False)[:, None] * np.eye(self._pack(values).shape[1])

    def _search(
        self, starts: np.ndarray, classes: int, outcomes: _Outcomes, sets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where each start ends on its own data set, and the deviance there."""
        size = max(1, _CELLS // (classes * self.subjects))

        def objective(theta: np.ndarray, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            found = []
            for first in range(0, len(runs), size):
                own = sets[runs[first : first + size]]
                sums = _Outcomes(outcomes.uy[:, own], outcomes.xy[own], outcomes.yy[own])
                found.append(self._evaluate(self.values(theta[first : first + size], classes), sums))
            deviances, gradients = zip(*found, strict=True)
            return np.concatenate(deviances), np.concatenate(gradients)

        return _descend(objective, starts.copy(), self._guessed_inverse(self.values(starts, classes)))

    def _best(self, starts: np.ndarray, classes: int, floor: np.ndarray | None = None) -> Solution:
        """The lowest end of the starts, or `floor` if that is lower, made exact and checked."""

        def objective(theta: np.ndarray) -> Point:
            deviance, gradient = self._evaluate(self.values(theta, classes), self._observed)
            return Point(theta, deviance[0], gradient[0], theta[:0])

        ends, deviances = self._search(starts, classes, self._observed, np.zeros(len(starts), int))
        is_floor = floor is not None and objective(floor).deviance < deviances.min()
        best = self.values(floor if floor is not None and is_floor else ends[deviances.argmin()], classes)
        best = self._taking(best, np.argsort(-best.log_shares[0]))
        optimum = minimise(
            objective, objective(self._pack(best)[0]), np.linalg.inv(self._guessed_inverse(best)[0])
        )
        reached = max(deviances.min(), optimum.point.deviance)
        return Solution(classes, optimum, 0 if is_floor else int((deviances < reached + SAME_OPTIMUM).sum()))

    def _taking(self, values: Values, order: np.ndarray) -> Values:
        factors = values.factors[:, order] if self._separate else values.factors.copy()
        return Values(values.coefficients[:, order], values.log_shares[:, order], factors, values.log_sigma)

    def _split(self, fewer: Values, which: int, share: float) -> Values:
        """The same mixture, with this share of one class as a further class."""
        more = self._taking(fewer, np.append(np.arange(fewer.log_shares.size), which))
        more.log_shares[0, [which, -1]] += np.log([1 - share, share])
        return more

    def _start(self, kind: int, fewer: Values, own: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """One with a class more than `fewer`. `own` holds each subject's own coefficients."""
        shares, means = np.exp(fewer.log_shares[0]), fewer.coefficients[0]
        which, share = random.choice(len(shares), p=shares / shares.sum()), random.uniform(0.1, 0.5)
        start = self._split(fewer, which, share)
        if kind == 0:  # a small class about a subject who is far from every class
            far = ((own[:, None] - means) ** 2).sum(axis=2).min(axis=1) ** 4
            start = self._split(fewer, 0, 0.3 * (0.3 * self.subjects) ** -random.uniform())
            start.coefficients[0, -1] = own[random.choice(len(own), p=far / far.sum())]
        elif kind == 1:  # one class cut in two
            apart = random.normal(size=self._p)
            apart *= random.uniform(1, 2) / np.linalg.norm(apart)
            start.coefficients[0, [which, -1]] += np.outer([-share, 1 - share], apart)
            start.factors[:] *= 0.8
        else:  # every class anew, from the subjects nearest to some who are drawn at random
            anchors = own[random.choice(len(own), len(shares) + 1, replace=False)]
            members = ((own[:, None] - anchors) ** 2).sum(axis=2).argmin(axis=1) == np.c_[: len(anchors)]
            counts = members.sum(axis=1) + 1
            start.coefficients[0], start.log_shares[0] = (
                (members @ own + anchors) / counts[:, None],
                np.log(counts),
            )
            start.factors[:] = random.uniform(0.3, 0.9) * self._factor
        return self._pack(start)[0]

    def _starts(
        self,
        fewer: np.ndarray,
        classes: int,
        sums: _Outcomes,
        which: int,
        count: int,
        random: np.random.Generator,
    ) -> np.ndarray:
        scores = sums.xy[which].T + np.matvec(self._weighted, sums.uy[:, which].T)
        own, values = np.matvec(self._shrinking, scores), self.values(fewer, classes - 1)
        return np.array([self._start((place + 2) % 3, values, own, random) for place in range(count)])

    @np.errstate(all="ignore")
    def solve(self, fewer: Solution | None, starts: int, random: np.random.Generator) -> Solution:
        """The best fit with one class more than `fewer`, which is never worse than that one."""
        if fewer is None:
            one = Values(np.zeros((1, 1, self._p)), np.zeros((1, 1)), self._factor[None, None], np.zeros(1))
            return self._best(self._pack(one), 1)
        theta, classes = fewer.optimum.point.parameters, fewer.classes + 1
        same = self._pack(self._split(self.values(theta, fewer.classes), 0, 0.5))[0]
        return self._best(self._starts(theta, classes, self._observed, 0, starts, random), classes, same)

    def loglik(self, solution: Solution) -> float:
        return -(solution.optimum.point.deviance + self._sizes.sum() * np.log(2 * np.pi * self.scale**2)) / 2

    def log_densities(self, theta: np.ndarray, classes: int) -> np.ndarray:
        """Of each subject's outcomes in each class, less a constant: (subjects, classes)."""
        return self._densities(self.values(theta, classes), self._observed)[0][0].T

    def _draw(self, values: Values, random: np.random.Generator) -> np.ndarray:
        codes, shares = self._projection.codes, np.exp(values.log_shares[0])
        member = random.choice(len(shares), self.subjects, p=shares / shares.sum())
        effects = np.matvec(
            values.factors[0, member * self._separate], random.normal(size=(len(member), self._q))
        )
        noise = np.vecdot(self._z, effects[codes]) + random.normal(size=len(codes))
        return np.vecdot(self._x, values.coefficients[0, member[codes]]) + np.exp(values.log_sigma) * noise

    def _as_extreme(
        self, fewer: Solution, statistic: float, count: int, starts: int, random: np.random.Generator
    ) -> np.ndarray:
        """For each of some data sets drawn from `fewer`, whether a further class gains it as much in deviance."""
        theta, classes, sets = fewer.optimum.point.parameters, fewer.classes + 1, np.arange(count)
        sums = self._sums(
            np.column_stack([self._draw(self.values(theta, classes - 1), random) for _ in sets])
        )
        nulls, deviances = self._search(np.tile(theta, (count, 1)), classes - 1, sums, sets)
        gains = np.zeros(count)
        for tries in min(starts, _FIRST_STARTS), starts - _FIRST_STARTS:
            if tries > 0 and len(sets):
                begun = np.vstack(
                    [self._starts(nulls[each], classes, sums, each, tries, random) for each in sets.tolist()]
                )
                reached = self._search(begun, classes, sums, sets.repeat(tries))[1].reshape(-1, tries)
                gains[sets] = np.maximum(gains[sets], deviances[sets] - reached.min(axis=1))
            short = gains < statistic - SAME_OPTIMUM
            # Where this batch ends the test anyway, further starts could only raise a p that is large.
            sets = np.flatnonzero(short & (gains > statistic - _REACH) & (short.sum() > count - _ENOUGH))
        return ~short

    @np.errstate(all="ignore")
    def test(
        self, fewer: Solution, more: Solution, replicates: int, starts: int, random: np.random.Generator
    ) -> tuple[float, int]:
        """The bootstrap's p for the further class, and its replicates. It ends early as Besag and Clifford's does."""
        statistic, extreme = fewer.optimum.point.deviance - more.optimum.point.deviance, np.empty(0, bool)
        while len(extreme) < replicates:
            count = min(_BATCH, replicates - len(extreme))
            extreme = np.append(extreme, self._as_extreme(fewer, statistic, count, starts, random))
            if extreme.sum() >= _ENOUGH:
                used = int(np.flatnonzero(extreme)[_ENOUGH - 1]) + 1
                return _ENOUGH / used, used
        return (extreme.sum() + 1) / (replicates + 1), replicates
