"""The distributions that an outcome may have, given its linear predictor η.

Arguments broadcast. `trials` matters only to the binomial, and `dispersion` is the Gaussian's σ or the negative
binomial's size k, whose variance is μ + μ²/k.
"""

from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator
from scipy import special

type Numbers = np.ndarray | float
type Pair = tuple[np.ndarray, np.ndarray]


class Family(ABC):
    name: str
    ratio: str  # what exp(coefficient) is called, if it has a meaning
    has_dispersion = False

    @abstractmethod
    def link(self, mean: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def mean(self, eta: np.ndarray) -> np.ndarray:
        """The expected outcome; for the binomial, of one trial."""

    @abstractmethod
    def variance(self, mean: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray: ...

    @abstractmethod
    def constant(self, y: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray:
        """The part of each row's log-likelihood that does not depend on η."""

    @abstractmethod
    def kernel(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> Pair:
        """The rest of each row's log-likelihood, and its derivative by η."""

    @abstractmethod
    def curvature(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> Pair:
        """Minus the second derivative by η, and the derivative of its logarithm."""

    @abstractmethod
    def draw(
        self, eta: np.ndarray, trials: Numbers, dispersion: float, generator: Generator
    ) -> np.ndarray: ...

    @abstractmethod
    def latent_variance(self, mean_outcome: float, dispersion: float) -> float:
        """A row's own variance on the scale of η, by Nakagawa, Johnson and Schielzeth (2017)."""

    def loglik(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray:
        return self.constant(y, trials, dispersion) + self.kernel(y, eta, trials, dispersion)[0]


class Gaussian(Family):
    name, ratio = "gaussian", ""

    def link(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def variance(self, mean: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray:
        return np.full_like(mean, dispersion**2)

    def constant(self, y: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray:
        return np.zeros_like(y) - np.log(2 * np.pi * dispersion**2) / 2

    def kernel(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> Pair:
        score = (y - eta) / dispersion**2
        return score * (eta - y) / 2, score

    def curvature(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> Pair:
        return np.zeros_like(eta) + dispersion**-2, np.zeros_like(eta)

    def draw(self, eta: np.ndarray, trials: Numbers, dispersion: float, generator: Generator) -> np.ndarray:
        return generator.normal(eta, dispersion)

    def latent_variance(self, mean_outcome: float, dispersion: float) -> float:
        return dispersion**2


class Binomial(Family):
    name, ratio = "binomial", "odds ratio"

    def link(self, mean: np.ndarray) -> np.ndarray:
        return special.logit(mean)

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return special.expit(eta)

    def variance(self, mean: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray:
        return trials * mean * (1 - mean)

    def constant(self, y: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray:
        return special.gammaln(trials + 1) - special.gammaln(y + 1) - special.gammaln(trials - y + 1)

    def kernel(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> Pair:
        bounded = np.maximum(eta, -700.0)  # so that the odds against stay finite
        total = 1 + np.exp(-bounded)
        return y * eta - trials * (bounded + np.log(total)), y - trials / total

    def curvature(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> Pair:
        odds = np.exp(-np.abs(eta))
        return trials * odds / (1 + odds) ** 2, np.sign(eta) * (odds - 1) / (odds + 1)

    def draw(self, eta: np.ndarray, trials: Numbers, dispersion: float, generator: Generator) -> np.ndarray:
        return generator.binomial(np.asarray(trials, np.int64), self.mean(eta)).astype(float)

    def latent_variance(self, mean_outcome: float, dispersion: float) -> float:
        return np.pi**2 / 3


class Poisson(Family):
    name, ratio = "poisson", "rate ratio"

    def link(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean)

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(eta)

    def variance(self, mean: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray:
        return mean

    def constant(self, y: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray:
        return -special.gammaln(y + 1)

    def kernel(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> Pair:
        mean = np.exp(eta)
        return y * eta - mean, y - mean

    def curvature(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> Pair:
        return np.exp(eta), np.ones_like(eta)

    def draw(self, eta: np.ndarray, trials: Numbers, dispersion: float, generator: Generator) -> np.ndarray:
        return generator.poisson(np.exp(np.minimum(eta, 40))).astype(float)  # NumPy's counts end near e^43

    def latent_variance(self, mean_outcome: float, dispersion: float) -> float:
        return float(np.log1p(1 / mean_outcome))


def _stirling_error(x: Numbers) -> Numbers:
    return (1 / 12 - (1 / 360 - (1 / 1260 - 1 / (1680 * x * x)) / (x * x)) / (x * x)) / x


class NegativeBinomial(Poisson):
    name, has_dispersion = "negative_binomial", True

    def variance(self, mean: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray:
        return mean + mean**2 / dispersion

    def constant(self, y: np.ndarray, trials: Numbers, dispersion: float) -> np.ndarray:
        k = dispersion
        if k < 25:
            rising = special.gammaln(y + k) - special.gammaln(k) - y * np.log(k)
        else:  # The same by Stirling's series, which does not cancel as k grows towards the Poisson.
            rising = (y + k - 0.5) * np.log1p(y / k) - y + _stirling_error(y + k) - _stirling_error(k)
        return rising - special.gammaln(y + 1)

    def kernel(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> Pair:
        mean = np.exp(eta)
        excess = mean / dispersion
        return y * eta - (y + dispersion) * np.log1p(excess), (y - mean) / (1 + excess)

    def curvature(self, y: np.ndarray, eta: np.ndarray, trials: Numbers, dispersion: float) -> Pair:
        excess = np.exp(eta) / dispersion
        return (y + dispersion) * excess / (1 + excess) ** 2, (1 - excess) / (1 + excess)

    def draw(self, eta: np.ndarray, trials: Numbers, dispersion: float, generator: Generator) -> np.ndarray:
        frailty = np.maximum(generator.gamma(dispersion, 1 / dispersion, np.shape(eta)), 1e-300)
        return super().draw(eta + np.log(frailty), trials, dispersion, generator)

    def latent_variance(self, mean_outcome: float, dispersion: float) -> float:
        return float(np.log1p(1 / mean_outcome + 1 / dispersion))


FAMILIES: dict[str, Family] = {
    family.name: family for family in (Gaussian(), Binomial(), Poisson(), NegativeBinomial())
}
