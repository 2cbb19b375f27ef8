"""One row of a binomial or count outcome. These are `model.families`' formulas, for use inside a kernel."""

import numpy as np

from mixladder.engines.kernels.compiled import inlined

FAMILY_CODES = {"binomial": 0, "poisson": 1, "negative_binomial": 2}
BINOMIAL, POISSON, NEGATIVE_BINOMIAL = FAMILY_CODES.values()
_SUMMED = 32


@inlined
def row_terms(family: int, y: float, trials: float, eta: float, size: float) -> tuple[float, float, float]:
    """The log-likelihood less its constant, its derivative by η, and minus its second derivative."""
    if family == BINOMIAL:
        odds = np.exp(-abs(eta))
        chance = (1.0 if eta > 0 else odds) / (1 + odds)
        value = y * eta - trials * (max(eta, 0.0) + np.log(1 + odds))
        return value, y - trials * chance, trials * odds / (1 + odds) ** 2
    mean = np.exp(eta)
    if family == POISSON:
        return y * eta - mean, y - mean, mean
    excess = mean / size
    value = y * eta - (y + size) * np.log1p(excess)
    return value, (y - mean) / (1 + excess), (y + size) * excess / (1 + excess) ** 2


@inlined
def rising(y: float, size: float) -> tuple[float, float]:
    """Σ log(1 + m/size) for m below y, and its derivative by log size. Stirling's series sums the later terms."""
    value = slope = 0.0
    for m in range(int(min(y, _SUMMED))):
        value += np.log1p(m / size)
        slope -= m / (size + m)
    for sign, end in ((1.0, max(y, _SUMMED)), (-1.0, float(_SUMMED))):
        total, ratio = end + size, np.log1p(end / size)
        value += sign * ((total - 0.5) * ratio - end + 1 / (12 * total))
        slope += sign * (size * ratio - (total - 0.5) * end / total - size / (12 * total**2))
    return value, slope
