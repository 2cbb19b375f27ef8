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
from mixladder.fitting.estimates import Estimates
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

type _Quantity = Callable[[Given, np.ndarray, np.ndarray], np.ndarray]  # as `Family.averaged_mean`


def delta_test(fit: Estimates, estimates: np.ndarray, gradients: np.ndarray, level: float) -> pd.DataFrame:
    """Of functions with these slopes, by a centred fit's coefficients and then its random effects' covariances."""
    own, others = np.hsplit(gradients, [len(fit.all_coefficients)])
    tests = fit.test(own)
    variance = tests["se"].to_numpy() ** 2
    if fit.variance_errors is not None:  # which a fit stored by an earlier release lacks
        variance = variance + (
            np.nan_to_num(others @ fit.variance_errors) * np.hstack([2 * own, others])
        ).sum(axis=1)
    se = np.where(np.isnan(estimates), np.nan, np.sqrt(variance.clip(0)))
    return t_table(estimates, se, tests["df"].to_numpy(), level=level)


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

    @cached_property
    def _variances(self) -> tuple[np.ndarray, np.ndarray]:
        """Each case's variance of z'b in the mean and the zero part, and its weights on the flattened covariances."""
        weights, values = [np.zeros((len(self.x), 2, 0))], [np.zeros(0)]
        for name, part in self._fit.predictors.items():
            for grouping in part.groupings:
                blocks = random_blocks(part.parsed)[grouping.name][1]
                z = np.hstack([self._averaging.matrix(block, self._cases, self._shifts) for block in blocks])
                products = np.einsum("s,ca,cb->csab", [name == "mean", name == "zero"], z, z)
                weights.append(products.reshape(len(z), 2, -1))
                values.append(np.ravel(grouping.covariance))
        return np.dstack(weights) @ np.concatenate(values), np.dstack(weights)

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
    def _linearised(self, quantity: _Quantity) -> tuple[np.ndarray, np.ndarray]:
        """Its values (..., cases), and their slopes by the coefficients and then the random effects' covariances."""
        (inputs, by_coefficient), (variances, by_covariance) = self._inputs, self._variances
        values, size = np.hstack([inputs, variances]), inputs.shape[1]
        used = np.concatenate([each.any(axis=(0, 2)) for each in (by_coefficient, by_covariance)])
        steps = _STEP * np.eye(len(used))[used]
        moved = values + np.vstack([np.zeros(len(used)), steps, -steps])[:, None]
        given = Given(moved[..., 0], moved[..., 1], moved[..., 2], thresholds=moved[..., len(_PARTS) : size])
        found = quantity(given, moved[..., -2].clip(0), moved[..., -1].clip(0))
        slopes = np.zeros((*found.shape[:-2], *values.T.shape))
        slopes[..., used, :] = np.subtract(*np.split(found[..., 1:, :], 2, axis=-2)) / (2 * _STEP)
        pairs = (slopes[..., :size, :], by_coefficient), (slopes[..., size:, :], by_covariance)
        gradients = np.concatenate([np.einsum("...ic,cij->...cj", *pair) for pair in pairs], axis=-1)
        return found[..., 0, :], np.nan_to_num(gradients, posinf=0.0, neginf=0.0)

    @np.errstate(all="ignore")
    def _by_delta(self, quantity: _Quantity, link: Callable, inverse: Callable) -> np.ndarray:
        """A quantity and its interval (3, ..., cases), by the delta method on a scale that has no bounds."""
        found, gradients = self._linearised(lambda *inputs: link(quantity(*inputs)))
        tests = delta_test(self._fit, np.zeros(found.size), gradients.reshape(found.size, -1), self.level)
        margin = np.nan_to_num(tests["upper"].to_numpy()).reshape(found.shape)
        return inverse(found + np.multiply.outer([0, -1, 1], margin))

    def _with_mean(self, table: pd.DataFrame, scale: str, mean: _Quantity) -> pd.DataFrame:
        """The expected outcome. An ordered one is a category, counted from 1."""
        family, top = self._fit.family_object, len(self._fit.threshold_values)
        if family.ordered:
            ends = self._by_delta(
                mean, lambda y: special.logit(y / top), lambda y: 1 + top * special.expit(y)
            )
        else:
            ends = self._by_delta(mean, family.link, family.link.inverse)
        return table.assign(**dict(zip(ends_of(scale), ends, strict=True)))

    def _chances(self, given: Given, variance: np.ndarray, zero_variance: np.ndarray) -> np.ndarray:
        """Those of an ordered outcome's categories, averaged over the random effects."""
        family: Any = self._fit.family_object
        return normal_average(
            lambda shift: np.moveaxis(family.probabilities(given._replace(eta=given.eta + shift)), -1, 0),
            variance,
        )

    def _probabilities(self) -> pd.DataFrame:
        ends = self._by_delta(self._chances, special.logit, special.expit).transpose(2, 1, 0)
        names = [name for category in self._fit.categories for name in ends_of(f"probability_{category}")]
        return pd.DataFrame(ends.reshape(len(ends), -1), columns=names)

    def population_means(self) -> tuple[np.ndarray, np.ndarray]:
        """The averaged mean (1, cases), or the chance of reaching each category after the first; and the slopes."""
        if self._fit.family_object.ordered:
            return self._linearised(lambda *inputs: self._chances(*inputs)[:0:-1].cumsum(axis=0)[::-1])
        return self._linearised(lambda *inputs: self._fit.family_object.averaged_mean(*inputs)[None])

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
        if family.ordered or family.zero_part:
            table = self._with_mean(table, "typical", lambda given, *_: family.mean(given))
        else:
            table = mapped(table, "typical", lambda eta: family.mean(Given(eta)))
        if any(part.groupings for part in fit.predictors.values()):
            table = self._with_mean(table, "averaged", family.averaged_mean)
        return table.join(self._probabilities()) if family.ordered else table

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
