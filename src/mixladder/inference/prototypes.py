"""Made-up cases to predict for, described in the user's own columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mixladder.data.sample import Sample
from mixladder.exploration.subjects import Subjects
from mixladder.syntax.formula import Formula
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import Call, Node, columns_of

MOST_LEVELS = 8
MOST_POINTS = 40

type Value = float | str


def _factor_columns(node: Node) -> Iterator[str]:
    if isinstance(node, Call) and node.function.endswith(("factor", "ordered", "relevel")):
        yield from columns_of(node)
    elif isinstance(node, Call):
        for argument in node.arguments:
            yield from _factor_columns(argument)


class Prototypes:
    """The values that a model's predictors can be set to, and the rows that follow from them."""

    def __init__(self, formula: Formula, data: pd.DataFrame, sample: Sample) -> None:
        self._data, self._sample = data, sample
        self._subjects = Subjects(data, sample)
        self._used = formula.predictors
        factors = (name for variable in formula.fixed.variables for name in _factor_columns(variable))
        self._factors = set(map(self._source, factors))
        sources = dict.fromkeys(map(self._source, self._used))
        self._clocks = [name for name in sources if self._follows_time(name)]
        self.time = sample.time if self._clocks else None
        self._others = [name for name in sources if name not in self._clocks]
        fixed = set(map(self._source, columns_of(*formula.fixed.variables)))
        identifiers = {*formula.groups, *(sample.subject.columns if sample.subject else ())} - {*sample.focal}
        self.predictors = [name for name in self._others if name in fixed - identifiers]

    def _source(self, name: str) -> str:
        return self._sample.columns[name].source or name

    def _follows_time(self, name: str) -> bool:
        """Whether time fixes the column, as it does a user's own `age_14` or `age_squared`."""
        time = self._sample.time
        if time is None or name == time:
            return name == time
        pairs = self._data[[time, name]].drop_duplicates()
        if not pairs[time].is_unique:
            return False
        # Where times seldom repeat, any column has one value at each, so it must also move with them.
        ordered = pairs.sort_values(time)[name]
        repeated = 2 * len(pairs) <= len(self._data)
        return repeated or ordered.is_monotonic_increasing or ordered.is_monotonic_decreasing

    def is_discrete(self, name: str) -> bool:
        column = self._data[name]
        return (
            not is_number(column) or name in self._factors or column.isin([column.min(), column.max()]).all()
        )

    def contrasted(self, name: str) -> list[Value]:
        """The commonest levels, in their own order; for a number, its lower and upper quartiles."""
        values = self._subjects.observations(name)
        if self.is_discrete(name):
            counts = values.value_counts(sort=False).sort_index()
            return counts[counts > 0].nlargest(MOST_LEVELS).sort_index().index.tolist()
        low, high = np.quantile(values, [0.25, 0.75], method="inverted_cdf").tolist()
        return [low, high] if low < high else [values.min(), values.max()]

    def grid(self, name: str) -> list[Value]:
        """Observed values that span a column, so that no curve goes beyond the data."""
        if name != self.time and self.is_discrete(name):
            return self.contrasted(name)
        seen = np.unique(self._data[name].dropna())
        if len(seen) > MOST_POINTS:
            seen = np.unique(seen[seen.searchsorted(np.linspace(seen[0], seen[-1], MOST_POINTS))])
        return seen.tolist()

    def typical(self, name: str) -> Value:
        """The mean, over subjects where it describes subjects; or the commonest level."""
        values = self._subjects.observations(name)
        if self.is_discrete(name):
            return values.mode().iloc[0]
        mean = float(values.mean())
        return mean if abs(mean) > 1e-9 * values.std() else 0.0  # a centred column's mean is rounding error

    def rows(self, cases: pd.DataFrame) -> pd.DataFrame:
        """The model's columns for cases that state some of the user's. The rest are typical."""
        rows = cases.assign(**{name: self.typical(name) for name in self._others if name not in cases})
        for name in self._clocks:
            if name != self.time:
                at_each_time = self._data.drop_duplicates(self.time).set_index(self.time)[name]
                rows[name] = at_each_time.loc[rows[self.time]].to_numpy()
        for column in (self._sample.columns[name] for name in self._used):
            if column.source is not None:
                source = rows[column.source]
                value = source if column.source_level is None else source == column.source_level
                rows[column.name] = value.astype(float) - column.shift
        return rows
