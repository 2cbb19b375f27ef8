"""The tests of one level's values: skew, tails and spread and, for counts, dispersion and zeros."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from mixladder.diagnostics.checks import FEWEST_VALUES, Departure, Level
from mixladder.diagnostics.covariates import Covariate
from mixladder.families import Family, Given

LARGE_SKEW = 0.5
LARGE_KURTOSIS = 1.0  # in excess of the normal's 3, either way
LARGE_RATIO = 1.5
SMALLEST_SHARE = 0.005  # in a large sample, the noise of a tiny band would otherwise set the ratio
LARGE_DISPERSION = 1.25  # or its reciprocal
LARGE_ZERO_RATIO = 1.1
LARGE_ZERO_SHARE = 0.01  # of the rows
SMALLEST_EXPECTED = 0.01  # keeps the ratio finite where no zero is expected


def skew_and_kurtosis(values: np.ndarray) -> tuple[float, float]:
    """The kurtosis is that in excess of the normal's. Both are NaN for a constant."""
    centred = values - values.mean()
    squares = centred * centred
    if not (variance := squares.mean()) > 0:
        return math.nan, math.nan
    third, fourth = squares @ centred / len(values), squares @ squares / len(values)
    return float(third / variance**1.5), float(fourth / variance**2 - 3)


def shape(level: Level) -> Iterator[Departure]:
    """The tests take the number of independent values, which for residuals is not their count."""
    skew = kurtosis = skew_p = kurtosis_p = math.nan
    if level.independent >= FEWEST_VALUES:
        skew, kurtosis = skew_and_kurtosis(level.values)
        skew_p = 2 * float(special.ndtr(-abs(_skew_score(skew, level.independent))))
        kurtosis_p = 2 * float(special.ndtr(-abs(_kurtosis_score(kurtosis, level.independent))))
    side, weight = "right" if skew > 0 else "left", "heavy" if kurtosis > 0 else "light"
    yield Departure("skew", skew, skew_p, abs(skew) > LARGE_SKEW, f"skewed to the {side}")
    yield Departure("tails", kurtosis, kurtosis_p, abs(kurtosis) > LARGE_KURTOSIS, f"{weight}-tailed")


def _skew_score(skew: float, n: float) -> float:
    """D'Agostino's transformation of the sample skewness of n normal values to a standard normal."""
    scaled = skew * math.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    kurtosis = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    w2 = math.sqrt(2 * (kurtosis - 1)) - 1
    return math.asinh(scaled * math.sqrt((w2 - 1) / 2)) / math.sqrt(math.log(w2) / 2)


def _kurtosis_score(excess: float, n: float) -> float:
    """Anscombe and Glynn's transformation of the sample kurtosis of n normal values to a standard normal."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    scaled = (excess + 6 / (n + 1)) / math.sqrt(variance)
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= math.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / skew * (2 / skew + math.sqrt(1 + 4 / skew**2))
    base = 1 + scaled * math.sqrt(2 / (a - 4))
    if base <= 0:  # flatter than the approximating distribution can be
        return -math.inf
    return (1 - 2 / (9 * a) - math.cbrt((1 - 2 / a) / base)) / math.sqrt(2 / (9 * a))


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
    return float(ratio), float(
        special.fdtrc(between_df, within_df, between / between_df / (within / within_df))
    )


def is_counted(family: Family, given: Given) -> bool:
    """A single trial can be neither overdispersed nor zero too often, and nor can a category."""
    return not family.censored and (family.counts or (family.has_trials and bool(np.max(given.trials) > 1)))


def _two_sided(lower: float, upper: float) -> float:
    return float(min(1.0, 2 * lower, 2 * upper))


def dispersion(family: Family, y: np.ndarray, given: Given, residuals: np.ndarray) -> Departure:
    """The size is Pearson's ratio. Its tail is long for small counts, so the test is of the quantile residuals."""
    variance, total = family.variance(given), residuals @ residuals
    ratio = float(
        np.mean((y - given.trials * family.mean(given))[variance > 0] ** 2 / variance[variance > 0])
    )
    p = _two_sided(special.chdtr(len(y), total), special.chdtrc(len(y), total))
    if total > len(y):
        return Departure("dispersion", ratio, p, ratio > LARGE_DISPERSION, "overdispersed")
    return Departure("dispersion", ratio, p, ratio < 1 / LARGE_DISPERSION, "underdispersed")


def zeros(family: Family, y: np.ndarray, given: Given) -> Departure:
    """The rows' chances of zero differ, so a binomial test at their mean errs on the quiet side."""
    rows, seen = len(y), int((y == 0).sum())
    chance = float(np.exp(family.log_density(np.zeros(rows), given)).mean())
    expected = chance * rows
    p = _two_sided(special.bdtr(seen, rows, chance), special.bdtrc(seen - 1, rows, chance))
    fewer, more = sorted([seen, expected])
    large = more > LARGE_ZERO_RATIO * fewer and more - fewer > LARGE_ZERO_SHARE * rows
    finding = "too often zero" if seen > expected else "too seldom zero"
    return Departure("zeros", seen / max(expected, SMALLEST_EXPECTED), p, large, finding)
