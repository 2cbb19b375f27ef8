"""What the formats of the manuscript share."""

import re

from mixladder.report.blocks import Table

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MOST_LETTERS = 42  # longer text wraps, and asks for no more room


def printable(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def column_shares(table: Table) -> list[float]:
    """Each column's share of the width of a page, by its longest line and its heading's longest word."""
    body = zip(*(table.stacked(row) for row in table.rows if not row.heading), strict=True)
    longest = [
        max(len(line) for line in ("", *heading.split(), *"\n".join(cells).splitlines()))
        for heading, cells in zip(table.header, body, strict=True)
    ]
    widths = [2 + min(letters, _MOST_LETTERS // (1 + table.wide)) for letters in longest]
    return [width / sum(widths) for width in widths]
