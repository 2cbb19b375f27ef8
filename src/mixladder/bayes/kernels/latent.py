"""The posterior of a binomial or count model, with its random effects among the sampler's coordinates.

Effects are b = Λu, and the sampler moves v, with u = M⁻¹Λ'r + L⁻ᵀv. Here M = I + Λ'AΛ = L L', A = Z'WZ, and
r = Z'(t - Wη) for the part η of the linear predictor that the fixed effects and the groupings with fewer levels give.
Each grouping's weights W and working outcome t are fixed. That is only a change of variables, so the posterior is
exact, but it leaves v close to standard normal whether the data say much or little about a level.

The coordinates are the fixed effects, those of the random terms, and any log overdispersion.
"""

from typing import Any

import numpy as np

from mixladder.bayes.kernels.coordinates import BLOCKS, coordinates, fill_factors, finish, pull_factors
from mixladder.bayes.kernels.packing import Packed, at_addresses, integer_part, number_part
from mixladder.bayes.kernels.rows import NEGATIVE_BINOMIAL, rising, row_terms
from mixladder.bayes.kernels.triangles import backward, forward, level_precision, times
from mixladder.engines.kernels.compiled import inlined, kernel, routine
from mixladder.engines.kernels.lanes import clear

# SIZES are the family's code, then each grouping's terms and levels. COLUMNS are X and each Z, one a row. ROWS are
# y, trials, offset and whether the row counts. WORKING is each W and t. TALLY is each value of y, and its count.
SIZES, CODES, COLUMNS, ROWS, WORKING, LEVEL_BLOCKS, TALLY = range(4, 11)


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


@routine
def _score_rows(
    family: int, rows: np.ndarray, tally: np.ndarray, size: float, eta: np.ndarray
) -> tuple[float, float]:
    """The log-likelihood and its derivative by log size. The derivative by η replaces η."""
    value = by_size = 0.0
    for i in range(len(eta)):
        own = score = 0.0
        if rows[3, i]:
            own, score, _ = row_terms(family, rows[0, i], rows[1, i], eta[i], size)
            if family == NEGATIVE_BINOMIAL:
                by_size += (own - rows[0, i] * eta[i]) * size / (rows[0, i] + size) + rows[0, i] - score
        value, eta[i] = value + own, score
    for k in range(0, len(tally) if family == NEGATIVE_BINOMIAL else 0, 2):
        own, slope = rising(tally[k], size)
        value, by_size = value + tally[k + 1] * own, by_size + tally[k + 1] * slope
    return value, by_size


@inlined
def _factor(flat: np.ndarray, starts: np.ndarray, k: int) -> np.ndarray:
    return flat[starts[k, 2] : starts[k + 1, 2]].reshape(starts[k + 1, 0] - starts[k, 0], -1)


@kernel
def evaluate(position: np.ndarray, packed: Packed, out: np.ndarray) -> np.ndarray:
    """Set the log density and its gradient in `out`, and return the random effects."""
    sizes, rows = integer_part(packed, SIZES), number_part(packed, ROWS).reshape(4, -1)
    n, count = rows.shape[1], len(sizes) // 2
    codes = integer_part(packed, CODES).reshape(count, n)
    columns = number_part(packed, COLUMNS).reshape(-1, n)
    working, blocks = number_part(packed, WORKING).reshape(count, 2, n), number_part(packed, LEVEL_BLOCKS)
    starts = np.zeros((count + 1, 4), np.int64)  # of each grouping's terms, effects, factor and blocks
    for k in range(count):
        q, levels = sizes[1 + 2 * k], sizes[2 + 2 * k]
        for field, length in enumerate((q, q * levels, q * q, q * q * levels)):
            starts[k + 1, field] = starts[k, field] + length
    x, p = coordinates(position, packed), len(columns) - starts[-1, 0]
    v, by_v, by_x = position[len(x) :], out[1 + len(x) :], np.zeros(len(x))
    factors, by_factors = np.zeros(starts[-1, 2]), np.zeros(starts[-1, 2])
    fill_factors(x, integer_part(packed, BLOCKS), factors)
    eta, spare, value = rows[2].copy(), np.empty(n), 0.0
    effects, sums, by_effects = np.empty(len(v)), np.zeros(len(v)), np.zeros(len(v))
    for a in range(p):
        for i in range(n):
            eta[i] += columns[a, i] * x[a]
    for k in range(count - 1, -1, -1):
        z, at = columns[p + starts[k, 0] : p + starts[k + 1, 0]], starts[k, 1]
        for i in range(n):
            spare[i] = working[k, 1, i] - working[k, 0, i] * eta[i]
        _gather(sums[at:], spare, z, codes[k])
        own = blocks[starts[k, 3] : starts[k + 1, 3]].reshape(-1, len(z), len(z))
        value += _place_levels(_factor(factors, starts, k), own, sums[at:], v[at:], effects[at:])
        _spread(eta, z, codes[k], effects[at:])
    loglik, by_size = _score_rows(sizes[0], rows, number_part(packed, TALLY), np.exp(-2 * x[-1]), eta)
    by_x[-1] -= 2 * by_size
    for k in range(count):
        z, at = columns[p + starts[k, 0] : p + starts[k + 1, 0]], starts[k, 1]
        _gather(by_effects[at:], eta, z, codes[k])
        own = blocks[starts[k, 3] : starts[k + 1, 3]].reshape(-1, len(z), len(z))
        factor, by_factor = _factor(factors, starts, k), _factor(by_factors, starts, k)
        _pull_levels(factor, own, sums[at:], v[at:], by_effects[at:], by_factor, by_v[at:])
        clear(spare)
        _spread(spare, z, codes[k], sums[at:])
        for i in range(n):
            eta[i] -= working[k, 0, i] * spare[i]
    for a in range(p):
        for i in range(n):
            by_x[a] += columns[a, i] * eta[i]
    pull_factors(x, packed, factors, by_factors, by_x)
    out[0] = value + loglik
    finish(x, packed, by_x, out)
    return effects


@kernel
def log_posterior(position_at: Any, packed_at: Any, out_at: Any) -> None:
    position, packed, out = at_addresses(position_at, packed_at, out_at)
    evaluate(position, packed, out)
