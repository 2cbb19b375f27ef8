"""Exact draws of a Gaussian model's effects given its variances, by substituting back through the elimination.

The notation is that of `engines.kernels.nested`.
"""

import numpy as np

from mixladder.bayes.kernels.collapsed import factorise_with_prior
from mixladder.bayes.kernels.coordinates import fill_factors
from mixladder.bayes.kernels.triangles import backward, cholesky, times
from mixladder.engines.kernels.compiled import kernel, routine
from mixladder.engines.kernels.elimination import Workspace
from mixladder.engines.kernels.lanes import LANES
from mixladder.engines.kernels.pattern import (
    FIRST_COLUMN,
    INVERSES,
    LEVELS,
    TERMS,
    Pattern,
    factor_of,
    row_of,
)


@kernel
def all_factors(x: np.ndarray, blocks: np.ndarray, length: int) -> np.ndarray:
    """The flattened factors for each row of coordinates."""
    factors = np.zeros((len(x), length))
    for draw in range(len(x)):
        fill_factors(x[draw], blocks, factors[draw])
    return factors


@kernel
def draw_residual(
    corner: np.ndarray, sigma: float, rows: np.ndarray, precisions: np.ndarray, noise: np.ndarray
) -> None:
    """Turn standard normal `noise` into the weights on S, the last of them 1, that give a draw of y - Xβ."""
    factorise_with_prior(corner, sigma, rows, precisions)
    noise[-1] = corner[-1, -1]
    backward(corner, noise)


@routine
def _draw_tail(
    pattern: Pattern, factors: np.ndarray, factorised: np.ndarray, weights: np.ndarray, effects: np.ndarray
) -> None:
    table = pattern.groupings
    first, size = table[pattern.nested, FIRST_COLUMN], len(factorised) - pattern.shared
    u = effects[first:].copy()
    backward(factorised.T, u)
    for c in range(pattern.shared):
        for i in range(size):
            u[i] += weights[c] * factorised[size + c, i]
    for k in range(pattern.nested, len(table) - 1):
        factor, q = factor_of(table, k, factors), table[k, TERMS]
        for i in range(table[k, FIRST_COLUMN], table[k + 1, FIRST_COLUMN], q):
            times(effects[i : i + q], factor, u[i - first : i - first + q], False)


@kernel
def draw_effects(
    pattern: Pattern,
    values: np.ndarray,
    factors: np.ndarray,
    space: Workspace,
    weights: np.ndarray,
    first: int,
    effects: np.ndarray,
) -> None:
    """After `eliminate`, turn noise of standard deviation σ in `effects` into those of groupings `first` and later.

    `weights` on S give the residual y - Xβ.
    """
    table, nested, shared, link_starts, link_columns = pattern
    _draw_tail(pattern, factors, space.factorised, weights, effects)
    for k in range(nested - 1, first - 1, -1):
        source, factor, q = space.later if k else values, factor_of(table, k, factors), table[k, TERMS]
        inverse, products, half, u = np.empty((q, q)), np.empty(q), np.empty(q), np.empty(q)
        for level in range(table[k, LEVELS]):
            place = table[k, INVERSES] + level // LANES * LANES * q * q + level % LANES
            for a in range(q):
                row = row_of(table, nested, shared, k, level, a)
                products[a] = 0.0
                for c in range(shared):
                    products[a] += source[row.shared + c * row.stride] * weights[c]
                for e in range(link_starts[row.node], link_starts[row.node + 1]):
                    products[a] -= source[row.links + e * q] * effects[link_columns[e]]
                for b in range(a + 1):
                    inverse[a, b] = inverse[b, a] = space.inverses[place + (b * q + a) * LANES]
            times(half, factor, products, True)
            times(u, inverse, half, False)
            cholesky(inverse)
            own = effects[table[k, FIRST_COLUMN] + level * q :][:q]
            for a in range(q):
                for b in range(a + 1):
                    u[a] += inverse[a, b] * own[b]
            times(own, factor, u, False)
