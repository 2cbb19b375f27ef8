"""A model's linear predictor for made-up cases, and tests of weighted sums of it."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from mixladder.data.transforms import Normalise
from mixladder.families import Given
from mixladder.families.family import normal_average
from mixladder.fitting.rubin import INFORMATION
from mixladder.fitting.wald import FTest, t_table
from mixladder.inference.prediction.averaging import Averaging
from mixladder.inference.prediction.scales import ends_of, mapped, scale_of, with_ratios
from mixladder.model.drawing import covariance_root
from mixladder.model.groupings import random_blocks

NOT_ESTIMABLE = "not estimable"
FIXED_BY_FORM = "fixed by the model's form"
_PARTS = ("mean", "dispersion", "zero")  # as `Given` orders them
_STEP = 1e-5


class Predictions:
    """`cases` states some columns, and `shifts` what each case adds to others, whose own values it keeps."""

    def __init__(
        self, averaging: Averaging, cases: pd.DataFrame, level: float, shifts: pd.DataFrame | None = None
    ) -> None:
        self._averaging, self._fit, self.level = averaging, averaging.fit, level
        self._cases, self._shifts = cases, cases[[]] if shifts is None else shifts
        self.scale = scale_of(self._fit, averaging.prototypes.transforms)
        self.x, self._offset, self._gap = self._part("mean")

    def _part(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A linear predictor's X and offset, and what each case needs of columns that the data cannot estimate."""
        part, where = self._fit.predictors[name], (self._cases, self._shifts)
        full = self._averaging.matrix(part.parsed.fixed, *where)
        absent = np.eye(len(full))[:, np.isnan(full).any(axis=1)] if np.isnan(full).any() else full[:, :0]
        x, gap = part.estimable(full := np.nan_to_num(full))
        gap = np.where(np.abs(gap) > 1e-7 * (1 + np.abs(full[:, list(part.dropped)])), gap, 0.0)
        return x, self._averaging.offset(part.parsed, *where), np.hstack([gap, absent])

    def estimable(self, weights: np.ndarray) -> np.ndarray:
        return (np.abs(weights @ self._gap) <= 1e-7 * (np.abs(weights) @ np.abs(self._gap))).all(axis=-1)

    def vanishes(self, weights: np.ndarray) -> np.ndarray:
        """Whether the model's form leaves no coefficient in each sum, whatever the data."""
        size = np.abs(weights).sum(axis=-1, keepdims=True) * np.abs(self.x).max(axis=0)
        return (np.abs(weights @ self.x) <= 1e-13 * size).all(axis=-1) & self.estimable(weights)

    def _test(
        self, rows: np.ndarray, shift: np.ndarray, estimable: np.ndarray, fixed: np.ndarray
    ) -> pd.DataFrame:
        """Of rows of weights on the coefficients, each with a known amount added."""
        more = INFORMATION if self._fit.centred.imputations else ()
        estimate, se, df, *information = found = np.full((3 + len(more), len(rows)), np.nan)
        if (free := estimable & ~fixed).any():
            tests = self._fit.test(rows[free])
            found[:, free] = [tests[name].to_numpy() for name in ("estimate", "se", "df", *more)]
        estimate[fixed] = 0.0
        notes = np.select([~estimable, fixed], [NOT_ESTIMABLE, FIXED_BY_FORM], "")
        table = t_table(estimate + shift, se, df, level=self.level)
        return table.assign(**dict(zip(more, information, strict=True)), note=notes)

    @property
    def _compared_offset(self) -> np.ndarray:
        """A ratio compares rates, so the exposure is no part of it."""
        return self._offset * (not self.scale.ratio)

    def contrasts(self, weights: np.ndarray) -> pd.DataFrame:
        """A row like those of `Fit.fixed` for each row of weights on the cases, with its ratio and a note."""
        shift = weights @ self._compared_offset
        table = self._test(weights @ self.x, shift, self.estimable(weights), self.vanishes(weights))
        return with_ratios(table, self.scale)

    def covariance(self, weights: np.ndarray) -> np.ndarray:
        return weights @ self.x @ self._fit.covariance @ (weights @ self.x).T

    def joint_test(self, weights: np.ndarray) -> FTest:
        """The test that all these sums are zero. It is NaN unless the coefficients alone give each."""
        shifted = not np.allclose(weights @ self._compared_offset, 0)
        if shifted or not self.estimable(weights).all() or self.vanishes(weights).all():
            return FTest(np.nan, 0, np.nan, np.nan)
        rows = weights[~self.vanishes(weights)] @ self.x
        # Rows that repeat each other are reduced by their covariance, so that the model's coding leaves no trace.
        axes, sizes, _ = np.linalg.svd(rows @ covariance_root(self._fit.covariance), full_matrices=False)
        return self._fit.joint_test(axes[:, sizes > 1e-8 * sizes[0]].T @ rows)

    def _random_variance(self, name: str) -> np.ndarray:
        part, variance = self._fit.predictors.get(name), np.zeros(len(self.x))
        for grouping in part.groupings if part else ():
            blocks = random_blocks(part.parsed)[grouping.name][1]
            z = np.hstack([self._averaging.matrix(block, self._cases, self._shifts) for block in blocks])
            variance += ((z @ np.array(grouping.covariance)) * z).sum(axis=1)
        return variance.clip(0)

    @cached_property
    def _inputs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each case's `_PARTS` and thresholds, or NaN, and their weights (cases, inputs, coefficients)."""
        fit, identity = self._fit, np.eye(len(self._fit.all_coefficients))
        weights = np.zeros((len(self.x), len(_PARTS) + len(fit.threshold_values), len(identity)))
        offsets = np.zeros(weights.shape[:2])
        weights[:, len(_PARTS) :] = identity[fit.positions.get("thresholds", slice(0))]
        for place, name in enumerate(_PARTS):
            if name in fit.predictors:
                weights[:, place, fit.positions[name]], offsets[:, place], gap = self._part(name)
                offsets[gap.any(axis=1)] = np.nan
            elif name in fit.positions:  # a constant dispersion
                weights[:, place, fit.positions[name]] = 1.0
        return weights @ fit.all_coefficients + offsets, weights

    @np.errstate(all="ignore")
    def _by_delta(
        self, quantity: Callable[[Given], np.ndarray], link: Callable, inverse: Callable
    ) -> np.ndarray:
        """A quantity and its interval (3, ..., cases), by the delta method on a scale that has no bounds."""
        values, weights = self._inputs
        steps = _STEP * np.eye(values.shape[1])
        moved = values + np.vstack([steps[:1] * 0, steps, -steps])[:, None]
        given = Given(moved[..., 0], moved[..., 1], moved[..., 2], thresholds=moved[..., len(_PARTS) :])
        found = link(quantity(given))
        slopes = np.subtract(*np.split(found[..., 1:, :], 2, axis=-2)) / (2 * _STEP)
        gradients = np.nan_to_num(np.einsum("...ic,cij->...cj", slopes, weights))
        tests = self._fit.test(gradients.reshape(-1, weights.shape[2]), level=self.level)
        margin = (tests["upper"] - tests["estimate"]).to_numpy().reshape(gradients.shape[:-1])
        return inverse(found[..., 0, :] + np.multiply.outer([0, -1, 1], np.nan_to_num(margin)))

    def _with_mean(
        self, table: pd.DataFrame, scale: str, mean: Callable[[Given], np.ndarray]
    ) -> pd.DataFrame:
        """The expected outcome. An ordered one is a category, counted from 1."""
        family, top = self._fit.family_object, len(self._fit.threshold_values)
        if family.ordered:
            ends = self._by_delta(
                mean, lambda y: special.logit(y / top), lambda y: 1 + top * special.expit(y)
            )
        elif family.zero_part:
            ends = self._by_delta(mean, family.link, family.link.inverse)
        else:
            return mapped(table, scale, lambda eta: mean(Given(eta)))
        return table.assign(**dict(zip(ends_of(scale), ends, strict=True)))

    def _probabilities(self, variance: np.ndarray) -> pd.DataFrame:
        """Those of an ordered outcome's categories, averaged over the random effects."""
        family: Any = self._fit.family_object

        def chances(given: Given) -> np.ndarray:
            return normal_average(
                lambda shift: np.moveaxis(family.probabilities(given._replace(eta=given.eta + shift)), -1, 0),
                variance,
            )

        ends = self._by_delta(chances, special.logit, special.expit).transpose(2, 1, 0)
        names = [name for category in self._fit.categories for name in ends_of(f"probability_{category}")]
        return pd.DataFrame(ends.reshape(len(ends), -1), columns=names)

    def means(self) -> pd.DataFrame:
        """Each case's linear predictor, and the same on each further scale of docs/means.md that applies."""
        fit, family, rows = self._fit, self._fit.family_object, self.x
        if family.ordered:  # measured from the thresholds' mean, as in emmeans
            rows = self._inputs[1][:, 0] - self._inputs[1][:, len(_PARTS) :].mean(axis=1)
        estimable = ~self._gap.any(axis=1)
        table = self._test(rows, self._offset, estimable, estimable & ~rows.any(axis=1))
        table = table.drop(columns=["statistic", "p"])
        if family.normal:
            return (
                mapped(table, "geometric", self.scale.undo) if self.scale.ratio else self._with_medians(table)
            )
        table, variance = self._with_mean(table, "typical", family.mean), self._random_variance("mean")
        if any(part.groupings for part in fit.predictors.values()):
            averaged = partial(
                family.averaged_mean, variance=variance, zero_variance=self._random_variance("zero")
            )
            table = self._with_mean(table, "averaged", averaged)
        return table.join(self._probabilities(variance)) if family.ordered else table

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
