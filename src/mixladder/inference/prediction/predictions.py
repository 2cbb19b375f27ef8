"""A model's linear predictor for made-up cases, and tests of weighted sums of it."""

from functools import partial

import numpy as np
import pandas as pd

from mixladder.data.transforms import Normalise
from mixladder.fitting.wald import FTest
from mixladder.inference.adjustment import at_level
from mixladder.inference.prediction.averaging import Averaging
from mixladder.inference.prediction.scales import averaged_mean, mapped, scale_of, with_ratios
from mixladder.model.families import FAMILIES
from mixladder.model.groupings import random_blocks

NOT_ESTIMABLE = "not estimable"
FIXED_BY_FORM = "fixed by the model's form"


class Predictions:
    """`cases` states some columns, and `shifts` what each case adds to others, whose own values it keeps."""

    def __init__(
        self, averaging: Averaging, cases: pd.DataFrame, level: float, shifts: pd.DataFrame | None = None
    ) -> None:
        self._averaging, self._fit, self.level = averaging, averaging.fit, level
        self._cases, self._shifts = cases, cases[[]] if shifts is None else shifts
        fit = self._fit
        self.scale = scale_of(fit, averaging.prototypes.transforms)
        full = averaging.matrix(fit.parsed.fixed, cases, self._shifts)
        absent = np.isnan(full).any(axis=1, keepdims=True)
        full = np.nan_to_num(full)
        self._offset, self.x = averaging.offset(cases, self._shifts), np.delete(full, fit.dropped, axis=1)
        aliased = full[:, list(fit.dropped)]
        gap = aliased - self.x @ fit.aliases  # what a case needs of columns that the data cannot estimate
        gap = np.where(np.abs(gap) > 1e-7 * (1 + np.abs(aliased)), gap, 0.0)
        self._gap = np.hstack([gap, absent * np.sqrt(np.arange(2, len(cases) + 2))[:, None]])

    def estimable(self, weights: np.ndarray) -> np.ndarray:
        return (np.abs(weights @ self._gap) <= 1e-7 * (np.abs(weights) @ np.abs(self._gap))).all(axis=-1)

    def vanishes(self, weights: np.ndarray) -> np.ndarray:
        """Whether the model's form leaves no coefficient in each sum, whatever the data."""
        size = np.abs(weights).sum(axis=-1, keepdims=True) * np.abs(self.x).max(axis=0)
        return (np.abs(weights @ self.x) <= 1e-13 * size).all(axis=-1) & self.estimable(weights)

    def _test(self, weights: np.ndarray, offset: np.ndarray) -> pd.DataFrame:
        estimable, fixed = self.estimable(weights), self.vanishes(weights)
        estimate, se, df = np.full((3, len(weights)), np.nan)
        if (free := estimable & ~fixed).any():
            tests = self._fit.test(weights[free] @ self.x)
            estimate[free], se[free], df[free] = (tests[name].to_numpy() for name in ("estimate", "se", "df"))
        estimate[fixed] = 0.0
        notes = np.select([~estimable, fixed], [NOT_ESTIMABLE, FIXED_BY_FORM], "")
        return at_level(estimate + weights @ offset, se, df, self.level).assign(note=notes)

    @property
    def _compared_offset(self) -> np.ndarray:
        """A ratio compares rates, so the exposure is no part of it."""
        return self._offset * (not self.scale.ratio)

    def contrasts(self, weights: np.ndarray) -> pd.DataFrame:
        """A row like those of `Fit.fixed` for each row of weights on the cases, with its ratio and a note."""
        return with_ratios(self._test(weights, self._compared_offset), self.scale)

    def covariance(self, weights: np.ndarray) -> np.ndarray:
        return weights @ self.x @ self._fit.covariance @ (weights @ self.x).T

    def joint_test(self, weights: np.ndarray) -> FTest:
        """The test that all these sums are zero. It is NaN unless the coefficients alone give each."""
        shifted = not np.allclose(weights @ self._compared_offset, 0)
        if shifted or not self.estimable(weights).all() or self.vanishes(weights).all():
            return FTest(np.nan, 0, np.nan, np.nan)
        return self._fit.joint_test(weights[~self.vanishes(weights)] @ self.x)

    def _random_variance(self) -> np.ndarray:
        fit, variance = self._fit, np.zeros(len(self.x))
        for grouping, covariance in zip(fit.groupings, fit.random_covariances, strict=True):
            blocks = random_blocks(fit.parsed)[grouping.name][1]
            z = np.hstack([self._averaging.matrix(block, self._cases, self._shifts) for block in blocks])
            variance += ((z @ covariance) * z).sum(axis=1)
        return variance.clip(0)

    def means(self) -> pd.DataFrame:
        """Each case's linear predictor, and the same on each of `scales.SCALES` that applies."""
        fit = self._fit
        table = self._test(np.eye(len(self.x)), self._offset).drop(columns=["statistic", "p"])
        if fit.family == "gaussian":
            return (
                mapped(table, "geometric", self.scale.undo) if self.scale.ratio else self._with_medians(table)
            )
        table = mapped(table, "typical", FAMILIES[fit.family].mean)
        if not fit.groupings:
            return table
        return mapped(table, "averaged", partial(averaged_mean, fit.family, variance=self._random_variance()))

    def _with_medians(self, table: pd.DataFrame) -> pd.DataFrame:
        """The mean of a normal score is its median, and a rising map takes medians to medians."""
        prototypes = self._averaging.prototypes
        transform = prototypes.transforms.get(getattr(self._fit.parsed.response, "name", ""))
        if not isinstance(transform, Normalise):
            return table
        groups = {name: prototypes.column(self._cases, name) for name in transform.within}
        if any(column is None for column in groups.values()):
            return table
        return mapped(table, "median", partial(transform.undo, table=pd.DataFrame(groups, index=table.index)))
