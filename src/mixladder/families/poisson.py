"""Counts whose variance is their mean."""

import numpy as np
from numpy.random import Generator

from mixladder.families.expressions import Term
from mixladder.families.family import Family, Given
from mixladder.families.functions import gammainc, gammaincc, gammaln


class Poisson(Family):
    name, overdispersed, zero_parts = "poisson", "negative_binomial", ("zero_inflation", "hurdle")
    discrete = counts = True
    ratio, ratio_of, mean_name = "rate ratio", "the rate of {outcome}", "rate"
    needs = "counts"
    advice = "Give the counts themselves, with any exposure as an offset, or use the gaussian family."

    @property
    def title(self) -> str:
        return super().title.replace("poisson", "Poisson")

    def log_density(self, y: Term, given: Given) -> Term:
        return y * given.eta - np.exp(given.eta) - gammaln(y + 1)

    def log_cdf(self, y: Term, given: Given) -> Term:
        return np.log(gammaincc(y + 1, np.exp(given.eta)))

    def log_above(self, y: Term, given: Given) -> Term:
        return np.log(gammainc(y + 1, np.exp(given.eta)))

    def variance(self, given: Given) -> np.ndarray:
        return np.exp(given.eta)

    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        eta = np.minimum(given.eta, 40)  # NumPy's counts end near e^43
        return np.asarray(generator.poisson(np.exp(eta)), float)
