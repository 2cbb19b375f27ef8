"""Zero inflation, hurdles and censoring, each of which makes a new family of a suitable one."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mixladder.families.expressions import Term, where
from mixladder.families.family import Family, Given, normal_average
from mixladder.families.functions import expit, log_complement, log_expit

_LARGEST_COUNT = 2.0**52  # beyond it, floating point has gaps between whole numbers
_INSIDE = 0.5  # is in the support of every continuous family that has a hurdle


class Wrapper(Family):
    """It answers as its base does, wherever it has no answer of its own."""

    def __init__(self, base: Family) -> None:
        self.base, self.link = base, base.link
        for name, usual in vars(Family).items():
            if isinstance(usual, str | bool | tuple) and not name.startswith("_"):
                setattr(self, name, getattr(base, name))
        self.name, self.exact = base.name, False

    def outside(self, y: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
        return self.base.outside(y)

    def latent_variance(self, mean_outcome: float, dispersion: float) -> float:
        return self.base.latent_variance(mean_outcome, dispersion)


class TwoPart(Wrapper):
    """A value is zero with the log-odds `given.zero`, and otherwise comes from the base family."""

    def _log_reach(self, given: Given) -> Term:
        """The logarithm of the share of the base's distribution that the second part draws from."""
        return 0.0

    def log_above(self, y: Term, given: Given) -> Term:
        return self.base.log_above(y, given) - self._log_reach(given) + log_expit(-given.zero)

    def _weight(self, given: Given) -> np.ndarray:
        return expit(-given.zero) * np.exp(-self._log_reach(given))

    def mean(self, given: Given) -> np.ndarray:
        return self._weight(given) * self.base.mean(given)

    def variance(self, given: Given) -> np.ndarray:
        weight, mean = self._weight(given), self.base.mean(given) * (given.trials if self.has_trials else 1)
        return weight * (self.base.variance(given) + (1 - weight) * mean**2)

    def averaged_mean(self, given: Given, variance: Term, zero_variance: Term = 0.0) -> np.ndarray:
        second = normal_average(
            lambda shift: self.mean(given._replace(eta=given.eta + shift, zero=-np.inf)), variance
        )
        return second * normal_average(lambda shift: expit(-given.zero - shift), zero_variance)

    def _draw_second(self, given: Given, generator: Generator) -> np.ndarray:
        return self.base.draw(given, generator)

    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        second = self._draw_second(given, generator)
        return np.where(generator.random(np.shape(second)) < expit(given.zero), 0.0, second)

    def start(self, y: np.ndarray, trials: Term) -> Given:
        filled = np.where(y > 0, y, np.median(y[y > 0]))
        share = np.clip(np.mean(y == 0) / (1 if self.zero_part == "hurdle" else 2), 0.01, 0.99)
        given = self.base.start(np.minimum(filled, trials) if self.has_trials else filled, trials)
        return given._replace(zero=np.log(share / (1 - share)))


class ZeroInflated(TwoPart):
    def __init__(self, base: Family) -> None:
        super().__init__(base)
        self.zero_part = "zero_inflation"

    @property
    def title(self) -> str:
        return f"zero-inflated {self.base.title}"

    def log_density(self, y: Term, given: Given) -> Term:
        usual, none = self.base.log_density(y, given), self.base.log_density(0.0, given)
        return where(y > 0, usual, given.zero - log_expit(given.zero - none)) + log_expit(-given.zero)


class Hurdle(TwoPart):
    def __init__(self, base: Family) -> None:
        super().__init__(base)
        self.zero_part = "hurdle"

    @property
    def title(self) -> str:
        return f"hurdle {self.base.title}"

    def _log_reach(self, given: Given) -> Term:
        return log_complement(self.base.log_density(0.0, given)) if self.discrete else 0.0

    def log_density(self, y: Term, given: Given) -> Term:
        usual = self.base.log_density(y if self.discrete else where(y > 0, y, _INSIDE), given)
        return where(y > 0, usual - self._log_reach(given), given.zero) + log_expit(-given.zero)

    def cdf_below(self, y: Term, given: Given) -> np.ndarray:
        return np.where(y > 0, super().cdf_below(y, given), 0.0)

    def outside(self, y: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
        return ((wrong & (y != 0), kind) for wrong, kind in self.base.outside(y))

    @np.errstate(all="ignore")
    def _draw_second(self, given: Given, generator: Generator) -> np.ndarray:
        """A count of zero is drawn again by inversion, since trying until it is not might take for ever."""
        y = self.base.draw(given, generator)
        if not self.discrete or not (again := y == 0).any():
            return y
        own = Given(*(None if field is None else np.broadcast_to(field, y.shape)[again] for field in given))
        target = self._log_reach(own) - generator.exponential(size=again.sum())
        low, high = np.zeros(len(target)), np.ones(len(target))
        while (short := (self.base.log_above(high, own) > target) & (high < _LARGEST_COUNT)).any():
            low, high = np.where(short, high, low), np.where(short, 2 * high, high)
        while (high - low > 1).any():
            middle = np.ceil((low + high) / 2)
            short = self.base.log_above(middle, own) > target
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        y[again] = high
        return y


class Censored(Wrapper):
    """A value at or past `given.below` or `given.above` is known only to be so. Its moments are those of the base."""

    def __init__(self, base: Family) -> None:
        super().__init__(base)
        self.censored = True

    @property
    def title(self) -> str:
        return f"censored {self.base.title}"

    @np.errstate(all="ignore")
    def log_density(self, y: Term, given: Given) -> Term:
        # Every branch is given a value in the support, so that PyTensor's gradient of none is NaN.
        seen = np.minimum(np.maximum(y, given.below), given.above)
        high = y >= given.above
        above = self.base.log_above(seen - where(high, float(self.discrete), 0.0), given)
        inside = where(high, above, self.base.log_density(seen, given))
        return where(y <= given.below, self.base.log_cdf(seen, given), inside)

    def cdf(self, y: Term, given: Given) -> np.ndarray:
        return np.where(y >= given.above, 1.0, self.base.cdf(np.maximum(y, given.below), given))

    def cdf_below(self, y: Term, given: Given) -> np.ndarray:
        return np.where(y <= given.below, 0.0, self.base.cdf_below(np.minimum(y, given.above), given))

    def mean(self, given: Given) -> np.ndarray:
        return self.base.mean(given)

    def averaged_mean(self, given: Given, variance: Term, zero_variance: Term = 0.0) -> np.ndarray:
        return self.base.averaged_mean(given, variance, zero_variance)

    def variance(self, given: Given) -> np.ndarray:
        return self.base.variance(given)

    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        return np.clip(self.base.draw(given, generator), given.below, given.above)

    def start(self, y: np.ndarray, trials: Term) -> Given:
        return self.base.start(y, trials)
