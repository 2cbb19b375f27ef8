"""What every reader gives, and how much may be read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pyarrow as pa

from mixladder.data.sample import Note
from mixladder.errors import MixladderError, did_you_mean
from mixladder.study.names import find_column

MOST_ROWS, MOST_CELLS = 50_000_000, 250_000_000
ITS_ENCODING = (
    "its encoding beside its path, as in encoding: cp1250 (Central European), cp1251 (Cyrillic), "
    "cp1252 (Western), cp932 (Japanese), gb18030 (Chinese) or mac-roman"
)
STATED_ENCODING = "data: {encoding: cp1252}"


class Read(Protocol):
    def __call__(self, places: list[int], numeric: Collection[int] = (), /) -> list[pa.ChunkedArray]:
        """The columns at these places of the header. Text at the `numeric` ones may come as floats."""


@dataclass(frozen=True)
class Opened:
    """A file whose header is known. `typed` decides what its columns mean."""

    header: list[str]
    read: Read
    states_types: bool  # whether a column of strings is text for certain
    labels: dict[str, str] = field(default_factory=dict)  # by column
    value_labels: dict[str, dict[float | str, str]] = field(default_factory=dict)  # by column, then by code
    separator: str | None = None
    notes: list[Note] = field(default_factory=list)  # on what was chosen for the user; reading adds to them
    first_rows: list[list[str]] = field(default_factory=list)  # of a text file


def require_within_limits(rows: float, columns: int) -> None:
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        raise MixladderError(
            f"it is past the limits of {MOST_ROWS:,} rows and of {MOST_CELLS:,} cells in the columns that are "
            "used. Analyse a sample of the subjects."
        )


def require_column(name: str, header: Sequence[str], file: str) -> str:
    if (column := find_column(name, header)) is None:
        raise MixladderError(f'"{name}" is not a column of {file}.{did_you_mean(name, header)}')
    return column
