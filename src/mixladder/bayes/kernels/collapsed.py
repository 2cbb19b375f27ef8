"""A Gaussian model's posterior with the random effects and the fixed effects integrated out.

A normal prior on a fixed effect is one more row a of S = [X y], and Student's is that with a gamma precision λ. With
C = S'V⁻¹S/σ² + Σ λ a a' = L L', minus twice the log-likelihood is, but for a constant,
n log σ² + log det V - Σ log λ + log det C over the columns of X + the square of L's last entry.

The coordinates are those of the random terms, then log σ, then log λ for each Student prior.
"""

from typing import Any

import numpy as np

from mixladder.bayes.kernels.coordinates import BLOCKS, coordinates, fill_factors, finish, pull_factors
from mixladder.bayes.kernels.packing import Packed, at_addresses, integer_part, number_part
from mixladder.bayes.kernels.triangles import backward, cholesky, times
from mixladder.engines.kernels.compiled import inlined, kernel
from mixladder.engines.kernels.elimination import differentiate, eliminate, new_workspace
from mixladder.engines.kernels.pattern import FACTOR, Pattern

# MAPPING takes the flattened factors from the model's order and units to the system's. MIXING has the coordinate
# of each λ, or -1. SIZES are the pattern's, and then the coordinate of σ. CONSTANTS are n and y's scale in S.
TABLE, SIZES, LINK_STARTS, LINK_COLUMNS, VALUES, MAPPING, CONSTANTS, PRIOR_ROWS, MIXING = range(4, 13)


@inlined
def _no() -> bool:
    """False, but not as a literal, for which numba would compile `differentiate` again."""
    return bool(np.bool_(False))


@inlined
def _pattern(packed: Packed) -> Pattern:
    table, sizes = integer_part(packed, TABLE), integer_part(packed, SIZES)
    starts, columns = integer_part(packed, LINK_STARTS), integer_part(packed, LINK_COLUMNS)
    return Pattern(table.reshape(len(table) // 8, 8), sizes[0], sizes[1], starts, columns)


@inlined
def _mapped(packed: Packed, factors: np.ndarray, scale: float, flip: bool) -> np.ndarray:
    out = np.empty(len(factors))
    times(out, number_part(packed, MAPPING).reshape(len(out), len(out)), factors, flip)
    for i in range(len(out)):
        out[i] *= scale
    return out


@inlined
def factorise_with_prior(corner: np.ndarray, sigma: float, rows: np.ndarray, precisions: np.ndarray) -> None:
    """From S'V⁻¹S to L, in place."""
    for a in range(len(corner)):
        for b in range(a + 1):
            corner[a, b] /= sigma * sigma
            for k in range(len(rows)):
                corner[a, b] += precisions[k] * rows[k, a] * rows[k, b]
    cholesky(corner)


@kernel
def log_posterior(position_at: Any, packed_at: Any, out_at: Any) -> None:
    position, packed, out = at_addresses(position_at, packed_at, out_at)
    pattern, values, mixing = _pattern(packed), number_part(packed, VALUES), integer_part(packed, MIXING)
    n, unit = number_part(packed, CONSTANTS)[0], number_part(packed, CONSTANTS)[1]
    p, at_sigma = len(mixing), integer_part(packed, SIZES)[2]
    rows = number_part(packed, PRIOR_ROWS).reshape(p, p + 1)
    x = coordinates(position, packed)
    by_x, sigma = np.zeros(len(x)), np.exp(x[at_sigma])
    factors, space = np.zeros(pattern.groupings[-1, FACTOR]), new_workspace(pattern)
    fill_factors(x, integer_part(packed, BLOCKS), factors)
    relative = _mapped(packed, factors, 1 / sigma, False)
    deviance, corner = eliminate(pattern, values, relative, space)
    precisions = np.empty(p)
    for k in range(p):
        precisions[k] = np.exp(x[mixing[k]]) if mixing[k] >= 0 else 1.0
    factorise_with_prior(corner, sigma * unit, rows, precisions)
    deviance += 2 * n * np.log(sigma * unit) + corner[p, p] ** 2
    roots = np.zeros((p + 1, p + 1))  # the derivative by C is roots' roots
    for k in range(p + 1):
        roots[k, k] = 1.0 if k < p else corner[p, p]
        backward(corner, roots[k])
    explained, reduced = p + corner[p, p] ** 2, np.empty(p + 1)
    for k in range(p):
        deviance += 2 * np.log(corner[k, k])
        times(reduced, roots, rows[k], False)
        share = 0.0
        for a in range(p + 1):
            share += precisions[k] * reduced[a] ** 2
        explained -= share
        if mixing[k] >= 0:
            deviance -= x[mixing[k]]
            by_x[mixing[k]] = (1 - share) / 2
    for a in range(p + 1):
        for b in range(p + 1):
            roots[a, b] /= sigma * unit
    by_relative = differentiate(pattern, values, relative, space, 1.0, roots, _no())
    by_factors = _mapped(packed, by_relative, -0.5 / sigma, True)
    pull_factors(x, packed, factors, by_factors, by_x)
    by_x[at_sigma] = explained - n
    for i in range(len(factors)):
        by_x[at_sigma] -= by_factors[i] * factors[i]
    out[0] = -deviance / 2
    finish(x, packed, by_x, out)


@kernel
def log_likelihood(position_at: Any, packed_at: Any, out_at: Any) -> None:
    """With only the random effects integrated out. The position is the factors, the weights on S that give the
    residual y - Xβ, and σ."""
    position, packed, out = at_addresses(position_at, packed_at, out_at)
    pattern, values, n = _pattern(packed), number_part(packed, VALUES), number_part(packed, CONSTANTS)[0]
    length, sigma, space = pattern.groupings[-1, FACTOR], position[-1], new_workspace(pattern)
    relative = _mapped(packed, position[:length], 1 / sigma, False)
    logdet, corner = eliminate(pattern, values, relative, space)
    root, pulled = position[length:-1] / sigma, np.empty(len(corner))
    times(pulled, corner, root, False)
    square = (root * pulled).sum()
    by_relative = differentiate(pattern, values, relative, space, 1.0, root.reshape(1, -1), _no())
    by_factors = _mapped(packed, by_relative, -0.5 / sigma, True)
    out[0] = -(n * np.log(2 * np.pi * sigma**2) + logdet + square) / 2
    for i in range(len(position) - 1):
        out[1 + i] = by_factors[i] if i < length else -pulled[i - length] / sigma
    out[-1] = (square - n - (by_factors * position[:length]).sum()) / sigma
