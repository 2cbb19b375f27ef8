"""Successes out of a number of trials, with a chance that varies from row to row."""

import numpy as np
from numpy.random import Generator

from mixladder.families.binomial import Binomial
from mixladder.families.expressions import Term
from mixladder.families.family import Given
from mixladder.families.functions import log_rising


class BetaBinomial(Binomial):
    """The chance is beta, with the precision φ: two trials of a row have the correlation 1 / (1 + φ)."""

    name, dispersion_name, limit, overdispersed = "beta_binomial", "precision", "binomial", ""

    @property
    def title(self) -> str:
        return super().title.replace(" ", "-", 1)

    def _shapes(self, given: Given) -> list[Term]:
        return [np.exp(given.dispersion + tail) for tail in self.link.log_tails(given.eta)]

    def log_density(self, y: Term, given: Given) -> Term:
        a, b = self._shapes(given)
        rising = log_rising(y, a) + log_rising(given.trials - y, b)
        return super().log_density(y, given) + rising - log_rising(given.trials, np.exp(given.dispersion))

    def log_above(self, y: Term, given: Given) -> Term:
        above = np.zeros(np.broadcast(y, given.eta, given.dispersion, given.trials).shape)
        for k in range(int(np.min(y)) + 1, int(np.max(given.trials)) + 1):
            above += np.where((y < k) & (k <= given.trials), np.exp(self.log_density(float(k), given)), 0.0)
        return np.log(np.minimum(above, 1.0))

    def variance(self, given: Given) -> np.ndarray:
        return super().variance(given) * (1 + (given.trials - 1) / (1 + np.exp(given.dispersion)))

    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        chance = generator.beta(*np.maximum(self._shapes(given), 1e-300))
        return np.asarray(generator.binomial(np.asarray(given.trials, np.int64), chance), float)
