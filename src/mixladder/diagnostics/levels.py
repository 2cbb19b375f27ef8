"""A fit's residuals and random effects, each divided by its own standard deviation under the model.

Both are shrunk, and more so where a group has few rows. Divided by one common number they would look
heavy-tailed and unequally spread even when the model is true.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from mixladder.diagnostics.checks import RESIDUAL, Level
from mixladder.diagnostics.covariates import FITTED, Covariate, covariate
from mixladder.diagnostics.leverage import (
    eliminated,
    one_row_each,
    relative_covariances,
    whiten,
    whitened_groupings,
)
from mixladder.fitting.fit import Fit
from mixladder.model.groupings import is_nested

NO_VARIANCE = 1e-6  # as a share of the residual variance, or of the random effect's own


def level_of_rows(
    values: np.ndarray, independent: float, fitted: np.ndarray, covariates: Sequence[Covariate]
) -> Level:
    varying = tuple(each for each in (covariate(FITTED, fitted), *covariates) if each.varies)
    return Level(RESIDUAL, None, values, independent, varying)


def row_level(fit: Fit, residual: np.ndarray, covariates: Sequence[Covariate]) -> Level:
    """A Gaussian fit's residuals, whitened if they have a structure."""
    shares = eliminated(whitened_groupings(fit), relative_covariances(fit), fit.n)[0]
    shares = np.maximum(shares, np.finfo(float).eps)
    # A row's fitted value leans towards its own noise. Its prediction from the other rows does not, unless
    # their noise is correlated with its own.
    predicted = fit.linear_predictor if fit.spec.residuals else fit.design.y - residual / shares
    fitted = fit.sigma * np.round(predicted / fit.sigma, 6)  # rounding error is no band
    standardised = whiten(fit, residual[None])[0] / (fit.sigma * np.sqrt(shares))
    return level_of_rows(standardised, float(shares.sum()), fitted, covariates)


def effect_levels(
    fit: Fit, effects: Sequence[np.ndarray], errors: Sequence[np.ndarray], covariates: Sequence[Covariate]
) -> Iterator[Level]:
    """Each random effect that has any variance, with the covariates that are constant within its groups.

    `errors` are the conditional standard deviations of predicted effects, and zero for drawn ones.
    """
    for fitted, grouping, values, sds in zip(
        fit.groupings, fit.design.groupings, effects, errors, strict=True
    ):
        own = [each for each in covariates if each.varies and is_nested(grouping.codes, each.values)]
        rows = one_row_each(grouping.codes)
        for j, (variance, z) in enumerate(zip(np.diag(fitted.covariance), grouping.z.T, strict=True)):
            predicted_variance = variance - sds[:, j] ** 2
            informed = predicted_variance > NO_VARIANCE * variance
            if variance * (z @ z) / fit.n > NO_VARIANCE * fit.sigma**2 and informed.any():
                scaled = values[informed, j] / np.sqrt(predicted_variance[informed])
                against = tuple(each.at(rows[informed]) for each in own)
                yield Level(fitted.name, fitted.terms[j], scaled, len(scaled), against)
