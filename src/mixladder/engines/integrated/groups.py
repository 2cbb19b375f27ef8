"""Work on each group of rows. Small matrices have their groups on the last axis."""

import numpy as np

from mixladder.engines.kernels.compiled import kernel


@kernel
def _totals(by_row: np.ndarray, ends: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(by_row)):
        i = np.uint64(0)
        for group in range(len(ends)):
            total = 0.0
            while i < ends[group]:
                total += by_row[k, i]
                i += np.uint64(1)
            out[k, group] = total


@kernel
def _curvatures(
    v: np.ndarray, slots: np.ndarray, second: np.ndarray, codes: np.ndarray, out: np.ndarray
) -> None:
    for a in range(len(v)):
        for b in range(a + 1):
            own, left, right, sums = second[slots[a], slots[b]], v[a], v[b], out[a, b]
            for group in range(len(sums)):
                sums[group] = a == b
            for i in range(len(codes)):
                sums[codes[i]] -= left[i] * right[i] * own[i]


@kernel
def _inverse_roots(matrices: np.ndarray, roots: np.ndarray, bounded: bool) -> None:
    """The columns of the identity are made orthonormal under M, in turn. Its lower triangle is overwritten."""
    for b in range(len(matrices)):
        pivots = matrices[b, b]
        for a in range(b - 1, -1, -1):
            for j in range(len(pivots)):
                overlap = 0.0
                for c in range(a + 1):
                    overlap += roots[c, a, j] * matrices[b, c, j]
                pivots[j] -= overlap * overlap
                for c in range(a + 1):
                    roots[c, b, j] -= roots[c, a, j] * overlap
        for j in range(len(pivots)):
            pivot = (1 + max(pivots[j], 0) ** 2) / 2 if bounded and pivots[j] < 1 else pivots[j]
            roots[b, b, j] = 1 / np.sqrt(pivot if pivot > 0 else 1 - pivot)
            for c in range(b):
                roots[c, b, j] *= roots[b, b, j]


def inverse_roots(matrices: np.ndarray) -> np.ndarray:
    """Upper triangles R with R R' = M⁻¹. Where M is not positive, R R' still turns a gradient uphill."""
    _inverse_roots(np.array(matrices, order="C"), roots := np.zeros(matrices.shape), False)
    return roots


def by_slot(by_term: np.ndarray, slots: np.ndarray, random: int) -> np.ndarray:
    """Sums over the terms of each random slot."""
    if random == 1:
        return by_term if len(slots) == 1 else by_term.sum(axis=0, keepdims=True)
    summed = np.zeros((random, *by_term.shape[1:]))
    for slot, term in zip(slots, by_term, strict=True):
        summed[slot] += term
    return summed


class Groups:
    """A grouping of rows that are in its order, and the slot that each of its terms adds to."""

    def __init__(self, codes: np.ndarray, slots: np.ndarray, random: int) -> None:
        is_first = np.diff(codes, prepend=-1) != 0
        self.starts, self.codes = np.flatnonzero(is_first), is_first.cumsum() - 1
        self.count, self.slots, self.random = len(self.starts), slots, random
        self._ends = np.append(self.starts[1:], len(codes)).astype(np.uint64)

    def total(self, by_row: np.ndarray) -> np.ndarray:
        """As `np.add.reduceat`, which is slow on short groups."""
        out = np.empty((*by_row.shape[:-1], self.count))
        _totals(
            np.ascontiguousarray(by_row).reshape(-1, len(self.codes)), self._ends, out.reshape(-1, self.count)
        )
        return out

    def spread(self, by_group: np.ndarray) -> np.ndarray:
        return by_group.take(self.codes, axis=-1, mode="clip")

    def by_slot(self, by_term: np.ndarray) -> np.ndarray:
        return by_slot(by_term, self.slots, self.random)

    def roots(self, v: np.ndarray, second: np.ndarray, bounded: bool = False) -> np.ndarray:
        """The `inverse_roots` of each group's curvature I - Σ vℓ''v'. If `bounded`, a pivot p < 1 is (1 + p²)/2."""
        matrices, roots = np.zeros((2, len(v), len(v), self.count))
        _curvatures(np.ascontiguousarray(v), self.slots, np.ascontiguousarray(second), self.codes, matrices)
        _inverse_roots(matrices, roots, bounded)
        return roots
