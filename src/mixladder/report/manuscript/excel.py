"""Tables as an Excel file, one a sheet. A lone number is a number, and no text is ever a formula."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from io import BytesIO

from xlsxwriter import Workbook
from xlsxwriter.format import Format

from mixladder.report.blocks import Table
from mixladder.wording.numbers import MINUS

_NUMBER = re.compile(rf"{MINUS}?[0-9][0-9,]*(\.[0-9]+)?")
_NARROWEST, _WIDEST = 12, 60  # a column's width in letters
_LINE = 15  # a line's height in points
_UNDATED = datetime(2000, 1, 1)  # so that the same tables give the same file


def _widths(table: Table) -> list[int]:
    """Each column holds its longest text, and those after the first are alike."""
    lines = [table.header, *(row.cells for row in table.rows)]
    longest = (
        max(len(cells[0]) for cells in lines),
        max((len(x) for cells in lines for x in cells[1:]), default=0),
    )
    first, others = (min(max(letters, _NARROWEST), _WIDEST) for letters in longest)
    return [first, *[others] * (len(table.header) - 1)]


def _add(book: Workbook, table: Table) -> None:
    @cache
    def style(**properties: object) -> Format:
        return book.add_format({"font_name": "Times New Roman", "valign": "top", **properties})

    def across(line: int, text: str, **properties: object) -> None:
        wrapped = style(text_wrap=True, quote_prefix=True, **properties)
        sheet.merge_range(line, 0, line, len(table.header) - 1, "", wrapped)
        sheet.write_string(line, 0, text, wrapped)
        sheet.set_row(line, _LINE * (1 + len(text) // sum(widths)))

    name = (
        f"{table.name[:27]}_{table.number}"
        if book.get_worksheet_by_name(table.name[:31])
        else table.name[:31]
    )
    sheet, widths = book.add_worksheet(name), _widths(table)
    sheet.fit_to_pages(1, 0)
    if table.wide:
        sheet.set_landscape()
    sheet.hide_gridlines(2)
    sheet.freeze_panes(2, 1)
    for position, width in enumerate(widths):
        sheet.set_column(position, position, width)
    across(0, f"Table {table.number}. {table.caption}", bold=True)
    for position, text in enumerate(table.header):
        align = "center" if position else "left"
        sheet.write_string(
            1, position, text, style(top=1, bottom=1, align=align, text_wrap=True, quote_prefix=True)
        )
    for line, row in enumerate(table.rows, 2):
        sheet.write_string(
            line, 0, row.cells[0], style(italic=row.heading, text_wrap=True, quote_prefix=True)
        )
        for position, text in enumerate(row.cells[1:], 1):
            if found := _NUMBER.fullmatch(text):
                shown = "#,##0" + re.sub("[0-9]", "0", found[1] or "")
                value = float(text.replace(MINUS, "-").replace(",", ""))
                sheet.write_number(line, position, value, style(align="center", num_format=shown))
            elif text:
                sheet.write_string(line, position, text, style(align="center", quote_prefix=True))
    across(len(table.rows) + 2, " ".join(table.notes), top=1)


def excel_file(tables: Sequence[Table]) -> bytes:
    with Workbook(saved := BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": _UNDATED})
        for table in tables:
            _add(book, table)
    return saved.getvalue()
