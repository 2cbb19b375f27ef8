"""Profile-likelihood intervals from Python."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from mixladder.estimation.likelihoods import gaussian_likelihood, general_likelihood
from mixladder.fitting.fit import Fit
from mixladder.fitting.profiles import HEIGHT, variance_intervals
from mixladder.fitting.solving import fit_design
from mixladder.model.basis import triangle

_MOST_DOUBLINGS = 10


def profile_intervals(fit: Fit) -> pd.DataFrame:
    """`fit.variance_components` with the 95% interval of `sd_or_correlation`, by the fit's own method."""
    fit.require_usable()
    lower, upper = variance_intervals(fit).T
    return fit.variance_components.assign(lower=lower, upper=upper)


def _height(fit: Fit, column: int, value: float) -> float:
    """The square root of the rise in deviance when one coefficient is held at this value."""
    design, held = fit.design, value * fit.design.shared[column]
    shared = np.delete(design.shared, column, axis=0)
    shared[-1] -= held
    design = replace(design, shared=shared, upper=triangle(shared), offset=design.offset + held)
    gaussian = fit.family == "gaussian"
    solution = gaussian_likelihood(design).solve(False) if gaussian else general_likelihood(design).solve()
    rise = max(2 * (fit.loglik - solution.loglik), 0.0)
    # A search that stopped short would overstate the rise, and so narrow the interval.
    return rise**0.5 if solution.search.optimum.converged else np.nan


def _end(fit: Fit, column: int, sign: int) -> float:
    estimate, step = fit.coefficients[column], sign * fit.covariance[column, column] ** 0.5

    def excess(distance: float) -> float:
        return _height(fit, column, estimate + distance * step) - HEIGHT

    try:
        for outside in 3.0 * 2.0 ** np.arange(_MOST_DOUBLINGS):
            if not excess(outside) <= 0:
                return float(estimate + step * brentq(excess, 0, outside, xtol=1e-6))
    except ValueError:  # the model cannot be refitted at some value on the way
        return np.nan
    return sign * np.inf


def profile_fixed_effects(fit: Fit) -> pd.DataFrame:
    """By term: estimate, lower and upper. Always by ML, since REML's likelihood has no fixed effects to profile.

    An end that could not be found is NaN.
    """
    ml = fit_design(fit.design, ("ml",))[0]
    ml.require_usable()
    with np.errstate(all="ignore"):
        rows = [(value, _end(ml, j, -1), _end(ml, j, 1)) for j, value in enumerate(ml.coefficients)]
    return pd.DataFrame(rows, index=ml.fixed.index, columns=["estimate", "lower", "upper"])
