"""A quasi-Newton search that ends by checking its answer against the true Hessian.

SciPy's optimisers spend longer on an iteration than the likelihood of ten thousand rows takes, and
L-BFGS-B cannot start from a known curvature, which saves half the evaluations.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# Both are the fall in deviance that a Newton step predicts.
SEARCH_TOLERANCE, CHECK_TOLERANCE = 1e-8, 1e-7
_MOST_STEPS, _MOST_ROUNDS, _MOST_HALVINGS = 200, 4, 15
_MOST_STALLS = 10  # steps that gain no more than rounding error
_DIFFERENCE = 1e-5


class Point(NamedTuple):
    parameters: np.ndarray
    deviance: float
    gradient: np.ndarray
    extra: np.ndarray  # whatever else the objective computed there
    rounding: float = 0.0  # the deviance's likely error, where it is more than that of its last digits


type Objective = Callable[[np.ndarray], Point]


@dataclass(frozen=True)
class Optimum:
    point: Point
    hessian: np.ndarray
    neighbours: list[Point]  # a small step along each parameter, for derivatives of `extra`
    steps: np.ndarray
    converged: bool


def positive_inverse(hessian: np.ndarray) -> np.ndarray:
    """The inverse, with curvature that is negative or all but zero made positive."""
    if not np.isfinite(hessian).all():
        return np.eye(len(hessian))
    scale = np.sqrt(np.maximum(np.abs(hessian.diagonal()), 1e-12))
    scales = np.outer(scale, scale)
    curvatures, directions = np.linalg.eigh(hessian / scales)
    return (directions / np.maximum(np.abs(curvatures), 1e-7)) @ directions.T / scales


def _line_search(objective: Objective, point: Point, step: np.ndarray) -> Point | None:
    slope = point.gradient @ step
    rounding = 1e-14 * abs(point.deviance) + 1e-12 + point.rounding
    length = min(1.0, 2 * (1 + np.sqrt(point.parameters @ point.parameters)) / np.sqrt(step @ step))
    for _ in range(_MOST_HALVINGS):
        trial = objective(point.parameters + length * step)
        rise = trial.deviance - point.deviance
        if rise <= 1e-4 * length * slope + rounding:
            return trial
        # The minimum of the parabola through both points, within bounds; a NaN gives the lower bound.
        length *= min(0.5, max(0.1, -slope * length / (2 * (rise - slope * length))))
    return None


def descend(
    objective: Objective, point: Point, inverse: np.ndarray, tolerance: float = SEARCH_TOLERANCE
) -> Point:
    """BFGS from a guess at the inverse Hessian. The result is not checked."""
    stalls = 0
    for _ in range(_MOST_STEPS):
        step = -(inverse @ point.gradient)
        if not -(point.gradient @ step) > 2 * tolerance:
            break
        trial = _line_search(objective, point, step)
        stalls += trial is not None and trial.deviance > point.deviance - tolerance / 100
        if trial is None or stalls > _MOST_STALLS:
            break
        moved, change = trial.parameters - point.parameters, trial.gradient - point.gradient
        curvature, point = moved @ change, trial
        if curvature > 0:
            image = inverse @ change
            update = (moved * ((1 + change @ image / curvature) / 2) - image)[:, None] * (moved / curvature)
            inverse = inverse + update + update.T
        elif moved.any():
            inverse = 2 * inverse  # The deviance is concave here, so longer steps do better.
        else:
            break
    return point


def survey(objective: Objective, point: Point) -> Optimum:
    """The Hessian, by differences of the gradient, and whether Newton's method would gain no more."""
    steps = _DIFFERENCE * np.maximum(np.abs(point.parameters), 1.0)
    neighbours = [objective(point.parameters + step) for step in np.diag(steps)]
    changes = (
        np.reshape([near.gradient - point.gradient for near in neighbours], (len(steps),) * 2)
        / steps[:, None]
    )
    hessian = (changes + changes.T) / 2
    if not np.isfinite(hessian).all():
        return Optimum(point, np.eye(len(steps)), neighbours, steps, False)
    gain = point.gradient @ positive_inverse(hessian) @ point.gradient / 2
    return Optimum(point, hessian, neighbours, steps, bool(gain < CHECK_TOLERANCE))


def error_directions(optimum: Optimum) -> np.ndarray:
    """Columns E with E E' the parameters' covariance. A flat direction, as at a boundary, is left out."""
    scale = np.maximum(np.abs(optimum.point.parameters), 1.0)
    curvatures, directions = np.linalg.eigh(optimum.hessian * np.outer(scale, scale))
    curved = curvatures > max(1e-8, 1e-10 * curvatures.max(initial=0))
    return directions[:, curved] * np.sqrt(2 / curvatures[curved]) * scale[:, None]


def _escape(objective: Objective, optimum: Optimum) -> Point | None:
    """A lower point along the direction of most negative curvature, if this is a saddle."""
    curvatures, directions = np.linalg.eigh(optimum.hessian)
    if len(curvatures) and curvatures[0] < -1e-6:
        for length in (0.3, -0.3, 0.03, -0.03):
            trial = objective(optimum.point.parameters + length * directions[:, 0])
            if trial.deviance < optimum.point.deviance - CHECK_TOLERANCE:
                return trial
    return None


def minimise(
    objective: Objective, point: Point, hessian: np.ndarray, known: Optimum | None = None
) -> Optimum:
    """A checked local minimum, from a starting point and a guess at the Hessian there.

    A descent that ends at the deviance of a `known` minimum has found that one again, which needs no second check.
    """
    for _ in range(_MOST_ROUNDS):
        point = descend(objective, point, positive_inverse(hessian))
        if known and known.converged and abs(point.deviance - known.point.deviance) < CHECK_TOLERANCE:
            return known
        optimum = survey(objective, point)
        lower = _escape(objective, optimum)
        if lower is None and optimum.converged:
            return optimum
        point, hessian = lower or point, optimum.hessian
    return Optimum(optimum.point, optimum.hessian, optimum.neighbours, optimum.steps, False)
