"""Multiplying by the inverse of a Gaussian model's covariance V, without forming it."""

import numpy as np

from mixladder.engines.system import System
from mixladder.model.design import Design
from mixladder.model.drawing import Parameters

_BLOCK = 4  # columns. A group costs the square of their number


class Precision:
    """V⁻¹, for V relative to σ², on `count` columns at a time. Arrays of columns hold a column a row."""

    def __init__(self, design: Design, values: Parameters, count: int = _BLOCK) -> None:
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
        system, solved = self.system, np.empty_like(white)
        identity = np.eye(count := len(system.shared))
        for start in range(0, len(white), count):
            block = white[start : start + count]
            system.shared[: len(block)] = block
            system.accumulate()
            system.eliminate(self.theta)
            system.differentiate(self.theta, 0.0, identity)
            solved[start : start + count] = system.pull_back(identity)[system.starts[-1] :][: len(block)]
        return solved
