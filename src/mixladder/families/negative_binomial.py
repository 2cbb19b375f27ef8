"""Counts with the mean μ and the variance μ + μ²/k, for a size k."""

import numpy as np
from numpy.random import Generator

from mixladder.families.expressions import Term
from mixladder.families.family import Given
from mixladder.families.functions import betainc, expit, gammaln, log_rising
from mixladder.families.poisson import Poisson


class NegativeBinomial(Poisson):
    name, dispersion_name, limit, overdispersed = "negative_binomial", "size", "poisson", ""

    def log_density(self, y: Term, given: Given) -> Term:
        size = np.exp(given.dispersion)
        excess = np.log1p(np.exp(given.eta - given.dispersion))
        return y * given.eta - (y + size) * excess + log_rising(y, size) - gammaln(y + 1)

    def log_cdf(self, y: Term, given: Given) -> Term:
        return np.log(betainc(np.exp(given.dispersion), y + 1, expit(given.dispersion - given.eta)))

    def log_above(self, y: Term, given: Given) -> Term:
        return np.log(betainc(y + 1, np.exp(given.dispersion), expit(given.eta - given.dispersion)))

    def variance(self, given: Given) -> np.ndarray:
        return np.exp(given.eta) + np.exp(2 * given.eta - given.dispersion)

    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        size = np.exp(given.dispersion)
        frailty = np.maximum(generator.gamma(size, 1 / size, np.broadcast(given.eta, size).shape), 1e-300)
        return super().draw(Given(given.eta + np.log(frailty)), generator)

    def start(self, y: np.ndarray, trials: Term) -> Given:
        return super().start(y, trials)._replace(dispersion=np.log(4))
