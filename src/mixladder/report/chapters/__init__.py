"""What each analysis adds to the report. Every module here is found by itself, and has a `TITLE`.

It may define any of these functions of `(study, results)`, and yields nothing where the study has no such analysis:

sections   the Sections of its folded chapter in the appendix
summary    Paragraphs for the first screen
findings   Paragraphs, Tables and Figures for the open page's findings and for the manuscript
methods    Paragraphs for the Methods. `REFERENCES` has the entry for each work they cite, by its citation
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from mixladder.report.blocks import Fold, Paragraph
from mixladder.results import Results
from mixladder.steps import attempt
from mixladder.study.spec import Study

_FIRST = (
    "data",
    "exploration",
    "clusters",
    "comparison",
    "means",
    "inference",
    "variations",
    "diagnostics",
    "bayes",
    "simulation",
)
_LAST = ("equations",)


@cache
def _modules() -> list[ModuleType]:
    others = sorted({each.name for each in iter_modules(__path__)} - {*_FIRST, *_LAST})
    return [import_module(f"{__name__}.{name}") for name in (*_FIRST, *others, *_LAST)]


def _blocks(module: ModuleType, hook: str, study: Study, results: Results) -> list[Any]:
    """A part that fails says so, and the rest of the report is still written."""
    if not hasattr(module, hook):
        return []
    made: Any = attempt(lambda: {hook: list(getattr(module, hook)(study, results))}, optional=True)
    return [Paragraph(made, f"Not written: {module.TITLE}.")] if isinstance(made, str) else made[hook]


def added(hook: str, study: Study, results: Results) -> list[Any]:
    """What all the modules give for "summary", "findings" or "methods"."""
    return [block for module in _modules() for block in _blocks(module, hook, study, results)]


def appendix(study: Study, results: Results) -> Iterator[Fold]:
    for module in _modules():
        yield Fold(module.TITLE, _blocks(module, "sections", study, results))


def references() -> dict[str, str]:
    return {key: entry for module in _modules() for key, entry in getattr(module, "REFERENCES", {}).items()}
