"""Which of the report's tables go into a manuscript."""

import re
from collections.abc import Sequence

from mixladder.report.blocks import Paragraph, Row, Section, Table, tables_of

_NAMES = ("baseline", "taxonomy", "comparison")
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def _printable(*texts: str) -> tuple[str, ...]:
    return tuple(_NOT_IN_XML.sub(" ", text) for text in texts)


def _cleaned(table: Table) -> Table:
    rows = tuple(Row(_printable(*row.cells), row.heading) for row in table.rows)
    (caption,) = _printable(table.caption)
    return Table(table.name, caption, _printable(*table.header), rows, _printable(*table.notes))


def manuscript_tables(sections: Sequence[Section]) -> list[Table]:
    """In the order of a paper. A table that comes in parts has names such as `taxonomy_2`."""
    return [
        _cleaned(table)
        for name in _NAMES
        for table in tables_of(sections)
        if re.fullmatch(rf"{name}(_\d+)?", table.name)
    ]


def column_shares(table: Table) -> list[float]:
    """Each column's share of the width of a page."""
    others = len(table.header) - 1
    first = max(0.24, 0.55 - 0.07 * others) if any(len(row.cells[0]) > 16 for row in table.rows) else 0.16
    return [first, *[(1 - first) / others] * others]


def files_section() -> Section:
    text = (
        "The folder manuscript, beside this report, has the sample's characteristics, the models side by side and "
        "their comparison as tables.docx, tables.tex and tables.xlsx."
    )
    return Section("paper", "Tables", (Paragraph(text),))
