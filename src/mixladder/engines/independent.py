"""The sets of rows that a model takes to be independent of each other."""

from collections.abc import Iterator

import numpy as np

from mixladder.model.design import Design
from mixladder.model.groupings import is_nested


def independent_sets(design: Design) -> np.ndarray | None:
    """Each row's outermost group, or its subject or itself if there is none. None if groupings are crossed."""
    if design.groupings:
        outer = design.groupings[-1].codes
        return outer if all(is_nested(each.codes, outer) for each in design.groupings) else None
    if design.structure and design.structure.correlation:
        return design.structure.correlation.series.subjects
    return np.arange(len(design.y))


def batches(
    codes: np.ndarray, per_set: int = 0, per_row: int = 0, per_pair: int = 0, most_cells: int = 2**19
) -> Iterator[np.ndarray]:
    """Arrays (sets, rows) of row numbers for sets of one size, so few that their working numbers fit the cache."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes[sizes > 0]):
        firsts = starts[sizes == size]
        most = max(1, most_cells // (per_set + size * (per_row + size * per_pair)))
        for first in range(0, len(firsts), most):
            yield order[firsts[first : first + most, None] + np.arange(size)]
