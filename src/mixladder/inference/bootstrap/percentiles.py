"""Intervals and p-values from the replicates of a bootstrap."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixladder.fitting.wald import CONFIDENCE
from mixladder.inference.comparison.likelihood_ratio import NO_GAIN, gain

LABELS = ["kind", "group", "term", "term2"]  # of a quantity


class BootstrapTest(NamedTuple):
    statistic: float  # the fall in deviance
    p: float
    p_error: float  # the standard error of p that is due to the number of replicates
    replicates: int  # those in which both models could be fitted
    failed: int


def percentile_intervals(
    estimates: pd.Series, draws: pd.DataFrame, level: float = CONFIDENCE
) -> pd.DataFrame:
    """By quantity: estimate, se, bias, lower, upper, and the number of replicates that gave it a value."""
    lower, upper = draws.quantile([(1 - level) / 2, (1 + level) / 2]).to_numpy()
    columns = {
        "estimate": estimates.to_numpy(),
        "se": draws.std().to_numpy(),
        "bias": draws.mean().to_numpy() - estimates.to_numpy(),
        "lower": lower,
        "upper": upper,
        "replicates": draws.count().to_numpy(),
    }
    return pd.DataFrame(columns, index=estimates.index)


def ratio_test(statistic: float, draws: np.ndarray) -> BootstrapTest:
    """The data count as one more replicate, so that p is never zero."""
    statistic, kept = gain(statistic), draws[np.isfinite(draws)]
    p = (1 + int((kept >= statistic - NO_GAIN).sum())) / (1 + len(kept)) if len(kept) else np.nan
    return BootstrapTest(
        statistic, p, (p * (1 - p) / (1 + len(kept))) ** 0.5, len(kept), len(draws) - len(kept)
    )
