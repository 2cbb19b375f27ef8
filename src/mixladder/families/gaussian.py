"""Normal outcomes."""

import numpy as np
from numpy.random import Generator

from mixladder.families.expressions import Term
from mixladder.families.family import Family, Given
from mixladder.families.functions import LOG_ROOT_TWO_PI, log_ndtr
from mixladder.families.links import IDENTITY


def _standardised(y: Term, given: Given) -> Term:
    return (y - given.eta) * np.exp(-given.dispersion)


class Gaussian(Family):
    name, links, dispersion_name = "gaussian", (IDENTITY,), "sigma"
    normal = exact = True
    ratio = ratio_of = ""

    @property
    def title(self) -> str:
        return "Gaussian"

    def log_density(self, y: Term, given: Given) -> Term:
        return -0.5 * np.square(_standardised(y, given)) - given.dispersion - LOG_ROOT_TWO_PI

    def log_cdf(self, y: Term, given: Given) -> Term:
        return log_ndtr(_standardised(y, given))

    def log_above(self, y: Term, given: Given) -> Term:
        return log_ndtr(-_standardised(y, given))

    def variance(self, given: Given) -> np.ndarray:
        return np.exp(2 * given.dispersion) + np.zeros_like(given.eta)

    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        return np.asarray(generator.normal(given.eta, np.exp(given.dispersion)))

    def start(self, y: np.ndarray, trials: Term) -> Given:
        return Given(y, np.log(y.std()))
