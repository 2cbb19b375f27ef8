"""A model's linear predictor for made-up cases, and tests of weighted sums of it."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from mixladder.data.transforms import Normalise
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.wald import FTest, t_table
from mixladder.inference.prediction.prototypes import Prototypes, Value
from mixladder.inference.prediction.scales import averaged_mean, mapped
from mixladder.model.design import offset_of
from mixladder.model.families import FAMILIES

NOT_ESTIMABLE = "not estimable"
FIXED_BY_FORM = "fixed by the model's form"
MOST_ROWS = 200_000


class Predictions:
    """Predictions for `cases`, with further columns `held` at one value or averaged over.

    Each table of `averaged` gives combinations of levels in its index, and their weights. No term may hold
    columns of two such tables, so that each can be averaged over alone.
    """

    def __init__(
        self,
        fit: Fit,
        prototypes: Prototypes,
        cases: pd.DataFrame,
        held: Mapping[str, Value],
        averaged: Sequence[pd.Series] = (),
    ) -> None:
        self._fit, self._prototypes, self._cases = fit, prototypes, cases
        grids = [shares.index.to_frame(index=False) for shares in averaged]
        first = {name: grid[name].iloc[0] for grid in grids for name in grid}
        base = cases.join(pd.DataFrame({**held, **first}, index=cases.index))
        parts = at_first = self._columns(base)
        for shares, grid in zip(averaged, grids, strict=True):
            if len(base) * len(grid) > MOST_ROWS:
                raise MixladderError(
                    f"That needs over {MOST_ROWS:,} combinations of levels. Fix some columns with `at`."
                )
            each = self._columns(base.drop(columns=grid.columns).merge(grid, how="cross"))
            parts = [
                total + shares.to_numpy() @ (own.reshape(len(base), len(grid), -1) - start[:, None])
                for total, own, start in zip(parts, each, at_first, strict=True)
            ]
        full, offset, *self._z = parts
        self._offset, self._x = offset[:, 0], np.delete(full, fit.dropped, axis=1)
        aliased = full[:, list(fit.dropped)]
        gap = aliased - self._x @ fit.aliases  # what a case needs of columns that the data cannot estimate
        self._gap = np.where(np.abs(gap) > 1e-7 * (1 + np.abs(aliased)), gap, 0.0)

    def _columns(self, cases: pd.DataFrame) -> list[np.ndarray]:
        """X with its aliased columns, the offset and, where predictions depend on them, each Z."""
        fit, rows = self._fit, self._prototypes.rows(cases)
        fixed = fit.parsed.fixed
        x = fit.encoding.matrix(fixed, fit.encoding.values(fixed.variables, rows), len(rows)).T
        z = fit.random_matrices(rows) if fit.family != "gaussian" else []
        return [x, offset_of(fit.parsed, rows, fit.encoding)[:, None], *z]

    def estimable(self, weights: np.ndarray) -> np.ndarray:
        return (np.abs(weights @ self._gap) <= 1e-7 * (np.abs(weights) @ np.abs(self._gap))).all(axis=-1)

    def vanishes(self, weights: np.ndarray) -> np.ndarray:
        """Whether the model's form leaves no coefficient in each sum, whatever the data."""
        size = np.abs(weights).sum(axis=-1, keepdims=True) * np.abs(self._x).max(axis=0)
        return (np.abs(weights @ self._x) <= 1e-13 * size).all(axis=-1) & self.estimable(weights)

    def _test(self, weights: np.ndarray, offset: np.ndarray) -> pd.DataFrame:
        estimable, fixed = self.estimable(weights), self.vanishes(weights)
        estimate, se, df = np.full((3, len(weights)), np.nan)
        if (free := estimable & ~fixed).any():
            tests = self._fit.test(weights[free] @ self._x)
            estimate[free], se[free], df[free] = tests[["estimate", "se", "df"]].to_numpy().T
        estimate[fixed] = 0.0
        notes = np.select([~estimable, fixed], [NOT_ESTIMABLE, FIXED_BY_FORM], "")
        return t_table(estimate + weights @ offset, se, df).assign(note=notes)

    def contrasts(self, weights: np.ndarray) -> pd.DataFrame:
        """A row like those of `Fit.fixed` for each row of weights on the cases, with its ratio and a note."""
        if self._fit.family == "gaussian":
            return self._test(weights, self._offset)
        # A ratio compares rates, so the exposure is no part of it.
        return mapped(self._test(weights, np.zeros_like(self._offset)), "ratio", np.exp)

    def joint_test(self, weights: np.ndarray) -> FTest:
        """The test that all these sums are zero. It is NaN unless the coefficients alone give each."""
        shifted = self._fit.family == "gaussian" and not np.allclose(weights @ self._offset, 0)
        if shifted or not self.estimable(weights).all() or self.vanishes(weights).all():
            return FTest(np.nan, 0, np.nan, np.nan)
        return self._fit.joint_test(weights[~self.vanishes(weights)] @ self._x)

    def means(self) -> pd.DataFrame:
        """Each case's linear predictor, and the same on each of `scales.SCALES` that applies."""
        fit = self._fit
        table = self._test(np.eye(len(self._x)), self._offset).drop(columns=["statistic", "p"])
        if fit.family == "gaussian":
            return self._with_medians(table)
        table = mapped(table, "typical", FAMILIES[fit.family].mean)
        if not self._z:
            return table
        spreads = zip(self._z, fit.random_covariances, strict=True)
        variance = np.sum([((z @ covariance) * z).sum(axis=1) for z, covariance in spreads], axis=0)
        return mapped(table, "averaged", partial(averaged_mean, fit.family, variance=variance.clip(0)))

    def _with_medians(self, table: pd.DataFrame) -> pd.DataFrame:
        """The mean of a normal score is its median, and a rising map takes medians to medians."""
        transform = normalising(self._fit, self._prototypes)
        if transform is None:
            return table
        groups = {name: self._prototypes.column(self._cases, name) for name in transform.within}
        if any(column is None for column in groups.values()):
            return table
        return mapped(table, "median", partial(transform.undo, table=pd.DataFrame(groups, index=table.index)))


def normalising(fit: Fit, prototypes: Prototypes) -> Normalise | None:
    """The transform that made the outcome, if it is a normal score."""
    transform = prototypes.transforms.get(getattr(fit.parsed.response, "name", ""))
    return transform if isinstance(transform, Normalise) else None
