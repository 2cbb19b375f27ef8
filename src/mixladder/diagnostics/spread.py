"""Unequal spread: Levene's test across the bands of each covariate."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import fdtrc

from mixladder.diagnostics.checks import FEWEST_VALUES, Departure, Level
from mixladder.diagnostics.covariates import Covariate

LARGE_RATIO = 1.5
SMALLEST_SHARE = 0.005  # in a large sample, the noise of a tiny band would otherwise set the ratio


def spread(level: Level) -> Iterator[Departure]:
    for covariate in level.covariates:
        ratio, p = _levene(level, covariate)
        yield Departure("spread", ratio, p, ratio > LARGE_RATIO, "unequally spread", covariate.name)


def _levene(level: Level, covariate: Covariate) -> tuple[float, float]:
    """The widest band's mean absolute deviation over the narrowest's, and the p-value for equality."""
    distances = np.abs(level.values - covariate.means(level.values)[covariate.bands])
    used = covariate.counts >= max(FEWEST_VALUES, SMALLEST_SHARE * len(distances))
    counts = covariate.counts[used]
    means, mean_squares = covariate.means(distances)[used], covariate.means(distances**2)[used]
    between_df = len(counts) - 1
    within_df = counts.sum() * level.independent / len(distances) - len(counts)
    within = counts @ (mean_squares - means**2)
    if between_df < 1 or within_df < 1 or within <= 0:
        return math.nan, math.nan
    between = counts @ (means - np.average(means, weights=counts)) ** 2
    ratio = means.max() / means.min() if means.min() > 0 else math.inf
    return float(ratio), float(fdtrc(between_df, within_df, between / between_df / (within / within_df)))
