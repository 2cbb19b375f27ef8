"""Finding the best optimum of a mixed model's deviance, where a local one may not be it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mixladder.engines.factors import Factors
from mixladder.engines.optimiser import CHECK_TOLERANCE, Objective, Optimum, Point, minimise, survey

RESTART_VARIANCES = (0.3, 30.0)

type Starter = Callable[[Objective, np.ndarray], tuple[Point, np.ndarray]]
"""Gives a first point at or beyond the given parameters, and a guess at the Hessian there."""


@dataclass(frozen=True)
class Search:
    optimum: Optimum
    singular: bool
    evaluations: int
    restarts: int


def search(objective: Objective, factors: Factors, start: np.ndarray, starter: Starter) -> Search:
    """Minimise. An answer on a boundary, or one that fails its check, is tried again from inside."""
    evaluations = restarts = 0

    def counted(parameters: np.ndarray) -> Point:
        nonlocal evaluations
        evaluations += 1
        return objective(parameters)

    with np.errstate(all="ignore"):
        best = minimise(counted, *starter(counted, start))
        if factors.singular(best.point.parameters) or (factors.count and not best.converged):
            for variance in RESTART_VARIANCES:
                restarts += 1
                inside = factors.inflate(best.point.parameters, variance)
                other = minimise(counted, *starter(counted, inside), known=best)
                margin = CHECK_TOLERANCE * (-1 if other.converged and not best.converged else 1)
                if other.point.deviance < best.point.deviance - margin:
                    best = other
        singular = bool(factors.singular(best.point.parameters))
        if singular:
            best = replace(
                survey(counted, counted(factors.snap(best.point.parameters))), converged=best.converged
            )
    return Search(best, singular, evaluations, restarts)
