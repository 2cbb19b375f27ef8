"""Excel and OpenDocument workbooks, through calamine."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from mixladder.data.formats.heading import (
    FOOTER_ROWS,
    TOP_ROWS,
    Heading,
    count_footer,
    find_heading,
    note_footer,
)
from mixladder.data.formats.opened import Opened
from mixladder.data.formats.workbook_xml import Cell, hidden_in
from mixladder.data.sample import Note
from mixladder.data.wording import in_rows, quoted
from mixladder.errors import MixladderError
from mixladder.study.spec import Reading


def _text(cell: Any, decimal: str | None = None) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal or ".")
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [list(map(_text, row)) for row in rows]


def _cells(sheet: CalamineSheet, rows: int | None = None) -> list[list[Any]]:
    return sheet.to_python(skip_empty_area=False, nrows=rows, preserve_errors=True)


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    with suppress(MergedCellsNotLoaded, MergedCellsNotSupported):
        return sheet.merged_cell_ranges or []
    return []


def _heading(sheet: CalamineSheet, reading: Reading) -> Heading:
    return find_heading(_texts(_cells(sheet, TOP_ROWS + (reading.header_row or 0))), reading)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # as in OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _named(book: CalamineWorkbook, wanted: str) -> CalamineSheet:
    by_number = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
    known = by_number | {name.strip().casefold(): name for name in book.sheet_names}
    if wanted.strip().casefold() not in known:
        raise MixladderError(f'it has no sheet "{wanted}". Its sheets are {quoted(book.sheet_names)}.')
    return _sheet(book, known[wanted.strip().casefold()])


def _numbers(sheet: CalamineSheet) -> int:
    return sum(type(cell) in (int, float) for row in _cells(sheet, TOP_ROWS) for cell in row)


def _likeliest(book: CalamineWorkbook, reading: Reading) -> tuple[CalamineSheet, list[Note]]:
    """The sheet with the most numbers, unless another could as well be meant."""
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
    sheets = [sheet for name in names if (sheet := _sheet(book, name)).height]
    if not sheets:
        raise MixladderError("it is empty. Export the data again.")
    best, *others = sorted(sheets, key=_numbers, reverse=True)
    if not others:
        return best, []
    columns = set(_heading(best, reading).names) - {""}
    for other in others:
        own = set(_heading(other, Reading()).names) - {""}
        if len(columns & own) > 1 and 2 * len(columns & own) > len(own):
            raise MixladderError(
                f"the sheets {quoted([best.name, other.name])} have like columns. Say which holds the data, "
                f'as in sheet: "{best.name}".'
            )
    text = f'Of {quoted(sheet.name for sheet in sheets)}, "{best.name}" is read; sheet names another.'
    return best, [Note(text)]


def _duration(cell: time | timedelta) -> timedelta:
    return datetime.combine(datetime.min, cell) - datetime.min if isinstance(cell, time) else cell


def _column(cells: list[Any], decimal: str | None) -> pa.ChunkedArray:
    """Numbers or durations if every cell holds one, and otherwise the text of each."""
    if (kinds := set(map(type, filter(lambda cell: cell != "", cells)))) <= {int, float}:
        return pa.chunked_array([[None if cell == "" else float(cell) for cell in cells]], pa.float64())
    if kinds <= {time, timedelta}:
        return pa.chunked_array([[None if cell == "" else _duration(cell) for cell in cells]])
    return pa.chunked_array([[_text(cell, decimal) or None for cell in cells]], pa.string())


def _require_results(uncalculated: list[Cell], heading: Heading, places: Collection[int]) -> None:
    for place in places:
        if rows := [
            row - heading.rows + 1 for row, at in uncalculated if at == place and row >= heading.rows
        ]:
            raise MixladderError(
                f'"{heading.names[place]}" has formulas that no spreadsheet has calculated, {in_rows(rows)}. '
                "Open the file in a spreadsheet, let it recalculate, and save it."
            )


def open_workbook(path: Path, reading: Reading) -> Opened:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet, notes = (_named(book, reading.sheet), []) if reading.sheet else _likeliest(book, reading)
    except CalamineError as error:
        advice = "Save it again from the spreadsheet or, if it is really text, end its name in .csv."
        raise MixladderError(f"{str(error).rstrip('.')}. {advice}") from None
    heading = _heading(sheet, reading)
    notes += heading.notes

    def read(places: list[int], numeric: Collection[int] = ()) -> list[pa.ChunkedArray]:
        rows, hidden = _cells(sheet), hidden_in(path, sheet.name)
        # A cell that is merged down several rows, as a subject's often is, belongs to them all.
        for (first, column), (end, _) in _merged(sheet) or hidden.merged:
            if heading.rows <= first < len(rows) and column < len(heading.names):
                for row in rows[first + 1 : end + 1]:
                    row[column] = rows[first][column]
        rows = rows[heading.rows :]
        while rows and all(cell == "" for cell in rows[-1]):
            rows.pop()
        last = _texts(rows[-FOOTER_ROWS:])
        footer = count_footer(last, _texts(rows[:TOP_ROWS]), reading)
        notes.extend(note_footer(last[len(last) - footer :], reading))
        del rows[len(rows) - footer :]
        end = heading.rows + len(rows)
        _require_results([cell for cell in hidden.uncalculated if cell[0] < end], heading, places)
        return [_column([row[place] for row in rows], reading.decimal) for place in places]

    return Opened(heading.names, read, False, heading.labels, notes=notes)
