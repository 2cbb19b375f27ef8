"""The report as one HTML file that makes no request, and reads as well without its script."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from mixladder.report.blocks import Figure, Fold, Section
from mixladder.report.document import around_links, label, prose_columns, walk

# Pixels for each point of a figure. At the least, its 8-point labels are over 11 pixels high.
_LEAST_SCALE, _MOST_SCALE, _WIDEST = 1.4, 1.75, 800


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-") or "part"


def _anchors(sections: Sequence[Section]) -> dict[int, str]:
    """For each section and fold, by its `id`. None can be that of a table or a figure."""
    seen, anchors = Counter[str](), {}
    for block in walk(sections):
        if isinstance(block, Section | Fold):
            seen[slug := re.sub(r"-(\d+)$", r"_\1", _slug(block.title))] += 1
            anchors[id(block)] = slug + f"--{seen[slug]}" * (seen[slug] > 1)
    return anchors


def _image(svg: str) -> dict[str, object]:
    width, height = map(float, re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)[0])
    least = round(width * _LEAST_SCALE)
    most = max(least, min(round(width * _MOST_SCALE), _WIDEST))
    source = "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
    return {"source": source, "least": least, "width": most, "height": round(most * height / width)}


def _is_chapter(block: object) -> bool:
    return isinstance(block, Fold) and any(isinstance(each, Section) for each in block.blocks)


def render_html(title: str, sections: Sequence[Section], svg_of: Callable[[Figure], str]) -> str:
    """The sections are already `numbered`."""
    anchors = _anchors(sections)
    environment = Environment(
        loader=PackageLoader("mixladder.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["chapter"] = _is_chapter
    environment.filters.update(
        anchor=lambda block: anchors[id(block)],
        around_links=around_links,
        image=lambda figure: _image(svg_of(figure)),
        kind=lambda block: type(block).__name__,
        label=label,
        path=quote,
        prose_columns=prose_columns,
        slug=_slug,
    )
    script = (files("mixladder.report") / "templates" / "report.js").read_text(encoding="utf-8")
    return environment.get_template("report.html").render(
        title=title,
        sections=sections,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        version=version("mixladder"),
    )
