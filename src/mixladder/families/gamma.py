"""Positive measures whose standard deviation is a fixed share of their mean: one over the root of the shape."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mixladder.families.expressions import Term
from mixladder.families.family import Family, Given
from mixladder.families.functions import gammainc, gammaincc, gammaln


class Gamma(Family):
    name, dispersion_name, zero_parts = "gamma", "shape", ("hurdle",)
    needs = "values above zero"
    advice = 'For true zeros add hurdle: "~ 1", and for a detection limit add censored: {below: the limit}.'

    def log_density(self, y: Term, given: Given) -> Term:
        shape, log_rate = np.exp(given.dispersion), given.dispersion - given.eta
        return shape * log_rate - y * np.exp(log_rate) + (shape - 1) * np.log(y) - gammaln(shape)

    def log_cdf(self, y: Term, given: Given) -> Term:
        return np.log(gammainc(np.exp(given.dispersion), y * np.exp(given.dispersion - given.eta)))

    def log_above(self, y: Term, given: Given) -> Term:
        return np.log(gammaincc(np.exp(given.dispersion), y * np.exp(given.dispersion - given.eta)))

    def outside(self, y: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
        yield y < 0, "negative"
        yield y == 0, "zero"

    def variance(self, given: Given) -> np.ndarray:
        return np.exp(2 * given.eta - given.dispersion)

    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        return np.maximum(
            generator.gamma(np.exp(given.dispersion), np.exp(given.eta - given.dispersion)), 1e-300
        )
