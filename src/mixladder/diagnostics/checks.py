"""What a check looks at, what it finds, and how a finding becomes a verdict."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mixladder.diagnostics.covariates import Covariate

RESIDUAL = "Residual"  # the group of the rows' own residuals, as in the variance components
FEWEST_VALUES = 8
ALARM_RATE = 0.01  # the chance that a true model raises any concern, shared among its checks
HINT_RATE = 0.05

type Verdict = Literal["fine", "slight", "possible", "concern", "too few"]


@dataclass(frozen=True)
class Level:
    """The rows' residuals or one random effect, scaled to be standard normal if the model is true."""

    group: str
    term: str | None  # None for the rows
    values: np.ndarray
    independent: float  # how many independent values they are worth
    covariates: tuple[Covariate, ...]  # one entry in each for each value


@dataclass(frozen=True)
class Departure:
    """How far one level is from one assumption."""

    check: str
    size: float
    p: float  # NaN when there are too few values to tell
    large: bool  # whether the size is past the check's threshold
    finding: str  # what to call it if it is real, such as "skewed to the right"
    against: str | None = None  # the covariate, for a check that has one


def verdict(departure: Departure, checks: int, p_given_past: float = 0.0) -> Verdict:
    """A concern is both large and beyond chance, allowing for the number of `checks` on the model.

    `p_given_past` is that of a second test, which subjects who leave cannot mislead. It must agree.
    """
    if np.isnan(departure.p):
        return "too few"
    if p_given_past >= HINT_RATE:
        return "fine"
    if departure.p * checks < ALARM_RATE:
        return "concern" if departure.large else "slight"
    return "possible" if departure.large and departure.p < HINT_RATE else "fine"
