"""A yes or a no, or successes out of a number of trials."""

import numpy as np
from numpy.random import Generator

from mixladder.families.expressions import Term, where
from mixladder.families.family import Family, Given
from mixladder.families.functions import betainc, log_choose
from mixladder.families.links import LOGIT, PROBABILITY_LINKS, Link


class Binomial(Family):
    name, links, overdispersed = "binomial", PROBABILITY_LINKS, "beta_binomial"
    zero_parts, censorable = ("zero_inflation", "hurdle"), False
    discrete = has_trials = fixed_scale = True
    mean_name, mean_label = "probability", "Probability of {outcome}"
    needs, advice = "counts", "Give the successes and failures themselves, or use the beta family for shares."

    def __init__(self, link: Link | None = None) -> None:
        super().__init__(link)
        self.ratio = self.link.ratio
        self.ratio_of = f"the {'odds' if self.link is LOGIT else 'hazard'} of {{outcome}}" * bool(self.ratio)

    def log_density(self, y: Term, given: Given) -> Term:
        success, failure = self.link.log_tails(given.eta)
        if self.link is LOGIT:  # The same, with derivatives that take half the work.
            return given.trials * success - (given.trials - y) * given.eta + log_choose(given.trials, y)
        return y * success + (given.trials - y) * failure + log_choose(given.trials, y)

    def log_above(self, y: Term, given: Given) -> Term:
        return np.log(where(y < given.trials, betainc(y + 1, given.trials - y, self.mean(given)), 0.0))

    def variance(self, given: Given) -> np.ndarray:
        return given.trials * (chance := self.mean(given)) * (1 - chance)

    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        return np.asarray(generator.binomial(np.asarray(given.trials, np.int64), self.mean(given)), float)

    def latent_variance(self, mean_outcome: float, dispersion: float) -> float:
        return self.link.variance

    def start(self, y: np.ndarray, trials: Term) -> Given:
        return Given(self.link((y + 0.5) / (trials + 1)), 2.0)
