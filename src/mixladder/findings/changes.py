"""What it means to change one predictor, in the columns that a model has for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np
import pandas as pd
from msgspec import Struct

from mixladder.data.groups import values_of
from mixladder.data.sample import Part
from mixladder.data.transforms import Expression, Lag, Mean
from mixladder.inference.prediction.averaging import Averaging
from mixladder.inference.prediction.predictions import Predictions
from mixladder.inference.prediction.prototypes import MOST_LEVELS, Prototypes, Value
from mixladder.syntax.labels import is_number, label_of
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
            {
                name: sum(each.shifts.get(name, 0.0) for each in cases)
                for case in cases
                for name in case.shifts
            },
        )
        for cases in product(*sums)
    )


def between(name: str, value: Value, reference: Value) -> Sum:
    return Case(1.0, {name: value}), Case(-1.0, {name: reference})


def predict(averaging: Averaging, sums: Sequence[Sum], level: float) -> tuple[Predictions, np.ndarray]:
    """The predictions behind sums that state the same columns, and each sum's weights on those."""
    places: dict[tuple, int] = {}
    cells = [
        (row, places.setdefault((tuple(case.stated.items()), tuple(case.shifts.items())), len(places)), case)
        for row, cases in enumerate(sums)
        for case in cases
    ]
    weights = np.zeros((len(sums), len(places)))
    for row, place, case in cells:
        weights[row, place] += case.weight
    stated, shifts = (
        pd.DataFrame([dict(key[side]) for key in places], range(len(places))) for side in (0, 1)
    )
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


def compared_levels(prototypes: Prototypes, name: str) -> list[Value]:
    """The reference first. Of many levels the commonest are taken, which is blind to the outcome."""
    reference, *others = prototypes.levels(name)
    if len(others) >= MOST_LEVELS:
        counts = prototypes.observations(name).value_counts(sort=False).reindex(others)
        others = [level for level in others if level in counts.nlargest(FEW_LEVELS).index]
    return [reference, *others]


def _is_own_lag(prototypes: Prototypes, name: str) -> bool:
    made = prototypes.transforms.get(name)
    return isinstance(made, Lag) and made.source in columns_of(prototypes.formula.response)


def _rate(prototypes: Prototypes, name: str, column: str) -> float:
    """How far a part moves as the predictor rises by one. A stand-in for its cluster means has its own units."""
    if column != getattr(prototypes.sample.predictors.get(name), "mean_as", None):
        return 1.0
    own, other = (values_of(prototypes.data[each]) for each in (name, column))
    return float(np.var(other, ddof=1) / np.cov(own, other)[0, 1])


def _one_more(prototypes: Prototypes, change: Change, rates: dict[str, float], parts: list[Part]) -> Change:
    """A unit that is long beside the predictor's range is taken in a shorter step, so as not to extrapolate."""
    first = change.columns[0]
    values = prototypes.observations(first) / rates[first]
    if first == change.predictor and parts:  # what its clusters' means leave of it
        values = values - values.groupby(prototypes.data[parts[0].column]).transform("mean")
    step = min(1.0, float(np.ptp(values)) / 2) or 1.0
    cases = Case(1 / step, {}, {column: rate * step for column, rate in rates.items()}), Case(-1 / step)
    return replace(change, cases=cases, spread=float(values.std()))


def _change(
    prototypes: Prototypes, name: str, stage: tuple[str, str], parts: list[Part], pair: tuple
) -> Change | None:
    """Beside its clusters' means, a predictor's own coefficient is its effect within clusters.

    So to change a whole cluster moves the predictor itself, and its means in all the groups that the cluster holds.
    """
    is_whole, own = (
        name in prototypes.predictors,
        [part for part in parts if (part.kind, part.group) == stage],
    )
    if is_whole and own:
        finer = parts[: parts.index(own[0])]
        own += [part for part in finer if isinstance(prototypes.transforms.get(part.column), Mean)]
    elif not own and (not is_whole or stage[0].startswith("between")):
        return None
    rates = {part.column: _rate(prototypes, name, part.column) for part in own}
    kind = "carry_over" if _is_own_lag(prototypes, name) else stage[0]
    change = Change(kind, name, (), (*rates, *[name] * is_whole), group=stage[1])
    if not pair:
        return _one_more(prototypes, change, rates | {name: 1.0} if is_whole else rates, parts)
    upper, lower = between(name, *pair) if is_whole else (Case(1.0), Case(-1.0))
    gap = pair[0] - pair[1] if is_number(prototypes.data[name]) else 1.0
    upper = Case(1.0, upper.stated, {column: gap * rate for column, rate in rates.items()})
    return replace(change, cases=(upper, lower), value=label_of(pair[0]), reference=label_of(pair[1]))


def changes_of(prototypes: Prototypes, name: str, every_level: bool = False) -> list[Change]:
    """For each level at which the model lets the predictor act, and each value that is set against its reference."""
    parts = prototypes.parts(name)
    stages: list[tuple[str, str]] = [(part.kind, part.group) for part in parts]
    if name in prototypes.predictors:
        stages.insert(0, ("within", parts[0].group) if parts else ("difference", ""))
    pairs: list[tuple] = [()]
    if stages and prototypes.is_discrete(name):
        reference, *others = prototypes.levels(name) if every_level else compared_levels(prototypes, name)
        pairs = [(value, reference) for value in others]
    found = []
    for stage, pair in product(dict.fromkeys(stages), pairs):
        own = [part for part in parts if not pair or part.level in (None, label_of(pair[0]))]
        found.append(_change(prototypes, name, stage, own, pair))
    return list(filter(None, found))


def forms_of(prototypes: Prototypes, name: str) -> list[str]:
    """The predictor or, if the model has only variables that are made from it, those."""
    if name in prototypes.predictors or prototypes.parts(name):
        return [name]
    return [
        made
        for made, how in prototypes.transforms.items()
        if made in prototypes.predictors
        and name in (columns_of(parse(how.source)) if isinstance(how, Expression) else [how.source])
    ]
