"""Tables as a Word file in journal style: three rules, a caption above and the notes below."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Emu, Mm, Pt, RGBColor

from mixladder.report.blocks import Table
from mixladder.report.manuscript.selection import column_shares

_PAGE, _MARGIN = (Mm(210), Mm(297)), Mm(20)
_W = nsdecls("w")


def _rules(element: str, *sides: str) -> str:
    lines = "".join(f'<w:{side} w:val="single" w:sz="6" w:color="000000"/>' for side in sides)
    return f"<w:{element} {_W}>{lines}</w:{element}>"


def _blank() -> Document:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.page_width, page.page_height = _PAGE
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    normal, caption = document.styles["Normal"], document.styles["Caption"]
    normal.font.name, normal.font.size = "Times New Roman", Pt(9)
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = Pt(1.5)
    normal.paragraph_format.line_spacing = 1
    caption.font.size, caption.font.bold, caption.font.color.rgb = Pt(11), False, RGBColor(0, 0, 0)
    caption.paragraph_format.keep_with_next, caption.paragraph_format.space_after = True, Pt(6)
    journal = document.styles.add_style("Journal", WD_STYLE_TYPE.TABLE)
    padding = "".join(f'<w:{side} w:w="40" w:type="dxa"/>' for side in ("left", "right"))
    journal.element.append(
        parse_xml(
            f"<w:tblPr {_W}>{_rules('tblBorders', 'top', 'bottom')}<w:tblCellMar>{padding}</w:tblCellMar></w:tblPr>"
        )
    )
    return document


def _add(document: Document, table: Table, number: int) -> None:
    caption = document.add_paragraph(style="Caption")
    caption.paragraph_format.page_break_before = number > 1
    caption.add_run(f"Table {number}. ").bold = True
    caption.add_run(table.caption)
    grid = document.add_table(0, len(table.header), "Journal")
    grid.autofit = False
    for column, share in zip(grid.columns, column_shares(table), strict=True):
        column.width = Emu(int(share * (_PAGE[0] - 2 * _MARGIN)))
    for texts, heading in [(table.header, False), *((table.stacked(row), row.heading) for row in table.rows)]:
        row = grid.add_row()
        row._tr.get_or_add_trPr().append(parse_xml(f"<w:cantSplit {_W}/>"))
        cells = [row.cells[0].merge(row.cells[-1])] if heading else row.cells
        for position, (cell, text) in enumerate(zip(cells, texts, strict=False)):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(text).italic = heading or None
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER if position else None
            paragraph.paragraph_format.keep_with_next = heading or None
    # python-docx has no names for a row that repeats on each page, or for borders.
    grid.rows[0]._tr.get_or_add_trPr().append(parse_xml(f"<w:tblHeader {_W}/>"))
    for cell in grid.rows[0].cells:
        cell._tc.get_or_add_tcPr().append(parse_xml(_rules("tcBorders", "bottom")))
    notes = document.add_paragraph()
    if table.notes:
        notes.add_run("Note. ").italic = True
        notes.add_run(" ".join(table.notes))


def write_word(tables: Sequence[Table], path: Path) -> None:
    document, saved = _blank(), BytesIO()
    for number, table in enumerate(tables, 1):
        _add(document, table, number)
    document.save(saved)
    # Without the time of day in the archive, the same tables give the same file.
    with ZipFile(saved) as dated, ZipFile(path, "w") as undated:
        for name in dated.namelist():
            undated.writestr(ZipInfo(name), dated.read(name), ZIP_DEFLATED)
