"""From the scale of a model's linear predictor to the scales that a reader thinks in."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from mixladder.errors import MixladderError
from mixladder.fitting.estimates import Estimates
from mixladder.model.families import FAMILIES

SCALES = ("typical", "averaged", "median")
# The trapezoid rule stays exact where a large variance defeats Gauss-Hermite.
_STEPS = np.linspace(-9, 9, 721)


def ends_of(scale: str) -> list[str]:
    """The columns that hold an estimate and its interval on a scale."""
    return [scale, "lower", "upper"] if scale == "estimate" else [scale, f"{scale}_lower", f"{scale}_upper"]


def mapped(table: pd.DataFrame, scale: str, rising: Callable[[np.ndarray], np.ndarray]) -> pd.DataFrame:
    """The table with its estimates and their intervals on one more scale."""
    pairs = zip(ends_of(scale), ends_of("estimate"), strict=True)
    with np.errstate(over="ignore"):
        return table.assign(**{new: rising(table[old].to_numpy()) for new, old in pairs})


def averaged_mean(family: str, eta: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The mean outcome over random effects that add a normal variable of this variance to η."""
    if family != "binomial":
        return np.exp(eta + variance / 2)
    weights = special.softmax(-(_STEPS**2) / 2)
    return special.expit(eta[:, None] + np.sqrt(variance)[:, None] * _STEPS) @ weights


def ratios(fit: Estimates) -> pd.DataFrame:
    """Odds or rate ratios by term: ratio, lower, upper and p. The intercept's row is the odds or the rate."""
    if not FAMILIES[fit.family].ratio:
        raise MixladderError("A Gaussian model has differences and no ratios. They are in fit.fixed.")
    table = mapped(fit.fixed, "ratio", np.exp)[[*ends_of("ratio"), "p"]]
    return table.set_axis(["ratio", "lower", "upper", "p"], axis="columns")
