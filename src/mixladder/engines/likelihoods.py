"""Which likelihood a design gets, and the random effects that it implies."""

import numpy as np

from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.engines.gaussian.serial import SerialLikelihood
from mixladder.engines.laplace import LaplaceLikelihood
from mixladder.engines.quadrature import QuadratureLikelihood
from mixladder.engines.system import System
from mixladder.errors import MixladderError
from mixladder.model.design import Design
from mixladder.model.drawing import Parameters

MOST_POINTS = 100
_DEFAULT_POINTS = {1: 25, 2: 13}  # by the number of random effects


def allows_quadrature(design: Design) -> bool:
    return len(design.groupings) == 1 and len(design.groupings[0].terms) in _DEFAULT_POINTS


def laplace_is_biased(design: Design) -> bool:
    """As it is for an outcome with two values and few of them in a group."""
    if design.family.name != "binomial" or not design.groupings or np.max(design.response.trials) > 1:
        return False
    return len(design.y) < 50 * design.groupings[0].count


def quadrature_points(design: Design) -> int:
    """The number of points for each random effect; 1 is Laplace's approximation, or an exact likelihood."""
    asked = design.options.quadrature_points
    if design.family.name == "gaussian" or not design.groupings:
        return 1
    if asked is None:
        wanted = laplace_is_biased(design) and allows_quadrature(design)
        return _DEFAULT_POINTS[len(design.groupings[0].terms)] if wanted else 1
    if not 1 <= asked <= MOST_POINTS:
        raise MixladderError(f"quadrature_points is {asked}, and must be from 1 to {MOST_POINTS}.")
    if asked > 1 and not allows_quadrature(design):
        raise MixladderError(
            "Quadrature needs one grouping with one or two random effects. "
            "Leave out quadrature_points to use Laplace's approximation."
        )
    return asked


def gaussian_likelihood(design: Design) -> GaussianLikelihood:
    if design.structure:
        return SerialLikelihood(design.shared, design.upper, design.groupings, design.structure)
    return GaussianLikelihood(design.shared, design.upper, design.groupings)


def general_likelihood(design: Design) -> LaplaceLikelihood:
    points = quadrature_points(design)
    return QuadratureLikelihood(design, points) if points > 1 else LaplaceLikelihood(design)


def conditional_effects(design: Design, parameters: Parameters) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each grouping, its effects' modes (levels, terms) and covariances (levels, terms, terms) given the data."""
    linear = design.x @ parameters.coefficients + design.offset
    if design.family.name == "gaussian":
        variance, system = parameters.dispersion**2, System(design.groupings, len(linear), 1)
        system.shared[0] = design.y - linear
        if design.structure:
            system.columns[:] = design.structure.whiten(parameters.residual_values, system.columns)
        system.accumulate()
        theta = system.theta([covariance / variance for covariance in parameters.random_covariances])
        system.eliminate(theta)
    else:
        likelihood = LaplaceLikelihood(design)
        variance, system = 1.0, likelihood.system
        theta = system.theta(parameters.random_covariances)
        with np.errstate(all="ignore"):
            likelihood.find_mode(theta, linear, parameters.dispersion)
    covariances = [variance * relative for relative in system.conditional_covariances(theta)]
    return list(zip(system.modes(theta), covariances, strict=True))
