"""What the report is made of. All text is plain, and stays text in every format."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

BLANK_FIGURE = "nothing-to-show"  # the id within the SVG of a figure that is left out
_BRACKET = re.compile(r"(?<=[\d*%]) (?=\()")


class Paragraph(Struct, frozen=True):
    text: str
    lead: str = ""  # words in bold before it
    see: Sequence[str] = ()  # tables, figures or top sections that it ends by linking to: "(Table 2)"


class Code(Struct, frozen=True):
    """A formula, or lines of a study file."""

    text: str


class Concern(Struct, frozen=True):
    """A row of concerns.csv."""

    text: str
    remedy: str = ""  # lines of the study file


class Links(Struct, frozen=True):
    """To files beside the report."""

    paths: Mapping[str, str]  # by what the reader is shown


class Row(Struct, frozen=True):
    cells: tuple[str, ...]  # formatted; the first names the row
    heading: bool = False  # a row that titles those below it


class Table(Struct, frozen=True):
    """One with no rows is left out."""

    name: str
    caption: str
    header: tuple[str, ...]
    rows: tuple[Row, ...]
    notes: Sequence[str] = ()
    csv: Sequence[str] = ()  # the stems of the files in tables/ that hold its numbers, if not its name
    number: int = 0  # given when the document is put together

    @classmethod
    def of(
        cls,
        name: str,
        caption: str,
        columns: Mapping[str, Iterable[str]],
        *,
        under: Iterable[str] | None = None,
        notes: Sequence[str] = (),
        csv: Sequence[str] = (),
    ) -> Table:
        """From formatted columns by their headings. `under` gives each row the title that it goes under."""
        body = list(zip(*columns.values(), strict=True))
        rows, current = [], ""
        for title, cells in zip([""] * len(body) if under is None else under, body, strict=True):
            if title != current:
                rows.append(Row((current := title,), heading=True))
            rows.append(Row(cells))
        return cls(name, caption, tuple(columns), tuple(rows), notes, csv)

    @property
    def wide(self) -> bool:
        return len(self.header) > 5 or any(
            len(_BRACKET.findall("|".join(row.cells))) > 3 for row in self.rows
        )

    def stacked(self, row: Row) -> tuple[str, ...]:
        """A row's cells. In a wide table, what is in brackets goes on a line below its number."""
        return row.cells[0], *(_BRACKET.sub("\n", cell) if self.wide else cell for cell in row.cells[1:])


class Figure(Struct, frozen=True):
    """One that was not drawn, or had nothing to show, is left out."""

    name: str  # as a step declares it
    caption: str
    description: str  # for a reader who cannot see it
    part: str = ""
    number: int = 0  # given when the document is put together

    @property
    def stem(self) -> str:
        return f"{self.name}_{self.part}" if self.part else self.name


class Symbol(Struct, frozen=True):
    text: str
    below: str = ""  # its subscript


class Equation(Struct, frozen=True):
    label: str  # such as "Level 2 (subject)"; empty when it continues the one above
    parts: tuple[str | Symbol, ...]


class Equations(Struct, frozen=True):
    lines: tuple[Equation, ...]


class Items(Struct, frozen=True):
    """A list, such as references."""

    texts: Sequence[str]


class Fold(Struct, frozen=True):
    """Closed until it is asked for. One with nothing in it is left out."""

    title: str
    blocks: Sequence[Block]


class Section(Struct, frozen=True):
    """One with nothing in it is left out."""

    title: str
    blocks: Sequence[Block]


type Block = Paragraph | Code | Concern | Links | Table | Figure | Equations | Items | Fold | Section
