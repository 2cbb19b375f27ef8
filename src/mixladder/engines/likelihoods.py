"""A design as each engine takes it, and the random effects that it implies."""

import numpy as np

from mixladder.engines import integrated
from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.engines.gaussian.serial import SerialLikelihood
from mixladder.engines.system import System
from mixladder.model.design import Design
from mixladder.model.drawing import Parameters

type Effects = list[tuple[np.ndarray, np.ndarray]]
"""For each grouping, its effects' modes (levels, terms) and covariances (levels, terms, terms) given the data."""


def gaussian_likelihood(design: Design) -> GaussianLikelihood:
    if design.structure:
        return SerialLikelihood(design.shared, design.upper, design.groupings, design.structure)
    return GaussianLikelihood(design.shared, design.upper, design.groupings)


def integrated_problem(design: Design) -> integrated.Problem:
    response = design.response
    predictors = {
        name: integrated.Predictor(part.x, part.offset, part.groupings)
        for name, part in design.predictors.items()
    }
    return integrated.Problem(
        design.family, design.y, predictors, response.trials, response.below, response.above
    )


def integrated_values(parameters: Parameters) -> integrated.Values:
    constants = {"thresholds": parameters.thresholds, "dispersion": np.log([parameters.dispersion])}
    parts = parameters.predictors
    return integrated.Values(
        constants | {name: part.coefficients for name, part in parts.items()},
        {name: part.random_covariances for name, part in parts.items()},
    )


def conditional_effects(design: Design, parameters: Parameters) -> dict[str, Effects]:
    """By part."""
    if not design.family.exact:
        return integrated.conditional_effects(integrated_problem(design), integrated_values(parameters))
    variance, system = parameters.dispersion**2, System(design.groupings, len(design.y), 1)
    system.shared[0] = design.shared[-1] - design.x @ parameters.coefficients
    if design.structure:
        system.columns[:] = design.structure.whiten(parameters.residual_values, system.columns)
    system.accumulate()
    theta = system.theta([covariance / variance for covariance in parameters.random_covariances])
    system.eliminate(theta)
    covariances = [variance * relative for relative in system.conditional_covariances(theta)]
    return {"mean": list(zip(system.modes(theta), covariances, strict=True))}
