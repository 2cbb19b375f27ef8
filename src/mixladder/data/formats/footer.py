"""Totals and remarks below the table of a text file or a sheet."""

import re

from mixladder.data.formats.heading import NUMBER, PROSE, mostly_numbers
from mixladder.data.sample import Note
from mixladder.data.wording import counted
from mixladder.study.spec import Reading

FOOTER_ROWS = 100
_SUMMARY = re.compile(
    r"(?i)((grand|overall|group|column) )?(totals?|sum|means?|average|avg|median|variance|summe|gesamt|"
    r"mittelwert|moyenne|promedio|gemiddelde|totaa?le?|(st|std|standard)\W*(dev\w*|err\w*))\W*(\(.*\))?"
)
_SHORT_SUMMARY = re.compile(r"(?i)(m|n|sd|sem?|count|min(imum)?|max(imum)?)\W*")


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
