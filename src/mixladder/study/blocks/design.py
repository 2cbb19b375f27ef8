"""The `design` block."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from mixladder.errors import listing
from mixladder.families import family_of
from mixladder.study.columns import Columns
from mixladder.study.document import Key, StudyError, blaming, expression_columns, spell
from mixladder.study.model_spec import ModelSpec, check_spec
from mixladder.study.spec import Design, Study


def _nesting(cluster: str) -> tuple[str, ...]:
    if "`" in cluster:
        return expression_columns(("design", "clusters"), cluster)
    return tuple(part.strip() for part in cluster.split("/"))


def build(stated: dict[str, Any], folder: Path) -> Design:
    design = stated["design"]
    is_by_visit = "visit" in design and design["subject"] and not stated["models"]
    named = {*design["focal"], *design["controls"], *design["context"]}
    settled = {
        "controls": [*design["controls"], *(name for name in design["moderators"] if name not in named)],
        "clusters": tuple(map(_nesting, design["clusters"])),
        "ladder": design["ladder"] and bool(design["focal"] or "time" in design or is_by_visit),
        "family": design.get("family", "binomial" if "trials" in design else None),
    }
    return msgspec.convert(design | settled, Design)


def require_private(key: Key, named: Iterable[str | None], subject: tuple[str, ...], design: Design) -> None:
    """Refuse columns whose values the report would list, if together they say who the subjects are."""
    identifiers = set(subject) - set(design.roles["clusters"]) or set(subject)
    if identifiers and identifiers <= set(named):
        raise StudyError(
            key,
            f"{spell(key)} names the subject, {listing(sorted(identifiers))}, so the report would list the subjects' "
            "identifiers, which it never shows. Name a column that describes them instead.",
        )


def require_coherent(key: Key, spec: ModelSpec, design: Design) -> None:
    with blaming(key):
        check_spec(spec)
    listed = {"variance_by": [spec.variance_by], "visit": [spec.visit]}
    for option, named in (*listed.items(), *((name, part.predictors) for name, part in spec.parts.items())):
        for subject in spec.subject, design.subject:
            require_private((*key, option), named, subject, design)


def _require_consistent(design: Design) -> None:
    def refuse(key: str, why: str) -> NoReturn:
        raise StudyError(("design", key), f"design.{key} {why}")

    for key in "residuals", "variance_by", "offset", "trials", "moderators", "knots", "event":
        if getattr(design, key) and not design.ladder:
            refuse(key, "applies to models A to G, which this study lacks. State it in each of your models.")
    if (design.offset or "").startswith("offset("):
        refuse("offset", 'is the term alone, such as "log(weeks)". Take away the offset() round it.')
    if design.context and design.time:
        refuse("context", "is for a design without time. List these predictors under focal or controls.")
    is_by_visit = design.over_time and design.time_as == "categorical"
    if design.time_as not in (None, "linear") and not (design.time or is_by_visit):
        refuse("time_as", 'needs "time" beside it.')
    if design.knots and design.time_as not in ("spline", "piecewise"):
        refuse("knots", "needs time_as: spline or time_as: piecewise beside it.")
    if design.event and design.time in (None, design.event):
        refuse("event", 'is the time of each subject\'s event, and needs another column as "time".')
    if design.event_as and not design.event:
        refuse("event_as", 'needs "event" beside it.')
    for name in design.moderators:
        if not set(design.focal) - {name}:
            refuse("moderators", f'needs "focal": another predictor, whose effect may depend on "{name}".')
        if any(name in design.roles[role] for role in ("outcome", "subject", "time", "clusters")):
            refuse("moderators", f'names "{name}", which has another role. A moderator is a predictor.')
    if design.trials and not family_of(design.family).has_trials:
        refuse("trials", f"needs the binomial family, not {design.family}.")
    if design.residuals and not design.subject:
        refuse("residuals", 'needs a "subject": whose residuals are correlated.')
    if design.residuals not in (None, "compound") and not (design.time or design.visit):
        refuse("residuals", f'is {design.residuals}, which needs a "time" to order the rows.')
    if design.cohort and not (design.ladder and design.over_time):
        refuse("cohort", 'applies to models A to G of a design with a "time".')
    if (design.randomised or design.margin is not None) and not design.focal:
        refuse("randomised" if design.randomised else "margin", 'needs "focal": the column of the arms.')
    require_coherent(("design",), design, design)


def _require_complete(design: Design) -> None:
    if design.time_origin is not None and not design.time:
        raise StudyError(("design", "time_origin"), 'design.time_origin needs "time" beside it.')
    if design.ladder and not design.outcome:
        raise StudyError(("design",), 'design needs an "outcome" to generate its models.')
    if design.ladder and design.time and not design.subject:
        raise StudyError(
            ("design",),
            'design has a "time", so it needs a "subject": who was measured. If clusters are followed with new '
            "people each time, name the cluster as the subject, with repeats: true.",
        )
    if design.ladder and not design.subject and not design.clusters:
        raise StudyError(("design",), 'design needs a "subject" or "clusters": what groups the rows.')


def check(study: Study, columns: Columns) -> None:
    _require_complete(study.design)
    _require_consistent(study.design)
    columns.require(("design", "moderators"), study.design.moderators)
    columns.require(("design", "event"), [study.design.event])
    taken: dict[str, str] = {}
    for role, names in study.design.roles.items():
        columns.require(("design", role), names)
        for name in names:
            # A cluster is also part of the subject when numbering restarts in it.
            if taken.setdefault(name, role) != role and (taken[name], role) != ("subject", "clusters"):
                message = f'"{name}" is in both design.{taken[name]} and design.{role}. Give it one role.'
                raise StudyError(("design", role), message)
    for key, names in study.design.supporting.items():
        columns.require(("design", key), names)
