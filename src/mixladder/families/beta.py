"""Shares between 0 and 1, with the mean μ and the variance μ(1 - μ)/(1 + φ), for a precision φ."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mixladder.families.expressions import Term
from mixladder.families.family import Family, Given
from mixladder.families.functions import betainc, gammaln, trigamma
from mixladder.families.links import LOGIT, PROBABILITY_LINKS, Link


class Beta(Family):
    name, links, dispersion_name, zero_parts = "beta", PROBABILITY_LINKS, "precision", ("hurdle",)
    needs = "values between 0 and 1, and neither of those"
    advice = (
        "For a score out of a whole number, use beta_binomial with cbind(score, most - score). "
        'For true zeros add hurdle: "~ 1", and for a floor or a ceiling add censored.'
    )

    def __init__(self, link: Link | None = None) -> None:
        super().__init__(link)
        self.ratio, self.ratio_of = (
            ("odds ratio", "the odds of mean {outcome}") if self.link is LOGIT else ("", "")
        )

    def _shapes(self, given: Given) -> list[Term]:
        return [np.exp(given.dispersion + tail) for tail in self.link.log_tails(given.eta)]

    def log_density(self, y: Term, given: Given) -> Term:
        a, b = self._shapes(given)
        scale = gammaln(np.exp(given.dispersion)) - gammaln(a) - gammaln(b)
        return (a - 1) * np.log(y) + (b - 1) * np.log1p(-y) + scale

    def log_cdf(self, y: Term, given: Given) -> Term:
        return np.log(betainc(*self._shapes(given), y))

    def log_above(self, y: Term, given: Given) -> Term:
        return np.log(betainc(*self._shapes(given)[::-1], 1 - y))

    def outside(self, y: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
        yield y < 0, "negative"
        yield y == 0, "zero"
        yield y >= 1, "1 or more"

    def variance(self, given: Given) -> np.ndarray:
        return (mean := self.mean(given)) * (1 - mean) / (1 + np.exp(given.dispersion))

    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        return np.clip(generator.beta(*np.maximum(self._shapes(given), 1e-300)), 1e-300, 1 - 1e-16)

    def latent_variance(self, mean_outcome: float, dispersion: float) -> float:
        if self.link is not LOGIT:
            return super().latent_variance(mean_outcome, dispersion)
        return float(trigamma(mean_outcome * dispersion) + trigamma((1 - mean_outcome) * dispersion))

    def start(self, y: np.ndarray, trials: Term) -> Given:
        return Given(super().start(y, trials).eta, np.log(y.mean() * (1 - y.mean()) / y.var()))
