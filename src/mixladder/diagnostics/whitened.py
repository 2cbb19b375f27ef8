"""A fit's groupings, transformed so that the rows' own errors are independent and of one variance."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mixladder.fitting.fit import Fit
from mixladder.model.groupings import Grouping


def whiten(fit: Fit, columns: np.ndarray) -> np.ndarray:
    """Columns, one a row, freed of the residual structure if there is one."""
    structure = fit.design.structure
    return structure.whiten(fit.values.residual_values, columns) if structure else columns


def transformed_groupings(fit: Fit, transform: Callable[[np.ndarray], np.ndarray]) -> list[Grouping]:
    return [replace(grouping, z=transform(grouping.z.T).T) for grouping in fit.design.groupings]


def whitened_groupings(fit: Fit) -> list[Grouping]:
    return transformed_groupings(fit, lambda columns: whiten(fit, columns))


def relative_covariances(fit: Fit) -> list[np.ndarray]:
    return [covariance / fit.sigma**2 for covariance in fit.random_covariances]
