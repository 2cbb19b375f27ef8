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
_COLUMNS = ("variable", "level", "stayed", "left", "standardised_difference", "p")


@dataclass(frozen=True)
class Dropout:
    subjects: int
    left: int
    last_time: float | None  # on a shared schedule, those who left were not seen at this time
    usual_visits: int  # without one, they were seen fewer times than this
    baseline: pd.DataFrame
    """`variable`, `level` (of labels), the mean or share of those who `stayed` and `left`, their
    `standardised_difference`, and its `p` and `p_holm`. Empty if either group has under two subjects."""


def _measures(first: pd.DataFrame) -> Iterator[tuple[str, str | None, np.ndarray]]:
    for name in first.columns:
        if is_number(column := first[name]):
            yield name, None, column.to_numpy(dtype=float, na_value=np.nan)
            continue
        labels = as_labels(column).cat.remove_unused_categories()
        levels = labels.value_counts(sort=False).nlargest(MOST_LEVELS).sort_index().index
        for level in levels[1:] if len(levels) == 2 else levels:
            yield name, level, np.where(labels.isna(), np.nan, labels == level)


def _compare(stayed: np.ndarray, left: np.ndarray) -> tuple[float, float, float, float] | None:
    """Welch's test. Shares get the pooled variance, since a small group's own is often zero."""
    groups = [values[~np.isnan(values)] for values in (stayed, left)]
    sizes, both = np.array([len(values) for values in groups]), np.concatenate(groups)
    if sizes.min() < 2 or np.ptp(both) == 0:
        return None
    variances = np.array([values.var(ddof=1) for values in groups])
    if np.isin(both, (both.min(), both.max())).all():
        variances, df = np.full(2, both.var(ddof=1)), np.inf
    else:
        df = (variances / sizes).sum() ** 2 / ((variances / sizes) ** 2 / (sizes - 1)).sum()
    difference = groups[1].mean() - groups[0].mean()
    p = 2 * stdtr(df, -abs(difference) / np.sqrt((variances / sizes).sum()))
    return groups[0].mean(), groups[1].mean(), difference / np.sqrt(variances.mean()), p


def _baseline(first: pd.DataFrame, left: np.ndarray) -> pd.DataFrame:
    rows = [
        (name, level, *compared)
        for name, level, values in _measures(first)
        if (compared := _compare(values[~left], values[left]))
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.assign(p_holm=adjusted_p(table, "holm"))


def dropout(data: pd.DataFrame, subject: str | Sequence[str], time: str, columns: Sequence[str]) -> Dropout:
    """Compare `columns` at the first visit between those who left and those who stayed. Each row is a visit.

    On a shared schedule, subjects who joined after the first time have no baseline and are not compared.
    """
    keys = [subject] if isinstance(subject, str) else list(subject)
    require_columns([*keys, time, *columns], data.columns)
    data = data.dropna(subset=[*keys, time])
    subjects, times = groups_of(data, keys), data[time].to_numpy(dtype=float)
    starts, usual = subjects.summarise(times, "min"), int(np.median(subjects.sizes))
    first = np.empty(subjects.count, dtype=int)
    at_start = np.flatnonzero(times == subjects.spread(starts))
    first[subjects.codes[at_start]] = at_start
    scheduled = data[time].nunique() <= 2 * subjects.sizes.max()
    left = subjects.summarise(times, "max") < times.max() if scheduled else subjects.sizes < usual
    compared = starts == times.min() if scheduled else np.ones(subjects.count, dtype=bool)
    baseline = _baseline(data[list(columns)].iloc[first[compared]], left[compared])
    return Dropout(
        subjects.count, int(left.sum()), float(times.max()) if scheduled else None, usual, baseline
    )
