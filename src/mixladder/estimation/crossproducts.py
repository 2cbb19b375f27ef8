"""Between the data's rows and their cross-products.

`columns` has a row for each term of each grouping, then one for each column of S.
"""

import numpy as np

from mixladder.estimation.compiled import kernel
from mixladder.estimation.pattern import FIRST_COLUMN, LEVELS, TERMS, Pattern, locate, row_of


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

    Given weights, it adds weight · c c' to `values`. Given none, it does the transpose: it adds the
    symmetric matrix `values` times c to that row of `pulled`.
    """
    table, nested, shared, link_starts, link_columns = pattern
    terms, adding = len(columns) - shared, len(weights) > 0
    offset = 0
    for k in range(len(codes)):
        for term in range(table[k, TERMS]):
            a = offset + term
            for i in range(columns.shape[1]):
                row = row_of(table, nested, shared, k, codes[k, i], term)
                entry = columns[a, i] * weights[i] if adding else columns[a, i]
                later, later_term = k, term
                for b in range(a, len(columns)):
                    if b >= terms:
                        place = row.shared + (b - terms) * row.stride
                    else:
                        if later_term == table[later, TERMS]:
                            later, later_term = later + 1, 0
                        column = (
                            table[later, FIRST_COLUMN] + codes[later, i] * table[later, TERMS] + later_term
                        )
                        place = locate(row, column, link_starts, link_columns)
                        later_term += 1
                    if adding:
                        values[place] += entry * columns[b, i]
                    else:
                        pulled[a, i] += values[place] * columns[b, i]
                        if b != a:
                            pulled[b, i] += values[place] * entry
        offset += table[k, TERMS]


@kernel
def level_blocks(pattern: Pattern, k: int, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each level of grouping k, its diagonal block and its products with S; the level comes last."""
    table, nested, shared = pattern.groupings, pattern.nested, pattern.shared
    q, levels = table[k, TERMS], table[k, LEVELS]
    own, products = np.empty((q, q, levels)), np.empty((q, shared, levels))
    for a in range(q):
        for level in range(levels):
            row = row_of(table, nested, shared, k, level, a)
            first = table[k, FIRST_COLUMN] + level * q - row.first
            for b in range(a, q):
                own[a, b, level] = own[b, a, level] = values[row.own + (first + b) * row.stride]
            for b in range(shared):
                products[a, b, level] = values[row.shared + b * row.stride]
    return own, products
