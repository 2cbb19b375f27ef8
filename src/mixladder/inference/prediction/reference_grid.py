"""The cases behind a request for means, and the comparisons between them. They need no fit."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, pairwise, product
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.inference.prediction.prototypes import Prototypes, Value, mean_of
from mixladder.study.spec import MeansRequest
from mixladder.syntax.labels import label_of

MOST_VALUES, MOST_TIMES = 5, 12  # a column of numbers with more is taken at its quartiles
MOST_CASES, MOST_COMPARISONS = 1_000, 500
PAIRS = {
    "all": lambda count: list(combinations(range(count), 2)),
    "reference": lambda count: [(0, later) for later in range(1, count)],
    "consecutive": lambda count: list(pairwise(range(count))),
}
_STEP = 1e-4  # of a column's range, on either side of where its slope is taken


class Comparison(NamedTuple):
    kind: str
    case: tuple  # the later of the two that are compared
    reference: Value | None  # the compared column's earlier value
    family: tuple
    weights: np.ndarray  # on the grid's cases


def _require_predictor(prototypes: Prototypes, name: str) -> None:
    if prototypes.identifies(name):
        raise MixladderError(
            f'"{name}" identifies the subjects, whom no report names. Choose a column that describes them.'
        )
    known = [each for each in prototypes.settable if not prototypes.identifies(each)]
    if name in known or prototypes.stand_ins(name):
        return
    advice = f"Choose from {listing(known, 20)}." if known else "It has none."
    raise MixladderError(f'"{name}" is not a predictor that can be set in this model. {advice}')


def _stated(prototypes: Prototypes, name: str, text: str) -> Value:
    number = np.nan
    with suppress(ValueError):
        number = float(text)
    if not prototypes.is_factor(name):
        if not np.isfinite(number):
            raise MixladderError(f'{name} holds numbers, so it cannot be "{text}".')
        return number
    levels = {label_of(level): level for level in prototypes.levels(name)}
    for spelling in (text, label_of(number)):
        if spelling in levels:
            return levels[spelling]
    raise MixladderError(
        f'The model knows {name} only at {listing(levels, 12)}, and not at "{text}".{did_you_mean(text, levels)}'
    )


def _unstated(prototypes: Prototypes, name: str, compared: bool) -> list[Value]:
    column, most = prototypes.data[name], MOST_TIMES if name == prototypes.time else MOST_VALUES
    if prototypes.is_factor(name) or column.nunique() <= most:
        return prototypes.levels(name)
    shares = [0.25, 0.75] if compared else [0.25, 0.5, 0.75]
    return np.quantile(column.dropna().to_numpy(float), shares, method="inverted_cdf").tolist()


def _values(prototypes: Prototypes, name: str, request: MeansRequest) -> list[Value]:
    if name in request.at:
        values = [_stated(prototypes, name, text) for text in request.at[name]]
    else:
        values = _unstated(prototypes, name, compared=name == request.compare)
    start = [_stated(prototypes, name, request.change_from[name])] if name in request.change_from else []
    values = list(dict.fromkeys(start + values))
    if len(values) < 2 and (start or name == request.compare):
        raise MixladderError(f"A comparison needs two values of {name}. State another under `at`.")
    return values


class Grid:
    """`points` are the combinations of the request's `values`, and `rows` their means or slopes as sums of `cases`."""

    def __init__(self, prototypes: Prototypes, request: MeansRequest) -> None:
        self.prototypes, self.request, slope = prototypes, request, request.slope
        for name in filter(None, [*request.columns, slope]):
            _require_predictor(prototypes, name)
        if slope and prototypes.is_factor(slope):
            raise MixladderError(
                f"The model treats {slope} as categories, so it has no slope. Use `compare`."
            )
        self.values = {name: _values(prototypes, name, request) for name in request.columns}
        levels, size = self.values.get(request.compare or "", []), prod(map(len, self.values.values()))
        pairs = PAIRS["reference" if request.adjust == "dunnett" else request.pairs](len(levels))
        if size > MOST_CASES or size // max(len(levels), 1) * len(pairs) > MOST_COMPARISONS:
            raise MixladderError(
                f"That asks for more than {MOST_CASES:,} means or {MOST_COMPARISONS} differences. "
                "Choose fewer values with `at`, or set `pairs` to reference."
            )
        self.points = list(product(*self.values.values()))
        cases, self.rows = pd.DataFrame(self.points, columns=request.columns), np.eye(size)
        if slope:
            column = prototypes.data[slope]
            middle, step = cases.get(slope, mean_of(column)), _STEP * float(column.max() - column.min())
            sides = [cases.assign(**{slope: middle + side}) for side in (-step, step)]
            cases, self.rows = pd.concat(sides, ignore_index=True), np.kron([-1, 1], self.rows) / (2 * step)
        self.cases = prototypes.in_parts(cases)
        self.comparisons = list(self._comparisons([(levels[a], levels[b]) for a, b in pairs]))

    def _comparisons(self, pairs: list[tuple[Value, Value]]) -> Iterator[Comparison]:
        means, changes = dict(zip(self.points, self.rows, strict=True)), {}
        for name in self.request.change_from:
            place, start = self.request.columns.index(name), self.values[name][0]
            for case in (case for case in means if case[place] != start):
                changes[case] = means[case] - means[(*case[:place], start, *case[place + 1 :])]
        for kind, sums in (("difference", means), ("difference in change", changes)):
            for rest, (earlier, later) in product(dict.fromkeys(case[:-1] for case in sums), pairs):
                yield Comparison(
                    kind, (*rest, later), earlier, rest, sums[*rest, later] - sums[*rest, earlier]
                )
        for case, weights in changes.items():
            yield Comparison("change", case, None, case[:place] + case[place + 1 :], weights)
