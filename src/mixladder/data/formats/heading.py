"""Where the table lies in a text file or a sheet: below any title, and above any totals and remarks."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, repeat

from mixladder.data.sample import Note
from mixladder.data.wording import counted
from mixladder.errors import MixladderError
from mixladder.study.spec import Reading

TOP_ROWS = 100
NUMBER = re.compile(r"[-+]?[\d.,]+")
_QUALTRICS = re.compile(r"{.ImportId")  # starts the cells of a third row, below the names and the questions
PROSE = re.compile(r"[^\W\d]\S* +\S|[^\W\d]:$")
FOOTER_ROWS = 100
_SUMMARY = re.compile(
    r"(?i)((grand|overall|group|column) )?(totals?|sum|means?|average|avg|median|variance|summe|gesamt|"
    r"mittelwert|moyenne|promedio|gemiddelde|totaa?le?|(st|std|standard)\W*(dev\w*|err\w*))\W*(\(.*\))?"
)
_SHORT_SUMMARY = re.compile(r"(?i)(m|n|sd|sem?|count|min(imum)?|max(imum)?)\W*")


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


def _filled(row: list[str]) -> list[tuple[int, str]]:
    return [(place, text) for place, cell in enumerate(row) if (text := cell.strip(" \t\x1a"))]


def count_footer(last: list[list[str]], first: list[list[str]], reading: Reading) -> int:
    """How many of the last rows are empty, remarks, or summaries such as totals. `first` are the first of data."""
    if reading.footer_rows is not None:
        filled = [place for place, row in enumerate(last) if _filled(row)]
        return len(last) - filled[-reading.footer_rows :][0] if reading.footer_rows and filled else 0
    width, footer = max((len(_filled(row)) for row in first[:10]), default=0), 0
    for count, row in enumerate(reversed(last), 1):
        cells = _filled(row)
        place, word = cells[0] if cells else (0, "")
        above = [each[place].strip() for each in first[:1] + last[:-count] if place < len(each)]
        is_odd = mostly_numbers(above) and not NUMBER.fullmatch(word)
        is_bare = len(cells) == 1 or (is_odd and (len(row) < width or not any(map(NUMBER.fullmatch, row))))
        is_remark = is_bare and 2 * len(cells) <= width and PROSE.search(word)
        is_short = _SHORT_SUMMARY.fullmatch(word)
        if cells and (word in above or not (is_remark or is_short or _SUMMARY.fullmatch(word))):
            break
        # SD and Max may be people, unless they stand below numbers, an empty row or a plainer summary.
        if not is_short or is_odd:
            footer = count
    return footer


def note_footer(rows: list[list[str]], reading: Reading) -> list[Note]:
    if reading.footer_rows is not None or not (count := sum(bool(_filled(row)) for row in rows)):
        return []
    text = f"A footer of {counted(count, 'row')}, such as totals or remarks, is passed over"
    return [Note(f"{text}; footer_rows: 0 would read it as data.")]
