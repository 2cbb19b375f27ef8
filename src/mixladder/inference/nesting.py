"""Whether one model is a special case of another, judged by the spaces that their columns span.

So the answer does not depend on how a formula is written: on centring, units, contrasts or names.
"""

import hashlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse

from mixladder.model.design import Design

SKETCH_ROWS = 4096
TOLERANCE = 1e-6  # the sine of the largest angle between spaces that are taken to coincide


@dataclass(frozen=True)
class RandomSpace:
    """One set of correlated random effects."""

    partition: bytes  # the same for two groupings exactly when they group the rows alike
    columns: np.ndarray


@dataclass(frozen=True)
class Spaces:
    fixed: np.ndarray
    offset: np.ndarray
    random: tuple[RandomSpace, ...]

    @property
    def variances(self) -> int:
        return sum(space.columns.shape[1] for space in self.random)


@lru_cache(maxsize=1)
def _sketch(rows: int) -> sparse.csc_array:
    """Random sums of the rows. They keep the linear relations among columns and almost surely add none."""
    if rows <= SKETCH_ROWS:
        return sparse.eye_array(rows, format="csc")
    # Each row goes into two sums, so that the indicators of two rare levels do not collapse into one.
    generator = np.random.default_rng(0)
    sums = generator.integers(SKETCH_ROWS, size=2 * rows, dtype=np.int32)
    starts = np.arange(0, 2 * rows + 1, 2, dtype=np.int32)
    return sparse.csc_array((generator.uniform(-1, 1, 2 * rows), sums, starts), shape=(SKETCH_ROWS, rows))


def spaces_of(design: Design) -> Spaces:
    """A design's spaces, in at most `SKETCH_ROWS` rows however many it has."""
    sketch = _sketch(len(design.y))
    random = []
    for grouping in design.groupings:
        partition = hashlib.sha1(pd.factorize(grouping.codes)[0], usedforsecurity=False).digest()
        z = sketch @ grouping.z
        random += [RandomSpace(partition, z[:, list(block)]) for block in grouping.blocks]
    return Spaces(sketch @ design.x, sketch @ design.offset, tuple(random))


def _within(small: np.ndarray, large: np.ndarray) -> bool:
    inner, outer = np.linalg.qr(small).Q, np.linalg.qr(large).Q
    return bool(np.linalg.norm(inner - outer @ (outer.T @ inner)) < TOLERANCE)


def fixed_within(small: Spaces, large: Spaces) -> bool:
    """An offset of the smaller model alone is a coefficient of the larger held at 1."""
    gap = small.offset - large.offset
    return _within(small.fixed, large.fixed) and (not gap.any() or _within(gap[:, None], large.fixed))


def random_within(small: Spaces, large: Spaces) -> bool:
    """Each correlated set must lie inside one set: `(x | g)` is not inside `(x || g)`."""
    return all(
        any(
            inner.partition == outer.partition and _within(inner.columns, outer.columns)
            for outer in large.random
        )
        for inner in small.random
    )


def constraints(small: Spaces, large: Spaces) -> np.ndarray:
    """The matrix L for which Lβ = 0 turns the larger model's fixed effects into the smaller's."""
    q, r = np.linalg.qr(large.fixed)
    combinations = np.linalg.solve(r, q.T @ small.fixed)
    return np.linalg.qr(combinations, mode="complete").Q[:, small.fixed.shape[1] :].T
