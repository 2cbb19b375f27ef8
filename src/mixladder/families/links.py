"""Links between a mean and its linear predictor η."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mixladder.families.expressions import Program, Term, derivative, variable
from mixladder.families.functions import expit, log_complement, log_expit, log_ndtr, special


@dataclass(frozen=True)
class Link:
    name: str
    scale: str  # η's scale in tables
    words: str  # and in a sentence
    function: Callable[[Term], Term]
    inverse: Callable[[Term], Term]

    def __call__(self, mean: Term) -> Term:
        return self.function(mean)

    def slope(self, eta: Term) -> np.ndarray:
        """The derivative of the mean by η."""
        [slope] = Program([derivative(self.inverse(variable("eta")), "eta")])({"eta": eta})
        return slope + np.zeros_like(eta)


@dataclass(frozen=True)
class ProbabilityLink(Link):
    """Its inverse is the distribution function F of a latent error."""

    log_tails: Callable[[Term], tuple[Term, Term]]  # log F and log(1 - F)
    log_between: Callable[
        [Term, Term, Term], Term
    ]  # log(F(upper - η) - F(lower - η)), from lower, upper and η
    variance: float  # the error's
    ratio: str = ""  # the name of exp(coefficient)


def _logistic_tails(eta: Term) -> tuple[Term, Term]:
    below = log_expit(eta)
    return below, below - eta


def _logistic_between(lower: Term, upper: Term, eta: Term) -> Term:
    return log_expit(upper - eta) + log_expit(eta - lower) + log_complement(lower - upper)


def _normal_between(lower: Term, upper: Term, eta: Term) -> Term:
    # The interval is reflected into the lower tail, where the logarithm of F keeps its digits.
    middle, half = -np.absolute((lower + upper) / 2 - eta), (upper - lower) / 2
    larger = log_ndtr(middle + half)
    return larger + log_complement(log_ndtr(middle - half) - larger)


def _hazard(eta: Term) -> Term:
    return np.exp(np.minimum(eta, 100.0))


def _extreme_between(lower: Term, upper: Term, eta: Term) -> Term:
    return log_complement(_hazard(lower - eta) - _hazard(upper - eta)) - _hazard(lower - eta)


IDENTITY = Link("identity", "outcome", "", lambda mean: mean, lambda eta: eta)
LOG = Link("log", "log", "log", np.log, np.exp)
LOGIT = ProbabilityLink(
    "logit",
    "log_odds",
    "log odds",
    special("logit"),
    expit,
    _logistic_tails,
    _logistic_between,
    variance=np.pi**2 / 3,
    ratio="odds ratio",
)
PROBIT = ProbabilityLink(
    "probit",
    "probit",
    "probit",
    special("ndtri"),
    lambda eta: np.exp(log_ndtr(eta)),
    lambda eta: (log_ndtr(eta), log_ndtr(-eta)),
    _normal_between,
    variance=1.0,
)
CLOGLOG = ProbabilityLink(
    "cloglog",
    "cloglog",
    "complementary log-log",
    lambda mean: np.log(-np.log1p(-mean)),
    lambda eta: -np.expm1(-_hazard(eta)),
    lambda eta: (log_complement(-_hazard(eta)), -_hazard(eta)),
    _extreme_between,
    variance=np.pi**2 / 6,
    ratio="hazard ratio",
)
PROBABILITY_LINKS = (LOGIT, PROBIT, CLOGLOG)
