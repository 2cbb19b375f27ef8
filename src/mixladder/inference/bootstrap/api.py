"""The parametric bootstrap from Python."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.wald import CONFIDENCE
from mixladder.inference.bootstrap import resampling
from mixladder.inference.bootstrap.percentiles import BootstrapTest, percentile_intervals, ratio_test
from mixladder.inference.bootstrap.refits import full_refit, own_quantities
from mixladder.progress import with_progress

MOST_REPLICATES = 1_000_000


@dataclass(frozen=True)
class Bootstrap:
    intervals: pd.DataFrame  # see `percentile_intervals`
    draws: pd.DataFrame  # a row for each replicate, NaN if its refit failed, and a column for each quantity


def _numbers(replicates: int, seed: int) -> Iterable[int]:
    if not isinstance(replicates, Integral) or not 1 <= replicates <= MOST_REPLICATES:
        raise MixladderError(
            f"replicates is {replicates!r}, and must be a whole number from 1 to {MOST_REPLICATES:,}."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise MixladderError(f"seed is {seed!r}, and must be a whole number, 0 or more.")
    return with_progress(range(1, replicates + 1), "Bootstrap")


def bootstrap(
    fit: Fit,
    replicates: int = 1000,
    *,
    seed: int = 1,
    statistic: Callable[[Fit], Any] | None = None,
    level: float = CONFIDENCE,
) -> Bootstrap:
    """Draw outcomes from the fit, refit each, and give percentile intervals.

    They are for the fixed effects, standard deviations, correlations, ICC and R², or else for `statistic`: a
    function from a Fit to a number, a Series or a mapping of numbers.
    """
    fit.require_usable()
    numbers = _numbers(replicates, seed)
    if statistic is None:
        estimates, draws = own_quantities(fit), resampling.draw_quantities(fit, numbers, seed)
    else:
        estimates = pd.Series(statistic(fit), dtype=float)
        refits = (full_refit(fit, y) for y in resampling.simulations(fit, numbers, seed, ()))
        rows = [pd.Series(statistic(each) if each else None, dtype=float) for each in refits]
        draws = pd.DataFrame(
            [row.reindex(estimates.index).to_numpy() for row in rows], columns=estimates.index
        )
    return Bootstrap(percentile_intervals(estimates, draws, level), draws)


def bootstrap_test(smaller: Fit, larger: Fit, replicates: int = 1000, *, seed: int = 1) -> BootstrapTest:
    """The likelihood-ratio test of nested models, against outcomes drawn from the smaller. Both are refitted by ML."""
    numbers = _numbers(replicates, seed)
    smaller, larger = (fit.refit(method="ml") for fit in (smaller, larger))
    smaller.require_usable("The smaller model")
    larger.require_usable("The larger model")
    resampling.require_nested(smaller, larger)
    return ratio_test(
        smaller.deviance - larger.deviance, resampling.draw_ratios(smaller, larger, numbers, seed)
    )
