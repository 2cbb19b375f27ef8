"""Models A to G. A ladder is a table of rungs, and each rung changes the one before it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from mixladder.data.sample import MOST_LEVELS_APART, Grouping, Sample
from mixladder.study.plan import RUNGS
from mixladder.syntax.tree import quote

LARGEST_P_TO_KEEP = 0.10
MOST_RANDOM_KNOTS = 2

type TermP = Mapping[str, float] | None


@dataclass(frozen=True)
class Rung:
    formula: str | None  # None when it is left out
    description: str
    same_as: str | None = None  # the first rung with this formula
    left_out: str | None = None  # why there is no such model


@dataclass(frozen=True)
class _Effect:
    column: str
    by_time: tuple[str, ...] = ()  # the terms of time that it interacts with


@dataclass(frozen=True)
class _Interaction:
    columns: tuple[str, ...]
    by_time: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Model:
    effects: tuple[_Effect, ...] = ()
    time: tuple[str, ...] = ()  # the terms of the average trajectory
    interactions: tuple[_Interaction, ...] = ()
    slopes: tuple[tuple[str, str], ...] = ()  # pairs of a grouping's name and a term


type _Change = Callable[[_Model, Sample, TermP], _Model | None]


def _unchanged(model: _Model, sample: Sample, term_p: TermP) -> _Model:
    return model


def time_terms(sample: Sample) -> tuple[str, ...]:
    """Those of the average trajectory."""
    if not sample.time:
        return (quote(str(sample.visit)),)
    name = quote(str(sample.model_time))
    knots = [knot - (sample.time_origin or 0.0) for knot in sample.knots]
    return {
        "linear": (name,),
        "quadratic": (name, f"I({name}^2)"),
        "categorical": (f"factor({name})",),
        "spline": (f"ns({name}, knots = c({', '.join(f'{knot:.12g}' for knot in knots)}))",),
        "piecewise": (name, *(f"pmax({name} {'+' if k < 0 else '-'} {abs(k):.12g}, 0)" for k in knots)),
    }[sample.time_as]


def _with_slope(model: _Model, sample: Sample, grouping: Grouping, *columns: str) -> _Model:
    """With a random slope of the product of these terms, while each group's rows outnumber its random effects."""
    terms = [*(term for name, term in model.slopes if name == grouping.name), ":".join(columns)]
    widths = {quote(name): max(len(column.levels) - 1, 1) for name, column in sample.columns.items()}
    effects = 1 + sum(widths.get(term, 1) for term in terms[:-1]) + (added := widths.get(columns[0], 1))
    has_rows = effects * grouping.count < sample.rows and added < MOST_LEVELS_APART
    if terms[-1] in terms[:-1] or not has_rows:
        return model
    return replace(model, slopes=(*model.slopes, (grouping.name, terms[-1])))


def _add_time(model: _Model, sample: Sample, term_p: TermP) -> _Model:
    assert sample.model_time
    slopes = tuple((grouping.name, quote(sample.model_time)) for grouping in sample.groupings)
    time, turn = time_terms(sample), sample.turn.columns if sample.turn else ()
    effects = tuple(map(_Effect, filter(None, (sample.entry, *turn))))
    model = replace(model, effects=effects, time=time, slopes=slopes)
    # If subjects differ in a piece's slope or in a jump, a model that denies it overstates how well those are known.
    pieces = time[1:] if 0 < len(sample.knots) <= MOST_RANDOM_KNOTS else ()
    for grouping, term in product(sample.groupings, pieces):
        if grouping != sample.subject or sample.subject_intercepts:
            model = _with_slope(model, sample, grouping, term)
    for column in turn:
        model = _with_slope(model, sample, sample.groupings[0], quote(column))
    return model


def _add_predictors(model: _Model, sample: Sample, names: tuple[str, ...]) -> _Model:
    effects, slopes = list(model.effects), list(model.slopes)
    unit = sample.groupings[0].name
    for name in names:
        predictor = sample.predictors[name]
        if sample.over_time and predictor.parts:
            effects += (_Effect(part.column) for part in predictor.parts)
            effects_of_unit = 1 + sum(group == unit for group, _ in slopes) + len(predictor.within)
            has_rows = sample.occasions or effects_of_unit <= sample.most_rows
            if name in sample.focal and has_rows and not sample.periods:
                slopes += [(unit, quote(column)) for column in predictor.within]
        else:
            effects.append(_Effect(name, () if unit in predictor.varies_within else model.time))
        if sample.first_outcome and predictor.lag_of == sample.outcome:
            effects.append(_Effect(sample.first_outcome))
    return replace(model, effects=tuple(dict.fromkeys(effects)), slopes=tuple(slopes))


def _add_focal(model: _Model, sample: Sample, term_p: TermP) -> _Model:
    return _add_predictors(model, sample, sample.focal)


def _add_controls(model: _Model, sample: Sample, term_p: TermP) -> _Model:
    model = _add_predictors(model, sample, sample.controls)
    return _add_moderation(model, sample) if sample.over_time else model


def _columns_of(sample: Sample, name: str) -> dict[str, tuple[str, ...]]:
    """A predictor's columns in the fullest rung, each with the groupings within which it varies."""
    predictor, names = sample.predictors[name], [grouping.name for grouping in sample.groupings]
    found = {} if sample.over_time and predictor.parts else {name: predictor.varies_within}
    for part in predictor.parts:
        found[part.column] = tuple(names[names.index(part.group) + (part.kind != "within") :])
    return found | ({predictor.mean_as: ()} if predictor.mean_as else {})


def _add_moderation(model: _Model, sample: Sample) -> _Model:
    """Each level's part of a focal predictor, by each of a moderator.

    Where one is constant in a grouping, the other gets a random slope there (Heisig and Schaeffer, 2019).
    """
    timed = {effect.column for effect in model.effects if effect.by_time}
    for focal, moderator in product(sample.focal, sample.moderators):
        own, others = _columns_of(sample, focal), _columns_of(sample, moderator)
        for pair in product(own, others) if focal != moderator else ():
            if pair[0] == pair[1] or any({*pair} == {*each.columns} for each in model.interactions):
                continue
            by_time = model.time if timed.issuperset(pair) else ()
            model = replace(model, interactions=(*model.interactions, _Interaction(pair, by_time)))
            for grouping in sample.groupings:
                varying = [
                    name for name, of in zip(pair, (own, others), strict=True) if grouping.name in of[name]
                ]
                if len(varying) == 1:
                    model = _with_slope(model, sample, grouping, quote(varying[0]))
                    if by_time and (grouping.name, quote(varying[0])) in model.slopes:
                        model = _with_slope(
                            model, sample, grouping, *map(quote, (*varying, str(sample.model_time)))
                        )
    return model


def _drop_unsupported(model: _Model, sample: Sample, term_p: TermP) -> _Model | None:
    if term_p is None:
        return None if any(effect.by_time for effect in model.effects) else model
    # Beside an interaction with a bend, the linear one is only a slope at the origin: it is not judged.
    judged = model.time[1:] or model.time
    moderated = {column for each in model.interactions if each.by_time for column in each.columns}

    def is_weak(column: str, time: str) -> bool:
        labels = f"{quote(column)}:{time}", f"{time}:{quote(column)}"
        return time in judged and any(term_p.get(label, 0) > LARGEST_P_TO_KEEP for label in labels)

    def supported(effect: _Effect) -> _Effect:
        kept = tuple(time for time in effect.by_time if not is_weak(effect.column, time))
        return effect if effect.column in moderated else _Effect(effect.column, kept)

    return replace(model, effects=tuple(map(supported, model.effects)))


def _centre(model: _Model, sample: Sample, names: list[str]) -> _Model:
    centred: dict[str, tuple[str, ...]] = {}
    for name in names:
        predictor = sample.predictors[name]
        if predictor.parts:
            centred |= {old: (new,) for old, new in zip(predictor.between, predictor.centred, strict=True)}
        elif predictor.centred:
            centred[name] = predictor.centred
    effects = (
        _Effect(column, effect.by_time)
        for effect in model.effects
        for column in centred.get(effect.column, (effect.column,))
    )
    interactions = (
        _Interaction(columns, each.by_time)
        for each in model.interactions
        for columns in product(*(centred.get(column, (column,)) for column in each.columns))
    )
    return replace(model, effects=tuple(effects), interactions=tuple(interactions))


def _centre_controls(model: _Model, sample: Sample, term_p: TermP) -> _Model:
    return _centre(model, sample, [name for name in sample.controls if not sample.columns[name].levels])


def _centre_all(model: _Model, sample: Sample, term_p: TermP) -> _Model:
    return _centre(model, sample, list(sample.predictors))


def _add_focal_slopes(model: _Model, sample: Sample, term_p: TermP) -> _Model:
    """A grouping gets a slope only while the rows outnumber its random effects, as lme4 requires."""
    slopes = []
    for grouping in sample.groupings:
        effects = 1
        for name in (name for name in sample.focal if grouping.name in sample.predictors[name].varies_within):
            added = max(len(sample.columns[name].levels) - 1, 1)
            if added < MOST_LEVELS_APART and (effects + added) * grouping.count < sample.rows:
                slopes.append((grouping.name, quote(name)))
                effects += added
    return replace(model, slopes=tuple(slopes))


def _add_cluster_means(model: _Model, sample: Sample, term_p: TermP) -> _Model:
    means = [_Effect(column) for name in sample.focal for column in sample.predictors[name].between]
    return replace(model, effects=(*model.effects, *means))


def _add_context(model: _Model, sample: Sample, term_p: TermP) -> _Model:
    return _add_predictors(model, sample, sample.context)


def _add_focal_by_context(model: _Model, sample: Sample, term_p: TermP) -> _Model:
    interactions = tuple(map(_Interaction, product(sample.focal, sample.context)))
    return _add_moderation(replace(model, interactions=interactions), sample)


_WITH_TIME: dict[str, tuple[str, _Change]] = {
    "A": ("unconditional means", _unchanged),
    "B": ("unconditional growth", _add_time),
    "C": ("focal predictors", _add_focal),
    "D": ("focal predictors and controls", _add_controls),
    "E": ("unsupported time interactions dropped", _drop_unsupported),
    "F": ("numeric controls centred", _centre_controls),
    "G": ("all predictors centred", _centre_all),
}
_WITHOUT_TIME: dict[str, tuple[str, _Change]] = {
    "A": ("unconditional means", _unchanged),
    "B": ("focal predictors", _add_focal),
    "C": ("focal predictors and controls", _add_controls),
    "D": ("random slopes of the focal predictors", _add_focal_slopes),
    "E": ("cluster means of the focal predictors", _add_cluster_means),
    "F": ("context variables", _add_context),
    "G": ("focal by context interactions", _add_focal_by_context),
}


def _random_effects(model: _Model, sample: Sample, grouping: Grouping) -> str:
    """What stands before the bar. Empty where the residual structure leaves a subject nothing."""
    slopes = [column for name, column in model.slopes if name == grouping.name]
    if grouping == sample.subject and not sample.subject_slopes:
        slopes = []
    if grouping == sample.subject and not sample.subject_intercepts:
        slopes = [term for term in slopes if term != quote(sample.model_time or "")]
        return " + ".join(["0", *slopes]) if slopes else ""
    return " + ".join(slopes) or "1"


def _random_part(model: _Model, sample: Sample) -> list[str]:
    effects = partial(_random_effects, model, sample)
    terms = []
    if sample.subject and effects(sample.subject):
        terms.append(f"({effects(sample.subject)} | {sample.subject.name})")
    terms += (f"(1 | {each.name})" for each in (sample.occasions, sample.periods) if each)
    pending = {grouping.columns: grouping for grouping in sample.clusters}
    while pending:
        inner = pending.pop(next(iter(pending)))
        outer = [inner.columns[start:] for start in range(1, len(inner.columns))]
        group = inner.name
        # class:school and school are written school/class when they have the same effects.
        if all(columns in pending and effects(pending[columns]) == effects(inner) for columns in outer):
            group = "/".join(map(quote, reversed(inner.columns)))
            pending = {columns: grouping for columns, grouping in pending.items() if columns not in outer}
        terms.append(f"({effects(inner)} | {group})")
    return terms


def _fixed_effect(effect: _Effect) -> str:
    time = " + ".join(effect.by_time)
    if len(effect.by_time) > 1:
        time = f"({time})"
    return quote(effect.column) + f" * {time}" * bool(time)


def _formula(model: _Model, sample: Sample) -> str:
    assert sample.outcome
    outcome = quote(sample.outcome)
    if sample.trials:
        outcome = f"cbind({outcome}, {quote(sample.trials)} - {outcome})"
    fixed = [*map(_fixed_effect, model.effects)]
    fixed += [term for term in model.time if not any(term in effect.by_time for effect in model.effects)]
    for each in model.interactions:
        term = ":".join(map(quote, each.columns))
        fixed += [term, *(f"{term}:{time}" for time in each.by_time)]
    offset = [f"offset({sample.offset})"] if sample.offset else []
    return f"{outcome} ~ {' + '.join((fixed or ['1']) + offset + _random_part(model, sample))}"


def resolve_rung(rung: str, sample: Sample, term_p: TermP) -> Rung:
    """`term_p` holds the whole-term p-values of D's ML fit, by term; None when D has no usable fit.

    Where D repeats an earlier rung, that rung's fit is D's.
    """
    ladder = _WITH_TIME if sample.over_time else _WITHOUT_TIME
    description = ladder[rung][0]
    if sample.moderators and rung == ("D" if sample.over_time else "G"):
        description = "controls, moderators and their interactions" if sample.over_time else "interactions"
    model = _Model()
    first_with: dict[str, str] = {}
    for name in RUNGS[: RUNGS.index(rung) + 1]:
        changed = ladder[name][1](model, sample, term_p)
        if changed is None:
            return Rung(None, description, left_out="It is chosen from model D, which has no usable fit.")
        model = changed
        formula = _formula(model, sample)
        first_with.setdefault(formula, name)
    return Rung(formula, description, same_as=None if first_with[formula] == rung else first_with[formula])
