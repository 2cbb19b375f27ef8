"""The change in the fixed effects on leaving out each group, with the variances held fixed and no refit.

Let Q = V⁻¹ for whitened rows, X̃ = QX, e = Q(y - Xβ) and A = X'X̃. Leaving out the rows s takes from β

    (A - X̃ₛ'CₛX̃ₛ)⁻¹ X̃ₛ'Cₛeₛ,  where Cₛ = (Qₛₛ)⁻¹ = I + Σ Z K Z'

is the covariance of those rows given all others, and K that of one level's random effects given the other rows.
That is exact for one grouping, for two nested ones and for the outermost of any number. For deeper nests and crossed
groupings K is approximate. Other families use the weighted linear model at their modes.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import block_diag

from mixladder.diagnostics.leverage import (
    eliminated,
    group_products,
    one_row_each,
    relative_covariances,
    transformed_groupings,
    whiten,
)
from mixladder.engines.gaussian.precision import Precision
from mixladder.fitting.fit import Fit
from mixladder.model.basis import inverse_triangle
from mixladder.model.drawing import covariance_root
from mixladder.model.groupings import is_nested

SLIGHT_LEVERAGE = 1e-3  # below it, taking A for A - X̃ₛ'CₛX̃ₛ is wrong by less than that share
LEAST_WEIGHT = 1e-6  # of the mean: a row's curvature may be negative, and a weight may not
SOLE_SOURCE = 1e-6  # the share of the information on some contrast that the other groups must hold


def _sums(codes: np.ndarray, weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """By group, the weighted sum of the rows of `columns`."""
    return sparse.csc_array((weights, codes, np.arange(len(codes) + 1))) @ columns


def _elsewhere(levels: np.ndarray, cells: np.ndarray, w: np.ndarray, z: np.ndarray) -> np.ndarray:
    """For each cell, W'Z over the other rows of its level."""
    return group_products(levels, w, z)[levels[one_row_each(cells)]] - group_products(cells, w, z)


class Deletion:
    def __init__(self, fit: Fit) -> None:
        design, family, x = fit.design, fit.design.family, fit.design.x
        self.terms, upper = x.shape[1], design.upper[:-1, :-1]
        if family.exact:
            transform, residual = partial(whiten, fit), design.y - fit.linear_predictor
        else:
            given = fit.given()
            weights = family.curvature(design.y, given)
            weights = np.maximum(weights, LEAST_WEIGHT * np.abs(weights).mean())
            transform = partial(np.multiply, np.sqrt(weights))
            residual = given.eta - fit.linear_predictor + family.score(design.y, given) / weights
        if family.ordered:  # the thresholds can move together, as an intercept would
            upper = np.linalg.qr(x := np.column_stack([x, np.ones(len(x))]), "r")
        self.groupings, self.covariances = transformed_groupings(fit, transform), relative_covariances(fit)
        orthogonal = inverse_triangle(upper)
        columns = transform(np.vstack([orthogonal.T @ x.T, residual]))
        white = replace(design, groupings=tuple(self.groupings), structure=None)
        left = Precision(
            white, replace(fit.values, random_covariances=self.covariances, dispersion=1.0)
        ).times(columns)
        unit = inverse_triangle(np.linalg.cholesky(columns[:-1] @ left[:-1].T).T)
        del columns
        self.basis = orthogonal @ unit  # in which A is the identity
        self.columns = left.T @ block_diag(unit, 1.0)  # [X̃ e]

    @cached_property
    def _eliminated(self) -> list[np.ndarray]:
        return eliminated(self.groupings, self.covariances, len(self.columns))[1]

    def _pieces(self, codes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows U with the group of each, such that a group's U'U add up to [X̃ e]'Cₛ[X̃ e]."""
        yield codes, self.columns
        acting = [grouping.z.T for grouping in self.groupings]
        for position, grouping in enumerate(self.groupings):
            root, inside = covariance_root(self.covariances[position]), is_nested(grouping.codes, codes)
            cells = grouping.codes if inside else pd.factorize(codes * grouping.count + grouping.codes)[0]
            z, rows = root.T @ acting[position], one_row_each(cells)
            sums = np.stack([_sums(cells, term, self.columns) for term in z], axis=1)
            if not inside:
                elsewhere = partial(_elsewhere, grouping.codes, cells, root.T @ self._eliminated[position])
                sizes, directions = np.linalg.eigh(elsewhere(root.T @ grouping.z.T))
                half = directions.mT / np.sqrt(1 + np.maximum(sizes, 0))[:, :, None]  # K = half' half
                sums = half @ sums
                for later, outer in enumerate(self.groupings[position + 1 :], start=position + 1):
                    if is_nested(grouping.codes, outer.codes):
                        # What the other rows show is shared: the more an outer effect takes, the less this one.
                        taken = half.mT @ half @ elsewhere(outer.z.T)
                        acting[later] = acting[later] - np.einsum("an,nab->bn", z, taken[cells])
            yield np.repeat(codes[rows], len(z)), sums.reshape(-1, sums.shape[-1])

    def changes(self, codes: np.ndarray) -> np.ndarray:
        """For each group, the estimates without it less those with it. NaN if some rest on it alone."""
        pieces, p = list(self._pieces(codes)), len(self.basis)
        pulls = np.sum([_sums(owners, u[:, -1], u)[:, :-1] for owners, u in pieces], axis=0)
        leverage = np.zeros(len(pulls))
        for owners, u in pieces:
            leverage += np.bincount(owners, np.einsum("np,np->n", u[:, :-1], u[:, :-1]))
        # Leverages add up to about p, so the number of heavy groups does not grow with the data.
        is_heavy = leverage > SLIGHT_LEVERAGE
        owners = np.concatenate([owners[is_heavy[owners]] for owners, _ in pieces])
        rows = np.concatenate([u[is_heavy[owners]] for owners, u in pieces])[:, :-1]
        for group, own in pd.Series(owners).groupby(owners).indices.items():
            sizes, directions = np.linalg.eigh(np.eye(p) - rows[own].T @ rows[own])
            pull = pulls[group]
            pull[:] = directions @ (pull @ directions / sizes) if sizes[0] > SOLE_SOURCE else np.nan
        return -pulls @ self.basis[: self.terms].T
