"""Where each row stands in its subject's series, and in the study's schedule of visits."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, listing
from mixladder.syntax.labels import as_labels, is_number

_DIGITS = re.compile(r"-?\d+(?:\.\d+)?")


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


def _order_of_labels(visits: pd.Series, times: pd.Series | None, ordered: bool) -> list[str]:
    labels = list(visits.cat.categories)
    if times is not None and is_number(times):
        return list(times.groupby(visits.array).median().sort_values(kind="stable").index)
    alphabetical = sorted(labels) == labels or sorted(labels, key=str.casefold) == labels
    if not alphabetical:
        return labels
    if len({_DIGITS.sub("", label) for label in labels}) == 1:
        signed = all(_DIGITS.fullmatch(label) for label in labels)
        return sorted(
            labels, key=lambda text: [float(n) if signed else abs(float(n)) for n in _DIGITS.findall(text)]
        )
    if ordered and len(labels) > 2:
        raise MixladderError(
            f"The order of the visits {listing(labels)} is not known, and the residual structure depends on it. "
            "Name a column of numbers as time, or recode the visits as numbers."
        )
    return labels


def visit_positions(
    visits: pd.Series, times: pd.Series | None, ordered: bool
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's position among the distinct visits, and their labels. `ordered` says that their order matters."""
    labels = as_labels(visits).cat.remove_unused_categories()
    stated = isinstance(visits.dtype, pd.CategoricalDtype) and visits.cat.ordered
    if visits.dtype.kind not in "iufbmM" and not stated:
        labels = labels.cat.reorder_categories(_order_of_labels(labels, times, ordered))
    return labels.cat.codes.to_numpy(dtype=int), tuple(labels.cat.categories)


def is_regular(series: Series) -> bool:
    """Whether subjects share a schedule: then a subject's next row is seldom more than two visits on."""
    return bool(np.median(series.gaps()) <= 2)
