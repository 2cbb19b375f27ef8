"""The document as one HTML file that needs nothing else: no script, no font, no request."""

from base64 import b64encode
from collections import Counter
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mixladder.report.blocks import Table
from mixladder.report.document import Document
from mixladder.wording.numbers import count

MOST_SHOWN = 3  # of the concerns on the first screen, and of the blocks under each of its headings


def _prose_columns(table: Table) -> set[int]:
    """The columns that hold mostly words. They align left."""
    columns = zip(*(row.cells for row in table.rows if not row.heading), strict=False)
    return {
        position
        for position, cells in enumerate(columns)
        if 2 * sum(cell[:1].isalpha() for cell in cells) > sum(map(bool, cells))
    }


def render_html(document: Document, figures: Path) -> str:
    numbered: Counter[str] = Counter()

    def next_label(kind: str) -> str:
        numbered[kind] += 1
        return f"{kind} {numbered[kind]}"

    def picture(name: str) -> str:
        return "data:image/svg+xml;base64," + b64encode((figures / f"{name}.svg").read_bytes()).decode()

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        anchor=lambda label: label.lower().replace(" ", "-"),
        count_of=count,
        kind=lambda block: type(block).__name__,
        picture=picture,
        prose_columns=_prose_columns,
    )
    template = environment.get_template("report.html")
    return template.render(
        document=document, next_label=next_label, most_shown=MOST_SHOWN, version=version("mixladder")
    )
