"""How each derived column follows from others, so that it can be made anew from imputed values."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixladder.data.groups import Groups, groups_of, match, values_of
from mixladder.data.prepare.trend import Trend
from mixladder.data.sample import Sample
from mixladder.data.transforms import Baseline, Centre, Elapsed, Expression, Lag, Mean, Transform, Usual
from mixladder.syntax.labels import as_labels
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Literal, Name, Node, columns_of

type Columns = dict[str, np.ndarray]
"""Numbers, and labels as the positions of their levels. An array is replaced, and never changed."""


class Recipe(NamedTuple):
    inputs: tuple[str, ...]
    make: Callable[[Columns], np.ndarray]
    ties: Groups | None = None  # the rows that bear on each other's values


def inputs_of(transform: Transform) -> tuple[str, ...]:
    return columns_of(parse(transform.source)) if isinstance(transform, Expression) else (transform.source,)


def _summands(node: Node) -> list[tuple[int, str | float]]:
    """The signed columns and numbers of a plain sum, as most of the ladder's are, which needs no table."""
    match node:
        case Call("+" | "-" as sign, (left, Name(str(last)) | Literal(float(last)))):
            first = [(1, left.name)] if isinstance(left, Name) else _summands(left)
            return [*first, (1 if sign == "+" else -1, last)] if first else []
    return []


def followers(table: pd.DataFrame, transforms: Mapping[str, Transform]) -> dict[str, Transform]:
    """Those to make anew. One that closes or opens gaps, as a scale's score may, is imputed as it stands."""

    def follows(name: str, transform: Transform) -> bool:
        if name not in table:
            return True
        if isinstance(transform, Baseline | Elapsed) or name in (inputs := list(inputs_of(transform))):
            return False
        gaps = table[inputs].isna().any(axis=1)
        return bool(gaps.any() and (isinstance(transform, Lag) or gaps.equals(table[name].isna())))

    return {name: transform for name, transform in transforms.items() if follows(name, transform)}


def sources(names: Iterable[str], transforms: Mapping[str, Transform]) -> list[str]:
    """The columns behind these that follow from no others."""
    found: list[str] = []
    for name in names:
        found += sources(inputs_of(transforms[name]), transforms) if name in transforms else [name]
    return list(dict.fromkeys(found))


def earlier_rows(table: pd.DataFrame, lag: Lag) -> np.ndarray:
    """The position of the row that each one's lag comes from, or -1."""
    places = lag.apply(table.assign(**{lag.source: np.arange(len(table), dtype=float)}))
    return np.nan_to_num(places, nan=-1).astype(int)


def group_means(groups: Groups, values: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values) & (groups.codes >= 0)
    with np.errstate(invalid="ignore"):
        codes = groups.codes[known]
        return np.bincount(codes, values[known], groups.count) / np.bincount(codes, minlength=groups.count)


class Derived:
    """What is worked out within subjects or clusters is found anew. Other centres stay the complete rows'."""

    def __init__(
        self,
        table: pd.DataFrame,
        sample: Sample,
        transforms: Mapping[str, Transform],
        like: pd.DataFrame,
        identifiers: set[str],
    ) -> None:
        self._table, self._sample, self._transforms = table, sample, transforms
        self._identifiers = identifiers
        self._types = dict(like.dtypes.items()) | dict(table.dtypes.items())
        self._trend: Trend | None = None
        self.recipes = dict(pair for each in transforms.items() for pair in self._recipes(*each))

    def frame(self, columns: Columns, names: Iterable[str]) -> pd.DataFrame:
        def typed(name: str) -> np.ndarray | pd.Categorical:
            if not isinstance(kind := self._types.get(name), pd.CategoricalDtype):
                return columns[name]
            return pd.Categorical.from_codes(np.nan_to_num(columns[name], nan=-1).astype(int), dtype=kind)

        return pd.DataFrame({name: typed(name) for name in names}, self._table.index, copy=False)

    def after(self, changed: Iterable[str], wanted: Iterable[str] | None = None) -> dict[str, Recipe]:
        """The recipes that these columns bear on, in order; if `wanted`, only those that lead to it."""
        needed, reached = set(self.recipes if wanted is None else wanted), set(changed)
        for name, recipe in reversed(self.recipes.items()):
            needed.update(recipe.inputs if name in needed else ())
        for name, recipe in self.recipes.items():
            reached.update([name] if reached.intersection(recipe.inputs) else ())
        return {name: recipe for name, recipe in self.recipes.items() if name in reached & needed}

    def _share(self, name: str, usual: Usual) -> Recipe:
        """A level's share of a split predictor, as data.prepare.predictors finds it."""
        subjects, groups = (
            groups_of(self._table, each) for each in (self._sample.groupings[0].columns, usual.of)
        )
        rows, above = subjects.representatives, list[str]()
        for other, each in self._transforms.items():
            if other == name:
                break
            if isinstance(each, Usual) and each.source == usual.source:
                above.append(other)
        owners = Groups(groups.codes[rows], groups.count)

        def make(columns: Columns) -> np.ndarray:
            self._trend = self._trend or Trend(subjects, columns[str(self._sample.model_time)])
            left = self._trend.usual(columns[usual.source]) - sum(columns[each][rows] for each in above)
            return group_means(owners, left)[groups.codes]

        return Recipe((usual.source, *above), make, groups)

    def _first(self, name: str, usual: Usual) -> Recipe:
        """The time of entry or the first outcome, which subjects without a complete row still lack."""
        sample, codes = self._sample, groups_of(self._table, usual.of).codes
        known = match(self._table, usual.of, usual.groups).spread(usual.values)
        origin = (sample.time_origin or 0.0) * (name == sample.entry)

        def make(columns: Columns) -> np.ndarray:
            first = pd.Series(columns[str(sample.model_time)]).groupby(codes).idxmin().to_numpy()
            return np.where(np.isnan(known), columns[usual.source][first][codes] - origin, known)

        return Recipe((usual.source,), make)

    def _applied(self, name: str, transform: Transform, ties: Groups | None) -> Recipe:
        inputs, within = inputs_of(transform), transform.within

        if isinstance(transform, Expression) and (terms := _summands(parse(transform.source))):
            return Recipe(inputs, lambda own: sum(sign * own.get(each, each) for sign, each in terms))  # type: ignore[arg-type, return-value, misc]

        def make(columns: Columns) -> np.ndarray:
            rows = self.frame(columns, dict.fromkeys(inputs + within))
            made = type(transform).fit(rows, transform.source, within)[0] if ties else transform.apply(rows)  # type: ignore[union-attr, call-arg, arg-type]
            if isinstance(kind := self._types.get(name), pd.CategoricalDtype):
                return values_of(as_labels(pd.Series(made)).cat.set_categories(kind.categories))
            return values_of(pd.Series(made))

        return Recipe(inputs, make, ties)

    def _recipes(self, name: str, transform: Transform) -> Iterator[tuple[str, Recipe]]:
        sample, source = self._sample, transform.source
        if isinstance(transform, Usual):
            is_first = name in (sample.entry, sample.first_outcome)
            yield name, (self._first if is_first else self._share)(name, transform)
            return
        groups = groups_of(self._table, transform.within) if transform.within else None
        if isinstance(transform, Lag):
            rows, read = earlier_rows(self._table, transform), values_of(self._table[name])
            yield (
                name,
                Recipe((source,), lambda own: np.where(np.isnan(read), own[source][rows], read), groups),
            )
            return
        if groups and not (isinstance(transform, Mean) or self._identifiers.intersection(transform.within)):
            is_known = (match(self._table, transform.within, transform.groups).codes >= 0).all()  # type: ignore[union-attr]
            groups = None if is_known else groups
        if (by := groups) and isinstance(transform, Mean | Centre):
            mean = name if isinstance(transform, Mean) else f"{name}\0mean"
            yield mean, Recipe((source,), lambda own: by.spread(group_means(by, own[source])), by)
            if mean != name:
                yield name, Recipe((source, mean), lambda own: own[source] - own[mean])
        else:
            yield name, self._applied(name, transform, groups)


def remade(columns: Columns, recipes: Mapping[str, Recipe], held: Columns | None = None) -> Columns:
    """With each recipe followed, but for the columns that are `held`."""
    columns = columns | (held or {})
    for name, recipe in recipes.items():
        if name not in (held or ()):
            columns[name] = recipe.make(columns)
    return columns
