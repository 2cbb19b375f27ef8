"""Eliminating one block-diagonal grouping, and the derivative of doing so.

A level has its own block A and its products B with all later columns. With M = I + Λ'AΛ, eliminating it
adds log det M to the log-determinant, and subtracts B'Λ M⁻¹ Λ'B from the later columns' products.

Going back, let Ω be the derivative of the objective by those later products, and w its derivative by the
log-determinant. With C = M⁻¹Λ'B, U = CΩ and N = w M⁻¹ + UC', the derivatives are
2 (AΛN - BU') by Λ, ΛNΛ' by A, and -ΛU by B.
"""

import numpy as np

from mixladder.engines.kernels import lanes, lapack
from mixladder.engines.kernels.compiled import inlined, routine
from mixladder.engines.kernels.lanes import LANES
from mixladder.engines.kernels.pattern import (
    BLOCKS,
    FIRST_NODE,
    INVERSES,
    LEVELS,
    LINKS,
    TERMS,
    Pattern,
    factor_of,
    locate,
    row_of_column,
)

_MOST_IN_LANES = 16  # columns of S; with more, BLAS forms their products faster


@inlined
def _chunk(values: np.ndarray, start: int, q: int, shared: int) -> tuple[np.ndarray, np.ndarray]:
    middle = start + q * q * LANES
    products = values[middle : middle + q * shared * LANES]
    return values[start:middle].reshape(q, q, LANES), products.reshape(q, shared, LANES)


@routine
def _link_space(pattern: Pattern, k: int) -> np.ndarray:
    most = 0
    for node in range(pattern.groupings[k, FIRST_NODE], pattern.groupings[k + 1, FIRST_NODE]):
        most = max(most, pattern.link_starts[node + 1] - pattern.link_starts[node])
    return np.empty((pattern.groupings[k, TERMS], most))


@inlined
def _transform_links(
    out: np.ndarray, matrix: np.ndarray, lane: int, values: np.ndarray, start: int, count: int
) -> None:
    q = len(out)
    for a in range(q):
        for e in range(count):
            total = 0.0
            for b in range(q):
                total += matrix[a, b, lane] * values[start + e * q + b]
            out[a, e] = total


@routine
def eliminate_grouping(
    pattern: Pattern,
    k: int,
    factors: np.ndarray,
    values: np.ndarray,
    later: np.ndarray,
    inverses: np.ndarray,
    corner: np.ndarray,
) -> float:
    """Read grouping k from `values`; update `later` and S'S in `corner`; keep each M⁻¹ in `inverses`."""
    table, nested, shared, link_starts, link_columns = pattern
    q = table[k, TERMS]
    factor = lanes.spread(factor_of(table, k, factors), 1.0, False)
    transposed = lanes.spread(factor_of(table, k, factors), 1.0, True)
    block, half, root = lanes.zeros(q, q), lanes.zeros(q, q), lanes.zeros(q, q)
    whitened, links = lanes.zeros(q, shared), _link_space(pattern, k)
    logdet, gram = 0.0, lanes.zeros(shared if shared <= _MOST_IN_LANES else 0, shared)
    for first in range(0, table[k, LEVELS], LANES):
        own, products = _chunk(values, table[k, BLOCKS] + first * q * (q + shared), q, shared)
        lanes.symmetric(block, own, 1.0)
        lanes.multiply(half, block, factor, False, False)
        lanes.multiply(block, transposed, half, False, False)
        logdet += lanes.invert_cholesky(
            root, _chunk(inverses, table[k, INVERSES] + first * q * q, q, 0)[0], block
        )
        lanes.multiply(half, root, transposed, False, False)
        lanes.multiply(whitened, half, products, False, False)
        if len(gram):
            lanes.add_gram(gram, whitened)
        else:
            for a in range(q):
                lapack.subtract_gram(corner, whitened[a])
        for lane in range(min(LANES, table[k, LEVELS] - first) if links.size else 0):
            start = link_starts[table[k, FIRST_NODE] + first + lane]
            count = link_starts[table[k, FIRST_NODE] + first + lane + 1] - start
            _transform_links(links, half, lane, values, table[k, LINKS] + start * q, count)
            for e in range(count):
                row = row_of_column(table, nested, shared, link_columns[start + e])
                for a in range(q):
                    entry = links[a, e]
                    for f in range(e, count):
                        later[locate(row, link_columns[start + f], link_starts, link_columns)] -= (
                            entry * links[a, f]
                        )
                    for c in range(shared):
                        later[row.shared + c * row.stride] -= entry * whitened[a, c, lane]
    lanes.add_total(corner, gram, -1.0)
    return logdet


@routine
def differentiate_grouping(
    pattern: Pattern,
    k: int,
    factors: np.ndarray,
    values: np.ndarray,
    inverses: np.ndarray,
    weight: float,
    roots: np.ndarray,
    adjoint: np.ndarray,
    store: bool,
    gradient: np.ndarray,
) -> None:
    """Set the derivative by grouping k's Λ and, with `store`, by its cross-products in `adjoint`.

    Ω is roots' roots among the columns of S, and is read from `adjoint` elsewhere.
    """
    table, nested, shared, link_starts, link_columns = pattern
    q = table[k, TERMS]
    matrix = factor_of(table, k, factors)
    factor, negated = lanes.spread(matrix, 1.0, False), lanes.spread(matrix, -1.0, False)
    block, half, middle = lanes.zeros(q, q), lanes.zeros(q, q), lanes.zeros(q, q)
    gains, losses = lanes.zeros(q, q), lanes.zeros(q, q)
    solved, pulled = lanes.zeros(q, shared), lanes.zeros(q, shared)
    reduced = lanes.zeros(q, len(roots))
    solved_links, pulled_links = _link_space(pattern, k), _link_space(pattern, k)
    for first in range(0, table[k, LEVELS], LANES):
        place = table[k, BLOCKS] + first * q * (q + shared)
        own, products = _chunk(values, place, q, shared)
        inverse = _chunk(inverses, table[k, INVERSES] + first * q * q, q, 0)[0]
        lanes.multiply(half, inverse, factor, True, False)
        lanes.multiply(solved, half, products, False, False)
        lanes.transform_rows(reduced, solved, roots, True)
        lanes.transform_rows(pulled, reduced, roots, False)
        lanes.symmetric(middle, inverse, weight)
        for lane in range(min(LANES, table[k, LEVELS] - first) if solved_links.size else 0):
            start = link_starts[table[k, FIRST_NODE] + first + lane]
            count = link_starts[table[k, FIRST_NODE] + first + lane + 1] - start
            links = table[k, LINKS] + start * q
            _transform_links(solved_links, half, lane, values, links, count)
            for a in range(q):
                for e in range(count):
                    pulled_links[a, e] = 0.0
            for e in range(count):
                row = row_of_column(table, nested, shared, link_columns[start + e])
                for a in range(q):
                    entry = solved_links[a, e]
                    total = entry * adjoint[locate(row, link_columns[start + e], link_starts, link_columns)]
                    for f in range(e + 1, count):
                        omega = adjoint[locate(row, link_columns[start + f], link_starts, link_columns)]
                        total += omega * solved_links[a, f]
                        pulled_links[a, f] += omega * entry
                    for c in range(shared):
                        omega = adjoint[row.shared + c * row.stride]
                        total += omega * solved[a, c, lane]
                        pulled[a, c, lane] += omega * entry
                    pulled_links[a, e] += total
                for a in range(q):
                    total = 0.0
                    for b in range(q):
                        middle[a, b, lane] += pulled_links[a, e] * solved_links[b, e]
                        losses[a, b, lane] += values[links + e * q + a] * pulled_links[b, e]
                        total -= matrix[a, b] * pulled_links[b, e]
                    adjoint[links + e * q + a] = total
        lanes.multiply(middle, pulled, solved, True, True)
        lanes.multiply(losses, products, pulled, True, True)
        lanes.multiply(half, factor, middle, False, False)
        lanes.symmetric(block, own, 1.0)
        lanes.multiply(gains, block, half, False, True)
        if store:
            own, products = _chunk(adjoint, place, q, shared)
            lanes.multiply(own, half, factor, True, False)
            lanes.multiply(products, negated, pulled, False, False)
    lanes.add_total(factor_of(table, k, gradient), gains, 2.0)
    lanes.add_total(factor_of(table, k, gradient), losses, -2.0)
