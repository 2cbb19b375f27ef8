"""The file formats, one row of `READERS` each.

A reader only takes a file apart; `typed` decides what its columns mean. It gives text whose type the
file does not state as plain strings, and text that the file declares to be labels as a dictionary
with the levels in their order. A column's label, if the file has one, is its field's "label" metadata.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from mixladder.errors import MixladderError, listing


@dataclass(frozen=True)
class Reader:
    format: str
    header: Callable[[Path], list[str]]
    read: Callable[[Path, list[str]], pa.Table]
    states_types: bool  # whether a column of strings is text for certain


_ONE_THREAD = csv.ReadOptions(use_threads=False, block_size=1 << 22)
_DIALECT = csv.ParseOptions(newlines_in_values=True)


def _csv_header(path: Path) -> list[str]:
    with csv.open_csv(path, csv.ReadOptions(use_threads=False), _DIALECT) as stream:
        return stream.schema.names


def _quotes_its_text(path: Path) -> bool:
    """Whether every name of the header is quoted, as R writes it. A bare NA is then no label."""
    with path.open("rb") as file:
        return re.fullmatch(rb'"[^"]*"(,"[^"]*")*', file.readline(_ONE_THREAD.block_size).strip()) is not None


def _read_csv(path: Path, columns: list[str]) -> pa.Table:
    quotes_text = _quotes_its_text(path)
    as_text = csv.ConvertOptions(
        include_columns=columns,
        column_types=dict.fromkeys(columns, pa.string()),
        null_values=["", "NA"] if quotes_text else [""],
        quoted_strings_can_be_null=not quotes_text,
        strings_can_be_null=True,
    )
    return csv.read_csv(path, _ONE_THREAD, _DIALECT, as_text)


def _read_parquet(path: Path, columns: list[str]) -> pa.Table:
    with parquet.ParquetFile(path) as file:
        return file.read(columns, use_threads=False)


READERS = {
    ".csv": Reader("CSV", _csv_header, _read_csv, states_types=False),
    ".parquet": Reader("Parquet", lambda path: parquet.read_schema(path).names, _read_parquet, True),
}


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """The reader for a file. Whatever goes wrong in using it becomes an error that names the file."""
    if not path.is_file():
        raise MixladderError(f"There is no data file at {path}.")
    reader = next((READERS[end] for end in READERS if path.name.lower().endswith(end)), None)
    if reader is None:
        raise MixladderError(
            f"Cannot tell the format of {path.name}: the names that can be read end in "
            f"{listing(READERS, most=len(READERS))}."
        )
    try:
        yield reader
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = str(error).rstrip(".")
        raise MixladderError(
            f"Cannot read {path.name} as {reader.format} ({cause}). Mend the file, or save it again."
        ) from None
