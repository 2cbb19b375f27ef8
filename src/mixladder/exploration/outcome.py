"""The outcome on the scale on which its means make sense: as it is, as a proportion, or as a rate."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mixladder.data.groups import values_of
from mixladder.data.sample import Sample
from mixladder.families import Family, family_of
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.functions import numbers
from mixladder.syntax.labels import as_labels, is_number
from mixladder.syntax.parser import parse
from mixladder.wording.labels import column_label


def family_in(sample: Sample) -> Family:
    return family_of(sample.spec.family, sample.spec.link)


def observed_outcome(data: pd.DataFrame, sample: Sample, name: str | None = None) -> pd.Series:
    """1 or 0 for yes or no, a category's number, successes over trials, or a count over its exposure.

    `name` is a column to take in place of the outcome's.
    """
    column = data[name or sample.outcome]
    if sample.event is not None:
        return (as_labels(column) == sample.event).astype(float).where(column.notna())
    if not is_number(column):
        return pd.Series(values_of(column) + 1, column.index)
    if sample.trials in data:
        return column / data[sample.trials].where(data[sample.trials] > 0)
    if sample.offset and family_in(sample).counts:
        return column / np.exp(numbers(evaluate(parse(sample.offset), data)))
    return column


def wilson(share: pd.Series, count: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Wilson's 95% interval for a share of independent trials, which keeps its width at 0 and 1."""
    pull = ndtri(0.975) ** 2 / count
    middle, margin = share + pull / 2, (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return ((middle - margin) / (1 + pull)).clip(0, share), ((middle + margin) / (1 + pull)).clip(share, 1)


def within_range(means: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """`growth.group_means` with intervals that stay where the outcome can be.

    They are Wilson's for yes or no, and otherwise t intervals on the scale of the family's link.
    """
    family, mean = family_in(sample), means["mean"]
    if family.normal or family.ordered:
        return means
    if sample.event is not None:
        lower, upper = wilson(mean, means["count"])
        return means.assign(lower=lower, upper=upper)
    with np.errstate(all="ignore"):  # a mean at the edge of the range has no interval
        centre = family.link(mean.to_numpy())
        half = (means["upper"] - mean).to_numpy() / family.link.slope(centre)
        return means.assign(
            lower=family.link.inverse(centre - half), upper=family.link.inverse(centre + half)
        )


def outcome_labels(sample: Sample) -> tuple[str, str]:
    """What `observed_outcome` is called, and its mean."""
    label = column_label(str(sample.outcome), sample)
    if sample.event is not None:
        return f"{label}: {sample.event}", f"Proportion with {label}: {sample.event}"
    if sample.columns[str(sample.outcome)].levels:
        label = f"category of {label}"
    elif sample.trials:
        label += f" / {column_label(sample.trials, sample)}"
    elif sample.offset and family_in(sample).counts:
        label += " per unit of exposure"
    return label, f"Mean {label}"
