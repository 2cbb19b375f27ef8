"""The Gaussian model with a residual structure: the same likelihood, on whitened rows.

The parameters are θ, then the structure's unconstrained numbers.
"""

import copy
from collections.abc import Sequence
from typing import Self

import numpy as np

from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.engines.kernels.elimination import profiled_deviance
from mixladder.engines.optimiser import Objective, Point, survey
from mixladder.model.groupings import Grouping
from mixladder.model.residuals import Structure

_COMPLEX_STEP = 1e-30


class SerialLikelihood(GaussianLikelihood):
    def __init__(
        self, shared: np.ndarray, upper: np.ndarray, groupings: Sequence[Grouping], structure: Structure
    ) -> None:
        super().__init__(shared, upper, groupings)
        self.structure, self.plain = structure, self.system.columns.copy()

    def with_outcome(self, y: np.ndarray) -> Self:
        unwhitened = copy.copy(self)
        unwhitened.system = copy.copy(self.system)
        unwhitened.system.columns = self.plain
        twin = GaussianLikelihood.with_outcome(unwhitened, y)
        twin.plain = twin.system.columns.copy()
        return twin

    def residual_values(self, point: Point) -> np.ndarray:
        return self.structure.values(point.parameters[self.system.factors.count :])

    def objective(self, reml: bool) -> Objective:
        def evaluate(parameters: np.ndarray) -> Point:
            try:
                return self._evaluate(parameters, reml)
            except np.linalg.LinAlgError:  # A correlation has rounded to 1.
                return Point(parameters, np.nan, np.full(len(parameters), np.nan), np.eye(self.p + 1))

        return evaluate

    def _evaluate(self, parameters: np.ndarray, reml: bool) -> Point:
        system, structure = self.system, self.structure
        free = parameters[system.factors.count :]
        values = structure.values(free)
        coefficients, ratios = structure.split(values)
        scaled = self.plain / structure.row_scales(values) if structure.scales else self.plain
        whitener = structure.correlation.at(coefficients) if structure.correlation else None
        white = whitener.whiten(scaled) if whitener else scaled
        system.columns[:] = white
        system.accumulate()
        factors = system.factors.expand(parameters)
        deviance, by_factor, root = profiled_deviance(
            system.pattern, system.values, factors, system.space, self.rows, reml, True
        )
        weights = np.append(np.full(self.p, float(reml)), np.sqrt(self.freedom(reml)))
        pulled = system.pull_back(root * weights[:, None])
        if whitener:
            by_coefficient, by_row = whitener.back(scaled, white, pulled)
            deviance += whitener.logdet
        else:
            by_coefficient, by_row = np.empty(0), np.einsum("ci,ci->i", pulled, white)
        by_value = [by_coefficient]
        for scale, ratio in zip(structure.scales, ratios, strict=True):
            deviance += 2 * float(np.bincount(scale.codes) @ np.log(ratio))
            by_value.append((2 * np.bincount(scale.codes, 1 - by_row) / ratio)[1:])
        jacobian = structure.values(free + 1j * _COMPLEX_STEP * np.eye(len(free))).imag / _COMPLEX_STEP
        gradient = np.concatenate([by_factor[system.factors.places], jacobian @ np.concatenate(by_value)])
        return Point(parameters, deviance, gradient, root, self.rounding(root))

    def start(self) -> np.ndarray:
        """From the least-squares residuals. Random effects, if any, get half of their correlation."""
        residual, parts = self.plain[-1], []
        for scale in self.structure.scales:
            spread = np.sqrt(np.bincount(scale.codes, residual**2) / np.bincount(scale.codes)) + 1e-3
            residual = residual / spread[scale.codes]
            parts.append(np.log(spread[1:] / spread[0]))
        if correlation := self.structure.correlation:
            earlier, later = correlation.series.pairs(1)
            observed = np.clip((residual[earlier] * residual[later]).mean(), -0.9, 0.9)
            parts.insert(0, correlation.start(observed / 2 if self.system.sizes else observed))
        return np.concatenate([self.system.factors.identity(), *parts])

    def starter(self, objective: Objective, start: np.ndarray) -> tuple[Point, np.ndarray]:
        point = super().starter(objective, start)[0]
        return point, survey(objective, point).hessian
