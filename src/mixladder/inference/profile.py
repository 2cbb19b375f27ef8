"""Profile-likelihood intervals from Python."""

import numpy as np
import pandas as pd

from mixladder.fitting.fit import Fit
from mixladder.fitting.profiles import CoefficientProfile, variance_intervals
from mixladder.fitting.wald import CONFIDENCE
from mixladder.progress import with_progress


def profile_intervals(fit: Fit, level: float = CONFIDENCE) -> pd.DataFrame:
    """`fit.variance_components` with the interval of `sd_or_correlation`, by the fit's own method."""
    fit.require_usable()
    lower, upper = variance_intervals(fit, level).T
    return fit.variance_components.assign(lower=lower, upper=upper)


def profile_fixed_effects(fit: Fit, level: float = CONFIDENCE) -> pd.DataFrame:
    """By term: estimate, lower and upper. Always by ML, since REML's likelihood has no fixed effects to profile.

    An end that could not be found is NaN.
    """
    ml, weights = fit if fit.method == "ml" else fit.refit(method="ml"), np.eye(len(fit.terms))
    profiles = (
        CoefficientProfile(ml, weights[j]) for j in with_progress(range(len(weights)), "Profiling", "terms")
    )
    rows = [(profile.estimate, *profile.interval(level)) for profile in profiles]
    return pd.DataFrame(rows, index=ml.fixed.index, columns=["estimate", "lower", "upper"])
