"""Multiplying by the inverse of a Gaussian model's covariance V, without forming it."""

import numpy as np

from mixladder.estimation.system import System
from mixladder.model.design import Design
from mixladder.model.drawing import Parameters


class Precision:
    """V⁻¹, for V relative to σ², on `count` columns at a time. Arrays of columns hold a column a row."""

    def __init__(self, design: Design, values: Parameters, count: int) -> None:
        self.structure, self.residual_values = design.structure, values.residual_values
        self.system = System(design.groupings, len(design.y), count)
        self.theta = self.system.theta([each / values.dispersion**2 for each in values.random_covariances])
        self.system.shared[:] = 0.0
        self.system.columns[:] = self.whiten(self.system.columns)

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        """Columns freed of the residual structure, if there is one."""
        return self.structure.whiten(self.residual_values, columns) if self.structure else columns

    def times(self, white: np.ndarray) -> np.ndarray:
        """The inverse covariance of the whitened rows times whitened columns: half the derivative of tr S'V⁻¹S."""
        system, identity = self.system, np.eye(len(white))
        system.shared[:] = white
        system.accumulate()
        system.eliminate(self.theta)
        system.differentiate(self.theta, 0.0, identity)
        return system.pull_back(identity)[system.starts[-1] :]
