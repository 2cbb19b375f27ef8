"""The `design` block."""

from pathlib import Path
from typing import Any

from mixladder.study.columns import Columns
from mixladder.study.document import StudyError
from mixladder.study.expressions import expression_columns
from mixladder.study.spec import Design, Study


def _nesting(cluster: str) -> tuple[str, ...]:
    if "`" in cluster:
        return expression_columns(("design", "clusters"), cluster)
    return tuple(part.strip() for part in cluster.split("/"))


def build(stated: dict[str, Any], folder: Path) -> Design:
    design = stated["design"]
    return Design(
        outcome=design.get("outcome"),
        subject=tuple(design["subject"]),
        time=design.get("time"),
        time_origin=design.get("time_origin"),
        focal=tuple(design["focal"]),
        controls=tuple(design["controls"]),
        clusters=tuple(map(_nesting, design["clusters"])),
        crossed=design["crossed"],
        ladder=design["ladder"] and bool(design["focal"] or "time" in design),
    )


def roles(design: Design) -> dict[str, tuple[str, ...]]:
    """The columns under each key of the design."""
    return {
        "outcome": (design.outcome,) if design.outcome else (),
        "subject": design.subject,
        "time": (design.time,) if design.time else (),
        "focal": design.focal,
        "controls": design.controls,
        "clusters": tuple(dict.fromkeys(column for cluster in design.clusters for column in cluster)),
    }


def _require_complete(design: Design) -> None:
    if design.time_origin is not None and not design.time:
        raise StudyError(("design", "time_origin"), 'design.time_origin needs "time" beside it.')
    if design.ladder and not design.outcome:
        raise StudyError(("design",), 'design needs an "outcome" to generate its models.')
    if design.ladder and design.time and not design.subject:
        raise StudyError(("design",), 'design has a "time", so it needs a "subject": who was measured.')
    if design.ladder and not design.subject and not design.clusters:
        raise StudyError(("design",), 'design needs a "subject" or "clusters": what groups the rows.')


def check(study: Study, columns: Columns) -> None:
    _require_complete(study.design)
    taken: dict[str, str] = {}
    for role, names in roles(study.design).items():
        columns.require(("design", role), names)
        for name in names:
            # A cluster is also part of the subject when numbering restarts in it.
            if taken.setdefault(name, role) != role and (taken[name], role) != ("subject", "clusters"):
                message = f'"{name}" is in both design.{taken[name]} and design.{role}. Give it one role.'
                raise StudyError(("design", role), message)
