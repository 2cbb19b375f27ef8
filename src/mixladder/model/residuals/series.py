"""Where each row stands in its subject's series."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Series:
    """Rows in order of subject and then time."""

    subjects: np.ndarray  # by row of the data
    times: np.ndarray  # by row of the data
    order: np.ndarray

    def pairs(self, lag: int) -> tuple[np.ndarray, np.ndarray]:
        """The earlier and the later row of each pair that is `lag` of one subject's rows apart."""
        earlier, later = self.order[: max(len(self.order) - lag, 0)], self.order[lag:]
        same = self.subjects[earlier] == self.subjects[later]
        return earlier[same], later[same]

    def gaps(self) -> np.ndarray:
        earlier, later = self.pairs(1)
        return self.times[later] - self.times[earlier]

    def own_positions(self) -> np.ndarray:
        """Each row's number among its subject's rows."""
        sizes, positions = np.bincount(self.subjects), np.empty(len(self.order), int)
        positions[self.order] = np.arange(len(self.order)) - np.repeat(sizes.cumsum() - sizes, sizes)
        return positions


def series_of(subjects: np.ndarray, times: np.ndarray) -> Series:
    return Series(subjects, times, np.lexsort((times, subjects)))


def is_regular(series: Series, visits: np.ndarray | None = None) -> bool:
    """Whether subjects share a schedule: then a subject's next row is seldom more than two visits on.

    `visits` numbers each row's visit among those that occur, unless the series' times do.
    """
    earlier, later = series.pairs(1)
    visits = series.times if visits is None else visits
    return bool(np.median(visits[later] - visits[earlier]) <= 2)
