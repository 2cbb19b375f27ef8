"""The Gaussian model y = Xβ + Zb + ε, with β and σ profiled out."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixladder.engines.kernels.elimination import profiled_deviance
from mixladder.engines.optimiser import Objective, Optimum, Point, error_directions
from mixladder.engines.scoring import score
from mixladder.engines.search import Search, search
from mixladder.engines.system import System
from mixladder.model.basis import inverse_triangle
from mixladder.model.drawing import Parameters
from mixladder.model.groupings import Grouping

_ROUNDING = 1e-15  # relative, of a sum of squares over the rows


@dataclass(frozen=True, eq=False)
class Solution(Parameters):
    """The estimates, in the model's own units."""

    loglik: float
    covariance: np.ndarray
    # The change in `covariance` for one standard error along each independent direction of the variance
    # parameters, which is all that Satterthwaite's method needs.
    covariance_changes: np.ndarray
    search: Search


class GaussianLikelihood:
    """Inside, S = [X y] T has orthogonal columns of mean square 1, so its last is the least-squares residual.

    `shared` is [X y] with a column a row, and `upper` is its QR triangle.
    """

    def __init__(self, shared: np.ndarray, upper: np.ndarray, groupings: Sequence[Grouping]) -> None:
        self.rows, self.p = shared.shape[1], len(shared) - 1
        self.transform = inverse_triangle(upper) * np.sqrt(self.rows)
        self.system = System(groupings, self.rows, len(shared))
        np.matmul(self.transform.T, shared, out=self.system.shared)
        self.system.accumulate()

    def with_outcome(self, y: np.ndarray) -> Self:
        """The same model of another outcome on much the same scale, such as a simulated one."""
        twin = copy.copy(self)
        twin.system, twin.transform = self.system.copy(), self.transform.copy()
        x, scaled = twin.system.shared[:-1], y * self.transform[-1, -1]
        projection = x @ scaled / self.rows
        twin.system.shared[-1] = scaled - projection @ x
        twin.transform[:-1, -1] = -self.transform[:-1, :-1] @ projection
        twin.system.accumulate()
        return twin

    def freedom(self, reml: bool) -> int:
        return self.rows - self.p * reml

    def objective(self, reml: bool) -> Objective:
        """The deviance as a function of θ, less a constant. A point's `extra` is L⁻¹ for S'V⁻¹S = L L'."""
        system = self.system

        def evaluate(theta: np.ndarray) -> Point:
            factors = system.factors.expand(theta)
            deviance, gradient, root = profiled_deviance(
                system.pattern, system.values, factors, system.space, self.rows, reml, False
            )
            return Point(theta, deviance, gradient[system.factors.places], root, self.rounding(root))

        return evaluate

    def rounding(self, root: np.ndarray) -> float:
        """The residual sum of squares is a difference from the total, so it has the total's rounding error."""
        return _ROUNDING * (self.rows * root[-1, -1]) ** 2

    def start(self) -> np.ndarray:
        return self.system.factors.identity()

    def starter(self, objective: Objective, start: np.ndarray) -> tuple[Point, np.ndarray]:
        return score(objective, self.system, start, self.rows)

    def loglik(self, point: Point, reml: bool) -> float:
        freedom, scales = self.freedom(reml), np.log(np.abs(self.transform.diagonal()))
        constant = freedom * (1 + np.log(2 * np.pi / freedom) - 2 * scales[-1]) - 2 * reml * scales[:-1].sum()
        return float(-(point.deviance + constant) / 2)

    def sigma(self, point: Point, reml: bool) -> float:
        return float(1 / abs(point.extra[-1, -1] * self.transform[-1, -1]) / np.sqrt(self.freedom(reml)))

    def residual_values(self, point: Point) -> np.ndarray:
        return np.empty(0)

    def coefficients(self, point: Point) -> np.ndarray:
        residual = self.transform @ point.extra[-1]
        return -residual[:-1] / residual[-1]

    def _inner_covariance(self, point: Point, reml: bool) -> np.ndarray:
        """That of the orthogonal columns' coefficients."""
        root = point.extra[:-1, :-1] * self.sigma(point, reml)
        return root.T @ root

    def _in_own_units(self, covariances: np.ndarray) -> np.ndarray:
        return self.transform[:-1, :-1] @ covariances @ self.transform[:-1, :-1].T

    def covariance(self, point: Point, reml: bool) -> np.ndarray:
        return self._in_own_units(self._inner_covariance(point, reml))

    def _covariance_changes(self, optimum: Optimum, reml: bool) -> np.ndarray:
        """Along the profile σ moves with θ; what is left of log σ² is independent of θ, with variance 2/ν."""
        covariance = self._inner_covariance(optimum.point, reml)
        moved = np.reshape(
            [self._inner_covariance(near, reml) for near in optimum.neighbours],
            (len(optimum.steps), self.p**2),
        )
        slopes = (moved - covariance.ravel()) / optimum.steps[:, None]
        along_sigma = covariance.ravel() * np.sqrt(2 / self.freedom(reml))
        changes = np.vstack([error_directions(optimum).T @ slopes, along_sigma])
        return self._in_own_units(changes.reshape(len(changes), self.p, self.p))

    def solve(self, reml: bool, start: np.ndarray | None = None) -> Solution:
        found = search(
            self.objective(reml), self.system.factors, self.start() if start is None else start, self.starter
        )
        point = found.optimum.point
        sigma = self.sigma(point, reml)
        return Solution(
            loglik=self.loglik(point, reml),
            coefficients=self.coefficients(point),
            covariance=self.covariance(point, reml),
            covariance_changes=self._covariance_changes(found.optimum, reml),
            random_covariances=[
                sigma**2 * relative for relative in self.system.covariances(point.parameters)
            ],
            dispersion=sigma,
            residual_values=self.residual_values(point),
            search=found,
        )
