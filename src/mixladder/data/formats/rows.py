"""The rows of delimited text. Arrow parses them, and Python's slower parser looks first at any that are irregular."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import batched

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from mixladder.data.formats.heading import NUMBER
from mixladder.data.formats.opened import require_within_limits
from mixladder.data.formats.text import lines_of
from mixladder.data.wording import counted
from mixladder.errors import MixladderError

_BLOCK_CELLS = 200_000
csv.field_size_limit(1 << 26)


def records(
    lines: Iterable[str], separator: str, padded: bool = True
) -> Iterator[tuple[list[str], list[str]]]:
    """Each row's cells, and the lines that it takes up. If `padded`, a quote may follow a space."""
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    for cells in csv.reader(noted(), delimiter=separator, skipinitialspace=padded):
        yield cells, taken
        taken = []


def _count_lines(block: bytes) -> int:
    end = b"\n" if b"\n" in block else b"\r"
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(end))) + (not block.endswith(end))


@dataclass(frozen=True)
class Dialect:
    separator: str
    width: int
    quotes_text: bool  # as R does, so that a bare NA is no label
    padded: bool  # with spaces before a quote, where Arrow does not see it

    @property
    def absent(self) -> list[str]:
        return ["", "NA"] if self.quotes_text else [""]

    def _numbers_in_row(self, line: str) -> set[int]:
        """If the line could be a row by itself, the places of its numbers."""
        cells = re.sub('"[^"]*"', "", line).split(self.separator)
        whole = len(cells) == self.width
        return {place for place, cell in enumerate(cells) if whole and NUMBER.fullmatch(cell.strip())}

    def _require_one_row(self, lines: list[str]) -> None:
        """A stray quote takes in all up to the next one, and need leave no line short."""
        first, *others = map(self._numbers_in_row, lines)
        if any(first & numbers for numbers in others):
            raise MixladderError(
                f"the quote in the line that starts {lines[0].strip()[:40]!r} seems never to be closed, so that "
                "the rows after it would be lost. Remove it or, if it is meant, save the table as a workbook."
            )

    def _checked_rows(self, blocks: Iterable[bytes]) -> Iterator[str]:
        for cells, lines in records(lines_of(blocks), self.separator, self.padded):
            if len(lines) > 1:
                self._require_one_row(lines)
            if len(cells) == self.width:
                yield self._unpadded(cells) if self.padded else "".join(lines)
            elif "".join(cells).strip(" \t\x1a"):
                raise MixladderError(
                    f"the line that starts {lines[0].strip()[:40]!r} has {counted(len(cells), 'value')}, and the "
                    f"header {self.width}. Mend or remove that line, or state the separator or the header_row."
                )

    def _unpadded(self, cells: list[str]) -> str:
        csv.writer(line := io.StringIO(), delimiter=self.separator).writerow(cells)
        return line.getvalue()

    def checked(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The same rows in blocks that Arrow reads rightly, or the fault in them."""
        for rows in batched(self._checked_rows(blocks), _BLOCK_CELLS // self.width + 100, strict=False):
            yield "".join(rows).encode()


@dataclass(frozen=True)
class Parser:
    """It raises ArrowInvalid at a cell or, unless the blocks are `checked`, a line that it cannot vouch for."""

    dialect: Dialect
    places: list[int]
    floats: Collection[int] = ()  # those of the places that are parsed straight to numbers
    checked: bool = False

    @cached_property
    def _schema(self) -> pa.Schema:
        return pa.schema(
            (f"{place}", pa.float64() if place in self.floats else pa.string()) for place in self.places
        )

    def _table(self, block: bytes) -> pa.Table:
        dialect, names = self.dialect, list(map(str, range(self.dialect.width)))
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(block), column_names=names),
            arrow_csv.ParseOptions(delimiter=dialect.separator, newlines_in_values=self.checked),
            arrow_csv.ConvertOptions(
                include_columns=self._schema.names,
                include_missing_columns=True,
                column_types=self._schema,
                null_values=dialect.absent,
                quoted_strings_can_be_null=not dialect.quotes_text,
                strings_can_be_null=True,
            ),
        )
        if not self.checked and b'"' in block and len(table) != _count_lines(block):
            raise pa.ArrowInvalid("a quote may have taken in a line")
        return table

    def columns(self, blocks: Iterable[bytes]) -> list[pa.ChunkedArray]:
        tables, count = [self._schema.empty_table()], 0
        for table in map(self._table, filter(None, self.dialect.checked(blocks) if self.checked else blocks)):
            require_within_limits(count := count + len(table), len(self.places))
            tables.append(table)
        return pa.concat_tables(tables[1:] or tables).columns
