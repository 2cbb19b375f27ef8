"""Columns that the ladder adds to the sample, each with its description and its transform for new rows."""

from dataclasses import dataclass, field
from itertools import count

import numpy as np
import pandas as pd

from mixladder.data.groups import keys_of
from mixladder.data.prepare.structure import Level, level_of
from mixladder.data.sample import Column
from mixladder.data.transforms import Expression, Mean, Recode, Transform, Usual
from mixladder.data.visits import positions
from mixladder.syntax.labels import label_of
from mixladder.syntax.tree import Literal, quote


def _less(shift: float) -> str:
    return f"{'+' if shift < 0 else '-'} {Literal(abs(shift))}"


@dataclass
class Generator:
    table: pd.DataFrame
    levels: tuple[Level, ...]
    columns: dict[str, Column]  # the table's, and those made here
    taken: set[str]  # the names of every column of the files, read or not, and of every variable
    transforms: dict[str, Transform] = field(default_factory=dict)
    _made: dict[str, np.ndarray] = field(default_factory=dict)
    _keys: dict[str, list[list[str]]] = field(default_factory=dict)

    def finished(self) -> pd.DataFrame:
        return pd.concat([self.table, pd.DataFrame(self._made, self.table.index, copy=False)], axis=1)

    def values(self, name: str, level: str | None = None) -> np.ndarray:
        """A column of numbers, or the indicator of one of a column's labels."""
        if name in self._made:
            return self._made[name]
        return (self.table[name] if level is None else self.table[name] == level).to_numpy(dtype=float)

    def terms(self, source: str) -> list[tuple[str, str, str | None]]:
        """The name, label and level of each of a predictor's columns in a model."""
        column = self.columns[source]
        indicators = [(source + level, f"{column.label}: {level}", level) for level in column.levels[1:]]
        return [*indicators] or [(source, column.label, None)]

    def _store(self, wanted: str, values: np.ndarray, transform: Transform) -> str:
        names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
        name = next(name for name in names if name not in self.taken)
        self.taken.add(name)
        self._made[name], self.transforms[name] = values, transform
        return name

    def _add(self, wanted: str, label: str, values: np.ndarray, transform: Transform) -> str:
        name = self._store(wanted, values, transform)
        self.columns[name] = Column(name, label, level_of(values, self.levels))
        return name

    def _shifted(self, wanted: str, label: str, source: str, level: str | None, shift: float) -> str:
        text = quote(source) if level is None else f"({quote(source)} == {Literal(level)})"
        expression = Expression(f"{text} {_less(shift)}", (), [], {})
        name = self._store(wanted, self.values(source, level) - shift, expression)
        self.columns[name] = Column(name, label, self.columns[source].level, (), source, shift, level)
        return name

    def shifted_time(self, time: str, origin: float) -> str:
        if origin == 0:
            return time
        label = f"{self.columns[time].label} {'+' if origin < 0 else '-'} {label_of(abs(origin))}"
        return self._shifted(f"{time}_t0", label, time, None, origin)

    def computed(self, wanted: str, label: str, text: str) -> str:
        values, expression = Expression.fit(self.table, text, ())
        return self._add(wanted, label, values.to_numpy(float), expression)

    def visit_number(self, visit: str, schedule: tuple[str, ...]) -> str:
        numbers = positions(self.table[visit], schedule)
        recode = Recode(visit, (), {label: str(place) for place, label in enumerate(schedule)})
        label = f"{self.columns[visit].label} (number)"
        return self._add(f"{visit}_number", label, np.where(numbers < 0, np.nan, numbers), recode)

    def centred(self, source: str, over: np.ndarray | slice) -> tuple[str, ...]:
        names = []
        for name, label, level in self.terms(source):
            values = self.values(source, level)[over]
            # The mean of a column that is already centred is zero, and not its rounding error.
            mean = float(values.mean()) * bool(abs(values.mean()) > 1e-13 * np.abs(values).max())
            names.append(self._shifted(f"{name}_c", f"{label} (centred)", source, level, mean + 0.0))
        return tuple(names)

    def numeric(self, source: str) -> list[tuple[str, str | None]]:
        """The predictor itself, or its indicators as columns of their own, each with its level."""
        return [
            (source if level is None else self._shifted(name, label, source, level, 0.0), level)
            for name, label, level in self.terms(source)
        ]

    def _keys_of(self, level: Level) -> list[list[str]]:
        if level.grouping.name not in self._keys:
            self._keys[level.grouping.name] = keys_of(self.table, level.grouping.columns, level.groups)
        return self._keys[level.grouping.name]

    def per_group(self, wanted: str, label: str, source: str, level: Level, values: np.ndarray) -> str:
        """A column of one value for each of the level's groups."""
        usual = Usual(source, level.grouping.columns, self._keys_of(level), values.tolist())
        return self._add(wanted, label, values[level.groups.codes], usual)

    def cluster_means(self, source: str, level: Level, means: np.ndarray) -> str:
        group = self.columns[name].label if (name := level.grouping.name) in self.columns else name
        label = f"{self.columns[source].label} (mean of {group})"
        mean = Mean(source, level.grouping.columns, self._keys_of(level), means.tolist())
        return self._add(f"{source}_mean", label, means[level.groups.codes], mean)

    def remainder(self, source: str, parts: list[str], shift: float) -> str:
        """What is left of the source within subjects, once the parts and a constant are taken from it."""
        text = " - ".join(map(quote, [source, *parts])) + f" {_less(shift)}" * bool(shift)
        values = self.values(source) - sum(map(self.values, parts), np.float64(shift))
        label = f"{self.columns[source].label} (within subject)"
        return self._add(f"{source}_within", label, values, Expression(text, (), [], {}))
