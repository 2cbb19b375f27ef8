"""How much of each row's noise is left in its residual once the random effects have been predicted.

With V the outcome's covariance over the residual variance, the residuals are V⁻¹(y - Xβ), and residual i
has the variance σ²(V⁻¹)ᵢᵢ. Adding a grouping with columns Z and relative covariance G to V gives

    V⁻¹ - W C W',  where W = V⁻¹Z and C = G (I + Z'W G)⁻¹.

C has one small block a group when the groupings are nested. For crossed ones V⁻¹ is replaced by its
diagonal in W. The fixed effects are taken as known.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mixladder.fitting.fit import Fit
from mixladder.model.groupings import Grouping, is_nested


def whiten(fit: Fit, columns: np.ndarray) -> np.ndarray:
    """Columns, one a row, freed of the residual structure if there is one."""
    structure = fit.design.structure
    return structure.whiten(fit.values.residual_values, columns) if structure else columns


def transformed_groupings(fit: Fit, transform: Callable[[np.ndarray], np.ndarray]) -> list[Grouping]:
    return [replace(grouping, z=transform(grouping.z.T).T) for grouping in fit.design.groupings]


def whitened_groupings(fit: Fit) -> list[Grouping]:
    return transformed_groupings(fit, lambda columns: whiten(fit, columns))


def relative_covariances(fit: Fit) -> list[np.ndarray]:
    """Over the residual variance, where the rows' own weights do not already hold it."""
    return [covariance / (fit.sigma**2 if fit.is_linear else 1) for covariance in fit.random_covariances]


def eliminated(
    groupings: Sequence[Grouping], covariances: Sequence[np.ndarray], rows: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The diagonal of V⁻¹ and each W, from the groupings (most levels first) and their relative covariances."""
    shares = np.ones(rows)
    solved = [np.ascontiguousarray(grouping.z.T) for grouping in groupings]  # each W, a row for a term
    for position, (grouping, covariance) in enumerate(zip(groupings, covariances, strict=True)):
        codes, w = grouping.codes.astype(np.intp, copy=False), solved[position]
        information = group_products(codes, w, grouping.z.T)
        c = np.linalg.solve(np.eye(len(w)) + covariance @ information, covariance[None])
        remaining = shares - (_times(w, codes, c) * w).sum(axis=0)
        for later in range(position + 1, len(groupings)):
            outer = groupings[later]
            if is_nested(codes, outer.codes):
                solved[later] = solved[later] - _times(w, codes, c @ group_products(codes, w, outer.z.T))
            else:
                solved[later] = solved[later] * (remaining / shares)
        shares = remaining
    return shares, solved


def one_row_each(codes: np.ndarray) -> np.ndarray:
    """The position of a row of each group."""
    rows = np.zeros(codes.max() + 1, dtype=np.intp)
    rows[codes] = np.arange(len(codes))
    return rows


def group_products(codes: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each group's cross-products, indexed by group, left term and right term."""
    return np.array([[np.bincount(codes, a * b) for b in right] for a in left]).transpose(2, 0, 1)


def _times(w: np.ndarray, codes: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Each data row's entries of `w` times its group's matrix."""
    return np.array([np.einsum("an,na->n", w, column[codes]) for column in blocks.transpose(2, 0, 1)])
