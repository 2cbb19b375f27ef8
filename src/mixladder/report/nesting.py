"""Which groupings lie within which, and which columns describe their groups, as the data show it."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import pandas as pd

from mixladder.data.groups import groups_of, values_of

type Columns = tuple[str, ...]


class Nesting:
    """A grouping is given by its columns. Each question costs one pass over the rows, once."""

    def __init__(self, data: pd.DataFrame) -> None:
        self._groups = cache(lambda grouping: groups_of(data, grouping))
        self._constant = cache(
            lambda name, grouping: self._groups(grouping).hold_constant(values_of(data[name]))
        )

    def constant(self, columns: Iterable[str], within: Columns) -> bool:
        """Whether the columns are the same throughout each group. If they make a grouping, it lies above."""
        return all(self._constant(name, within) for name in columns)

    def is_chain(self, groupings: Sequence[Columns]) -> bool:
        """Whether each grouping lies within the next."""
        return all(self.constant(outer, inner) for inner, outer in pairwise(groupings))

    def level_of(self, columns: Columns, groupings: Sequence[Columns]) -> int | None:
        """The position of the last grouping that the columns describe; None if they vary within all."""
        return max((at for at, each in enumerate(groupings) if self.constant(columns, each)), default=None)
