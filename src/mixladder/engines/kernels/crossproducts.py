"""Between the data's rows and their cross-products.

`columns` has a row for each term of each grouping, then one for each column of S.
"""

import numpy as np

from mixladder.engines.kernels.compiled import inlined, kernel
from mixladder.engines.kernels.pattern import FIRST_COLUMN, LEVELS, TERMS, Pattern, locate, row_of

_ROWS_AT_ONCE = 512


@inlined
def _add(
    values: np.ndarray, places: np.ndarray, shift: np.uint64, left: np.ndarray, right: np.ndarray
) -> None:
    for i in range(len(right)):
        values[places[i] + shift] += left[i] * right[i]


@inlined
def _pull(
    pulled: np.ndarray, values: np.ndarray, places: np.ndarray, shift: np.uint64, column: np.ndarray
) -> None:
    for i in range(len(column)):
        pulled[i] += values[places[i] + shift] * column[i]


@kernel
def exchange(
    pattern: Pattern,
    codes: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    pulled: np.ndarray,
) -> None:
    """One pass over the entries that each row c of [Z S] touches, but for those of S'S.

    It adds c c' to `values`, times the row's weight if there are any. Unless `pulled` is empty, it does the
    transpose instead: it adds the symmetric matrix `values` times c to that row of `pulled`.
    """
    table, nested, shared, link_starts, link_columns = pattern
    places, weighted = np.empty(_ROWS_AT_ONCE, np.uint64), np.empty(_ROWS_AT_ONCE)
    for start in range(0, columns.shape[1], _ROWS_AT_ONCE):
        stop, offset = min(start + _ROWS_AT_ONCE, columns.shape[1]), 0
        for k in range(len(codes)):
            q, levels, first = table[k, TERMS], codes[k, start:stop], offset
            # Within a pair of groupings, all of a row's entries lie at fixed distances from its first.
            for later in range(k, len(codes) + 1):
                width = shared if later == len(codes) else table[later, TERMS]
                origin, below = row_of(table, nested, shared, k, 0, 0), row_of(table, nested, shared, k, 0, 1)
                down, across = below.own - origin.own, origin.stride
                if later == len(codes):
                    down = below.shared - origin.shared
                    for i in range(stop - start):
                        places[i] = row_of(table, nested, shared, k, levels[i], 0).shared
                else:
                    if k < min(later, nested):
                        down, across = 1, q
                    others, base = codes[later, start:stop], table[later, FIRST_COLUMN]
                    for i in range(stop - start):
                        row = row_of(table, nested, shared, k, levels[i], 0)
                        places[i] = locate(row, base + others[i] * width, link_starts, link_columns)
                for a in range(q):
                    left = columns[offset + a, start:stop]
                    if len(weights):
                        for i in range(stop - start):
                            weighted[i] = left[i] * weights[start + i]
                        left = weighted
                    for b in range(a if later == k else 0, width):
                        right, shift = columns[first + b, start:stop], np.uint64(a * down + b * across)
                        if not len(pulled):
                            _add(values, places, shift, left, right)
                            continue
                        _pull(pulled[offset + a, start:stop], values, places, shift, right)
                        if first + b != offset + a:
                            _pull(pulled[first + b, start:stop], values, places, shift, left)
                first += width
            offset += q


@kernel
def _gather(pattern: Pattern, k: int, values: np.ndarray, own: bool, out: np.ndarray) -> None:
    table, nested, shared = pattern.groupings, pattern.nested, pattern.shared
    for a in range(out.shape[0]):
        for b in range(out.shape[1]):
            for level in range(out.shape[2]):
                row = row_of(table, nested, shared, k, level, min(a, b) if own else a)
                column = table[k, FIRST_COLUMN] + level * len(out) + max(a, b) - row.first
                out[a, b, level] = values[
                    row.own + column * row.stride if own else row.shared + b * row.stride
                ]


def own_blocks(pattern: Pattern, k: int, values: np.ndarray) -> np.ndarray:
    """The diagonal block of each level of grouping k, as (terms, terms, levels)."""
    out = np.empty(pattern.groupings[k, [TERMS, TERMS, LEVELS]])
    _gather(pattern, k, values, True, out)
    return out


def shared_blocks(pattern: Pattern, k: int, values: np.ndarray) -> np.ndarray:
    """The products of each level of grouping k with S, as (terms, columns of S, levels)."""
    out = np.empty((pattern.groupings[k, TERMS], pattern.shared, pattern.groupings[k, LEVELS]))
    _gather(pattern, k, values, False, out)
    return out


def level_blocks(pattern: Pattern, k: int, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return own_blocks(pattern, k, values), shared_blocks(pattern, k, values)
