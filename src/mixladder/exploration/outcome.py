"""The outcome on the scale on which its means make sense: as it is, as a proportion, or as a rate."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from mixladder.data.sample import Sample
from mixladder.exploration.shares import wilson
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.functions import numbers
from mixladder.syntax.labels import as_labels
from mixladder.syntax.parser import parse


def observed_outcome(data: pd.DataFrame, sample: Sample) -> pd.Series:
    """1 or 0 for yes or no, successes over trials, or a count over its exposure. Missing where it has no value."""
    column = data[str(sample.outcome)]
    if sample.event is not None:
        return (as_labels(column) == sample.event).astype(float).where(column.notna())
    if sample.trials:
        return column / data[sample.trials].where(data[sample.trials] > 0)
    if sample.offset and sample.family in ("poisson", "negative_binomial"):
        return column / np.exp(numbers(evaluate(parse(sample.offset), data)))
    return column


def within_range(means: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """`growth.group_means` with intervals that stay where the outcome can be.

    They are Wilson's for yes or no, and t intervals on the logit or log scale for proportions and counts.
    """
    mean, margin, size = means["mean"], means["upper"] - means["mean"], means["count"]
    if sample.family == "gaussian":
        return means
    if sample.event is not None:
        lower, upper = wilson(mean, size)
        return means.assign(lower=lower, upper=upper)
    if sample.family == "binomial":
        half = margin / (mean * (1 - mean))
        return means.assign(lower=expit(logit(mean) - half), upper=expit(logit(mean) + half))
    return means.assign(lower=mean * np.exp(-margin / mean), upper=mean * np.exp(margin / mean))
