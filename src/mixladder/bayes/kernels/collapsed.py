"""A Gaussian model's posterior with the random effects and the fixed effects integrated out.

A normal prior on a fixed effect is one more row a of S = [X y], and Student's is that with a gamma precision λ. With
C = S'V⁻¹S/σ² + Σ λ a a' = L L', minus twice the log-likelihood is, but for a constant,
n log σ² + log det V - Σ log λ + log det C over the columns of X + the square of L's last entry.

The coordinates are those of the random terms, then log σ, then log λ for each Student prior.
"""

from typing import NamedTuple

import numpy as np

from mixladder.bayes.kernels.coordinates import Coordinates, add_prior, fill_factors, pull_factors, unwhiten
from mixladder.bayes.kernels.triangles import backward, cholesky, times
from mixladder.engines.kernels.compiled import inlined, kernel
from mixladder.engines.kernels.elimination import differentiate, eliminate, new_workspace
from mixladder.engines.kernels.pattern import Pattern


class Collapsed(NamedTuple):
    values: np.ndarray  # the cross-products
    mapping: np.ndarray  # takes the flattened factors from the model's order and units to the system's
    prior_rows: np.ndarray
    mixing: np.ndarray  # the coordinate of each λ, or -1
    at_sigma: int  # the coordinate of σ
    fixed_sigma: float  # zero, unless σ has no coordinate
    rows: int
    unit: float  # y's scale in S


@inlined
def _no() -> bool:
    """False, but not as a literal, for which numba would compile `differentiate` again."""
    return bool(np.bool_(False))


@inlined
def _mapped(mapping: np.ndarray, factors: np.ndarray, scale: float, flip: bool) -> np.ndarray:
    out = np.empty(len(factors))
    times(out, mapping, factors, flip)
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
def log_posterior(
    position: np.ndarray, coordinates: Coordinates, pattern: Pattern, model: Collapsed
) -> tuple[float, np.ndarray]:
    values, mapping, rows, mixing, at_sigma, fixed_sigma, n, unit = model
    x, p = unwhiten(position, coordinates)[0], len(mixing)
    by_x, sigma = np.zeros(len(x)), fixed_sigma if fixed_sigma else np.exp(x[at_sigma])
    factors, space, gradient = np.zeros(len(mapping)), new_workspace(pattern), np.empty(len(x))
    fill_factors(x, coordinates.blocks, factors)
    relative = _mapped(mapping, factors, 1 / sigma, False)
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
    by_factors = _mapped(mapping, by_relative, -0.5 / sigma, True)
    pull_factors(x, coordinates.blocks, factors, by_factors, by_x)
    if not fixed_sigma:
        by_x[at_sigma] = explained - n
        for i in range(len(factors)):
            by_x[at_sigma] -= by_factors[i] * factors[i]
    return add_prior(x, x, coordinates, by_x, gradient) - deviance / 2, gradient


@kernel
def log_likelihood(position: np.ndarray, pattern: Pattern, model: Collapsed) -> tuple[float, np.ndarray]:
    """With only the random effects integrated out. The position is the factors, the weights on S that give the
    residual y - Xβ, and σ."""
    values, mapping, n, gradient = model.values, model.mapping, model.rows, np.empty(len(position))
    length, sigma, space = len(mapping), position[-1], new_workspace(pattern)
    relative = _mapped(mapping, position[:length], 1 / sigma, False)
    logdet, corner = eliminate(pattern, values, relative, space)
    root, pulled = position[length:-1] / sigma, np.empty(len(corner))
    times(pulled, corner, root, False)
    square = (root * pulled).sum()
    by_relative = differentiate(pattern, values, relative, space, 1.0, root.reshape(1, -1), _no())
    by_factors = _mapped(mapping, by_relative, -0.5 / sigma, True)
    for i in range(len(position) - 1):
        gradient[i] = by_factors[i] if i < length else -pulled[i - length] / sigma
    gradient[-1] = (square - n - (by_factors * position[:length]).sum()) / sigma
    return -(n * np.log(2 * np.pi * sigma**2) + logdet + square) / 2, gradient
