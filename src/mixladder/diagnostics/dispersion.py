"""Whether counts vary more than their family allows, and whether too many are zero."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from mixladder.diagnostics.checks import Departure
from mixladder.fitting.fit import Fit

LARGE_DISPERSION = 1.25  # or its reciprocal
LARGE_ZERO_RATIO = 1.1
LARGE_ZERO_SHARE = 0.01  # of the rows
SMALLEST_EXPECTED = 0.01  # keeps the ratio finite where no zero is expected


def count_departures(fit: Fit, eta: np.ndarray, quantile_residuals: np.ndarray) -> Iterator[Departure]:
    """`eta` includes drawn random effects. A single trial can be neither overdispersed nor zero too often."""
    if fit.family != "binomial" or np.max(fit.design.response.trials) > 1:
        yield _dispersion(fit, eta, quantile_residuals)
        yield _zeros(fit, eta)


def _two_sided(lower: float, upper: float) -> float:
    return float(min(1.0, 2 * lower, 2 * upper))


def _dispersion(fit: Fit, eta: np.ndarray, residuals: np.ndarray) -> Departure:
    """The size is Pearson's ratio. Its tail is long for small counts, so the test is of the quantile residuals."""
    family, trials = fit.design.family, fit.design.response.trials
    mean = family.mean(eta)
    variance = family.variance(mean, trials, fit.dispersion)
    ratio = float(np.mean((fit.design.y - trials * mean)[variance > 0] ** 2 / variance[variance > 0]))
    total = residuals @ residuals
    p = _two_sided(special.chdtr(fit.n, total), special.chdtrc(fit.n, total))
    if total > fit.n:
        return Departure("dispersion", ratio, p, ratio > LARGE_DISPERSION, "overdispersed")
    return Departure("dispersion", ratio, p, ratio < 1 / LARGE_DISPERSION, "underdispersed")


def _zeros(fit: Fit, eta: np.ndarray) -> Departure:
    """The rows' chances of zero differ, so a binomial test at their mean errs on the quiet side."""
    design = fit.design
    chance = float(
        np.exp(design.family.loglik(np.zeros(fit.n), eta, design.response.trials, fit.dispersion)).mean()
    )
    zeros, expected = int((design.y == 0).sum()), chance * fit.n
    p = _two_sided(special.bdtr(zeros, fit.n, chance), special.bdtrc(zeros - 1, fit.n, chance))
    fewer, more = sorted([zeros, expected])
    large = more > LARGE_ZERO_RATIO * fewer and more - fewer > LARGE_ZERO_SHARE * fit.n
    finding = "too often zero" if zeros > expected else "too seldom zero"
    return Departure("zeros", zeros / max(expected, SMALLEST_EXPECTED), p, large, finding)
