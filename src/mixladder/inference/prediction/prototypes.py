"""Made-up cases to predict for, described in the user's own columns."""

from collections.abc import Collection, Iterator, Mapping
from copy import copy
from functools import cache, cached_property
from typing import Self

import numpy as np
import pandas as pd

from mixladder.data.sample import Part, Sample
from mixladder.data.transforms import Centre, Expression, Mean, Transform
from mixladder.errors import MixladderError
from mixladder.exploration.subjects import Subjects
from mixladder.fitting.fit import Fit
from mixladder.model.design import Design
from mixladder.model.encoding import Encoding
from mixladder.model.response import Response, build_response
from mixladder.study.model_spec import ModelSpec
from mixladder.syntax.labels import as_labels, is_number, label_of
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Node, columns_of
from mixladder.wording.privacy import identifiers

MOST_LEVELS = 8
MOST_POINTS = 40
_TRIAL_ROWS = 2000
_MAKE_LABELS = ("factor", "as.factor", "as.character", "ordered", "relevel", "interaction")

type Value = float | str

_NO_STUDY = Sample(0, None, None, None, None, (), (), (), {}, (), ())


def _factor_columns(node: Node) -> Iterator[str]:
    if isinstance(node, Call) and node.function in _MAKE_LABELS:
        yield from columns_of(node)
    elif isinstance(node, Call):
        for argument in node.arguments:
            yield from _factor_columns(argument)


class Prototypes:
    """The values that a model's predictors can be set to, and the rows that follow from them.

    A column follows others if the ladder shifted or centred it, if the study computes it from other
    predictors, or if it is a clock: one that time fixes, such as a user's own `age_14` or `visit`.
    """

    def __init__(
        self,
        model: Fit | Design,
        data: pd.DataFrame,
        sample: Sample = _NO_STUDY,
        transforms: Mapping[str, Transform] | None = None,
    ) -> None:
        if isinstance(model, Design):
            formula, self.data = model.formula, model.table
        else:  # a reopened fit builds its design only when asked
            formula, self.data = model.parsed, data if model.n == len(data) else model.design.table
        self.formula, self.sample, self.transforms = formula, sample, transforms or {}
        self.subjects = Subjects(self.data, sample)
        # Each is a pass over the rows, and is asked for again and again.
        self._timetable, self.observations = cache(self._find_timetable), cache(self.subjects.observations)
        self.is_discrete = cache(self._is_discrete)
        formulas = formula, *model.spec.parts.values()
        self._used = list(dict.fromkeys(name for each in formulas for name in each.predictors))
        variables, self._terms = sum((each.variables for each in formulas), ()), formula.fixed.terms
        self._factors = {self._source(name) for variable in variables for name in _factor_columns(variable)}
        sources = dict.fromkeys(map(self._source, self._used))
        varying = set(map(self._source, columns_of(*variables)))
        self.exposures = [name for name in sources if name not in varying]  # only in an offset
        self._clocks: list[str] = []
        self.time: str | None = None
        for time in dict.fromkeys((sample.time, model.spec.time, sample.visit, model.spec.visit)):
            if time and time in self.data and not self._clocks:
                self._clocks = [name for name in sources if name in varying and self._fixes(time, name)]
                self.time = time if self._clocks else None
        self._computed = dict(self._expressions(varying, {*varying, self.time}))
        self._free = [name for name in sources if name not in self._computed]
        fixed = set(map(self._source, formula.fixed.columns))
        grouping = {*formula.groups, *(sample.subject.columns if sample.subject else ())} - {*sample.focal}
        self._fixed = [name for name in self._free if name in fixed - grouping]
        self.settable = list(dict.fromkeys(filter(None, [*self._free, self.time])))

    @property
    def predictors(self) -> list[str]:
        return [name for name in self._fixed if name not in self._clocks]

    def holding_predictors(self) -> Self:
        """With a focal predictor or a label that only goes with time, such as a policy's start, no longer a clock."""
        sample, held = self.sample, copy(self)
        times = self.data[self.time].nunique() if self._clocks[1:] else 0
        held._clocks = [
            name
            for name in self._clocks
            if not (
                self.behind(name) in sample.focal
                or (self.behind(name) in sample.controls and self.is_discrete(name))
            )
            or self.data[name].nunique() >= times
        ]
        return held

    def _source(self, name: str) -> str:
        return self.sample.source_of(name) if name in self.sample.columns else name

    def _expressions(self, names: Collection[str], known: set) -> Iterator[tuple[str, Expression]]:
        for name, transform in self.transforms.items():
            if name in names and name != self.time and isinstance(transform, Expression):
                inputs = set(columns_of(parse(transform.source)))
                if inputs <= known and not transform.within and name not in self.sample.focal:
                    yield name, transform

    def inputs(self, *columns: str) -> set[str]:
        """The columns whose values settle these of the model's."""
        found = set()
        for name in map(self._source, columns):
            computed = self._computed.get(name)
            found |= self.inputs(*columns_of(parse(computed.source))) if computed else {name}
        return found

    def _own_parts(self, name: str) -> Iterator[Part]:
        """The user's own group means of a predictor, and deviations from them."""
        groups = {frozenset(each.columns): each for each in self.sample.groupings}
        for column, made in self.transforms.items():
            if isinstance(made, Centre | Mean) and made.source == name and made.within:
                known = groups.get(frozenset(made.within))
                group = known.name if known else ":".join(made.within)
                if isinstance(made, Centre):
                    yield Part(column, "within", group)
                else:
                    yield Part(
                        column,
                        "between" if known and known == self.sample.subject else "between_clusters",
                        group,
                    )

    def parts(self, name: str) -> list[Part]:
        """The model's columns that each hold one level's share of a predictor, finest first."""
        parts = list(self._own_parts(name))
        if split := self.sample.predictors.get(name):
            parts += split.parts
            if split.mean_as:
                parts.append(Part(split.mean_as, "between_clusters", split.varies_within[0]))
        held = {part.column: part for part in parts if part.column in self.predictors}
        counts = {each.name: each.count for each in self.sample.groupings}
        return sorted(held.values(), key=lambda part: (part.kind != "within", -counts.get(part.group, 0)))

    def behind(self, name: str) -> str:
        """The predictor that a column is a part of, or else the column."""
        made = self.transforms.get(name)
        if name in self.sample.columns and (found := self.sample.predictor_behind(name)) != name:
            return found
        is_named = name in self.sample.focal + self.sample.controls + self.sample.context
        return made.source if isinstance(made, Centre | Mean) and made.within and not is_named else name

    def stand_ins(self, name: str) -> list[Part]:
        """For a predictor that the model holds only in parts, the finest of them."""
        parts = [] if name in self.settable else self.parts(name)
        return [part for part in parts if (part.kind, part.group) == (parts[0].kind, parts[0].group)]

    def in_parts(self, cases: pd.DataFrame) -> pd.DataFrame:
        """A split predictor is set through its finest part, as for a subject whose usual value is average."""
        for name in cases:
            for part in self.stand_ins(str(name)):
                stated, seen = (
                    rows[name] if part.level is None else rows[name] == part.level
                    for rows in (cases, self.data)
                )
                cases = cases.assign(**{part.column: stated - seen.mean() + self.data[part.column].mean()})
        return cases

    def is_clock(self, name: str) -> bool:
        return name == self.time or name in self._clocks

    def interact(self, *sets: Collection[str]) -> bool:
        """Whether one term holds a column of each set. Time stands for every clock."""
        sets = tuple(
            {*each, *(part.column for name in each for part in self.stand_ins(name))} for each in sets
        )
        sets = tuple({*each, *(self._clocks if self.time in each else ())} for each in sets)
        terms = (self.inputs(*columns_of(*term)) for term in self._terms)
        return any(all(term.intersection(each) for each in sets) for term in terms)

    @property
    def time_is_label(self) -> bool:
        """Whether the model has a mean for each time, as an MMRM does."""
        times = self.data[self.time].nunique() if self.time else 0
        return any(self.is_factor(name) and self.data[name].nunique() == times for name in self._clocks)

    def identifies(self, name: str) -> bool:
        """Whether the column's values name the subjects, which no report may."""
        return name in identifiers(self.sample) or name in self.sample.identifying

    def response(self, spec: ModelSpec) -> Response:
        """The outcome as the model codes it, without the cost of its whole design."""
        return build_response(self.formula.response, self.data, Encoding(), spec)

    @cached_property
    def row_weights(self) -> np.ndarray:
        """Over time each subject counts once, so that those who stay longest do not stand for all."""
        if not (self.sample.subject and (self.sample.time or self.sample.visit)):
            return np.ones(len(self.data))
        codes = self.subjects.groups.codes + 1
        return 1 / np.bincount(codes)[codes]

    def _find_timetable(self, clock: str, name: str) -> pd.Series | None:
        """A column by the values of a clock, in order. None unless it has one at each, and not by chance."""
        repeated = 2 * self.data[clock].nunique() <= len(self.data)
        for rows in self.data.head(_TRIAL_ROWS), self.data:  # the first rows usually show that there is none
            pairs = rows[list({clock, name})].drop_duplicates()
            if not pairs[clock].is_unique:
                return None
            seen = pairs.dropna(subset=[clock]).set_index(clock, drop=False)[name].sort_index()
            # Where times seldom repeat, any column has one value at each, so it must also move with them.
            if not (repeated or seen.is_monotonic_increasing or seen.is_monotonic_decreasing):
                return None
        return seen

    def _fixes(self, clock: str, name: str) -> bool:
        return name == clock or self._timetable(clock, name) is not None

    def _read_off(self, clock: pd.Series, name: str) -> np.ndarray:
        """A column at these values of a clock. Between those observed, only a straight line is known."""
        seen = self._timetable(str(clock.name), name)
        if seen is None:
            raise MixladderError(f"{clock.name} does not settle {name}. State that too, under `at`.")
        if (observed := clock.isin(seen.index)).all():
            return seen.loc[clock].to_numpy()
        if is_number(seen) and name not in self._factors:
            line = np.polynomial.Polynomial.fit(seen.index.to_numpy(float), seen.to_numpy(float), 1)
            if np.abs(line(seen.index.to_numpy(float)) - seen).max() <= 1e-9 * np.ptp(seen):
                return line(clock.to_numpy(float))
        raise MixladderError(
            f"The model uses {name}, which is known only at the observed values of {clock.name}, and so not "
            f"at {label_of(clock[~observed].iloc[0])}. Choose an observed value, or write the model in {clock.name}."
        )

    def _clock_of(self, stated: Collection[str]) -> str | None:
        return next((name for name in (self.time, *self._clocks) if name in stated), None)

    def unsettled(self, stated: Collection[str]) -> list[str]:
        """The columns that still need a value once these have one."""
        clock = self._clock_of(stated)
        timed = [name for name in self._clocks if clock and (clock == self.time or self._fixes(clock, name))]
        needed = [*self._free, *(name for column in self._computed for name in sorted(self.inputs(column)))]
        return [name for name in dict.fromkeys(needed) if name not in stated and name not in timed]

    def is_factor(self, name: str) -> bool:
        """Whether the model knows the column only at its observed values."""
        return not is_number(self.data[name]) or name in self._factors

    def _is_discrete(self, name: str) -> bool:
        column = self.data[name]
        if self.is_factor(name):
            return True
        return name not in self.exposures and bool(column.isin([column.min(), column.max()]).all())

    def levels(self, name: str) -> list[Value]:
        """Every observed value, in the order of the model's levels."""
        seen = self.data[name].dropna().drop_duplicates()
        return (seen.sort_values() if is_number(seen) else seen.iloc[as_labels(seen).argsort()]).tolist()

    def contrasted(self, name: str) -> list[Value]:
        """The commonest levels, in their own order; for a number, its lower and upper quartiles."""
        values = self.observations(name)
        if self.is_discrete(name):
            counts = values.value_counts(sort=False).sort_index()
            return counts[counts > 0].nlargest(MOST_LEVELS).sort_index().index.tolist()
        low, high = np.quantile(values, [0.25, 0.75], method="inverted_cdf").tolist()
        return [low, high] if low < high else [values.min(), values.max()]

    def grid(self, name: str) -> list[Value]:
        """Observed values that span a column, so that no curve goes beyond the data."""
        if self.is_discrete(name):
            return self.levels(name) if name == self.time else self.contrasted(name)
        seen = np.unique(self.data[name].dropna())
        if len(seen) > MOST_POINTS:
            seen = np.unique(seen[seen.searchsorted(np.linspace(seen[0], seen[-1], MOST_POINTS))])
        return seen.tolist()

    def typical(self, name: str) -> Value:
        """The mean, over subjects where it describes subjects; or the commonest level."""
        values = self.observations(name)
        return values.mode().iloc[0] if self.is_discrete(name) else mean_of(values)

    def column(self, cases: pd.DataFrame, name: str) -> np.ndarray | None:
        """Any column of the data for these cases, if they state it or their time fixes it."""
        if name in cases:
            return cases[name].to_numpy()
        clock = self._clock_of(cases.columns)
        known = clock and name in self.data and cases[clock].isin(self.data[clock]).all()
        return self._read_off(cases[clock], name) if clock and known and self._fixes(clock, name) else None

    def _value(self, cases: pd.DataFrame, name: str) -> pd.Series | np.ndarray:
        if self._source(name) != name:
            column = self.sample.columns[name]
            source = self._value(cases, self._source(name))
            return (source if column.source_level is None else source == column.source_level) - column.shift
        if name in cases:
            return cases[name]
        if expression := self._computed.get(name):
            return expression.apply(self.rows(cases, columns_of(parse(expression.source))))
        return self._read_off(cases[self._clock_of(cases.columns)], name)

    def rows(self, cases: pd.DataFrame, columns: Collection[str] | None = None) -> pd.DataFrame:
        """The model's columns, or only these, for cases that state all the `unsettled` ones behind them."""
        wanted = self._used if columns is None else columns
        follow = [name for name in wanted if name not in cases or self._source(name) != name]
        return cases.assign(**{name: self._value(cases, name) for name in follow}) if follow else cases


def mean_of(values: pd.Series) -> float:
    mean = float(values.mean())
    return mean if abs(mean) > 1e-9 * values.std() else 0.0  # a centred column's mean is rounding error
