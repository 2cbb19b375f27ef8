"""Drawing random effects and outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mixladder.model.design import Design
from mixladder.model.groupings import Grouping


def covariance_root(covariance: np.ndarray) -> np.ndarray:
    """A matrix R with R R' = covariance, which may be singular or badly scaled."""
    scale = np.sqrt(covariance.diagonal())
    scale = np.where(scale > 0, scale, 1.0)
    variances, directions = np.linalg.eigh(covariance / np.outer(scale, scale))
    # The symmetric root is unique, so that a seed gives the same draws whatever signs LAPACK chooses.
    return scale[:, None] * (directions * np.sqrt(np.maximum(variances, 0))) @ directions.T


def draw_effects(
    groupings: Sequence[Grouping], covariances: Sequence[np.ndarray], generator: np.random.Generator
) -> list[np.ndarray]:
    """New effects (levels, terms) for each grouping."""
    return [
        generator.standard_normal((grouping.count, len(covariance))) @ covariance_root(covariance).T
        for grouping, covariance in zip(groupings, covariances, strict=True)
    ]


def row_effects(groupings: Sequence[Grouping], effects: Sequence[np.ndarray]) -> np.ndarray | float:
    """Zb."""
    return sum(
        z * by_level[grouping.codes]
        for grouping, matrix in zip(groupings, effects, strict=True)
        for z, by_level in zip(grouping.z.T, matrix.T, strict=True)
    )


@dataclass(frozen=True, eq=False)
class Parameters:
    """All that is needed to draw outcomes for a design."""

    coefficients: np.ndarray
    random_covariances: Sequence[np.ndarray]  # in the order of the design's groupings
    dispersion: float
    residual_values: np.ndarray  # see model.residuals; empty without a structure


def draw_given_predictor(
    design: Design, eta: np.ndarray, parameters: Parameters, generator: np.random.Generator
) -> np.ndarray:
    """Outcomes for a linear predictor that includes the random effects."""
    if design.structure is None:
        return design.family.draw(eta, design.response.trials, parameters.dispersion, generator)
    noise = generator.normal(0, parameters.dispersion, (1, len(eta)))
    return eta + design.structure.colour(parameters.residual_values, noise)[0]


def draw_outcome(design: Design, parameters: Parameters, generator: np.random.Generator) -> np.ndarray:
    """Outcomes for the design's rows, with new random effects."""
    effects = row_effects(
        design.groupings, draw_effects(design.groupings, parameters.random_covariances, generator)
    )
    return draw_given_predictor(
        design, design.x @ parameters.coefficients + design.offset + effects, parameters, generator
    )
