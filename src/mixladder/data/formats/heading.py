"""Finding the header among the first rows of a text file or a sheet, which may start with a title."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, repeat

from mixladder.data.sample import Note
from mixladder.errors import MixladderError
from mixladder.study.spec import Reading

TOP_ROWS = 100
NUMBER = re.compile(r"[-+]?[\d.,]+")
_QUALTRICS = re.compile(r"{.ImportId")  # starts the cells of a third row, below the names and the questions
PROSE = re.compile(r"[^\W\d]\S* +\S|[^\W\d]:$")


@dataclass(frozen=True)
class Heading:
    names: list[str]
    labels: dict[str, str]
    rows: int  # how many rows come before the data
    notes: list[Note]


def _numbers(row: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in row)


def mostly_numbers(cells: list[str]) -> bool:
    return 2 * _numbers(cells) > sum(map(bool, cells))


def _header_place(rows: list[list[str]]) -> int:
    """The first row that spans the table, as a title or a row of group names does not."""
    filled = [{place for place, cell in enumerate(row) if cell} for row in rows]
    used = [places for places in filled if places]
    if not used:
        raise MixladderError("it is empty. Export the data again.")
    body = used[len(used) // 2 :]
    counts = Counter(place for places in body for place in places)
    usual, most = {place for place, count in counts.items() if 2 * count > len(body)}, max(map(len, used))
    spanning = (row for row, places in enumerate(filled) if places >= usual and 2 * len(places) > most)
    first = next(spanning, filled.index(used[0]))
    # Where a column has no name, as one of row numbers often lacks, the first row to span the table is data.
    nearly = [row for row in range(first) if len(usual - filled[row]) <= 1 + len(usual) // 10]
    candidates = [first, *(row for row in reversed(nearly) if 2 * len(filled[row]) > len(filled[first]))]
    return min(candidates, key=lambda row: _numbers(rows[row]))


def _label_rows(names: list[str], below: list[list[str]]) -> int:
    """Survey tools put each column's question below its name."""
    if any(_QUALTRICS.match(cell) for row in below[1:2] for cell in row):
        return 2
    first, *rows = below or [[]]
    named = [cell for name, cell in zip(names, first, strict=False) if name]
    columns = ([row[place] for row in rows if any(row[place : place + 1])] for place in range(len(first)))
    above_numbers = [cell for cell, column in zip(first, columns, strict=True) if mostly_numbers(column)]
    is_wordy = all(named) and not _numbers(first) and any(map(PROSE.search, named))
    return int(is_wordy and len({cell for cell in above_numbers if cell[:1].isalpha()}) > 1)


def find_heading(top: list[list[str]], reading: Reading) -> Heading:
    rows = [[cell.strip() for cell in row] for row in top]
    place = reading.header_row - 1 if reading.header_row else _header_place(rows)
    if place >= len(rows):
        raise MixladderError(f"header_row is {place + 1}, and the file ends before that.")
    names, below = rows[place], rows[place + 1 :]
    if place and sum(map(bool, rows[place - 1])) > 1:  # a name may be merged over two rows of heading
        uppers = chain(rows[place - 1], repeat(""))
        names = [name or next_up for name, next_up in zip(names, uppers, strict=False)]
    described = _label_rows(names, below) if reading.label_rows is None else reading.label_rows
    labels = dict(zip(names, below[0], strict=False)) if described and below else {}
    notes = []
    if not reading.header_row and any(map(any, rows[:place])):
        notes.append(Note(f"Row {place + 1} is taken as the header; header_row names another."))
    if reading.label_rows is None and described == 1:
        notes.append(Note("The row below the header is taken as labels; label_rows: 0 makes it data."))
    return Heading(names, {name: text for name, text in labels.items() if text}, place + 1 + described, notes)
