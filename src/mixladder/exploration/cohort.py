"""Everyone who was enrolled in a study over time, whether or not the models saw them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.data.groups import Groups, groups_of, values_of
from mixladder.data.prepare.enrolment import KEPT
from mixladder.data.sample import Sample
from mixladder.data.visits import positions
from mixladder.exploration.bands import MOST_WAVES, PERIODS, Bands, band_labels, bands_of
from mixladder.syntax.labels import as_labels, is_number

MOST_ARMS = 6
MOST_VISITS = 62  # a pattern of gaps is the bits of one integer
_BEFORE = re.compile(r"(?i)base(line)?|bl|screening|pre\W?(test|treatment)?|[^\W\d]*[ _]?0")

type Parts = Mapping[str, np.ndarray | slice]
"""Which rows each group has. The group "" is everyone."""


def parts_of(column: pd.Series | None) -> Parts:
    """Everyone and then each of the column's levels, if it has few enough to head a table."""
    everyone: Parts = {"": slice(None)}
    if column is None or column[:1000].nunique() > MOST_ARMS or not 2 <= column.nunique() <= MOST_ARMS:
        return everyone
    labels = as_labels(column).cat.remove_unused_categories().cat
    return {
        **everyone,
        **{level: labels.codes.to_numpy() == at for at, level in enumerate(labels.categories)},
    }


def per_subject(column: pd.Series, subjects: Groups, rows: np.ndarray | bool = True) -> pd.Series:
    """A value that each subject has in these rows, in the order of the subjects."""
    if rows is True and not (values := column.iloc[subjects.representatives]).hasnans:
        return values.reset_index(drop=True)
    known, places = np.flatnonzero(column.notna().to_numpy() & rows), np.full(subjects.count + 1, -1)
    places[subjects.codes[known]] = known
    return pd.Series(column.array.take(places[:-1], allow_fill=True))


def clock_of(table: pd.DataFrame, sample: Sample) -> np.ndarray:
    """Each row's visit or time. Visits with labels count from 1, in the order of the schedule."""
    column = table[sample.visit or sample.time]
    if is_number(column):
        return values_of(column)
    places = positions(column, sample.visits)
    return np.where(places < 0, np.nan, places + 1)


def visits_of(clock: np.ndarray, subjects: int, labels: tuple[str, ...]) -> tuple[Bands, list[str]]:
    """The visits and their labels or, where subjects share no schedule, periods."""
    shared = min(MOST_VISITS, max(MOST_WAVES, 4 * len(clock) // subjects))
    bands = bands_of(clock, shared, PERIODS)
    if not labels:
        return bands, band_labels(bands)
    ends = zip(bands.lowest.astype(int) - 1, bands.highest.astype(int) - 1, strict=True)
    return bands, [" to ".join(labels[at] for at in dict.fromkeys(pair)) for pair in ends]


def visit_labels(sample: Sample) -> tuple[str, ...]:
    """Those of the schedule, if the visits are not numbers."""
    return sample.visits if sample.visit and sample.columns[sample.visit].levels else ()


@dataclass(frozen=True)
class Cohort:
    rows: pd.DataFrame
    subjects: Groups
    clock: np.ndarray
    baseline: np.ndarray  # which rows are known to precede any treatment
    entry: pd.Series | None  # each subject's first time, where most do not start together
    arm: str  # the first focal predictor, if it puts the subjects in a few groups
    arms: Parts  # of the subjects

    @classmethod
    def of(cls, enrolled: pd.DataFrame, sample: Sample, start: float) -> Cohort:
        assert sample.subject
        subjects, clock = groups_of(enrolled, sample.subject.columns), clock_of(enrolled, sample)
        arms = parts_of(per_subject(enrolled[sample.arm], subjects) if sample.arm in enrolled else None)
        first = clock == np.fmin.reduce(clock)
        together, entry = 2 * np.count_nonzero(np.bincount(subjects.codes[first] + 1)) > subjects.count, None
        if sample.time:
            times = values_of(enrolled[sample.time])
            is_before = np.nanmedian(times[first]) in (0, start)
            entry = None if together else pd.Series(subjects.summarise(times, "min"), name=sample.time)
        else:
            is_before = bool(_BEFORE.fullmatch(sample.visits[int(clock[first][0]) - 1]))
        # Where the baseline is a predictor, the rows that are analysed come after it, however they are numbered.
        if sample.adjusts_for_baseline and np.asarray(enrolled.get(KEPT, True) & first).any():
            is_before = False
        baseline = first & bool(together and is_before)
        return cls(enrolled, subjects, clock, baseline, entry, str(sample.arm) if len(arms) > 1 else "", arms)
