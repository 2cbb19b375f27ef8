"""What a job hands to the report: sections made of blocks, kept as `sections/<job>.json`.

All text is plain, and stays text in every format that it is rendered to.
"""

from msgspec import Struct


class Paragraph(Struct, frozen=True, tag=True):
    text: str
    lead: str = ""  # words in bold before it


class Code(Struct, frozen=True, tag=True):
    """A formula, or lines of a study file."""

    text: str


class Concern(Struct, frozen=True, tag=True):
    """A reason for care. Those of a section that bears on the headline also go on the first screen."""

    text: str
    remedy: str | None = None  # the line of the study file that would address it


class Row(Struct, frozen=True):
    cells: tuple[str, ...]  # formatted; the first names the row
    heading: bool = False  # a row that titles those below it


class Table(Struct, frozen=True, tag=True):
    name: str
    caption: str
    header: tuple[str, ...]
    rows: tuple[Row, ...]
    notes: tuple[str, ...] = ()


class Figure(Struct, frozen=True, tag=True):
    name: str  # the stem of its files in figures/
    caption: str
    description: str  # for a reader who cannot see it


type Block = Paragraph | Code | Concern | Table | Figure


class Section(Struct, frozen=True):
    chapter: str  # "summary" for the first screen, or a key of `document.CHAPTERS`
    title: str
    blocks: tuple[Block, ...]
    model: str | None = None  # the model that it is about, if it is about one
