"""What every likelihood hands back: estimates in the model's own units."""

from dataclasses import dataclass

import numpy as np

from mixladder.engines.search import Search
from mixladder.model.drawing import Parameters


@dataclass(frozen=True, eq=False)
class Solution(Parameters):
    loglik: float
    covariance: np.ndarray
    # The change in `covariance` for one standard error along each independent direction of the variance
    # parameters, which is all that Satterthwaite's method needs. Empty when tests are asymptotic.
    covariance_changes: np.ndarray
    search: Search
