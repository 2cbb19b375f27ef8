"""Profile-likelihood intervals from Python."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from mixladder.engines.likelihoods import gaussian_likelihood, general_likelihood
from mixladder.fitting.fit import Fit
from mixladder.fitting.profiles import HEIGHT, variance_intervals
from mixladder.fitting.solving import fit_design
from mixladder.model.basis import triangle
from mixladder.progress import with_progress

_MOST_DOUBLINGS = 10
_NEARLY_WALD = 1e-3  # so straight a profile ends, to about the square of this, where one point of it shows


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
    if fit.family == "gaussian":
        start = np.array(fit.optimiser.parameters) if fit.status == "converged" else None
        solution = gaussian_likelihood(design).solve(False, start)
    else:
        solution = general_likelihood(design).solve()
    rise = max(2 * (fit.loglik - solution.loglik), 0.0)
    # A search that stopped short would overstate the rise, and so narrow the interval.
    return rise**0.5 if solution.search.optimum.converged else np.nan


def _end(fit: Fit, column: int, sign: int) -> float:
    estimate, step = fit.coefficients[column], sign * fit.covariance[column, column] ** 0.5

    @cache
    def excess(distance: float) -> float:
        return _height(fit, column, estimate + distance * step) - HEIGHT if distance else -HEIGHT

    try:
        if abs(excess(HEIGHT)) < _NEARLY_WALD:
            return float(estimate + step * HEIGHT**2 / (HEIGHT + excess(HEIGHT)))
        for outside in HEIGHT * 2.0 ** np.arange(_MOST_DOUBLINGS):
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
        columns = with_progress(range(len(ml.terms)), "Profiling", "terms")
        rows = [(ml.coefficients[j], _end(ml, j, -1), _end(ml, j, 1)) for j in columns]
    return pd.DataFrame(rows, index=ml.fixed.index, columns=["estimate", "lower", "upper"])


def profile_contrast(fit: Fit, weights: np.ndarray, level: float) -> dict[str, object]:
    ml = fit_design(fit.design, ("ml",))[0]
    column = int(np.abs(weights).argmax())
    return {"lower": _end(ml, column, -1), "upper": _end(ml, column, 1), "interval": "profile"}
