"""What a study asks: the comparisons that it declares, then its focal predictors, then the change over time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mixladder.data.sample import Turn
from mixladder.findings.changes import (
    Case,
    Change,
    Sum,
    between,
    changes_of,
    compared_levels,
    crossed,
    forms_of,
)
from mixladder.findings.steps import FindingsSettings
from mixladder.findings.times import span
from mixladder.inference.prediction.declared import naming
from mixladder.inference.prediction.prototypes import Prototypes, Value
from mixladder.inference.prediction.reference_grid import Comparison, Grid
from mixladder.model.ladders import time_terms
from mixladder.results import Results
from mixladder.study.spec import MeansEntry, MeansRequest
from mixladder.syntax.labels import label_of
from mixladder.syntax.parser import parse

MOST_UNNAMED = 4  # predictors that are asked about in a study that names none as focal


class Question(Struct, frozen=True, kw_only=True):
    """The first fields are columns of findings.csv, which docs/findings.md describes."""

    kind: str
    predictor: str
    since: Value | None = None
    at: Value | None = None
    model: str = ""
    declared: str = ""
    value: str = ""
    reference: str = ""
    group: str = ""
    moderator: str = ""
    moderator_value: str = ""
    moderator_reference: str = ""
    moderates: str = ""
    given: str = ""
    any_time: bool = False
    level: float = 0.95
    margin: float | None = None
    note: str = ""
    spread: float = 1.0  # the product of the standard deviations of the numbers that it changes
    piece: int = 0  # of a trajectory with knots, from 1
    cases: Sum = ()
    request: MeansRequest | None = None  # in place of `cases`: a declared one, with every value stated
    row: int = 0  # among the request's comparisons or, if it has none, its slopes

    @property
    def topic(self) -> tuple:
        """What is asked, whatever the model and the time."""
        pairs = self.value, self.reference, self.moderator_value, self.moderator_reference
        return self.kind, self.predictor, self.group, self.moderator, self.given, self.piece, *pairs

    def repeats(self, other: Question) -> bool:
        same_time = self.since == other.since and (self.any_time or self.at == other.at)
        return (self.model, self.topic) == (other.model, other.topic) and same_time


def prototypes_of(results: Results, model: str) -> Prototypes:
    fit = results.fitted(model).fit(data=results.data)
    return Prototypes(fit, results.data, results.sample, results.transforms)


def asked_about(prototypes: Prototypes) -> list[str]:
    """The predictors that have findings, in order. A control has none."""
    sample = prototypes.sample
    names = [form for name in sample.focal + sample.context for form in forms_of(prototypes, name)]
    if not sample.focal:
        names += _uncontrolled(prototypes)[:MOST_UNNAMED]
    return [name for name in dict.fromkeys(names) if not prototypes.identifies(name)]


def _uncontrolled(prototypes: Prototypes) -> list[str]:
    sample = prototypes.sample
    controls: set = {form for name in sample.controls for form in forms_of(prototypes, name)}
    controls.update([sample.entry, sample.first_outcome], *(group.columns for group in sample.groupings))
    controls.update(sample.turn.columns if sample.turn else ())
    names = dict.fromkeys(map(prototypes.behind, prototypes.predictors))
    return [name for name in names if name not in controls and not prototypes.identifies(name)]


def grouping_predictors(prototypes: Prototypes) -> list[str]:
    """Those asked about that put subjects in groups."""
    names = filter(prototypes.is_discrete, asked_about(prototypes))
    return list(filter(prototypes.subjects.described_by, names))


def times_of(prototypes: Prototypes) -> tuple[Value, Value] | None:
    """`since` and `at`, which all the generated findings share."""
    if not prototypes.time:
        return None
    pairs = (
        (name, level)
        for name in grouping_predictors(prototypes)
        for level in compared_levels(prototypes, name)
    )
    return span(prototypes, [(prototypes.data[name] == level).to_numpy() for name, level in pairs])


def _question(change: Change, **more: Any) -> Question:
    names = ("kind", "predictor", "value", "reference", "group", "spread", "cases")
    return Question(**{name: getattr(change, name) for name in names} | more)


def _effects(
    prototypes: Prototypes, name: str, times: tuple[Value, Value] | None
) -> list[tuple[Question, list]]:
    """Each with the sets of columns that it changes."""
    time, levels, courses = prototypes.time, [], []
    for change in changes_of(prototypes, name):
        if not (time and times):
            levels.append((_question(change), [change.columns]))
            continue
        (since, at), varies = times, prototypes.interact(change.columns, [time])
        question = _question(change, any_time=not varies)
        if change.kind == "difference":
            question = replace(question, at=at, cases=crossed(change.cases, (Case(1.0, {time: at}),)))
        levels.append((question, [change.columns]))
        if varies:
            cases = crossed(change.cases, between(time, at, since))
            course = _question(change, kind="difference_in_change", since=since, at=at, cases=cases)
            courses.append((course, [change.columns, [time]]))
    is_growth = time and prototypes.subjects.described_by(name) and not prototypes.time_is_label
    return courses + levels if is_growth else levels + courses


def _moderations(
    prototypes: Prototypes, effects: Sequence[tuple[Question, list]], moderator: str
) -> Iterator[Question]:
    """Of the predictor's first kind of finding that the moderator bears on."""
    pairs = [
        (question, change)
        for (question, sets), change in product(effects, changes_of(prototypes, moderator))
        if prototypes.interact(*sets, change.columns[:1]) and not set(change.columns) & set(sets[0])
    ]
    kinds = [(question.kind, question.group, change.kind) for question, change in pairs]
    for (question, change), kind in zip(pairs, kinds, strict=True):
        if kind == kinds[0]:
            yield replace(
                question,
                kind="moderation",
                moderates=question.kind,
                moderator=moderator,
                moderator_value=change.value,
                moderator_reference=change.reference,
                spread=question.spread * change.spread,
                cases=crossed(question.cases, change.cases),
            )


def _moderators(prototypes: Prototypes) -> list[str]:
    return [form for name in prototypes.sample.moderators for form in forms_of(prototypes, name)]


def moderated(prototypes: Prototypes) -> Iterator[tuple[Question, str]]:
    """For each column of a declared moderator, each focal predictor's first kind of finding that depends on it."""
    times = times_of(prototypes)
    columns = [
        change.columns[0] for name in _moderators(prototypes) for change in changes_of(prototypes, name)
    ]
    for name, column in product(asked_about(prototypes), dict.fromkeys(columns)):
        if name != prototypes.behind(column) and name not in prototypes.sample.context:
            effects = _effects(prototypes, name, times)
            own = [
                each
                for each, sets in effects
                if prototypes.interact(*sets, [column]) and column not in sets[0]
            ]
            yield from (
                (each, column) for each in own if (each.kind, each.group) == (own[0].kind, own[0].group)
            )


def knots_in(prototypes: Prototypes) -> tuple[float, ...]:
    """The design's, if the model bends at them."""
    sample = prototypes.sample
    return (
        sample.knots if sample.knots and parse(time_terms(sample)[-1]) in prototypes.formula.variables else ()
    )


def turn_in(prototypes: Prototypes) -> Turn | None:
    turn = prototypes.sample.turn
    is_timed = prototypes.time == prototypes.sample.time
    return turn if turn and is_timed and set(turn.columns) <= set(prototypes.predictors) else None


def _of_shape(prototypes: Prototypes, names: list[str], at: float) -> Iterator[Question]:
    """What happens at an event; and between knots, a spline's change or a straight piece's slope."""
    if turn := turn_in(prototypes):
        for kind, column in ("jump", turn.jump), ("change_in_slope", turn.slope):
            if column:
                yield Question(
                    kind=kind, predictor=turn.event, any_time=True, cases=between(column, 1.0, 0.0)
                )
    if not (knots := knots_in(prototypes)):
        return
    time, is_straight = str(prototypes.time), prototypes.sample.time_as == "piecewise"
    first, last = float(prototypes.data[time].min()), float(prototypes.data[time].max())
    changes = [each for name in names for each in changes_of(prototypes, name)]
    kind = "slope" if is_straight else "change"
    for change in (None, *(each for each in changes if prototypes.interact(each.columns, [time]))):
        for piece, (since, until) in enumerate(pairwise([first, *knots, at if at > knots[-1] else last]), 1):
            cases = crossed(between(time, until, since), (Case(1 / (until - since) if is_straight else 1.0),))
            own = Question(kind=kind, predictor=time, cases=cases)
            if change:
                own = _question(change, kind=f"difference_in_{kind}", cases=crossed(change.cases, cases))
            yield replace(own, since=since, at=until, piece=piece)


def _generated(prototypes: Prototypes, margin: float | None) -> Iterator[Question]:
    names, times = asked_about(prototypes), times_of(prototypes)
    for place, name in enumerate(names):
        effects = _effects(prototypes, name, times)
        for question, _ in effects:
            has_margin = not place and not question.kind.startswith("between")
            yield replace(question, margin=margin if has_margin else None)
        for moderator in dict.fromkeys([*_moderators(prototypes), *names, *_uncontrolled(prototypes)]):
            if moderator not in names[: place + 1]:
                yield from _moderations(prototypes, effects, moderator)
    if prototypes.time and times:
        cases = between(prototypes.time, *times[::-1])
        yield Question(kind="change", predictor=prototypes.time, since=times[0], at=times[1], cases=cases)
        if knots_in(prototypes) or turn_in(prototypes):
            yield from _of_shape(prototypes, names, float(times[1]))


def _as_time(prototypes: Prototypes, name: str, value: Value) -> Value | None:
    """The time that a value of a clock stands for, if it stands for one."""
    if name == prototypes.time:
        return value
    if not prototypes.is_clock(name):
        return None
    times = prototypes.data.loc[prototypes.data[name] == value, prototypes.time].drop_duplicates().tolist()
    return times[0] if len(times) == 1 else None


def _described(
    prototypes: Prototypes, changed: Sequence[tuple[str, Value | None, Value | None]], case: dict[str, Value]
) -> Question:
    """A declared row that changes these columns, each to a value from a reference or else along its slope."""
    facts: dict[str, Any] = {"kind": "change", "predictor": prototypes.time, "spread": 1.0}
    others, over_time = [], False
    for name, value, reference in changed:
        if value is None or reference is None:
            is_time = prototypes.is_clock(name)
        else:
            times = [_as_time(prototypes, name, each) for each in (reference, value)]
            if is_time := None not in times:
                facts["since"], facts["at"] = times
            del case[name]
        over_time |= is_time
        if not is_time:
            others.append((name, *("" if each is None else label_of(each) for each in (value, reference))))
            facts["spread"] *= float(prototypes.observations(name).std()) if value is None else 1.0
    for name in list(case):
        if "at" not in facts and (time := _as_time(prototypes, name, case[name])) is not None:
            facts["at"] = time
            del case[name]
    if others:
        column, facts["value"], facts["reference"] = others[0]
        facts["predictor"] = prototypes.behind(column)
        own = (each for each in prototypes.parts(facts["predictor"]) if each.column == column)
        part = next(iter([*prototypes.stand_ins(column), *own]), None)
        facts["kind"] = "difference_in_change" if over_time else part.kind if part else "difference"
        facts["group"] = part.group if part else ""
        facts["any_time"] = bool(prototypes.time and not prototypes.interact([column], [prototypes.time]))
    if len(others) > 1:
        facts |= dict(zip(("moderator", "moderator_value", "moderator_reference"), others[1], strict=True))
        facts |= {"moderates": facts["kind"], "kind": "moderation"}
    given = [f"{name} = {label_of(value)}" for name, value in case.items()]
    given += [f"{name} = {value} - {reference}" for name, value, reference in others[2:]]
    return Question(**facts, given="; ".join(given))


def _declared(prototypes: Prototypes, entry: MeansEntry) -> list[Question]:
    """The fullest comparisons go first, and the latest of them. Differences at a change's start go last."""
    grid = Grid(prototypes, entry.question)
    values, rows = grid.values, grid.comparisons
    request = replace(entry.question, at={name: tuple(map(label_of, each)) for name, each in values.items()})
    if request.slope and not rows:
        rows = [Comparison("slope", case, None, (), np.empty(0)) for case in grid.points]
    starts = {name: values[name][0] for name in request.change_from}
    found = []
    for row, each in enumerate(rows):
        case = dict(zip(request.columns, each.case, strict=True))
        changed: list = [(request.slope, None, None)] * bool(request.slope)
        changed += [(name, case[name], start) for name, start in starts.items() if "change" in each.kind]
        if request.compare and "difference" in each.kind:
            changed.append((request.compare, case[request.compare], each.reference))
        if len(changed) > 1 and not prototypes.interact(*([name] for name, _, _ in changed)):
            continue  # the model's form makes it zero
        at_start = bool(case.items() & starts.items())
        question = _described(prototypes, changed, case)
        margin = None if at_start or question.kind == "change" else request.margin
        question = replace(question, declared=entry.name, margin=margin, request=request, row=row)
        times = prototypes.levels(prototypes.time) if isinstance(question.at, str) and prototypes.time else []
        lateness = times.index(str(question.at)) if times else float(question.at or 0)
        found.append(((at_start, -len(changed), each.kind == "change", -lateness, row), question))
    return [question for _, question in sorted(found, key=lambda pair: pair[0])]


def _noted(question: Question, results: Results) -> Question:
    if question.kind in ("change", "difference") and question.predictor in results.sample.relative_within:
        note = f"The outcome is relative standing within each {question.predictor}, so this is near zero by design."
        return replace(question, note=note)
    return question


def ask(settings: FindingsSettings, results: Results) -> tuple[Question, ...]:
    """The questions in the order of their rank. They rest on the models' formulas and rows, and on no estimate."""
    found: list[Question] = []
    for entry in (*settings.entries, None):
        model = results.fitted(str(entry.model) if entry else settings.primary)
        if not model.fitted:
            continue
        prototypes = prototypes_of(results, model.name)
        if entry is None:
            own = list(_generated(prototypes.holding_predictors(), settings.margin))
        else:
            with naming(entry):
                own = _declared(prototypes, entry)
        own = [_noted(replace(each, model=model.name, level=settings.level), results) for each in own]
        for question in own:
            alike = [place for place, other in enumerate(found) if not entry and question.repeats(other)]
            for place in (place for place in alike if found[place].margin is None):
                found[place] = replace(found[place], margin=question.margin)
            found += [question] * (not alike)
    return tuple(found)
