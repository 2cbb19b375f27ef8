"""Fitting one model again and again to other outcomes, and the quantities that are taken from the refits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.engines.gaussian.newton import nearest_minimum
from mixladder.engines.likelihoods import gaussian_likelihood
from mixladder.engines.optimiser import CHECK_TOLERANCE
from mixladder.engines.search import RESTART_VARIANCES
from mixladder.errors import MixladderError
from mixladder.fitting.estimates import FittedGrouping, in_part
from mixladder.fitting.fit import Fit
from mixladder.inference.bootstrap.percentiles import LABELS
from mixladder.model.drawing import Parameters


@dataclass(frozen=True, eq=False)
class Refit(Parameters):
    loglik: float
    # As in Estimates:
    fixed_variance: float
    mean_variances: list[float]
    residual_variance: float


type Refitter = Callable[[np.ndarray], Refit | None]
"""From an outcome to its estimates, or to None if they cannot be trusted."""


def full_refit(fit: Fit, y: np.ndarray) -> Fit | None:
    """The fit of the same model to another outcome. None unless it can be trusted, and has every category."""
    try:
        refitted = fit.refit(outcome=y)
    except MixladderError, np.linalg.LinAlgError:
        return None
    return refitted if refitted.usable and refitted.categories == fit.categories else None


def as_refit(fit: Fit) -> Refit:
    names = ("loglik", "fixed_variance", "residual_variance")
    random = [grouping.mean_variance for grouping in fit.groupings]
    return Refit(**vars(fit.values), **{name: getattr(fit, name) for name in names}, mean_variances=random)


def _quick_refit(
    likelihood: GaussianLikelihood, reml: bool, start: np.ndarray, moments: list[np.ndarray]
) -> Refit | None:
    """None if there is any doubt. A boundary must be reached again from the points that a full fit would try.

    `moments` are the covariance of X's columns, and then the mean products of each grouping's.
    """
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
    beta, loglik = likelihood.coefficients(point), likelihood.loglik(point, reml)
    random = [float((each * own).sum()) for each, own in zip(covariances, moments[1:], strict=True)]
    return Refit(beta, covariances, sigma, np.empty(0), loglik, beta @ moments[0] @ beta, random, sigma**2)


def refitter(fit: Fit) -> Refitter:
    """A Gaussian mixed model with independent residuals starts from `fit`; any other is refitted in full."""

    def from_scratch(y: np.ndarray) -> Refit | None:
        refitted = full_refit(fit, y)
        return as_refit(refitted) if refitted else None

    if not fit.is_linear or fit.from_middle or fit.structure or not fit.groupings:
        return from_scratch
    likelihood, start = gaussian_likelihood(fit.design), np.array(fit.optimiser.parameters)
    centred = fit.design.x - fit.design.x.mean(axis=0)
    moments = [
        centred.T @ centred / (fit.n - 1),
        *(each.z.T @ each.z / fit.n for each in fit.design.groupings),
    ]
    if fit.status == "singular":
        start = likelihood.system.factors.inflate(start, RESTART_VARIANCES[0])

    def from_the_fit(y: np.ndarray) -> Refit | None:
        twin = likelihood.with_outcome(y - fit.design.offset)
        return _quick_refit(twin, fit.method == "reml", start, moments) or from_scratch(y)

    return from_the_fit


@np.errstate(invalid="ignore", divide="ignore")
def _spreads(covariance: np.ndarray, grouping: FittedGrouping, name: str) -> dict[tuple, np.ndarray]:
    found: dict[tuple, np.ndarray] = {}
    terms, sd = grouping.terms, np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    for block in grouping.blocks:
        found |= {("sd", name, terms[a], ""): sd[:, a] for a in block}
        for a, b in combinations(block, 2):
            found["correlation", name, terms[a], terms[b]] = np.clip(
                covariance[:, a, b] / (sd[:, a] * sd[:, b]), -1, 1
            )
    return found


def quantities(fit: Fit, refits: Sequence[Refit]) -> pd.DataFrame:
    """A row for each refit and a column for each quantity, labelled by `LABELS`.

    docs/inference.md lists the kinds.
    """

    def stacked(part: Callable[..., object]) -> np.ndarray:
        """The fit's own goes first and is dropped, so that the array has a shape even with no refits."""
        return np.array([part(each) for each in (as_refit(fit), *refits)])[1:]

    found: dict[tuple, np.ndarray] = {}
    dispersion = stacked(lambda each: each.dispersion)
    for name, part in fit.predictors.items():
        beta = stacked(lambda each, name=name: each.predictors[name].coefficients)
        kind = "fixed" if name == "mean" else name
        found |= {(kind, "", term, ""): column for term, column in zip(part.terms, beta.T, strict=True)}
    cuts = zip(fit.thresholds.index, stacked(lambda each: each.thresholds).T, strict=True)
    found |= {("threshold", "", term, ""): column for term, column in cuts}
    for name, part in fit.predictors.items():
        for k, grouping in enumerate(part.groupings):
            covariance = stacked(lambda each, name=name, k=k: each.predictors[name].random_covariances[k])
            found |= _spreads(covariance, grouping, in_part(grouping.name, name))
    if (family := fit.family_object).dispersion_name and "dispersion" not in fit.parts:
        found["sd" if family.normal else family.dispersion_name, "Residual", "", ""] = dispersion
    if fit.structure:
        values = iter(stacked(lambda each: each.residual_values).T)
        found |= {
            ("correlation", "Residual correlation", name, ""): next(values) for name in fit.structure.names
        }
        for scale in fit.structure.scales:
            for position, level in enumerate(scale.levels):
                ratio = next(values) if position else 1
                found["sd", f"Residual by {scale.column}", level, ""] = dispersion * ratio
    fixed, random = stacked(lambda each: each.fixed_variance), stacked(lambda each: each.mean_variances)
    between = random.sum(axis=1)
    left = between + stacked(lambda each: each.residual_variance)
    found |= {
        ("icc", each.name, "", ""): own / left for each, own in zip(fit.groupings, random.T, strict=True)
    }
    found["r_squared", "", "marginal", ""] = fixed / (fixed + left)
    found["r_squared", "", "conditional", ""] = (fixed + between) / (fixed + left)
    return pd.DataFrame(found).rename_axis(columns=LABELS)


def own_quantities(fit: Fit) -> pd.Series:
    return quantities(fit, [as_refit(fit)]).iloc[0]
