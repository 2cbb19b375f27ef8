"""Conditional-mean imputation from an MMRM and an ANCOVA at each visit, with each subject left out in turn.

Wolbers and others (2022). All the refits are made together, from sums over the subjects who share a pattern of
visits. In the arrays, `f` counts fits, `i` subjects, `j` and `k` visits, and `a` and `b` the columns of
w = [x, y], the MMRM's design beside its outcome. Fit 0 has every subject, and fit i + 1 lacks subject i.
"""

from dataclasses import dataclass
from itertools import batched

import numpy as np

from mixladder.errors import MixladderError

_TOLERANCE, _MOST_STEPS = 1e-9, 5000
_CELLS = 4_000_000  # in the largest array of one batch of fits


@dataclass(frozen=True)
class Trial:
    y: np.ndarray  # (i, j), NaN where it was not observed
    x: np.ndarray  # (i, j, columns): the MMRM's design in the subject's own arm
    group: np.ndarray  # (i,): which covariance the subject has
    ancova: np.ndarray  # (i, columns)


@dataclass(frozen=True)
class Fits:
    coefficients: np.ndarray  # (f, columns)
    covariances: np.ndarray  # (f, groups, j, k)


def _kinds(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One subject of each combination of these values, and each subject's combination."""
    _, first, kind = np.unique(np.column_stack(columns), axis=0, return_index=True, return_inverse=True)
    return first, kind.ravel()


def _inverse_where(seen: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The inverse over the visits that were seen, and zero elsewhere."""
    both = seen[..., :, None] & seen[..., None, :]
    return np.linalg.inv(np.where(both, covariances, np.eye(seen.shape[-1]))) * both


class _Reml:
    """REML by the EM algorithm, which keeps each covariance positive definite.

    With P a pattern's precision and R its residuals' expected cross-products, a step adds to a group's
    covariance S the matrix S (sum of P R P - n P) S / n.
    """

    def __init__(self, trial: Trial, seen: np.ndarray) -> None:
        self.w = np.where(seen[..., None], np.dstack([trial.x, trial.y]), 0)
        first, self.pattern = _kinds(trial.group, seen)
        self.seen, self.group, self.counts = seen[first], trial.group[first], np.bincount(self.pattern)
        self.members = np.eye(trial.group.max() + 1)[self.group].T * self.seen.any(axis=1)
        rows = (self.w[self.pattern == pattern] for pattern in range(len(first)))
        products = np.array([np.tensordot(w, w, (0, 0)).transpose(0, 2, 1, 3) for w in rows])
        self.products = products.reshape(-1, self.w.shape[2] ** 2)

    def step(self, covariances: np.ndarray, left_out: np.ndarray) -> Fits:
        """`left_out` is each fit's missing subject, or -1."""
        fits, width = np.arange(len(left_out)), self.w.shape[2]
        own, pattern = self.w[left_out] * (left_out >= 0)[:, None, None], self.pattern[left_out]
        precisions = _inverse_where(self.seen, covariances[:, self.group])
        totals = (precisions.reshape(len(fits), -1) @ self.products).reshape(-1, width, width)
        totals -= own.mT @ precisions[fits, pattern] @ own
        spread = np.linalg.inv(totals[:, :-1, :-1])
        coefficients = np.matvec(spread, totals[:, :-1, -1])
        contrast = np.column_stack([-coefficients, np.ones(len(fits))])
        moments = contrast[:, :, None] * contrast[:, None, :]
        moments[:, :-1, :-1] += spread
        squares = (moments.reshape(len(fits), -1) @ self.products.T).reshape(precisions.shape)
        squares[fits, pattern] -= own @ moments @ own.mT
        counts = np.tile(self.counts, (len(fits), 1))
        counts[fits, pattern] -= left_out >= 0
        scores = precisions @ squares @ precisions - counts[..., None, None] * precisions
        means = np.einsum("gp,fpjk->fgjk", self.members, scores) / (counts @ self.members.T)[..., None, None]
        moved = covariances + covariances @ means @ covariances
        return Fits(coefficients, (moved + moved.mT) / 2)

    def solve(self, start: np.ndarray, left_out: np.ndarray, boost: np.ndarray | None = None) -> Fits:
        """`boost` turns an EM step into a Newton step, for as long as that brings a fit closer."""
        covariances = np.repeat(start[None], len(left_out), axis=0)
        coefficients, active = np.empty((len(left_out), self.w.shape[2] - 1)), np.arange(len(left_out))
        last = np.full(len(left_out), np.inf if boost is not None else 0)
        for _ in range(_MOST_STEPS):
            now = covariances[active]
            found = self.step(now, left_out[active])
            change = (found.covariances - now).reshape(len(active), -1)
            size = np.abs(change).max(axis=1) / np.abs(start).max()
            coefficients[active], covariances[active] = found.coefficients, found.covariances
            if (bold := size < last[active]).any():
                leap = now + (change @ boost).reshape(now.shape)
                bold &= (np.linalg.eigvalsh(leap) > 0).all(axis=(1, 2))
                covariances[active[bold]] = leap[bold]
            last[active] = size * bold
            if not len(active := active[~(size < _TOLERANCE)]):
                return Fits(coefficients, covariances)
        raise np.linalg.LinAlgError

    def boost(self, solution: np.ndarray) -> np.ndarray:
        """The inverse of one less the EM step's derivative at the solution."""
        size, shift = solution.size, 1e-6 * np.abs(solution).max()
        units = np.eye(size).reshape(size, *solution.shape)
        shifted = np.concatenate([solution + shift * (units + units.mT) / 2, solution[None]])
        moved = self.step(shifted, np.full(size + 1, -1)).covariances.reshape(size + 1, size)
        return np.linalg.inv(np.eye(size) - (moved[:-1] - moved[-1]) / shift)


def refits(trial: Trial, seen: np.ndarray) -> Fits:
    """The MMRM of the outcomes that `seen` marks."""
    reml, visits = _Reml(trial, seen), trial.y.shape[1]
    start = np.tile(np.nanvar(trial.y) * np.eye(visits), (len(reml.members), 1, 1))
    try:
        whole = reml.solve(start, np.array([-1])).covariances[0]
        boost, width = reml.boost(whole), max(len(reml.products), reml.products.shape[1])
        batches = batched(range(-1, len(trial.y)), max(1, _CELLS // width), strict=False)
        found = [reml.solve(whole, np.array(left_out), boost) for left_out in batches]
    except np.linalg.LinAlgError:
        raise MixladderError(
            "The MMRM of dropout cannot be fitted without every one of its subjects: too few were seen at some "
            "visit. Leave that visit out with data.keep."
        ) from None
    return Fits(
        np.concatenate([each.coefficients for each in found]),
        np.concatenate([each.covariances for each in found]),
    )


def _joined(own: np.ndarray, reference: np.ndarray, before: np.ndarray) -> np.ndarray:
    """The covariance that is the subject's own before the event, and the reference's after it given that past."""
    regression = reference @ _inverse_where(before, reference)
    return reference + regression @ (own - reference) @ regression.mT


def imputed_sums(
    trial: Trial, fits: Fits, means: np.ndarray, before: np.ndarray, later_group: np.ndarray
) -> np.ndarray:
    """(f, ANCOVA's columns, j): the cross-products with the outcomes, where each gap holds its conditional mean.

    `means` is the design of each subject's mean under its assumption. At the visits that are not `before`, it takes
    on the covariance of `later_group`.
    """
    seen = ~np.isnan(trial.y)
    w = np.dstack([means, np.where(seen, trial.y, 0)])
    first, kind = _kinds(trial.group, later_group, before & (later_group != trial.group)[:, None], seen)
    sums = np.zeros((len(fits.coefficients), trial.ancova.shape[1], seen.shape[1]))
    for number, one in enumerate(first):
        subjects = np.flatnonzero(kind == number)
        covariance = fits.covariances[:, trial.group[one]]
        if later_group[one] != trial.group[one]:
            covariance = _joined(covariance, fits.covariances[:, later_group[one]], before[one])
        regression = covariance @ _inverse_where(seen[one], covariance)
        products = np.tensordot(trial.ancova[subjects], w[subjects], (0, 0))
        expected = np.tensordot(fits.coefficients, products[..., :-1], (1, 2))
        sums += expected + (products[..., -1] - expected) @ regression.mT
        mean = np.matvec(means[subjects], fits.coefficients[subjects + 1])
        filled = mean + np.matvec(regression[subjects + 1], w[subjects, :, -1] - mean)
        sums[subjects + 1] -= trial.ancova[subjects, :, None] * filled[:, None, :]
    return sums


def sums_of(trial: Trial, values: np.ndarray) -> np.ndarray:
    """As `imputed_sums`, for values that are known."""
    own = trial.ancova[:, :, None] * values[:, None, :]
    return own.sum(axis=0) - np.concatenate([np.zeros_like(own[:1]), own])


def ancova(trial: Trial, sums: np.ndarray) -> np.ndarray:
    """(f, its columns, j): its coefficients. A control that only the subject left out has drops out of that fit."""
    return np.linalg.pinv(sums_of(trial, trial.ancova), rtol=1e-10, hermitian=True) @ sums


def covariance_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The jackknife's, between two estimates whose first axis is the fits."""
    first, second = (each[1:] - each[1:].mean(axis=0) for each in (first, second))
    return (len(first) - 1) * (first * second).mean(axis=0)
