"""Following the profile of the deviance along any smooth function of its parameters.

The minimum of the deviance plus a penalty μ (g - c)² lies on the profile of g whatever μ and c are, and the
profile's slope there is 2μ (c - g). So no parameter is ever held fixed, and the search keeps the basis in which
boundaries are ordinary points.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mixladder.engines.factors import Factors
from mixladder.engines.optimiser import Objective, Point, minimise, positive_inverse, survey

_STIFFNESS, _STIFFEST = 100.0, 1e8  # μ, times the squared distance from the estimate
_MOST_STEPS, _CLOSE_ENOUGH, _OFF_BOUNDARY = 40, 3e-3, 0.01


@dataclass(frozen=True)
class Quantity:
    at: Callable[[Point], tuple[float, np.ndarray]]  # its value and gradient
    lowest: float
    highest: float


class Profile:
    def __init__(self, objective: Objective, factors: Factors, optimum: np.ndarray, height: float) -> None:
        """`height` is the square root of the rise in deviance that ends an interval."""
        self.objective, self.factors, self.height = objective, factors, height
        self.best = objective(optimum)
        self.start = self._inside(self.best)
        self.hessian = survey(objective, self.start).hessian
        self.inverse = positive_inverse(self.hessian)

    def _inside(self, point: Point) -> Point:
        """On a boundary the gradient has no part that leads away from it."""
        if not self.factors.singular(point.parameters):
            return point
        return self.objective(self.factors.inflate(point.parameters, _OFF_BOUNDARY))

    def _pull(self, quantity: Quantity, start: Point, target: float, weight: float) -> Point:
        def penalised(point: Point) -> Point:
            value, gradient = quantity.at(point)
            pull = weight * (value - target)
            deviance = point.deviance + pull * (value - target)
            return point._replace(deviance=deviance, gradient=point.gradient + 2 * pull * gradient)

        start = self._inside(start)
        gradient = quantity.at(start)[1]
        hessian = self.hessian + 2 * weight * np.outer(gradient, gradient)
        found = minimise(lambda parameters: penalised(self.objective(parameters)), penalised(start), hessian)
        return self.objective(found.point.parameters)

    def end(self, quantity: Quantity, sign: int) -> float:
        """The lower (-1) or upper (+1) end of the interval, or NaN. Newton's method, kept within a bracket."""
        estimate, bound = quantity.at(self.best)[0], quantity.highest if sign > 0 else quantity.lowest
        near, gradient = quantity.at(self.start)
        room, error = abs(bound - estimate), np.sqrt(2 * gradient @ self.inverse @ gradient)
        if room <= 1e-7 * error:
            return bound
        # Distances from the estimate. The end lies between `inside` and `outside`.
        inside = 0.0
        outside = np.inf
        wanted = min(self.height * error, 3 * abs(near) + 0.1 * error, 0.8 * room)
        point, stiffness, slope = self.start, _STIFFNESS, 2 * self.height**2 / wanted
        for _ in range(_MOST_STEPS):
            weight = stiffness / wanted**2
            aim = min(wanted + slope / (2 * weight), room)
            trial = self._pull(quantity, point, estimate + sign * aim, weight)
            reached = sign * (quantity.at(trial)[0] - estimate)
            height = np.sqrt(max(trial.deviance - self.best.deviance, 0.0))
            slope = max(2 * weight * (aim - reached), 1e-12 / wanted)
            newton = reached + (self.height - height) * 2 * max(height, 1e-6) / slope
            if abs(height - self.height) < _CLOSE_ENOUGH and abs(newton - reached) < 0.01 * reached:
                return bound if newton >= room else estimate + sign * newton
            if height > self.height:
                outside = reached
            elif reached > (1 - 1e-4) * room or stiffness >= _STIFFEST:
                return bound if reached > 0.99 * room else estimate + sign * reached
            else:
                inside, point = reached, trial
                stiffness *= 100 if aim == room else 1
            if outside - inside < 1e-4 * inside:
                return estimate + sign * inside
            if np.isinf(outside):
                wanted = min(newton, 4 * wanted, room)
            else:
                wanted = newton if inside < newton < outside else (inside + outside) / 2
            if abs(wanted - reached) > 0.3 * wanted:
                slope = 0.0
        return np.nan
