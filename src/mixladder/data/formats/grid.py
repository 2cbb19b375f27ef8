"""Finding the table among the first rows of a text file or a sheet, which may start with a title."""

import re
from collections import Counter
from dataclasses import dataclass

from mixladder.errors import MixladderError
from mixladder.study.spec.source import Reading

TOP_ROWS = 100
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_QUALTRICS = '{"ImportId"'  # starts the cells of a third row, below the names and the questions


@dataclass(frozen=True)
class Heading:
    names: list[str]
    labels: dict[str, str]
    rows: int  # how many rows come before the data
    choices: list[str]


def _numbers(row: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row)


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


def find_heading(top: list[list[str]], reading: Reading) -> Heading:
    rows = [[cell.strip() for cell in row] for row in top]
    place = reading.header_row - 1 if reading.header_row else _header_place(rows)
    if place >= len(rows):
        raise MixladderError(f"header_row is {place + 1}, and the file ends before that.")
    names, below = rows[place], rows[place + 1 :]
    described = reading.label_rows
    if described is None:
        described = 2 * any(cell.startswith(_QUALTRICS) for row in below[1:2] for cell in row)
    labels = dict(zip(names, below[0], strict=False)) if described and below else {}
    choices = []
    if not reading.header_row and any(map(any, rows[:place])):
        choices.append(f"Row {place + 1} is taken as the header; header_row names another.")
    return Heading(
        names, {name: text for name, text in labels.items() if text}, place + 1 + described, choices
    )
