"""What it means to change one predictor, in the columns that a model has for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct

from mixladder.data.transforms import Centre, Expression, Lag, Mean
from mixladder.errors import MixladderError
from mixladder.inference.prediction.averaging import Averaging
from mixladder.inference.prediction.predictions import Predictions
from mixladder.inference.prediction.prototypes import MOST_LEVELS, Prototypes, Value
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.labels import label_of
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of

FEW_LEVELS = 3  # of a predictor with over `MOST_LEVELS`, the commonest that are set against its reference


class Case(Struct, frozen=True):
    """The whole sample with some columns set and others shifted, and its weight in a sum."""

    weight: float = 1.0
    stated: dict[str, Value] = {}
    shifts: dict[str, float] = {}


type Sum = tuple[Case, ...]


def crossed(*sums: Sum) -> Sum:
    """One difference at each side of another is their difference of differences."""
    return tuple(
        Case(
            prod(case.weight for case in cases),
            {name: value for case in cases for name, value in case.stated.items()},
            {name: sum(each.shifts.get(name, 0.0) for each in cases) for case in cases for name in case.shifts},
        )
        for cases in product(*sums)
    )


def between(name: str, value: Value, reference: Value) -> Sum:
    return Case(1.0, {name: value}), Case(-1.0, {name: reference})


def predict(averaging: Averaging, sums: Sequence[Sum], level: float) -> tuple[Predictions, np.ndarray]:
    """The predictions behind sums that state the same columns, and each sum's weights on those."""
    places: dict[tuple, int] = {}
    cells = [
        (row, places.setdefault((*map(tuple, (case.stated.items(), case.shifts.items())),), len(places)), case)
        for row, cases in enumerate(sums)
        for case in cases
    ]
    weights = np.zeros((len(sums), len(places)))
    for row, place, case in cells:
        weights[row, place] += case.weight
    stated, shifts = (pd.DataFrame([dict(key[side]) for key in places], range(len(places))) for side in (0, 1))
    return Predictions(averaging, stated, level, shifts.fillna(0.0)), weights


@dataclass(frozen=True)
class Change:
    """From `reference` to `value` or, without those, by one unit."""

    kind: str
    predictor: str
    cases: Sum
    columns: tuple[str, ...]  # those that it moves, its own first
    value: str = ""
    reference: str = ""
    group: str = ""
    spread: float = 1.0  # the standard deviation of a number


class Part(NamedTuple):
    column: str
    kind: str
    group: str
    level: str | None = None  # that of its indicator


def _own_parts(prototypes: Prototypes, name: str) -> Iterator[Part]:
    """The user's own group means of a predictor, and deviations from them."""
    sample = prototypes.sample
    for column, made in prototypes.transforms.items():
        if isinstance(made, Centre | Mean) and made.source == name and made.within:
            groups = (each for each in sample.groupings if {*each.columns} == {*made.within})
            group = next(groups, None)
            kind = "between" if group and group == sample.subject else "between_clusters"
            yield Part(column, "within" if isinstance(made, Centre) else kind, group.name if group else ":".join(made.within))


def parts_of(prototypes: Prototypes, name: str) -> list[Part]:
    """The model's columns that each hold one level's share of a predictor, finest first."""
    split = prototypes.sample.predictors.get(name)
    found = {part.column: part for part in _own_parts(prototypes, name)}
    found |= {part.column: Part(part.column, part.kind, part.group, part.level) for part in getattr(split, "parts", ())}
    if split and split.mean_as:
        found[split.mean_as] = Part(split.mean_as, "between_clusters", split.varies_within[0])
    data, own = prototypes.data, [part for part in found.values() if part.column in prototypes.predictors]
    counts = {each.name: each.count for each in prototypes.sample.groupings}
    return sorted(own, key=lambda part: (part.kind != "within", -counts.get(part.group, len(data))))


def compared_levels(prototypes: Prototypes, name: str) -> list[Value]:
    """The reference first. Of many levels the commonest are taken, which is blind to the outcome."""
    reference, *others = prototypes.levels(name)
    if len(others) >= MOST_LEVELS:
        counts = prototypes.observations(name).value_counts(sort=False).reindex(others)
        others = [level for level in others if level in counts.nlargest(FEW_LEVELS)]
    return [reference, *others]


def _is_defined(prototypes: Prototypes, shifts: dict[str, float]) -> bool:
    """Whether every function of these columns has a value once they are shifted."""
    rows = prototypes.data.assign(**{name: prototypes.data[name] + step for name, step in shifts.items()})
    nodes = [node for node in prototypes.variables if prototypes.inputs(*columns_of(node)) & shifts.keys()]
    return all(prototypes.is_finite(node, rows) for node in nodes)


def _one_more(prototypes: Prototypes, rates: dict[str, float], spread: float) -> Sum:
    """On a curve, the average slope: over a unit, or a standard deviation if less, around each row's own value."""
    step = min(1.0, spread) or 1.0
    low = -step / 2 if prototypes.is_defined({name: -rate * step / 2 for name, rate in rates.items()}) else 0.0
    ends = (1 / step, low + step), (-1 / step, low)
    return tuple(Case(weight, {}, {name: rate * end for name, rate in rates.items()}) for weight, end in ends)


def _is_own_lag(prototypes: Prototypes, name: str) -> bool:
    made = prototypes.transforms.get(name)
    if isinstance(made, Lag):
        return made.source in prototypes.outcome_columns
    return isinstance(made, Centre) and _is_own_lag(prototypes, made.source)


def _rate(prototypes: Prototypes, name: str, mean: str) -> float:
    """How far a column that stands in for a predictor's cluster means moves as those rise by one."""
    if mean in prototypes.transforms and isinstance(prototypes.transforms[mean], Mean):
        return 1.0
    own, other = (prototypes.numbers(each) for each in (name, mean))
    return float(np.var(other, ddof=1) / np.cov(own, other)[0, 1])


def changes_of(prototypes: Prototypes, name: str, every_level: bool = False) -> Iterator[Change]:
    """For each level at which the model lets the predictor act, and each value that is set against its reference.

    Beside a predictor's cluster means, its own coefficient is the effect within clusters. One unit more for a
    whole cluster then moves both.
    """
    parts, is_whole = parts_of(prototypes, name), name in prototypes.predictors
    if not parts and not is_whole:
        return
    kind = "carry_over" if _is_own_lag(prototypes, name) else "within" if parts else "difference"
    stages = dict.fromkeys([(kind, parts[0].group if parts else "")] * is_whole + [part[1:3] for part in parts])
    levels: list = [None, None]
    if prototypes.is_discrete(name):
        levels = prototypes.levels(name) if every_level else compared_levels(prototypes, name)
    for stage, value in product(stages, levels[1:]):
        own = [part for part in parts if part.level in (None, label_of(value))]
        moved = [part.column for part in own if part[1:3] == stage]
        if is_whole and moved:  # a cluster's mean is also in the means of the groups within it
            finer = own[: [part.column for part in own].index(moved[0])]
            moved += [part.column for part in finer if isinstance(prototypes.transforms.get(part.column), Mean)]
        if not (moved or stage[0] == kind and is_whole):
            continue
        rates = {column: _rate(prototypes, name, column) if column in prototypes.sample.focal + prototypes.sample.controls + prototypes.sample.context else 1.0 for column in moved}
        columns, spread = (*moved, *[name] * is_whole), 1.0
        if value is None:
            spread = _spread(prototypes, name, moved, own, rates)
            cases = _one_more(prototypes, rates | {name: 1.0} if is_whole else rates, spread)
        else:
            gap = 1.0 if prototypes.is_factor(name) else value - levels[0]
            upper, lower = between(name, value, levels[0]) if is_whole else (Case(1.0), Case(-1.0))
            cases = Case(1.0, upper.stated, {column: gap * rate for column, rate in rates.items()}), lower
        pair = ("", "") if value is None else (label_of(value), label_of(levels[0]))
        yield Change("carry_over" if kind == "carry_over" else stage[0], name, cases, columns, *pair, stage[1], spread)


def _spread(prototypes: Prototypes, name: str, moved: list[str], parts: list[Part], rates: dict[str, float]) -> float:
    """The standard deviation of the predictor at the level at which it is changed."""
    if moved:
        return float(prototypes.observations(moved[0]).std() / abs(rates[moved[0]]))
    if parts:
        data = prototypes.data
        return float((data[name] - data[name].groupby(data[parts[0].column]).transform("mean")).std())
    return float(prototypes.observations(name).std())


def forms_of(prototypes: Prototypes, name: str) -> list[str]:
    """The predictor or, if the model has only variables that are made from it, those."""
    if name in prototypes.predictors or parts_of(prototypes, name):
        return [name]
    return [
        made
        for made, how in prototypes.transforms.items()
        if made in prototypes.predictors
        and name in (columns_of(parse(how.source)) if isinstance(how, Expression) else [how.source])
    ]
