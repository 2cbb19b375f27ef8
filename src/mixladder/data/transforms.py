"""Derived variables as fitted to the sample, kept as `data/transforms.json`.

Each kind has `fit`, which gives the sample's values and the record, and `apply`, which gives the values
for new data. Those that can be undone have `undo`. A row of a group that the sample lacks is missing.
"""

from typing import Self

import numpy as np
import pandas as pd
from msgspec import Struct
from numpy.typing import ArrayLike

from mixladder.data.elapsed import Elapsed
from mixladder.data.groups import Groups, groups_of, keys_of, match
from mixladder.data.orq import OrderedQuantiles, rank_within
from mixladder.data.recode import Recode
from mixladder.data.timed import Baseline, Lag
from mixladder.data.wording import in_rows
from mixladder.errors import MixladderError
from mixladder.files import read_json
from mixladder.layout import Layout
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.functions import numbers
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Name, Node

_SUMMARIES = {"mean": "mean", "median": "median", "sd": "std", "min": "min", "max": "max"}
_NO_SPREAD = 1e-13

type PerGroup = list[float | None]


class _Fitted(Struct, frozen=True, tag_field="kind", tag=str.lower):
    source: str
    within: tuple[str, ...]
    groups: list[list[str]]  # for each column of `within`, its label in each group

    def _match(self, table: pd.DataFrame) -> Groups:
        return match(table, self.within, self.groups)

    def _source(self, table: pd.DataFrame) -> np.ndarray:
        return numbers(table[self.source]).to_numpy()


def _grouped(table: pd.DataFrame, within: tuple[str, ...]) -> tuple[Groups, list[list[str]]]:
    groups = groups_of(table, within)
    return groups, keys_of(table, within, groups)


class Mean(_Fitted, frozen=True):
    means: PerGroup

    @classmethod
    def fit(cls, table: pd.DataFrame, source: str, within: tuple[str, ...]) -> tuple[np.ndarray, Self]:
        groups, keys = _grouped(table, within)
        means = groups.summarise(numbers(table[source]).to_numpy(), "mean")
        return groups.spread(means), cls(source, within, keys, means.tolist())

    def apply(self, table: pd.DataFrame) -> np.ndarray:
        return self._match(table).spread(self.means)


class Centre(_Fitted, frozen=True):
    means: PerGroup

    @classmethod
    def fit(cls, table: pd.DataFrame, source: str, within: tuple[str, ...]) -> tuple[np.ndarray, Self]:
        means, mean = Mean.fit(table, source, within)
        return mean._source(table) - means, cls(source, within, mean.groups, mean.means)

    def apply(self, table: pd.DataFrame) -> np.ndarray:
        return self._source(table) - self._match(table).spread(self.means)

    def undo(self, values: ArrayLike, table: pd.DataFrame) -> np.ndarray:
        return np.asarray(values) + self._match(table).spread(self.means)


class Standardise(_Fitted, frozen=True):
    means: PerGroup
    sds: PerGroup

    @classmethod
    def fit(cls, table: pd.DataFrame, source: str, within: tuple[str, ...]) -> tuple[np.ndarray, Self]:
        groups, keys = _grouped(table, within)
        values = numbers(table[source]).to_numpy()
        means, sds = groups.summarise(values, "mean"), groups.summarise(values, "std")
        deviations = values - groups.spread(means)
        flat = ~np.isnan(deviations) & (groups.spread(sds > _NO_SPREAD * np.abs(means)) == 0)
        if flat.any():
            raise MixladderError(
                f'"{source}" has no spread to divide by {in_rows(table.index[flat].tolist())}. '
                "Centre it instead, or leave those rows out with data.keep."
            )
        return deviations / groups.spread(sds), cls(source, within, keys, means.tolist(), sds.tolist())

    def apply(self, table: pd.DataFrame) -> np.ndarray:
        groups = self._match(table)
        return (self._source(table) - groups.spread(self.means)) / groups.spread(self.sds)

    def undo(self, values: ArrayLike, table: pd.DataFrame) -> np.ndarray:
        groups = self._match(table)
        return np.asarray(values) * groups.spread(self.sds) + groups.spread(self.means)


class Normalise(_Fitted, frozen=True):
    """Its arrays are bytes, which JSON holds as base64: as text, a million values are slow to write and read."""

    distinct: list[int]  # for each group, how many of `values` are its own
    values: bytes  # little-endian doubles: each group's distinct values, ascending, one group after another
    ties: bytes  # little-endian 32-bit pairs: the place of each value that recurs, and its count

    @classmethod
    def fit(cls, table: pd.DataFrame, source: str, within: tuple[str, ...]) -> tuple[np.ndarray, Self]:
        groups, keys = _grouped(table, within)
        ranking = rank_within(numbers(table[source]).to_numpy(), groups)
        tied = np.flatnonzero(ranking.counts > 1)
        ties = np.column_stack([tied, ranking.counts[tied]]).astype("<i4").tobytes()
        values = ranking.values.astype("<f8").tobytes()
        return ranking.scores, cls(source, within, keys, ranking.distinct.tolist(), values, ties)

    def _map(self, given: np.ndarray, table: pd.DataFrame, inverse: bool) -> np.ndarray:
        mapped, ends = np.full(len(table), np.nan), np.cumsum(self.distinct)
        codes, values = self._match(table).codes, np.frombuffer(self.values, "<f8")
        counts, ties = np.ones(len(values), dtype=int), np.frombuffer(self.ties, "<i4")
        counts[ties[::2]] = ties[1::2]
        for group, rows in pd.Series(codes).groupby(codes).indices.items():
            if group >= 0 and self.distinct[group]:
                own = slice(ends[group] - self.distinct[group], ends[group])
                curve = OrderedQuantiles(values[own], counts[own])
                mapped[rows] = curve.inverse(given[rows]) if inverse else curve.transform(given[rows])
        return mapped

    def apply(self, table: pd.DataFrame) -> np.ndarray:
        return self._map(self._source(table), table, inverse=False)

    def undo(self, values: ArrayLike, table: pd.DataFrame) -> np.ndarray:
        return self._map(np.asarray(values, dtype=float), table, inverse=True)


class Expression(_Fitted, frozen=True):
    """`source` is the text. With `within`, summaries such as `mean(x)` are each group's own."""

    learnt: dict[str, PerGroup]  # what each call took from the data, by its text

    @classmethod
    def fit(cls, table: pd.DataFrame, source: str, within: tuple[str, ...]) -> tuple[pd.Series, Self]:
        groups, keys = _grouped(table, within)
        fitted = cls(source, within, keys, {})
        return fitted._evaluate(table, groups), fitted

    def apply(self, table: pd.DataFrame) -> pd.Series:
        return self._evaluate(table, self._match(table))

    def _evaluate(self, table: pd.DataFrame, groups: Groups) -> pd.Series:
        table = table.copy(deep=False)
        learnt: dict = self.learnt

        def per_group(node: Node) -> Node:
            """The tree with each summary replaced by a column of the groups' values."""
            if not isinstance(node, Call):
                return node
            if node.function == "scale":
                raise MixladderError("scale() does not work within groups. Use `standardise` or `centre`.")
            arguments = tuple(map(per_group, node.arguments))
            if node.function not in _SUMMARIES or len(arguments) != 1:
                return Call(node.function, arguments, tuple((k, per_group(v)) for k, v in node.keywords))
            if str(node) not in learnt:
                values = numbers(evaluate(arguments[0], table)).to_numpy()
                learnt[str(node)] = groups.summarise(values, _SUMMARIES[node.function]).tolist()
            table[str(node)] = groups.spread(learnt[str(node)])
            return Name(str(node))

        tree = parse(self.source)
        return evaluate(per_group(tree) if self.within else tree, table, learnt)


Transform = Normalise | Centre | Mean | Standardise | Expression | Lag | Baseline | Recode | Elapsed

KINDS: dict[str, type[Normalise | Centre | Mean | Standardise | Expression]] = {
    "normalise": Normalise,
    "centre": Centre,
    "mean": Mean,
    "standardise": Standardise,
    "expression": Expression,
}


def read_transforms(layout: Layout) -> dict[str, Transform]:
    """Each derived column's transform, the ladder's included, in an order in which they can be applied."""
    return read_json(layout.transforms, dict[str, Transform])
