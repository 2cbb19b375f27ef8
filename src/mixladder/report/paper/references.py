"""The works that the Methods cite. `templates/references.txt` has a line for each: its citation, a bar, its entry."""

from collections.abc import Iterable
from importlib.resources import files

from mixladder.report.chapters import references


def cited_in(texts: Iterable[str]) -> list[str]:
    whole = " ".join(texts)
    listed = (files("mixladder.report") / "templates" / "references.txt").read_text(encoding="utf-8")
    works = dict(line.split(" | ") for line in listed.splitlines()) | references()
    return sorted(entry for citation, entry in works.items() if citation in whole)
