"""Skew and tails. The tests take the number of independent values, which for residuals is not their count."""

import math
from collections.abc import Iterator

from mixladder.diagnostics.checks import FEWEST_VALUES, Departure, Level

LARGE_SKEW = 0.5
LARGE_KURTOSIS = 1.0  # in excess of the normal's 3, either way


def shape(level: Level) -> Iterator[Departure]:
    centred = level.values - level.values.mean()
    squares = centred * centred
    variance = squares.mean()
    skew = kurtosis = skew_p = kurtosis_p = math.nan
    if level.independent >= FEWEST_VALUES and variance > 0:
        skew = float(squares @ centred / len(centred) / variance**1.5)
        kurtosis = float(squares @ squares / len(centred) / variance**2 - 3)
        skew_p = _two_sided(_skew_score(skew, level.independent))
        kurtosis_p = _two_sided(_kurtosis_score(kurtosis, level.independent))
    side, weight = "right" if skew > 0 else "left", "heavy" if kurtosis > 0 else "light"
    yield Departure("skew", skew, skew_p, abs(skew) > LARGE_SKEW, f"skewed to the {side}")
    yield Departure("tails", kurtosis, kurtosis_p, abs(kurtosis) > LARGE_KURTOSIS, f"{weight}-tailed")


def _two_sided(score: float) -> float:
    return math.erfc(abs(score) / math.sqrt(2))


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
