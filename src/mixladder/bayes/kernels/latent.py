"""The posterior of any family, with the random effects among the sampler's coordinates.

Effects are b = Λu, and the sampler moves v, with u = M⁻¹Λ'r + L⁻ᵀv. Here M = I + Λ'AΛ = L L', A = Z'WZ, and
r = Z'(t - Wη) for the part η of the linear predictor that the fixed effects and the groupings with fewer levels give.
Each grouping's weights W and working outcome t are fixed. That is only a change of variables, so the posterior is
exact, but it leaves v close to standard normal whether the data say much or little about a level.

`place` goes from a position to the linear predictors. The family scores those, and `pull` brings the scores back.
"""

from typing import NamedTuple

import numpy as np

from mixladder.bayes.kernels.coordinates import Coordinates, add_prior, fill_factors, pull_factors, unwhiten
from mixladder.bayes.kernels.triangles import backward, forward, level_precision, times
from mixladder.engines.kernels.compiled import inlined, kernel, routine
from mixladder.engines.kernels.lanes import clear

TERMS, EFFECTS, FACTOR, BLOCKS, PREDICTOR = range(5)


class Latent(NamedTuple):
    offsets: np.ndarray  # (predictors, rows), the mean's first
    x: np.ndarray  # the fixed columns of every predictor, one a row
    roles: np.ndarray  # for each of those, its predictor and its coordinate
    shares: np.ndarray  # by coordinate: the average of the thresholds that acts as minus an intercept
    groupings: np.ndarray  # where each one's TERMS, EFFECTS, FACTOR and BLOCKS start, and its PREDICTOR
    z: np.ndarray
    codes: np.ndarray
    working: np.ndarray  # each grouping's W and t
    blocks: np.ndarray  # each level's A


@routine
def _spread(eta: np.ndarray, z: np.ndarray, codes: np.ndarray, effects: np.ndarray) -> None:
    """η += Zb."""
    for a in range(len(z)):
        for i in range(len(eta)):
            eta[i] += z[a, i] * effects[codes[i] * len(z) + a]


@routine
def _gather(sums: np.ndarray, by_row: np.ndarray, z: np.ndarray, codes: np.ndarray) -> None:
    """Add Z' times a value for each row."""
    for a in range(len(z)):
        for i in range(len(by_row)):
            sums[codes[i] * len(z) + a] += z[a, i] * by_row[i]


@routine
def _place_levels(
    factor: np.ndarray, blocks: np.ndarray, sums: np.ndarray, v: np.ndarray, effects: np.ndarray
) -> float:
    """Set b from v and r. Return the log density of u, with the Jacobian."""
    q, value = len(factor), 0.0
    lower, half, u = np.empty((q, q)), np.empty((q, q)), np.empty(q)
    for level in range(len(blocks)):
        at = level * q
        value -= np.log(level_precision(lower, half, blocks[level], factor))
        times(u, factor, sums[at : at + q], True)
        forward(lower, u)
        for a in range(q):
            u[a] += v[at + a]
        backward(lower, u)
        times(effects[at : at + q], factor, u, False)
        for a in range(q):
            value -= u[a] ** 2 / 2
    return value


@routine
def _pull_levels(
    factor: np.ndarray,
    blocks: np.ndarray,
    sums: np.ndarray,
    v: np.ndarray,
    by_effects: np.ndarray,
    by_factor: np.ndarray,
    by_v: np.ndarray,
) -> None:
    """The reverse of `_place_levels`. The derivative by r replaces r in `sums`."""
    q = len(factor)
    lower, half, by_m = np.empty((q, q)), np.empty((q, q)), np.empty((q, q))
    mean, u, pulled, column = np.empty(q), np.empty(q), np.empty(q), np.empty(q)
    for level in range(len(blocks)):
        at = level * q
        level_precision(lower, half, blocks[level], factor)
        times(mean, factor, sums[at : at + q], True)
        forward(lower, mean)
        for a in range(q):
            u[a] = mean[a] + v[at + a]
        backward(lower, mean)
        backward(lower, u)
        times(pulled, factor, by_effects[at : at + q], True)
        for a in range(q):
            pulled[a] -= u[a]
        forward(lower, pulled)
        for a in range(q):
            by_v[at + a] = pulled[a]
            for b in range(q):
                by_m[a, b] = v[at + max(a, b)] * pulled[min(a, b)] + (a == b)
            backward(lower, by_m[a])
        backward(lower, pulled)
        for b in range(q):
            for a in range(q):
                column[a] = by_m[a, b]
            backward(lower, column)
            for a in range(q):
                by_factor[a, b] += by_effects[at + a] * u[b] + sums[at + a] * pulled[b]
                for k in range(q):
                    by_factor[a, b] -= half[a, k] * (column[k] + pulled[k] * mean[b] + mean[k] * pulled[b])
        times(sums[at : at + q], factor, pulled, False)


@inlined
def _grouping(model: Latent, k: int, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Z, Λ, and each level's A."""
    start, stop = model.groupings[k], model.groupings[k + 1]
    q = stop[TERMS] - start[TERMS]
    blocks = model.blocks[start[BLOCKS] : stop[BLOCKS]].reshape(-1, q, q)
    return model.z[start[TERMS] : stop[TERMS]], factors[start[FACTOR] : stop[FACTOR]].reshape(q, q), blocks


@kernel
def place(
    position: np.ndarray, coordinates: Coordinates, model: Latent
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The effects' log density, the linear predictors, the coordinates with thresholds in order, b and r."""
    x, ordered = unwhiten(position, coordinates)
    v, factors = position[len(x) :], np.zeros(model.groupings[-1, FACTOR])
    fill_factors(x, coordinates.blocks, factors)
    predictors, value, shift = model.offsets.copy(), 0.0, 0.0
    effects, sums, spare = np.empty(len(v)), np.zeros(len(v)), np.empty(predictors.shape[1])
    for a in range(len(x)):
        shift += model.shares[a] * ordered[a]
    for a in range(len(model.x)):
        eta, column, coefficient = predictors[model.roles[a, 0]], model.x[a], x[model.roles[a, 1]]
        for i in range(len(eta)):
            eta[i] += column[i] * coefficient
    for k in range(len(model.codes) - 1, -1, -1):
        (z, factor, blocks), at = _grouping(model, k, factors), model.groupings[k, EFFECTS]
        eta, weights, outcome = (
            predictors[model.groupings[k, PREDICTOR]],
            model.working[k, 0],
            model.working[k, 1],
        )
        own_shift = 0.0 if model.groupings[k, PREDICTOR] else shift
        for i in range(len(eta)):
            spare[i] = outcome[i] - weights[i] * (eta[i] - own_shift)
        _gather(sums[at:], spare, z, model.codes[k])
        value += _place_levels(factor, blocks, sums[at:], v[at:], effects[at:])
        _spread(eta, z, model.codes[k], effects[at:])
    return value, predictors, ordered, effects, sums


@kernel
def pull(
    position: np.ndarray,
    coordinates: Coordinates,
    model: Latent,
    sums: np.ndarray,
    scores: np.ndarray,
    by_x: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The log prior and the whole gradient, from the derivatives by the linear predictors and by any thresholds.

    It overwrites those, and `sums`.
    """
    x, ordered = unwhiten(position, coordinates)
    gradient, v = np.empty(len(position)), position[len(x) :]
    factors, by_factors = np.zeros(model.groupings[-1, FACTOR]), np.zeros(model.groupings[-1, FACTOR])
    fill_factors(x, coordinates.blocks, factors)
    by_effects, spare, by_shift = np.zeros(len(v)), np.empty(scores.shape[1]), 0.0
    for k in range(len(model.codes)):
        (z, factor, blocks), at = _grouping(model, k, factors), model.groupings[k, EFFECTS]
        score, weights = scores[model.groupings[k, PREDICTOR]], model.working[k, 0]
        _gather(by_effects[at:], score, z, model.codes[k])
        by_factor = _grouping(model, k, by_factors)[1]
        _pull_levels(factor, blocks, sums[at:], v[at:], by_effects[at:], by_factor, gradient[len(x) + at :])
        clear(spare)
        _spread(spare, z, model.codes[k], sums[at:])
        total = 0.0
        for i in range(len(score)):
            score[i] -= weights[i] * spare[i]
            total += weights[i] * spare[i]
        by_shift += 0.0 if model.groupings[k, PREDICTOR] else total
    for a in range(len(x)):
        by_x[a] += model.shares[a] * by_shift
    for a in range(len(model.x)):
        score, column, total = scores[model.roles[a, 0]], model.x[a], 0.0
        for i in range(len(score)):
            total += column[i] * score[i]
        by_x[model.roles[a, 1]] += total
    pull_factors(x, coordinates.blocks, factors, by_factors, by_x)
    return add_prior(x, ordered, coordinates, by_x, gradient), gradient
