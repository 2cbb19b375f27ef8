"""Keeping out of the report the identifiers that a study file spells, as in `keep: id != 1042`."""

import json
from collections.abc import Iterator, Sequence

from mixladder.study.spec import Study
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, columns_of

WITHHELD = "[an expression that names subjects]"


def _expressions(study: Study) -> Iterator[str | None]:
    yield study.data.keep
    yield from (model.keep for model in study.models)
    yield from (each.source for each in study.variables if each.kind == "expression")


def private_texts(study: Study) -> tuple[str, ...]:
    """Each as it was typed and as a remedy quotes it, the longest first.

    Any grouping but a declared cluster may be people.
    """
    groups = {
        name
        for model in study.models
        for name in (*parse_formula(model.formula).groups, *model.groups, *model.subject)
    }
    people = {*study.design.subject, *groups} - {
        name for cluster in study.design.clusters for name in cluster
    }
    private = [
        text
        for text in filter(None, _expressions(study))
        if isinstance(tree := parse(text), Call) and people & set(columns_of(tree))
    ]
    quoted = [json.dumps(text, ensure_ascii=False)[1:-1] for text in private]
    varied = [text for each in (*study.outcomes, *study.sensitivity) for text in private_texts(each.study)]
    return tuple(sorted({*private, *quoted, *varied}, key=lambda text: (-len(text), text)))


def withhold(text: str, private: Sequence[str]) -> str:
    for each in private:
        text = text.replace(each, WITHHELD)
    return text
