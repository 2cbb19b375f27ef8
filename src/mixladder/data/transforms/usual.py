"""What the ladder learns of each subject or cluster, such as its usual value of a predictor."""

import numpy as np
import pandas as pd
from msgspec import Struct

from mixladder.data.groups import match


class Usual(Struct, frozen=True, tag_field="kind", tag=str.lower):
    """A row of a group that the sample lacks, or that names none, is given the average group's value."""

    source: str
    of: tuple[str, ...]  # the columns that name a group
    groups: list[list[str]]  # for each of those, its label in each group
    values: list[float]

    @property
    def within(self) -> tuple[str, ...]:
        """New rows need no grouping."""
        return ()

    def apply(self, table: pd.DataFrame) -> np.ndarray:
        values = np.append(self.values, np.mean(self.values))
        if not set(self.of) <= set(table.columns):
            return np.full(len(table), values[-1])
        return values[match(table, self.of, self.groups).codes]
