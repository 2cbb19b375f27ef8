"""Drawing random effects, and adding them up by row."""

from collections.abc import Sequence

import numpy as np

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
