"""A fit's residuals and random effects, each divided by its own standard deviation under the model.

Both are shrunk, and more so where a group has few rows. Divided by one common number they would look
heavy-tailed and unequally spread even when the model is true.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mixladder.diagnostics.checks import RESIDUAL, Level
from mixladder.diagnostics.covariates import FITTED, Covariate, covariate
from mixladder.diagnostics.leverage import constant_within, one_row_each, residual_shares
from mixladder.fitting.fit import Fit

NO_VARIANCE = 1e-6  # as a share of the residual variance, or of the random effect's own


def row_level(fit: Fit, residuals: pd.DataFrame, covariates: Sequence[Covariate]) -> Level:
    relative = [covariance / fit.sigma**2 for covariance in fit.random_covariances]
    shares = np.maximum(residual_shares(fit.design.groupings, relative, fit.n), np.finfo(float).eps)
    residual = residuals["residual"].to_numpy()
    # A row's fitted value leans towards its own noise. Its prediction from the other rows does not.
    predicted = residuals["observed"].to_numpy() - residual / shares
    fitted = covariate(FITTED, fit.sigma * np.round(predicted / fit.sigma, 6))  # rounding error is no band
    standardised = residual / (fit.sigma * np.sqrt(shares))
    varying = tuple(each for each in (fitted, *covariates) if each.varies)
    return Level(RESIDUAL, None, standardised, float(shares.sum()), varying)


def effect_levels(fit: Fit, random_effects: pd.DataFrame, covariates: Sequence[Covariate]) -> Iterator[Level]:
    """Each random effect that has any variance, with the covariates that are constant within its groups."""
    for fitted, grouping in zip(fit.groupings, fit.design.groupings, strict=True):
        own = [each for each in covariates if each.varies and constant_within(grouping.codes, each.values)]
        rows = one_row_each(grouping.codes)
        of_grouping = random_effects[random_effects["group"] == fitted.name]
        for term, variance, z in zip(fitted.terms, np.diag(fitted.covariance), grouping.z.T, strict=True):
            effects = of_grouping[of_grouping["term"] == term]
            predicted_variance = variance - effects["conditional_sd"].to_numpy() ** 2
            informed = predicted_variance > NO_VARIANCE * variance
            if variance * (z @ z) / fit.n > NO_VARIANCE * fit.sigma**2 and informed.any():
                values = effects["estimate"].to_numpy()[informed] / np.sqrt(predicted_variance[informed])
                against = tuple(each.at(rows[informed]) for each in own)
                yield Level(fitted.name, term, values, len(values), against)
