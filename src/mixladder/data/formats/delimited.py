"""CSV and its relations: where the table lies in the text, and how it is written. CleverCSV finds the separator."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from clevercsv import Sniffer

from mixladder.data.columns.numerals import plain_fractions
from mixladder.data.formats.heading import FOOTER_ROWS, TOP_ROWS, count_footer, find_heading, note_footer
from mixladder.data.formats.opened import ITS_ENCODING, STATED_ENCODING, Opened, require_within_limits
from mixladder.data.formats.rows import Dialect, Parser, records
from mixladder.data.formats.text import TextFile, lines_of
from mixladder.data.sample import Note
from mixladder.study.spec import Reading

_SNIFFED_CHARACTERS = 3000
_END_BYTES = 10_000  # for each column: ample for a footer
_SEPARATORS = [",", ";", "\t", "|"]
_GUESSED = (
    f"It is not Unicode, so it is read as Western European. If letters look wrong, state {ITS_ENCODING}."
)


def _separator(text: str, path: Path) -> str:
    plain = {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}
    dialect = Sniffer().sniff(
        text[:_SNIFFED_CHARACTERS].replace("\0", ""), _SEPARATORS if plain else [*_SEPARATORS, " "]
    )
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _width(names: list[str], rows: list[list[str]]) -> int:
    """That of the header, unless it and the rows differ only by separators at the ends of lines."""
    usual = Counter(len(row) for row in rows if any(row)).most_common(1)
    width = usual[0][0] if usual else len(names)
    spare = [*names[width:], *(cell for row in rows for cell in row[len(names) :])]
    return len(names) if "".join(spare).strip() else width


def _has_row_names(names: list[str], rows: list[tuple[list[str], list[str]]]) -> bool:
    """R's write.table starts each row with its name, for which the header has no place."""
    rows = [(cells, lines) for cells, lines in rows if cells]
    firsts = [cells[0] for cells, _ in rows]
    numbered = all(map(str.isdecimal, firsts)) or all(lines[0].startswith('"') for _, lines in rows)
    longer = {len(cells) for cells, _ in rows} == {len(names) + 1}
    ends_filled = any(cells[-1].strip() for cells, _ in rows)
    return longer and ends_filled and numbered and len(set(firsts)) == len(firsts) > 2


def _is_padded(text: str, separator: str) -> bool:
    if separator == " ":
        return "  " in text
    return f'{separator} "' in text and f'{separator} "' in re.sub('(?<! )"[^"]*"', "", text)


class _Delimited:
    """A file whose first rows have been looked at."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self.file, self.reading = TextFile(path, reading.encoding), reading
        blocks = self.file.blocks()
        start = next(blocks)
        text = start.decode()
        separator = reading.separator or _separator(text, path)
        rows = records(lines_of(chain([start], blocks)), separator)
        top = list(islice(rows, TOP_ROWS + (reading.header_row or 0)))
        self.heading = find_heading([cells for cells, _ in top], reading)
        above = ["".join(lines) for _, lines in top[: self.heading.rows]]
        self.bytes_above = len("".join(above).encode())
        self.first_rows = [cells for cells, _ in top[self.heading.rows :]]
        quotes_text = bool(re.fullmatch(f'"[^"]*"({re.escape(separator)}"[^"]*")*', above[-1].strip()))
        if (quotes_text or separator != ",") and _has_row_names(self.heading.names, top[self.heading.rows :]):
            self.heading.names.insert(0, "")
        self.dialect = Dialect(
            separator,
            _width(self.heading.names, self.first_rows),
            quotes_text,
            padded=_is_padded(text, separator),
        )
        self.notes = list(self.heading.notes)
        if self._is_guessed and not "".join(above).isascii():
            self.notes.append(Note(_GUESSED))

    @property
    def _is_guessed(self) -> bool:
        return not self.reading.encoding and not self.file.is_unicode

    def _without_footer(self, block: bytes) -> bytes:
        lines = block[-_END_BYTES * self.dialect.width :].splitlines(keepends=True)[-FOOTER_ROWS:]
        # The last line of a value that takes up several is no row of its own.
        opening = max((place + 1 for place, line in enumerate(lines) if line.count(b'"') % 2), default=0)
        lines, separator = lines[opening:], self.dialect.separator
        rows = [next(csv.reader([line.decode(errors="ignore")], delimiter=separator)) for line in lines]
        footer = len(rows) - count_footer(rows, self.first_rows, self.reading)
        self.notes += note_footer(rows[footer:], self.reading)
        return block[: len(block) - sum(map(len, lines[footer:]))]

    def _body(self) -> Iterator[bytes]:
        held, above = b"", self.bytes_above
        for block in self.file.blocks():
            yield held
            held, above = block[above:], max(above - len(block), 0)
        yield self._without_footer(held)

    def _has_fractions(self, place: int) -> bool:
        cells = (row[place] for row in self.first_rows[:TOP_ROWS] if place < len(row))
        return plain_fractions(pa.array([x for x in cells if x not in self.dialect.absent], pa.string()))

    def _columns(self, places: list[int], numeric: Collection[int]) -> list[pa.ChunkedArray]:
        """By the quickest parser that the file allows."""
        floats = tuple(filter(self._has_fractions, numeric))
        for parsed in () if self.dialect.padded else dict.fromkeys([floats, ()]):
            with suppress(pa.ArrowInvalid):
                return Parser(self.dialect, places, parsed).columns(self._body())
        return Parser(self.dialect, places, checked=True).columns(self._body())

    def read(self, places: list[int], numeric: Collection[int] = ()) -> list[pa.ChunkedArray]:
        # Half of what the first rows suggest, since later ones may be longer.
        first_bytes = sum(len(cell) + 1 for row in self.first_rows for cell in row)
        rows = (self.file.path.stat().st_size - self.bytes_above) * len(self.first_rows) / (first_bytes + 1)
        require_within_limits(rows / 2, len(places))
        columns = self._columns(places, numeric)
        texts = [column for column in columns if column.type == pa.string() and self._is_guessed]
        if not all(pc.all(pc.string_is_ascii(text), min_count=0).as_py() for text in texts):
            self.notes[:] = [
                *(note for note in self.notes if note.text != _GUESSED),
                Note(_GUESSED, "concern", STATED_ENCODING),
            ]
        return columns


def open_delimited(path: Path, reading: Reading) -> Opened:
    file = _Delimited(path, reading)
    heading, separator = file.heading, file.dialect.separator
    return Opened(
        heading.names,
        file.read,
        False,
        heading.labels,
        separator=separator,
        notes=file.notes,
        first_rows=file.first_rows,
    )
