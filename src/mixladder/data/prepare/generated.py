"""The columns that the ladder needs: shifted time, centred predictors, and within and between parts."""

from dataclasses import dataclass, field
from itertools import count

import numpy as np
import pandas as pd

from mixladder.data.groups import groups_of, values_of
from mixladder.data.prepare.structure import Level, Structure, level_of
from mixladder.data.sample import Column, Part, Predictor
from mixladder.data.transforms import Centre, Expression, Mean, Transform
from mixladder.errors import MixladderError
from mixladder.study.spec import Design
from mixladder.syntax.labels import label_of
from mixladder.syntax.tree import Literal, quote

MOST_LEVELS = 200
ALL_BUT_EQUAL = 0.99  # the correlation over clusters above which two columns say the same


def _mean(values: np.ndarray) -> float:
    """That of a column which is already centred is zero, and not its rounding error."""
    mean = float(values.mean())
    return mean if abs(mean) > 1e-13 * np.abs(values).max() else 0.0


@dataclass
class Generator:
    """Adds columns to `table`, and describes each in `columns` and `transforms`."""

    table: pd.DataFrame
    structure: Structure
    columns: dict[str, Column]
    taken: set[str]  # the names of every column of the files, read or not, and of every variable
    transforms: dict[str, Transform] = field(default_factory=dict)

    def _store(self, wanted: str, values: np.ndarray, transform: Transform) -> str:
        names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
        name = next(name for name in names if name not in self.taken)
        self.taken.add(name)
        self.table[name] = pd.Series(values, self.table.index, copy=False)
        self.transforms[name] = transform
        return name

    def _add(self, wanted: str, label: str, values: np.ndarray, transform: Transform) -> str:
        name = self._store(wanted, values, transform)
        self.columns[name] = Column(name, label, level_of(values, self.structure.levels))
        return name

    def _shifted(self, wanted: str, label: str, source: str, level: str | None, shift: float) -> str:
        text = quote(source) if level is None else f"({quote(source)} == {Literal(level)})"
        expression = Expression(f"{text} {'+' if shift < 0 else '-'} {Literal(abs(shift))}", (), [], {})
        name = self._store(wanted, self._values(source, level) - shift, expression)
        self.columns[name] = Column(name, label, self.columns[source].level, (), source, shift, level)
        return name

    def _values(self, source: str, level: str | None) -> np.ndarray:
        column = self.table[source]
        return (column if level is None else column == level).to_numpy(dtype=float)

    def _parts(self, source: str) -> list[tuple[str, str, str | None]]:
        """The name, label and level of each of a predictor's columns in a model."""
        column = self.columns[source]
        indicators = [(source + level, f"{column.label}: {level}", level) for level in column.levels[1:]]
        return [*indicators] or [(source, column.label, None)]

    def shift_time(self, time: str, origin: float | None) -> str:
        origin = float(self.table[time].min() if origin is None else origin)
        if origin == 0:
            return time
        label = f"{self.columns[time].label} {'+' if origin < 0 else '-'} {label_of(abs(origin))}"
        return self._shifted(f"{time}_t0", label, time, None, origin)

    def _centred(self, source: str, over: np.ndarray | slice) -> tuple[str, ...]:
        return tuple(
            self._shifted(
                f"{name}_c",
                f"{label} (centred)",
                source,
                level,
                _mean(self._values(source, level)[over]),
            )
            for name, label, level in self._parts(source)
        )

    def _numeric(self, source: str) -> list[str]:
        """The predictor itself, or its indicators as columns of their own."""
        return [
            source if level is None else self._shifted(name, label, source, level, 0.0)
            for name, label, level in self._parts(source)
        ]

    def _split(self, source: str, unit: Level) -> tuple[tuple[str, ...], tuple[str, ...]]:
        within, between = [], []
        for name in self._numeric(source):
            label, group = self.columns[name].label, unit.grouping.name
            means, mean = Mean.fit(self.table, name, unit.grouping.columns)
            centre = Centre(name, mean.within, mean.groups, mean.means)
            deviations = self.table[name].to_numpy() - means
            within.append(self._add(f"{name}_within", f"{label} (within {group})", deviations, centre))
            if self._differ(means, name):
                between.append(self._add(f"{name}_between", f"{label} (mean of {group})", means, mean))
        return tuple(within), tuple(between)

    def _cluster_means(self, source: str, unit: Level) -> tuple[str, ...]:
        added = []
        for name in self._numeric(source):
            means, mean = Mean.fit(self.table, name, unit.grouping.columns)
            if self._differ(means, name):
                label = f"{self.columns[name].label} (mean of {unit.grouping.name})"
                added.append(self._add(f"{name}_mean", label, means, mean))
        return tuple(added)

    def _stand_in(self, source: str, unit: Level, design: Design) -> str | None:
        """The design's predictor, if any, that is the source's cluster mean by another name."""
        if len(parts := self._parts(source)) > 1:
            return None
        means = unit.groups.summarise(self._values(source, parts[0][2]), "mean")
        for name in design.predictors:
            values = values_of(self.table[name])
            if len(self._parts(name)) == 1 and unit.groups.hold_constant(values):
                with np.errstate(invalid="ignore", divide="ignore"):
                    if abs(np.corrcoef(means, values[unit.groups.representatives])[0, 1]) > ALL_BUT_EQUAL:
                        return name
        return None

    def _without_time(self, name: str, varying: list[Level], design: Design) -> Predictor:
        varies_within = tuple(level.grouping.name for level in varying)
        if name in design.context and len(varying) == len(self.structure.levels):
            raise MixladderError(
                f'design.context names "{name}", which varies within each {varies_within[0]}, so it does not '
                "describe them. Move it to focal or controls, or take its mean with a variable."
            )
        if not varying or name not in design.focal:
            return Predictor(name, varies_within)
        if stand_in := self._stand_in(name, varying[0], design):
            return Predictor(name, varies_within, mean_as=stand_in)
        means, group = self._cluster_means(name, varying[0]), varying[0].grouping.name
        return Predictor(
            name, varies_within, parts=tuple(self._part(each, "between_clusters", group) for each in means)
        )

    def _part(self, column, kind, group):
        return Part(column, kind, group, self.columns[self.transforms[column].source].source_level)

    def _differ(self, means: np.ndarray, name: str) -> bool:
        """In a balanced design every group has the same mean, which would only repeat the intercept."""
        return bool(np.ptp(means) > 1e-9 * np.ptp(self.table[name].to_numpy()))

    def predictor(self, name: str, design: Design) -> Predictor:
        values = values_of(self.table[name])
        _check_predictor(self.table, name, values)
        unknown = (
            level for level in self.structure.levels if level.grouping.name != self.columns[name].level
        )
        varying = [level for level in unknown if not level.groups.hold_constant(values)]
        varies_within = tuple(level.grouping.name for level in varying)
        unit = self.structure.levels[0]
        if not design.time:
            return self._without_time(name, varying, design)
        subjects = unit.groups.representatives
        if unit.grouping.name not in varies_within:
            return Predictor(name, varies_within, self._centred(name, subjects))
        if name not in design.focal or not design.split:
            return Predictor(name, varies_within, self._centred(name, slice(None)))
        within, between = self._split(name, unit)
        centred = tuple(self._centred(part, subjects)[0] for part in between)
        parts = [self._part(each, "within", unit.grouping.name) for each in within]
        parts += [self._part(each, "between", unit.grouping.name) for each in between]
        return Predictor(name, varies_within, centred, tuple(parts))


def _check_predictor(table: pd.DataFrame, name: str, values: np.ndarray) -> None:
    if np.ptp(values) == 0:
        raise MixladderError(
            f'"{name}" is {label_of(table[name].iloc[0])} in every row of the sample, so it can predict '
            "nothing. Take it out of the design, or keep more rows."
        )
    if table[name].dtype == "category" and (levels := groups_of(table, [name]).count) > MOST_LEVELS:
        raise MixladderError(
            f'"{name}" has {levels:,} different labels, and a predictor may have {MOST_LEVELS}. '
            "If it identifies groups, move it to design.clusters."
        )
