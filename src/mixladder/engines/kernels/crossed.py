"""Eliminating the groupings of the dense tail, and the derivative of doing so.

The formulas are those of `nested`, for a single block. Its Λ is block-diagonal, so it is kept as a band,
and it is the identity on the columns of S.
"""

import numpy as np

from mixladder.engines.kernels import lapack
from mixladder.engines.kernels.compiled import routine
from mixladder.engines.kernels.lanes import LANES, clear
from mixladder.engines.kernels.pattern import (
    FIRST_COLUMN,
    INVERSES,
    LEVELS,
    TERMS,
    Pattern,
    factor_of,
    tail_size,
)

_TILE = 32


@routine
def _band(pattern: Pattern, factors: np.ndarray, flip: bool) -> np.ndarray:
    """band[reach + d, j] is entry (j + d, j) of Λ, or of Λ' with `flip`."""
    table, size, reach = pattern.groupings, tail_size(pattern), 0
    for k in range(pattern.nested, len(table) - 1):
        reach = max(reach, table[k, TERMS] - 1)
    band = np.zeros((2 * reach + 1, size))
    j = 0
    for k in range(pattern.nested, len(table) - 1):
        factor = factor_of(table, k, factors)
        for _ in range(table[k, LEVELS]):
            for b in range(len(factor)):
                for a in range(len(factor)):
                    band[reach + a - b, j] = factor[b, a] if flip else factor[a, b]
                j += 1
    for column in range(j, size):
        band[reach, column] = 1.0
    return band


@routine
def _add_times_band(out: np.ndarray, row: np.ndarray, band: np.ndarray, weight: float) -> None:
    reach = len(band) // 2
    for d in range(-reach, reach + 1):
        start, stop = max(0, -d), len(row) - max(0, d)
        target, source, diagonal = out[start:stop], row[start + d : stop + d], band[reach + d, start:stop]
        for j in range(len(target)):
            target[j] += weight * source[j] * diagonal[j]


@routine
def _sandwich(out: np.ndarray, matrix: np.ndarray, band: np.ndarray) -> None:
    """out = Λ' matrix Λ."""
    reach = len(band) // 2
    for i in range(len(out)):
        clear(out[i])
        for d in range(-reach, reach + 1):
            if band[reach + d, i] != 0.0:
                _add_times_band(out[i], matrix[i + d], band, band[reach + d, i])


@routine
def mirror(matrix: np.ndarray) -> None:
    """Copy the upper triangle to the lower, in tiles that fit the cache."""
    for first in range(0, len(matrix), _TILE):
        for i in range(first, len(matrix)):
            for j in range(first, min(first + _TILE, i)):
                matrix[i, j] = matrix[j, i]


@routine
def eliminate_tail(
    pattern: Pattern, factors: np.ndarray, tail: np.ndarray, factorised: np.ndarray, corner: np.ndarray
) -> float:
    """Leave the factor of M in `factorised` with C' below it, and update S'S in `corner`."""
    size = len(tail) - pattern.shared
    mirror(tail)
    _sandwich(factorised, tail, _band(pattern, factors, False))
    for i in range(size):
        factorised[i, i] += 1.0
    logdet = lapack.factorise(factorised, size)
    lapack.solve(factorised, size, factorised[size:])
    for i in range(size):
        for a in range(pattern.shared):
            for b in range(a, pattern.shared):
                corner[a, b] -= factorised[size + a, i] * factorised[i, size + b]
    return logdet


@routine
def _whole_adjoint(out: np.ndarray, factorised: np.ndarray, weight: float, roots: np.ndarray) -> None:
    """From M⁻¹ in the leading block of `out` to [N, -U; -U', Ω]."""
    size = len(out) - roots.shape[1]
    extended = np.zeros((len(roots), len(out)))
    for r in range(len(roots)):
        for c in range(roots.shape[1]):
            extended[r, size + c] = roots[r, c]
            for j in range(size):
                extended[r, j] -= roots[r, c] * factorised[size + c, j]
    for i in range(len(out)):
        row = out[i, i:]
        for j in range(len(row)):
            row[j] = weight * row[j] if i + j < size else 0.0
        for r in range(len(roots)):
            entry, other = extended[r, i], extended[r, i:]
            for j in range(len(row)):
                row[j] += entry * other[j]
    mirror(out)


@routine
def differentiate_tail(
    pattern: Pattern,
    factors: np.ndarray,
    tail: np.ndarray,
    factorised: np.ndarray,
    spare: np.ndarray,
    inverses: np.ndarray,
    weight: float,
    roots: np.ndarray,
    adjoint: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Set the derivatives by each Λ and by the tail. The diagonal blocks of M⁻¹ go to `inverses`."""
    table, size = pattern.groupings, len(tail) - pattern.shared
    for i in range(size):
        for j in range(len(tail)):
            spare[i, j] = factorised[i, j]
    if weight != 0.0:
        lapack.invert(spare, size)
        for k in range(pattern.nested, len(table) - 1):
            q = table[k, TERMS]
            for level in range(table[k, LEVELS]):
                i = table[k, FIRST_COLUMN] - table[pattern.nested, FIRST_COLUMN] + level * q
                place = table[k, INVERSES] + level // LANES * LANES * q * q + level % LANES
                for a in range(q):
                    for b in range(q):
                        inverses[place + (a * q + b) * LANES] = spare[i + min(a, b), i + max(a, b)]
    _whole_adjoint(spare, factorised, weight, roots)
    band, row = _band(pattern, factors, False), np.empty(len(tail))
    i = 0
    for k in range(pattern.nested, len(table) - 1):
        derivative, q = factor_of(table, k, gradient), table[k, TERMS]
        for _ in range(table[k, LEVELS]):
            for a in range(q):
                clear(row)
                _add_times_band(row, tail[i + a], band, 2.0)
                for b in range(q):
                    total = 0.0
                    for j in range(len(row)):
                        total += row[j] * spare[i + b, j]
                    derivative[a, b] += total
            i += q
    _sandwich(adjoint, spare, _band(pattern, factors, True))
