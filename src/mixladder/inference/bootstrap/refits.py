"""Fitting one model again and again to other outcomes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.engines.gaussian.newton import nearest_minimum
from mixladder.engines.likelihoods import gaussian_likelihood
from mixladder.engines.optimiser import CHECK_TOLERANCE
from mixladder.engines.search import RESTART_VARIANCES
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.solving import fit_design
from mixladder.model.drawing import Parameters


@dataclass(frozen=True, eq=False)
class Refit(Parameters):
    loglik: float
    residual_variance: float  # see Estimates


type Refitter = Callable[[np.ndarray], Refit | None]
"""From an outcome to its estimates, or to None if they cannot be trusted."""


def full_refit(fit: Fit, y: np.ndarray) -> Fit | None:
    """The fit of the same model to another outcome, from scratch. None unless it is converged or singular."""
    try:
        refitted = fit_design(fit.design.with_outcome(y), (fit.method,))[0]
    except MixladderError, np.linalg.LinAlgError:
        return None
    return refitted if refitted.usable else None


def as_refit(fit: Fit) -> Refit:
    return Refit(**vars(fit.values), loglik=fit.loglik, residual_variance=fit.residual_variance)


def _quick_refit(likelihood: GaussianLikelihood, reml: bool, start: np.ndarray) -> Refit | None:
    """None if there is any doubt. A boundary must be reached again from the points that a full fit would try."""
    point, factors = nearest_minimum(likelihood, reml, start), likelihood.system.factors
    if not np.isfinite(point.deviance):
        return None
    theta = point.parameters
    if factors.singular(theta):
        for variance in RESTART_VARIANCES:
            other = nearest_minimum(likelihood, reml, factors.inflate(theta, variance))
            if not other.deviance > point.deviance - CHECK_TOLERANCE:
                return None
        theta = factors.snap(theta)
    sigma = likelihood.sigma(point, reml)
    covariances = [sigma**2 * relative for relative in likelihood.system.covariances(theta)]
    loglik = likelihood.loglik(point, reml)
    return Refit(likelihood.coefficients(point), covariances, sigma, np.empty(0), loglik, sigma**2)


def refitter(fit: Fit) -> Refitter:
    """A Gaussian mixed model with independent residuals starts from `fit`; any other is fitted from scratch."""

    def from_scratch(y: np.ndarray) -> Refit | None:
        refitted = full_refit(fit, y)
        return as_refit(refitted) if refitted else None

    if fit.family != "gaussian" or fit.structure or not fit.groupings:
        return from_scratch
    likelihood, start = gaussian_likelihood(fit.design), np.array(fit.optimiser.parameters)
    if fit.status == "singular":
        start = likelihood.system.factors.inflate(start, RESTART_VARIANCES[0])

    def from_the_fit(y: np.ndarray) -> Refit | None:
        twin = likelihood.with_outcome(y - fit.design.offset)
        return _quick_refit(twin, fit.method == "reml", start) or from_scratch(y)

    return from_the_fit
