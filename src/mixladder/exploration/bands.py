"""A column as a few ordered groups, so that any predictor or any schedule of visits can be drawn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

MOST_WAVES = 16
PERIODS = 8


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
    position, distinct = pd.factorize(values, sort=True)
    if len(distinct) <= most:
        return Bands(position, distinct, distinct)
    sizes = np.bincount(position)
    middle_rank = (sizes.cumsum() - sizes / 2) / len(values)  # so that ties stay together
    _, starts, band = np.unique(
        (middle_rank * pooled_into).astype(int), return_index=True, return_inverse=True
    )
    return Bands(band[position], distinct[starts], distinct[np.append(starts[1:], len(distinct)) - 1])


def waves_of(time: np.ndarray) -> Bands:
    """The study's waves, or periods where there are too many different times."""
    return bands_of(time, MOST_WAVES, PERIODS)
