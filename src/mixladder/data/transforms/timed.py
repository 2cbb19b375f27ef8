"""Variables that take their value from another of the subject's rows."""

from typing import Self

import numpy as np
import pandas as pd
from msgspec import Struct

from mixladder.data.groups import groups_of, keys_of, match
from mixladder.data.visits import positions, schedule_of
from mixladder.data.wording import in_rows
from mixladder.errors import MixladderError
from mixladder.syntax.functions import numbers
from mixladder.syntax.labels import is_number


def _schedule(table: pd.DataFrame, clock: str) -> tuple[str, ...]:
    return () if is_number(table[clock]) else schedule_of(table, clock)


def _times(table: pd.DataFrame, clock: str, schedule: tuple[str, ...]) -> np.ndarray:
    """Visits that are labels count by their places in the schedule."""
    if not schedule:
        return numbers(table[clock]).to_numpy()
    places = positions(table[clock], schedule)
    return np.where(places < 0, np.nan, places)


def _in_order(
    table: pd.DataFrame, subjects: np.ndarray, clock: str, times: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows with a subject and a time in that order, and whether each follows one of its subject's."""
    known = np.flatnonzero((subjects >= 0) & ~np.isnan(times))
    order = known[np.lexsort((times[known], subjects[known]))]
    follows = np.diff(subjects[order], prepend=-1) == 0
    if (repeats := follows & (np.diff(times[order], prepend=np.nan) == 0)).any():
        raise MixladderError(
            f'a subject has a second row at one "{clock}" {in_rows(table.index[order[repeats]].tolist())}, so '
            "its rows have no order. Remove the copies, or name the subject in full."
        )
    return order, follows


class _Timed(Struct, frozen=True, tag_field="kind", tag=str.lower):
    source: str
    within: tuple[str, ...]
    clock: str


class Lag(_Timed, frozen=True):
    visits: list[float]  # the study's schedule: every time at which anyone was seen
    schedule: tuple[str, ...] = ()  # their labels, if they are not numbers

    @classmethod
    def fit(
        cls, table: pd.DataFrame, source: str, within: tuple[str, ...], clock: str
    ) -> tuple[np.ndarray, Self]:
        times = _times(table, clock, schedule := _schedule(table, clock))
        lag = cls(source, within, clock, np.unique(times[~np.isnan(times)]).tolist(), schedule)
        values, steps = lag._previous(table)
        if len(steps) and np.median(steps) > 2:
            raise MixladderError(
                f'subjects share no schedule in "{clock}", so a missed visit cannot be told from a late one. '
                "Name a column that numbers the visits as design.visit."
            )
        return values, lag

    def _previous(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The lagged values, and how many visits apart each subject's successive rows are."""
        times = _times(table, self.clock, self.schedule)
        order, follows = _in_order(table, groups_of(table, self.within).codes, self.clock, times)
        steps = np.diff(np.searchsorted(self.visits, times[order]), prepend=0)
        adjacent = np.flatnonzero(follows & (steps == 1))
        values = np.full(len(table), np.nan)
        values[order[adjacent]] = numbers(table[self.source]).to_numpy()[order[adjacent - 1]]
        return values, steps[follows]

    def apply(self, table: pd.DataFrame) -> np.ndarray:
        return self._previous(table)[0]


class Baseline(_Timed, frozen=True):
    groups: list[list[str]]  # for each column of `within`, its label in each group
    values: list[float | None]
    times: list[float | None]  # when each was taken
    schedule: tuple[str, ...] = ()

    @classmethod
    def fit(
        cls, table: pd.DataFrame, source: str, within: tuple[str, ...], clock: str
    ) -> tuple[np.ndarray, Self]:
        groups = groups_of(table, within)
        moments = _times(table, clock, schedule := _schedule(table, clock))
        order, follows = _in_order(table, groups.codes, clock, moments)
        first = order[~follows]
        starts = moments[first]
        # Where most subjects start together, one who starts later has missed the baseline.
        if 2 * (on_time := starts == starts.min(initial=np.inf)).sum() > len(first):
            first = first[on_time]
        values, times = np.full((2, groups.count), np.nan)
        values[groups.codes[first]] = numbers(table[source]).to_numpy()[first]
        times[groups.codes[first]] = moments[first]
        keys = keys_of(table, within, groups)
        return groups.spread(values), cls(
            source, within, clock, keys, values.tolist(), times.tolist(), schedule
        )

    def apply(self, table: pd.DataFrame) -> np.ndarray:
        return match(table, self.within, self.groups).spread(self.values)

    def taken_from(self, table: pd.DataFrame) -> np.ndarray:
        """Which rows are those that gave a baseline."""
        return match(table, self.within, self.groups).spread(self.times) == _times(
            table, self.clock, self.schedule
        )


TIMED: dict[str, type[Lag | Baseline]] = {"lag": Lag, "baseline": Baseline}
