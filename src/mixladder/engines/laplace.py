"""Binomial and count outcomes, by Laplace's approximation.

At the modes û, with the weights W = -∂²ℓ/∂η², the deviance is -2ℓ + |û|² + log det(I + Λ'Z'WZΛ). Each Newton step
towards û is the Gaussian likelihood's work, on the working outcome Zb + s/W with those weights, where s = ∂ℓ/∂η.

The parameters are θ, then β on orthogonal columns, then for the negative binomial φ, with the size k = 1/φ².
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mixladder.engines.glm import fit_glm
from mixladder.engines.optimiser import Objective, Point, error_directions, positive_inverse
from mixladder.engines.scoring import score
from mixladder.engines.search import search
from mixladder.engines.solution import Solution
from mixladder.engines.system import System
from mixladder.model.basis import inverse_triangle
from mixladder.model.design import Design
from mixladder.model.drawing import row_effects

_MOST_STEPS, _SETTLED, _LEAST_WEIGHT = 100, 1e-9, 1e-100
_LARGEST_SIZE = 1e12
_WORKING, _NOTHING = np.array([[0.0, 1.0]]), np.zeros((0, 2))


class Mode(NamedTuple):
    eta: np.ndarray
    kernel: np.ndarray  # each row's log-likelihood, less its constant
    score: np.ndarray
    weights: np.ndarray
    weight_slopes: np.ndarray  # ∂ log W / ∂η
    penalty: float  # |û|²
    logdet: float


class LaplaceLikelihood:
    def __init__(self, design: Design) -> None:
        self.offset, self.response = design.offset, design.response
        self.family, self.groupings = design.family, design.groupings
        self.rows, self.p = design.x.shape
        self.transform = inverse_triangle(design.upper[:-1, :-1]) * np.sqrt(self.rows)
        self.x = self.transform.T @ design.x.T
        self.glm = fit_glm(self.x, self.offset, self.response)
        self.system = System(self.groupings, self.rows, 2, weight=max(float(self.glm.weights.mean()), 1e-3))
        self.system.shared[:] = 0.0
        self._last_eta = self.offset + self.glm.coefficients @ self.x
        self._fixed_constant = float(self.family.constant(design.y, self.response.trials, 1.0).sum())

    def _beta(self, parameters: np.ndarray) -> np.ndarray:
        return parameters[self.system.factors.count :][: self.p]

    def dispersion(self, parameters: np.ndarray) -> float:
        return float(1 / (parameters[-1] ** 2 + 1 / _LARGEST_SIZE)) if self.family.has_dispersion else 1.0

    def constant(self, dispersion: float) -> float:
        if not self.family.has_dispersion:
            return self._fixed_constant
        return float(self.family.constant(self.response.y, 1.0, dispersion).sum())

    def _row_effects(self, combination: np.ndarray) -> np.ndarray:
        return np.zeros(self.rows) + row_effects(self.groupings, self.system.effects(combination))

    def find_mode(self, theta: np.ndarray, linear: np.ndarray, dispersion: float) -> Mode:
        """Newton's method with step halving, linearised at first where the last search ended.

        With b = ΛΛ'Z'α, the penalty is α'Zb, so a step is taken in α and Zb together.
        """
        family, y, trials, system = self.family, self.response.y, self.response.trials, self.system
        effects, dual = np.zeros(self.rows), np.zeros(self.rows)
        best = family.kernel(y, linear, trials, dispersion)[0].sum()
        eta, warm = self._last_eta, True
        kernel, score = family.kernel(y, eta, trials, dispersion)
        for _ in range(_MOST_STEPS):
            weights, slopes = family.curvature(y, eta, trials, dispersion)
            weights = np.maximum(weights, _LEAST_WEIGHT)
            system.shared[1] = eta - linear + score / weights
            system.accumulate(weights)
            logdet = system.eliminate(theta)[0]
            system.differentiate(theta, 0.0, _WORKING)
            target = self._row_effects(_WORKING[0])
            move = target - (eta - linear)
            target_dual = score - weights * move
            if not warm and np.abs(move).max() < _SETTLED:
                # Large counts magnify what is left of the step, so the score is taken at its end.
                self._last_eta = eta
                return Mode(eta, kernel, target_dual, weights, slopes, float(dual @ effects), logdet)
            for share in (1.0, 0.0) if warm else 0.5 ** np.arange(30):
                trial, trial_dual = effects + share * (target - effects), dual + share * (target_dual - dual)
                kernel, score = family.kernel(y, linear + trial, trials, dispersion)
                if (value := kernel.sum() - trial_dual @ trial / 2) >= best - 1e-9 * (1 + abs(best)):
                    break
            else:
                break
            effects, dual, best, eta, warm = trial, trial_dual, value, linear + trial, False
        return Mode(eta, kernel, score, weights, slopes, np.nan, np.nan)

    def by_phi(self, phi: float, of_size: Callable[[float], Any]) -> Any:
        """The derivative by φ of a function of the negative binomial's size."""
        step = 1e-4 * (abs(phi) + 1e-3)
        above, below = (of_size(self.dispersion(np.array([moved]))) for moved in (phi + step, phi - step))
        return (above - below) / (2 * step)

    def by_dispersion(self, phi: float, eta: np.ndarray) -> tuple[float, np.ndarray]:
        """The derivatives by φ of the constant, and of each row's kernel, score and weight."""
        y, family = self.response.y, self.family
        return self.by_phi(phi, self.constant), self.by_phi(
            phi, lambda k: np.array([*family.kernel(y, eta, 1.0, k), family.curvature(y, eta, 1.0, k)[0]])
        )

    def _integrate(self, parameters: np.ndarray, mode: Mode) -> tuple[float, np.ndarray]:
        """The deviance less its constant, and its gradient.

        The log-determinant moves with η by a = h ∂W/∂η, for the leverages h. How the modes pass that on follows
        from a second working outcome, t = a/W, and the identity 2 t'Qz = z'Qz + t'Qt - (z - t)'Q(z - t).
        """
        system, terms = self.system, self.system.starts[-1]
        by_theta = system.differentiate(parameters, 1.0, _NOTHING)
        leverages = np.einsum("ci,ci->i", system.pull_back(_NOTHING)[:terms], system.columns[:terms])
        system.shared[0] = leverages * mode.weight_slopes
        system.accumulate(mode.weights)
        system.eliminate(parameters)
        by_theta += system.differentiate(parameters, 0.0, np.array([[-0.5, 1.0]]))
        by_theta -= system.differentiate(parameters, 0.0, np.array([[1.0, 0.0]])) / 4
        passed = self._row_effects(np.array([1.0, 0.0]))
        gradient = [by_theta, self.x @ (mode.weights * (system.shared[0] - passed) - 2 * mode.score)]
        if self.family.has_dispersion:
            constant, (kernel, score, weights) = self.by_dispersion(parameters[-1], mode.eta)
            gradient.append(np.array([leverages @ weights + passed @ score - 2 * (constant + kernel.sum())]))
        return mode.penalty + mode.logdet - 2 * mode.kernel.sum(), np.concatenate(gradient)

    def evaluate(self, parameters: np.ndarray) -> Point:
        dispersion = self.dispersion(parameters)
        mode = self.find_mode(parameters, self.offset + self._beta(parameters) @ self.x, dispersion)
        if not np.isfinite(mode.logdet):
            return Point(parameters, np.nan, np.full(len(parameters), np.nan), mode.weights)
        deviance, gradient = self._integrate(parameters, mode)
        return Point(parameters, deviance - 2 * self.constant(dispersion), gradient, mode.weights)

    def start(self) -> np.ndarray:
        # A level's effect starts with a standard deviation of about a half, on the scale of η.
        factors = self.system.factors
        signals = [
            self.system.weight * self.rows / self.system.groupings[b.grouping].count for b in factors.blocks
        ]
        theta = factors.replace(
            np.empty(0),
            [np.eye(b.size) * max(1, s**0.5 / 2) for b, s in zip(factors.blocks, signals, strict=True)],
        )
        return np.concatenate([theta, self.glm.coefficients, [0.5] * self.family.has_dispersion])

    def _fixed_information(self, point: Point) -> np.ndarray:
        """2 X'V⁻¹X, the second derivative by β but for the change in the weights."""
        if not self.p:
            return np.zeros((0, 0))
        system = System(self.groupings, self.rows, self.p, self.system.weight)
        system.shared[:] = self.x
        system.accumulate(point.extra)
        return 2 * system.eliminate(point.parameters)[1]

    def starter(self, objective: Objective, start: np.ndarray) -> tuple[Point, np.ndarray]:
        first, count = objective(start), self.system.factors.count
        fixed, moved = slice(count, count + self.p), start.copy()
        moved[fixed] -= positive_inverse(self._fixed_information(first)) @ first.gradient[fixed]
        point, information = score(
            objective, self.system, moved if objective(moved).deviance < first.deviance else start, np.inf
        )
        hessian = np.eye(len(start)) * self.rows
        hessian[:count, :count], hessian[fixed, fixed] = information, self._fixed_information(point)
        return point, hessian

    def solve(self, start: np.ndarray | None = None) -> Solution:
        found = search(
            self.evaluate, self.system.factors, self.start() if start is None else start, self.starter
        )
        parameters = found.optimum.point.parameters
        errors = self.transform @ self._beta(error_directions(found.optimum))
        return Solution(
            loglik=-float(found.optimum.point.deviance) / 2,
            coefficients=self.transform @ self._beta(parameters),
            covariance=errors @ errors.T,
            covariance_changes=np.empty((0, self.p, self.p)),
            random_covariances=self.system.covariances(parameters),
            dispersion=self.dispersion(parameters),
            residual_values=np.empty(0),
            search=found,
        )
