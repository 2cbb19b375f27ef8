"""What every reader gives, and how much may be read."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import pyarrow as pa

from mixladder.errors import MixladderError

MOST_ROWS, MOST_CELLS = 50_000_000, 250_000_000


@dataclass(frozen=True)
class Opened:
    """A file whose header is known. `typed` decides what its columns mean."""

    header: list[str]
    read: Callable[[list[int]], list[pa.ChunkedArray]]  # the columns at these places of the header
    states_types: bool  # whether a column of strings is text for certain
    labels: dict[str, str] = field(default_factory=dict)  # by column
    value_labels: dict[str, dict[float | str, str]] = field(default_factory=dict)  # by column, then by code
    separator: str | None = None
    choices: list[str] = field(default_factory=list)  # sentences on what was chosen for the user
    # A quicker `read` for text: of the places given second, those with plain fractions may come as floats.
    read_numbers: Callable[[list[int], Collection[int]], list[pa.ChunkedArray]] | None = None


def require_within_limits(rows: float, columns: int) -> None:
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        raise MixladderError(
            f"it is past the limits of {MOST_ROWS:,} rows and of {MOST_CELLS:,} cells in the columns that are "
            "used. Analyse a sample of the subjects."
        )
