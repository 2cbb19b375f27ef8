"""A column as a few ordered groups, so that any predictor or any schedule of visits can be drawn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.syntax.labels import is_number
from mixladder.wording.numbers import value_text

MOST_WAVES = 16
PERIODS = 8
MOST_BARS = 24
FEW_VALUES = 4  # a number with no more is shown as labels
MOST_GROUPS = 8  # as there are colours


@dataclass(frozen=True)
class Bands:
    codes: np.ndarray  # each row's band
    lowest: np.ndarray  # each band's smallest and largest value
    highest: np.ndarray

    @property
    def pooled(self) -> bool:
        """Whether some band holds more than one value."""
        return bool((self.lowest != self.highest).any())


def bands_of(values: np.ndarray, most: int, pooled_into: int) -> Bands:
    """A band for each value, or, when there are over `most`, at most `pooled_into` of about equal size."""
    distinct, sizes = np.unique(values, return_counts=True)
    starts = np.arange(len(distinct))
    if len(distinct) > most:
        middle_rank = (sizes.cumsum() - sizes / 2) / len(values)  # so that ties stay together
        starts = np.flatnonzero(np.diff((middle_rank * pooled_into).astype(int), prepend=-1))
    highest = distinct[np.append(starts[1:], len(distinct)) - 1]
    return Bands(highest.searchsorted(values), distinct[starts], highest)


def band_labels(bands: Bands) -> list[str]:
    ends = zip(bands.lowest, bands.highest, strict=True)
    return [" to ".join(dict.fromkeys(map(value_text, pair))) for pair in ends]


def labelled_groups(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's group, and their labels: a number in thirds, and the rarest of many levels together."""
    if is_number(column):
        bands = bands_of(column.to_numpy(), FEW_VALUES, 3)
        return bands.codes, band_labels(bands)
    sizes = column.value_counts(sort=False)
    sizes = sizes[sizes > 0]
    pooled = len(sizes) > MOST_GROUPS
    labels = sizes.nlargest(MOST_GROUPS - pooled).sort_index().index.tolist()
    codes = column.cat.set_categories(labels).cat.codes.to_numpy()
    return np.where(codes < 0, len(labels), codes), labels + ["all others"] * pooled


def bar_edges(values: np.ndarray) -> np.ndarray:
    """Edges for a histogram of densities. They lie midway between values, or ties would show as spikes."""
    distinct = np.unique(values)
    gaps = np.diff(distinct) if len(distinct) > 1 else np.ones(1)
    between = np.r_[
        distinct[0] - gaps[0] / 2, (distinct[:-1] + distinct[1:]) / 2, distinct[-1] + gaps[-1] / 2
    ]
    even = np.linspace(between[0], between[-1], min(MOST_BARS, int(np.sqrt(len(values))) + 1) + 1)
    return between[np.unique(np.interp(even, between, np.arange(len(between))).round().astype(int))]


def waves_of(time: np.ndarray) -> Bands:
    """The study's waves, or periods where there are too many different times."""
    return bands_of(time, MOST_WAVES, PERIODS)
