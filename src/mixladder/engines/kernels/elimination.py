"""The one mixed-model likelihood: a blocked Cholesky factorisation, and its derivative.

With random effects b = Λu for standard normal u, the rows have the covariance V = I + ZΛΛ'Z', up to scale.
`factors` holds each grouping's Λ in turn, flattened. The method is that of Bates, Alday and Kokandakar's
blocked Cholesky factorisation, differentiated in reverse.
"""

from typing import NamedTuple

import numpy as np

from mixladder.engines.kernels import lapack
from mixladder.engines.kernels.compiled import kernel
from mixladder.engines.kernels.crossed import differentiate_tail, eliminate_tail, mirror
from mixladder.engines.kernels.lanes import aligned
from mixladder.engines.kernels.nested import differentiate_grouping, eliminate_grouping
from mixladder.engines.kernels.pattern import BLOCKS, INVERSES, Pattern, tail_of, tail_size


class Workspace(NamedTuple):
    """What `eliminate` leaves for `differentiate`. One evaluation at a time may use it."""

    later: np.ndarray  # the cross-products after the first grouping's, as elimination leaves them
    inverses: np.ndarray  # each level's M⁻¹, in lanes
    factorised: np.ndarray
    spare: np.ndarray
    adjoint: np.ndarray  # the derivative by each cross-product


@kernel
def new_workspace(pattern: Pattern) -> Workspace:
    size = tail_size(pattern)
    length = pattern.groupings[-1, BLOCKS] + size * size
    inverses = aligned(np.empty(pattern.groupings[-1, INVERSES] + 8))
    return Workspace(
        np.empty(length), inverses, np.empty((size, size)), np.empty((size, size)), np.empty(length)
    )


@kernel
def eliminate(
    pattern: Pattern, values: np.ndarray, factors: np.ndarray, space: Workspace
) -> tuple[float, np.ndarray]:
    """log det V and S'V⁻¹S, from the cross-products `values`."""
    start = pattern.groupings[min(1, pattern.nested), BLOCKS]
    later, original = space.later[start:], values[start:]
    for i in range(len(later)):
        later[i] = original[i]
    tail, corner = tail_of(pattern, space.later), np.empty((pattern.shared, pattern.shared))
    crossed = len(tail) - pattern.shared
    for a in range(pattern.shared):
        for b in range(pattern.shared):
            corner[a, b] = tail[crossed + a, crossed + b]
    logdet = 0.0
    for k in range(pattern.nested):
        source = space.later if k else values
        logdet += eliminate_grouping(pattern, k, factors, source, space.later, space.inverses, corner)
    if crossed:
        logdet += eliminate_tail(pattern, factors, tail, space.factorised, corner)
    mirror(corner)
    return logdet, corner


@kernel
def differentiate(
    pattern: Pattern,
    values: np.ndarray,
    factors: np.ndarray,
    space: Workspace,
    weight: float,
    roots: np.ndarray,
    store: bool,
) -> np.ndarray:
    """The derivative by `factors` of weight · log det V + Σ r'(S'V⁻¹S)r, over the rows r of `roots`.

    It follows `eliminate`. With `store`, the workspace's `adjoint` gets the derivative by every
    cross-product but those of S'S.
    """
    gradient, tail = np.zeros(len(factors)), tail_of(pattern, space.later)
    if len(tail) > pattern.shared:
        adjoint = tail_of(pattern, space.adjoint)
        differentiate_tail(
            pattern,
            factors,
            tail,
            space.factorised,
            space.spare,
            space.inverses,
            weight,
            roots,
            adjoint,
            gradient,
        )
    for k in range(pattern.nested - 1, -1, -1):
        source = space.later if k else values
        differentiate_grouping(
            pattern,
            k,
            factors,
            source,
            space.inverses,
            weight,
            roots,
            space.adjoint,
            store or k > 0,
            gradient,
        )
    return gradient


@kernel
def profiled_deviance(
    pattern: Pattern,
    values: np.ndarray,
    factors: np.ndarray,
    space: Workspace,
    rows: int,
    reml: bool,
    store: bool,
) -> tuple[float, np.ndarray, np.ndarray]:
    """For S = [X y], the deviance with β and σ at their best, its derivative by `factors`, and L⁻¹.

    With S'V⁻¹S = L L', r the last diagonal entry of L and ν the residual degrees of freedom (the rows, less
    the columns of X under REML), the deviance is log det V + ν log r², plus log det X'V⁻¹X under REML.
    Its constant, ν (1 + log(2π/ν)), is left out.
    """
    logdet, corner = eliminate(pattern, values, factors, space)
    p = len(corner) - 1
    whole = lapack.factorise(corner, p + 1)
    root = np.zeros((p + 1, p + 1))
    for i in range(p + 1):
        root[i, i] = 1.0 / corner[i, i]
        for j in range(i):
            for k in range(j + 1):
                root[i, k] -= corner[j, i] * root[j, k] * root[i, i]
    freedom, residual = rows - p if reml else rows, 2.0 * np.log(corner[p, p])
    roots = root[0 if reml else p :].copy()
    for j in range(p + 1):
        roots[-1, j] *= np.sqrt(freedom)
    deviance = logdet + freedom * residual + (whole - residual) * reml
    return deviance, differentiate(pattern, values, factors, space, 1.0, roots, store), root
