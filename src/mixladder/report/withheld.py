"""Keeping out of the report the identifiers that a study file spells, as in `keep: id != 1042`."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from mixladder.report.blocks import Section
from mixladder.study.spec import Study
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, columns_of

WITHHELD = "[an expression that names subjects]"


def _expressions(study: Study) -> Iterator[str | None]:
    yield study.data.keep
    yield from (model.keep for model in study.models)
    yield from (each.source for each in study.variables if each.kind == "expression")


def _private_texts(study: Study) -> list[str]:
    """Each as it was typed and as a remedy quotes it, the longest first.

    Any grouping but a declared cluster may be people.
    """
    groups = {
        name for model in study.models for name in (*parse_formula(model.formula).groups, *model.subject)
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
    return sorted({*private, *quoted}, key=len, reverse=True)


def without_identifiers(sections: Sequence[Section], study: Study) -> list[Section]:
    private = _private_texts(study)

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return list(map(cleaned, value))
        for text in private if isinstance(value, str) else ():
            value = value.replace(text, WITHHELD)
        return value

    return (
        msgspec.convert(cleaned(msgspec.to_builtins(sections)), list[Section]) if private else list(sections)
    )
