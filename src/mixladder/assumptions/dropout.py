"""Who left a study early, and whether they differed from the others at their first visit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from mixladder.data.groups import groups_of
from mixladder.inference.adjustment import adjusted_p
from mixladder.syntax.evaluate import require_columns
from mixladder.syntax.labels import as_labels, is_number

MOST_LEVELS = 8
NEARLY = 0.9
_COLUMNS = ("variable", "level", "stayed", "left", "standardised_difference", "p")


@dataclass(frozen=True)
class Dropout:
    subjects: int
    left: int
    last_time: (
        float | None
    )  # where subjects start together on one schedule, those who left were not seen then
    usual_span: float  # elsewhere, they were followed for clearly less than this, the median
    baseline: pd.DataFrame
    """`variable`, `level` (of labels), the mean or share of those who `stayed` and `left`, their
    `standardised_difference`, and its `p` and `p_holm`. Empty if either group has under two subjects."""
    compared: int  # the subjects in that comparison


def _measures(first: pd.DataFrame) -> Iterator[tuple[str, str | None, np.ndarray]]:
    for name in first.columns:
        if is_number(column := first[name]):
            yield name, None, column.to_numpy(dtype=float, na_value=np.nan)
            continue
        labels = as_labels(column).cat.remove_unused_categories()
        levels = labels.value_counts(sort=False).nlargest(MOST_LEVELS).sort_index().index
        for level in levels[1:] if len(levels) == 2 else levels:
            yield name, level, np.where(labels.isna(), np.nan, labels == level)


def _compare(values: np.ndarray, left: np.ndarray, entry: np.ndarray) -> tuple[float, ...] | None:
    """Welch's test, among those who entered at one time. Shares get the pooled variance: a group's is often zero."""
    known = ~np.isnan(values)
    values, left, entry = values[known], left[known], pd.factorize(entry[known])[0]
    sizes = np.bincount(left, minlength=2)
    if sizes.min() < 2:
        return None
    is_share = np.isin(values, (values.min(), values.max())).all()
    own, leaving = (each - (np.bincount(entry, each) / np.bincount(entry))[entry] for each in (values, left))
    if np.ptp(own) <= 1e-12 * np.abs(values).max() or not leaving.any():
        return None
    # The slope on having left. With one time of entry it is the difference of the two means.
    weights = leaving / (leaving @ leaving)
    difference = weights @ own
    errors = own - difference * leaving
    variances = np.full(2, own.var(ddof=1)) if is_share else np.bincount(left, errors**2) / (sizes - 1)
    parts = variances * np.bincount(left, weights**2)
    if not parts.any():
        return None
    df = np.inf if is_share else parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()
    p = 2 * stdtr(df, -abs(difference) / np.sqrt(parts.sum()))
    stayed = values.mean() - difference * left.mean()
    return stayed, stayed + difference, difference / np.sqrt(variances.mean()), p


def _baseline(first: pd.DataFrame, left: np.ndarray, entry: np.ndarray) -> pd.DataFrame:
    rows = [
        (name, level, *compared)
        for name, level, values in _measures(first)
        if (compared := _compare(values, left, entry))
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"variable": "str", "level": "str"})
    return table.assign(p_holm=adjusted_p(table, "holm"))


def dropout(data: pd.DataFrame, subject: str | Sequence[str], time: str, columns: Sequence[str]) -> Dropout:
    """Compare `columns` at the first visit between those who left and those who stayed. Each row is a visit.

    On a shared schedule, each is compared with those who were first seen at the same time.
    """
    keys = [subject] if isinstance(subject, str) else list(subject)
    require_columns([*keys, time, *columns], data.columns)
    data = data.dropna(subset=[*keys, time])
    subjects, times = groups_of(data, keys), data[time].to_numpy(dtype=float)
    starts, ends = subjects.summarise(times, "min"), subjects.summarise(times, "max")
    first = np.empty(subjects.count, dtype=int)
    at_start = np.flatnonzero(times == subjects.spread(starts))
    first[subjects.codes[at_start]] = at_start
    scheduled = data[time].nunique() <= 2 * subjects.sizes.max()
    together, usual = scheduled and np.mean(starts == times.min()) >= 0.5, float(np.median(ends - starts))
    # A cohort that was followed for the usual span has not left, wherever that ends.
    left = (ends < times.max()) & (together | (ends - starts < NEARLY * usual))
    compared = starts < times.max() if scheduled else np.ones(subjects.count, dtype=bool)
    entry = starts[compared] if scheduled else np.zeros(subjects.count)
    baseline = _baseline(data[list(columns)].iloc[first[compared]], left[compared], entry)
    last_time = float(times.max()) if together else None
    return Dropout(subjects.count, int(left.sum()), last_time, usual, baseline, int(compared.sum()))
