"""What the sampler explores: a log density of whitened coordinates, and what its draws mean."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.optimize import approx_fprime, minimize

from mixladder.bayes.kernels import coordinates as kinds
from mixladder.bayes.kernels.conditional import all_factors
from mixladder.bayes.parameters import BayesianModel, Parameter
from mixladder.bayes.posterior import Posterior

_LEAST_CURVATURE = 0.1


def _prior_row(parameter: Parameter) -> tuple[float, ...]:
    prior = parameter.prior
    if parameter.kind == "correlation":
        return kinds.PARTIAL_CORRELATION, parameter.beta_shape, 0, 0
    if prior.student is None:
        return kinds.GAMMA, *prior.gamma, 0
    if parameter.kind == "threshold":
        return kinds.LATER_THRESHOLD if parameter.positions[0] else kinds.FIRST_THRESHOLD, *prior.student
    return kinds.POSITIVE_STUDENT if parameter.positive else kinds.STUDENT, *prior.student


class Target(ABC):
    """`sampled` are the parameters that have a coordinate."""

    latent = 0  # how many coordinates follow those of `centre`, and are not whitened

    def __init__(self, model: BayesianModel, sampled: Sequence[Parameter]) -> None:
        self.model, self.sampled = model, sampled
        self.sizes = [len(grouping.terms) for grouping in model.groupings]
        self.offsets = np.cumsum([0, *(q * q for q in self.sizes)])
        self.priors = [_prior_row(parameter) for parameter in sampled]
        blocks = [
            (at, len(each.block), self.offsets[k] + each.block[0] * (self.sizes[k] + 1), self.sizes[k])
            for at, each in enumerate(sampled)
            if (k := each.grouping) is not None and each.positions == each.block[:1]
        ]
        self.blocks = np.array(blocks, np.int64).reshape(-1, 4)
        self.centre, self.root = np.zeros(len(sampled)), np.eye(len(sampled))
        for at, parameter in enumerate(sampled):
            if parameter.positive:
                self.centre[at] = np.log(parameter.typical)

    @property
    def dimensions(self) -> int:
        return len(self.centre) + self.latent

    @cached_property
    def coordinates(self) -> kinds.Coordinates:
        return kinds.Coordinates(self.centre, self.root, np.array(self.priors, float), self.blocks)

    def whiten(self) -> None:
        """Move the centre to the mode and make the curvature there the identity, so that tuning has little to do."""
        size = len(self.centre)

        def objective(position: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self.density(np.append(position, np.zeros(self.latent)))
            return (
                (-value, -gradient[:size])
                if np.isfinite(value + gradient.sum())
                else (np.inf, np.zeros(size))
            )

        with np.errstate(all="ignore"):
            mode = minimize(objective, np.zeros(size), jac=True, method="BFGS", options={"gtol": 1e-2}).x
        hessian = approx_fprime(mode, lambda position: objective(position)[1], 1e-6).reshape(size, size)
        curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
        self.centre = self.centre + self.root @ mode
        self.root = (
            self.root @ (directions / np.sqrt(np.maximum(curvatures, _LEAST_CURVATURE))) @ directions.T
        )
        del self.coordinates

    def unwhitened(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The coordinates, the flattened factors, and the values of the sampled parameters."""
        x = self.centre + positions[:, : len(self.centre)] @ self.root.T
        factors, values = all_factors(x, self.blocks, self.offsets[-1]), x[:, : len(self.sampled)].copy()
        for at, parameter in enumerate(self.sampled):
            if parameter.kind == "correlation" and (k := parameter.grouping) is not None:
                rows = factors[:, self.offsets[k] : self.offsets[k + 1]].reshape(len(x), self.sizes[k], -1)
                pair = rows[:, list(parameter.positions)]
                values[:, at] = (pair / np.linalg.norm(pair, axis=2, keepdims=True)).prod(axis=1).sum(axis=1)
            elif parameter.kind == "threshold" and parameter.positions[0]:
                values[:, at] = values[:, at - 1] + np.exp(x[:, at])
            elif parameter.positive:
                values[:, at] = np.exp(x[:, at])
        return x, factors, values

    @abstractmethod
    def density(self, position: np.ndarray) -> tuple[float, np.ndarray]:
        """The log density and its gradient. Several threads may call it at once."""

    @abstractmethod
    def posterior(self, positions: np.ndarray, generator: np.random.Generator) -> Posterior:
        """The parameters and random effects at the sampler's draws."""
