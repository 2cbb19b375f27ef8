"""Ordered categories, coded from 0, with P(y ≤ k) = F(threshold k - η)."""

from typing import Any

import numpy as np
from numpy.random import Generator

from mixladder.families.expressions import Term
from mixladder.families.family import Family, Given
from mixladder.families.links import LOGIT, PROBABILITY_LINKS, Link

FAR = 1e4  # stands for the infinite thresholds at the two ends


class Ordinal(Family):
    name, links, censorable = "ordinal", PROBABILITY_LINKS, False
    discrete = ordered = fixed_scale = True
    mean_name, mean_label = "expected category", "Expected category of {outcome}"

    def __init__(self, link: Link | None = None) -> None:
        super().__init__(link)
        self.ratio, self.ratio_of = (
            ("odds ratio", "the odds of a higher {outcome}") if self.link is LOGIT else ("", "")
        )

    @property
    def title(self) -> str:
        return f"ordinal (cumulative {self.link.name})"

    def _cuts(self, y: Term, thresholds: Term) -> tuple[Term, Term]:
        """The thresholds below and above each row's category."""
        if isinstance(thresholds, tuple):  # They are the inputs of a program already.
            return thresholds
        count = thresholds.shape[-1]
        each = np.arange(count) if isinstance(thresholds, np.ndarray) else _tensor_range(count)
        code = (np.asarray(y) if np.isscalar(y) else y)[..., None]
        lower, upper = (((each <= k) * (each >= k) * thresholds).sum(axis=-1) for k in (code - 1, code))
        return lower - FAR * (y < 1), upper + FAR * (count <= y)

    def inputs(self, y: Term, given: Given) -> dict[str, Any]:
        lower, upper = self._cuts(y, given.thresholds)
        return super().inputs(y, given) | {"lower": lower, "upper": upper}

    def log_density(self, y: Term, given: Given) -> Term:
        return self.link.log_between(*self._cuts(y, given.thresholds), given.eta)

    def log_cdf(self, y: Term, given: Given) -> Term:
        return self.link.log_tails(self._cuts(y, given.thresholds)[1] - given.eta)[0]

    def _cumulative(self, given: Given) -> np.ndarray:
        return self.link.inverse(given.thresholds - np.asarray(given.eta)[..., None])

    def probabilities(self, given: Given) -> np.ndarray:
        """Those of the categories, along a new last axis."""
        return np.diff(self._cumulative(given), prepend=0.0, append=1.0)

    def mean(self, given: Given) -> np.ndarray:
        return (1 - self._cumulative(given)).sum(axis=-1)

    def variance(self, given: Given) -> np.ndarray:
        chances = self.probabilities(given)
        return chances @ np.arange(chances.shape[-1]) ** 2 - self.mean(given) ** 2

    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        cumulative = self._cumulative(given)
        return np.asarray((cumulative < generator.random((*cumulative.shape[:-1], 1))).sum(axis=-1), float)

    def latent_variance(self, mean_outcome: float, dispersion: float) -> float:
        return self.link.variance

    def start(self, y: np.ndarray, trials: Term) -> Given:
        return Given(
            np.zeros(len(y)), thresholds=self.link(np.bincount(y.astype(int)).cumsum()[:-1] / len(y))
        )


def _tensor_range(count: Any) -> Any:
    import pytensor.tensor as pt

    return pt.arange(count)
