"""Sums over each subject's rows, for the engines whose only grouping is the subject."""

import numpy as np
from scipy import sparse

_RANK = 1e-10


def summing(codes: np.ndarray) -> sparse.csr_array:
    """The matrix whose product with (rows, columns) gives each code's sums."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def products(total: sparse.csr_array, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each code's left'right, as (codes, columns of left, columns of right)."""
    return np.stack([total @ (column[:, None] * right) for column in left.T], axis=1)


class Projection:
    """Each subject's Z as U R', where the columns of U are orthonormal, or zero if its rows are too few."""

    def __init__(self, z: np.ndarray, codes: np.ndarray) -> None:
        self.codes, self.total = codes, summing(codes)
        sizes, axes = np.linalg.eigh(products(self.total, z, z))
        spanned = sizes > _RANK * sizes[:, -1:]
        lengths = np.sqrt(np.where(spanned, sizes, 1.0))
        self.rank = int(spanned.sum())
        self.roots = axes * (lengths * spanned)[:, None]
        self.u = np.einsum("ra,rab->rb", z, (axes * (spanned / lengths)[:, None])[codes])

    def split(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """U'columns for each subject, and what its own curve leaves of each row."""
        along = products(self.total, self.u, columns)
        return along, columns - np.einsum("ra,rac->rc", self.u, along[self.codes])
