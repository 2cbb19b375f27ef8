"""The `variables` block."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mixladder.errors import listing
from mixladder.study.columns import Columns
from mixladder.study.document import StudyError, expression_columns
from mixladder.study.schema import study_schema
from mixladder.study.spec import Study, Variable
from mixladder.syntax.tree import quote

# The options that one kind alone takes.
OWNERS = {"to": "recode", "unit": "elapsed", "format": "elapsed"}
OWNERS |= dict.fromkeys(("reverse", "range", "least", "total"), "scale")
OPTIONS = ("within", "label", *OWNERS)  # every other key of a variable is a way to make it
TIMED = ("lag", "baseline")


def _scale(name: str, entry: dict[str, Any]) -> Variable:
    """A scale score is short for an expression."""
    items, turned, ends = entry["scale"], entry.get("reverse", []), entry.get("range")
    others, least = [item for item in turned if item not in items], entry.get("least", len(items))
    for key, is_wrong, problem in (
        ("scale", len(items) < 2, "needs two items or more, as in [calm, happy, tense]"),
        ("reverse", others, f"has {listing(others)}, which scale does not list among the items"),
        (
            "reverse",
            turned and not ends,
            "needs the lowest and highest answer beside it, as in range: [1, 5]",
        ),
        ("range", ends and not ends[0] < ends[1], "must be the lowest answer and then the highest"),
        ("least", least > len(items), f"is {least}, and there are only {len(items)} items"),
        ("within", entry["within"], "does not go with a scale, which is scored row by row"),
    ):
        if is_wrong:
            raise StudyError(("variables", name, key), f"variables.{name}.{key} {problem}.")
    terms = [
        f"rating({quote(item)}, {ends[0]}, {ends[1]}{', reverse = TRUE' * (item in turned)})"
        if ends
        else quote(item)
        for item in items
    ]
    text = f"{'rowSums' if entry.get('total') else 'rowMeans'}(cbind({', '.join(terms)}), least = {least})"
    return Variable(name, "expression", text, (), is_scale=True)


def _variable(name: str, entry: dict[str, Any], design: dict[str, Any]) -> Variable:
    keys = study_schema()["properties"]["variables"]["additionalProperties"]["properties"]
    kinds = [key for key in keys if key not in OPTIONS]
    chosen = [key for key in entry if key in kinds]
    if len(chosen) != 1:
        message = f"variables.{name} needs exactly one of {listing(kinds, most=len(kinds))}."
        raise StudyError(("variables", name), message)
    kind, within = chosen[0], tuple(entry["within"])
    for option, owner in OWNERS.items():
        if option in entry and kind != owner:
            message = f'variables.{name}.{option} goes with "{owner}", not with "{kind}".'
            raise StudyError(("variables", name, option), message)
    if kind == "scale":
        return _scale(name, entry)
    if kind == "recode":
        if not entry.get("to") or within:
            message = f'variables.{name} needs "to", as in to: {{T1: 0, T2: 6}}, and no "within".'
            raise StudyError(("variables", name), message)
        return Variable(name, kind, entry[kind], (), to=tuple(entry["to"].items()))
    if kind == "elapsed":
        within = within or tuple(design["subject"])
        return Variable(
            name, kind, entry[kind], within, unit=entry.get("unit", "days"), format=entry.get("format")
        )
    if kind not in TIMED:
        return Variable(name, kind, entry[kind], within)
    within, clock = within or tuple(design["subject"]), design.get("visit", design.get("time"))
    if not within or not clock:
        message = f'variables.{name} is a {kind}, so design needs a "subject" and a "time" to order the rows.'
        raise StudyError(("variables", name, kind), message)
    return Variable(name, kind, entry[kind], within, clock)


def build(stated: dict[str, Any], folder: Path) -> tuple[Variable, ...]:
    return tuple(
        replace(_variable(name, entry, stated["design"]), label=entry.get("label"))
        for name, entry in stated["variables"].items()
    )


def check(study: Study, columns: Columns) -> None:
    for place, variable in enumerate(study.variables):
        key = ("variables", variable.name, "scale" if variable.is_scale else variable.kind)
        sources = (
            expression_columns(key, variable.source) if variable.kind == "expression" else [variable.source]
        )
        for later in study.variables[place + 1 :]:
            if (
                later.name in (*sources, *variable.within, variable.clock)
                and later.name not in columns.names
                and columns.file
            ):
                message = f'variables.{variable.name} needs "{later.name}", so it must come after it.'
                raise StudyError(key, message)
        columns.require(key, sources)
        if variable.is_scale:  # so that an item is spelt alike under both keys
            columns.require((*key[:-1], "reverse"), sources)
        if variable.within != study.design.subject or variable.kind not in (*TIMED, "elapsed"):
            columns.require(("variables", variable.name, "within"), variable.within)
        columns.add([variable.name])
