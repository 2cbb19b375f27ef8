"""The manuscript as a Word file. Tables are in journal style: three rules, a caption above and notes below."""

from collections.abc import Callable, Sequence
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENTATION
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Emu, Mm, Pt, RGBColor

from mixladder.report.blocks import Block, Figure, Items, Paragraph, Section, Table
from mixladder.report.document import label, plain_text, prose_columns
from mixladder.report.manuscript.layout import column_shares

_PAGE, _MARGIN = (Mm(210), Mm(297)), Mm(20)
_W = nsdecls("w")
_STYLES = {  # the size of the type, and the space before and after, in points
    "Normal": (11, 0, 8),
    "Title": (16, 0, 12),
    "Heading 1": (13, 14, 6),
    "Caption": (10, 14, 6),
    "Reference": (10, 0, 3),
    "Cell": (9, 1.5, 1.5),
}


def _rules(element: str, *sides: str) -> str:
    lines = "".join(f'<w:{side} w:val="single" w:sz="6" w:color="000000"/>' for side in sides)
    return f"<w:{element}>{lines}</w:{element}>"


def _blank(title: str) -> Document:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.core_properties.title = title[:255]
    page = document.sections[0]
    page.page_width, page.page_height = _PAGE
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    for name, (size, before, after) in _STYLES.items():
        # Made anew, since the template's own are blue and in a theme's font.
        if name in document.styles and name != "Normal":
            document.styles[name].delete()
        style = (
            document.styles[name]
            if name == "Normal"
            else document.styles.add_style(
                name, WD_STYLE_TYPE.PARAGRAPH, name in ("Title", "Heading 1", "Caption")
            )
        )
        style.font.name, style.font.size, style.font.color.rgb = (
            "Times New Roman",
            Pt(size),
            RGBColor(0, 0, 0),
        )
        style.font.bold = style.paragraph_format.keep_with_next = size > 11
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.15 if name == "Normal" else 1
    hanging = document.styles["Reference"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Mm(8), Mm(-8)
    # python-docx has no names for a table's borders, so its style gets them as XML.
    padding = "".join(f'<w:{side} w:w="40" w:type="dxa"/>' for side in ("left", "right"))
    journal = document.styles.add_style("Journal", WD_STYLE_TYPE.TABLE).element
    for xml in (
        f"<w:tblPr {_W}>{_rules('tblBorders', 'top', 'bottom')}<w:tblCellMar>{padding}</w:tblCellMar></w:tblPr>",
        f'<w:tblStylePr {_W} w:type="firstRow"><w:tcPr>{_rules("tcBorders", "bottom")}</w:tcPr></w:tblStylePr>',
    ):
        journal.append(parse_xml(xml))
    return document


def _is_broad(block: Block) -> bool:
    return isinstance(block, Table) and len(block.header) > 6


def _turn_page(document: Document, *, sideways: bool) -> None:
    """Start a page that lies that way, unless the present one does."""
    if sideways != (document.sections[-1].orientation == WD_ORIENTATION.LANDSCAPE):
        page = document.add_section()
        page.orientation = WD_ORIENTATION.LANDSCAPE if sideways else WD_ORIENTATION.PORTRAIT
        page.page_width, page.page_height = _PAGE[::-1] if sideways else _PAGE


def _caption(document: Document, block: Table | Figure) -> None:
    caption = document.add_paragraph(style="Caption")
    caption.paragraph_format.keep_with_next = isinstance(block, Table)
    caption.add_run(f"{label(block)}. ").bold = True
    caption.add_run(block.caption)


def _add_table(document: Document, table: Table) -> None:
    _caption(document, table)
    grid = document.add_table(0, len(table.header), "Journal")
    grid.autofit = False
    for column, share in zip(grid.columns, column_shares(table), strict=True):
        column.width = Emu(int(share * (_PAGE[_is_broad(table)] - 2 * _MARGIN)))
    style, prose = document.styles["Cell"], prose_columns(table)
    for texts, heading in [(table.header, False), *((table.stacked(row), row.heading) for row in table.rows)]:
        cells = grid.add_row().cells
        for position, (cell, text) in enumerate(
            zip([cells[0].merge(cells[-1])] if heading else cells, texts, strict=False)
        ):
            paragraph = cell.paragraphs[0]
            paragraph.style = style
            paragraph.add_run(text).italic = heading or None
            paragraph.alignment = None if position in prose else WD_ALIGN_PARAGRAPH.CENTER
            paragraph.paragraph_format.keep_with_next = heading or len(table.rows) < 25 or None
    notes = document.add_paragraph(style="Cell")
    if table.notes:
        notes.add_run("Note. ").italic = True
        notes.add_run(" ".join(table.notes))


def _keep_rows_whole(document: Document) -> None:
    """No row breaks across pages, and each page repeats the header. python-docx has no names for these."""
    for table in document.element.iter(qn("w:tbl")):
        for position, row in enumerate(table.iter(qn("w:tr"))):
            row.insert(
                0, parse_xml(f"<w:trPr {_W}><w:cantSplit/>{'<w:tblHeader/>' * (position == 0)}</w:trPr>")
            )


def word_file(title: str, sections: Sequence[Section], png_of: Callable[[Figure], bytes]) -> bytes:
    document = _blank(title)
    document.add_paragraph(title, "Title")
    for section in sections:
        heading = document.add_paragraph(section.title, "Heading 1")
        heading.paragraph_format.page_break_before = isinstance(section.blocks[0], Table | Figure)
        for block in section.blocks:
            _turn_page(document, sideways=_is_broad(block))
            match block:
                case Paragraph():
                    paragraph = document.add_paragraph()
                    paragraph.add_run(block.lead + " " * bool(block.lead)).bold = True
                    paragraph.add_run(plain_text(block))
                case Items():
                    for text in block.texts:
                        document.add_paragraph(text, "Reference")
                case Table():
                    _add_table(document, block)
                case Figure():
                    paragraph = document.add_paragraph()
                    paragraph.paragraph_format.keep_with_next = True
                    paragraph.paragraph_format.space_before = Pt(24)
                    paragraph.add_run().add_picture(BytesIO(png_of(block)))
                    _caption(document, block)
    _keep_rows_whole(document)
    document.save(saved := BytesIO())
    # Without the time of day in the archive, the same manuscript gives the same file.
    with ZipFile(saved) as dated, ZipFile(file := BytesIO(), "w") as undated:
        for name in dated.namelist():
            undated.writestr(ZipInfo(name), dated.read(name), ZIP_DEFLATED)
    return file.getvalue()
