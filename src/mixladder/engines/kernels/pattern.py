"""Where each cross-product of the columns [Z S] is stored.

Z holds the random effects' columns, grouping by grouping and level by level. S holds the columns that
every row shares: [X y] for a Gaussian model. Only the upper triangle is kept, in one flat array:

- The first grouping, and each one that the one before is nested in, stay block-diagonal under
  elimination. A level keeps its own block and its products with S in lanes, and its products with later
  groupings as sparse *links*.
- The other groupings fill in. With S they form the *tail*, one dense matrix.
"""

from typing import NamedTuple

import numpy as np

from mixladder.engines.kernels.compiled import inlined
from mixladder.engines.kernels.lanes import LANES

# The columns of Pattern.groupings. All but the first two are offsets.
TERMS, LEVELS, FIRST_COLUMN, FIRST_NODE, BLOCKS, LINKS, FACTOR, INVERSES = range(8)


class Pattern(NamedTuple):
    groupings: np.ndarray  # a row a grouping, and one more that holds the totals
    nested: int  # how many groupings come before the tail
    shared: int  # the number of columns in S
    link_starts: np.ndarray  # by node (a level of a nested grouping), as in a CSR matrix
    link_columns: np.ndarray


class Row(NamedTuple):
    """How to find the entries in one row of the matrix."""

    own: int  # the entry in column `first`
    shared: int  # the entry in the first column of S
    stride: int
    first: int
    width: int  # the number of columns in the diagonal block
    node: int
    links: int  # link e lies at links + e * width


def _links(table: np.ndarray, codes: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """How many later columns each level of grouping k shares a row with, and those columns."""
    total = table[-1, FIRST_COLUMN]
    keys = [np.empty(0, np.int64)]
    for later in range(k + 1, len(codes)):
        cells = np.sort(codes[k] * total + table[later, FIRST_COLUMN] + codes[later] * table[later, TERMS])
        cells = cells[np.append(True, cells[1:] != cells[:-1])]
        keys.append(np.add.outer(cells, np.arange(table[later, TERMS])).ravel())
    levels, columns = np.divmod(np.sort(np.concatenate(keys)), total)
    return np.bincount(levels, minlength=table[k, LEVELS]), columns


def build_pattern(
    codes: np.ndarray, levels: list[int], terms: list[int], nested: int, shared: int
) -> Pattern:
    """`codes[k, i]` is the level of row i in grouping k, with the groupings in order of elimination."""
    table = np.zeros((len(levels) + 1, 8), np.int64)
    padded = [-(-count // LANES) * LANES for count in levels]
    for k, (count, q) in enumerate(zip(levels, terms, strict=True)):
        table[k, TERMS], table[k, LEVELS] = q, count
        for field, size in (FIRST_COLUMN, count * q), (FACTOR, q * q), (INVERSES, padded[k] * q * q):
            table[k + 1, field] = table[k, field] + size
    counts: list[np.ndarray] = [np.zeros(1, np.int64)]
    columns, links = [np.empty(0, np.int64)], 0
    for k, q in enumerate(terms[:nested]):
        by_level, column = _links(table, codes, k)
        end = table[k, BLOCKS] + padded[k] * q * (q + shared)
        table[k, LINKS] = end - links * q
        table[k + 1 :, BLOCKS] = end + len(column) * q
        table[k + 1, FIRST_NODE] = table[k, FIRST_NODE] + levels[k]
        links += len(column)
        counts.append(by_level)
        columns.append(column)
    return Pattern(table, nested, shared, np.concatenate(counts).cumsum(), np.concatenate(columns))


@inlined
def tail_size(pattern: Pattern) -> int:
    table = pattern.groupings
    return table[-1, FIRST_COLUMN] - table[pattern.nested, FIRST_COLUMN] + pattern.shared


@inlined
def tail_of(pattern: Pattern, values: np.ndarray) -> np.ndarray:
    return values[pattern.groupings[-1, BLOCKS] :].reshape(tail_size(pattern), tail_size(pattern))


@inlined
def factor_of(table: np.ndarray, k: int, factors: np.ndarray) -> np.ndarray:
    return factors[table[k, FACTOR] : table[k + 1, FACTOR]].reshape(table[k, TERMS], table[k, TERMS])


@inlined
def row_of(table: np.ndarray, nested: int, shared: int, k: int, level: int, term: int) -> Row:
    q = table[k, TERMS]
    first = table[k, FIRST_COLUMN] + level * q
    if k >= nested:
        start = table[nested, FIRST_COLUMN]
        width = table[-1, FIRST_COLUMN] - start
        own = table[k, BLOCKS] + (first + term - start) * (width + shared)
        return Row(own, own + width, 1, start, width, 0, 0)
    chunk = table[k, BLOCKS] + level // LANES * LANES * q * (q + shared) + level % LANES
    own, products = chunk + term * q * LANES, chunk + (q * q + term * shared) * LANES
    return Row(own, products, LANES, first, q, table[k, FIRST_NODE] + level, table[k, LINKS] + term)


@inlined
def row_of_column(table: np.ndarray, nested: int, shared: int, column: int) -> Row:
    k = 0
    while table[k + 1, FIRST_COLUMN] <= column:
        k += 1
    level, term = divmod(column - table[k, FIRST_COLUMN], table[k, TERMS])
    return row_of(table, nested, shared, k, level, term)


@inlined
def locate(row: Row, column: int, link_starts: np.ndarray, link_columns: np.ndarray) -> int:
    """The place of a row's entry in a column of Z on or after its diagonal."""
    if column < row.first + row.width:
        return row.own + (column - row.first) * row.stride
    low, high = link_starts[row.node], link_starts[row.node + 1] - 1
    while low < high:
        middle = (low + high) >> 1
        if link_columns[middle] < column:
            low = middle + 1
        else:
            high = middle
    return row.links + low * row.width
