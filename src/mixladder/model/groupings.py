"""The random terms of a formula as groupings: which level each row has, and the columns that vary by it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.model.encoding import Encoding, Values
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.formula import Formula, Term, Terms
from mixladder.syntax.labels import as_labels
from mixladder.syntax.tree import Name, columns_of

MOST_TERMS = 30


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str
    columns: tuple[str, ...]
    codes: np.ndarray  # each row's level, from 0
    count: int
    z: np.ndarray  # (rows, terms)
    terms: tuple[str, ...]
    blocks: tuple[tuple[int, ...], ...]  # the positions of terms that are correlated with each other
    keys: tuple[pd.Series, ...]  # the variables whose values make a level

    @property
    def effects(self) -> int:
        return self.count * len(self.terms)

    def mean_variance(self, covariance: np.ndarray) -> float:
        """That of z'b over the rows, for effects b with this covariance."""
        return float((covariance * (self.z.T @ self.z)).sum()) / len(self.z)

    def rows(self, rows: np.ndarray) -> Grouping:
        codes, count = _ranks(self.codes[rows])
        keys = tuple(key.iloc[rows] for key in self.keys)
        return replace(self, codes=codes, count=count, z=self.z.T.take(rows, axis=1).T, keys=keys)

    @cached_property
    def level_keys(self) -> pd.MultiIndex:
        """For each level, the label of each variable that makes it."""
        rows = np.empty(self.count, int)
        rows[self.codes] = np.arange(len(self.codes))
        return pd.MultiIndex.from_arrays([as_labels(key.iloc[rows]).astype("str") for key in self.keys])

    @cached_property
    def levels(self) -> pd.Index:
        parts = (self.level_keys.get_level_values(part) for part in range(len(self.keys)))
        return reduce(lambda left, right: left + ":" + right, parts).rename(None)


def _ranks(values: pd.Series | np.ndarray) -> tuple[np.ndarray, int]:
    """Each value's position among the distinct ones in order, and their number."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind == "i":
        numbers = np.asarray(values, np.int64)
        # Whole numbers that lie close together need no hash table.
        if int(numbers.max()) - int(lowest := numbers.min()) < 4 * len(numbers):
            shifted = numbers - lowest if lowest else numbers
            positions = (np.bincount(shifted) > 0).cumsum() - 1
            return positions[shifted], int(positions[-1]) + 1
    codes, distinct = pd.factorize(values, sort=True)
    return codes, len(distinct)


def level_codes(keys: tuple[pd.Series, ...]) -> tuple[np.ndarray, int]:
    """Number the combinations of values that occur, in their own order."""
    codes, count = np.empty(0, int), 0
    for key in keys:
        own, size = _ranks(key.cat.codes if isinstance(key.dtype, pd.CategoricalDtype) else key)
        codes, count = _ranks(codes * size + own) if count else (own, size)
    return codes, count


def is_nested(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether all rows with one inner code have one outer code."""
    parent = np.empty(inner.max() + 1, outer.dtype)
    parent[inner] = outer
    return bool((parent[inner] == outer).all())


def nested_and_crossed(groupings: Sequence[Grouping]) -> tuple[list[int], list[int]]:
    """The positions of the grouping with most levels and of a chain that it is nested in, and those of the rest."""
    nested: list[int] = []
    crossed: list[int] = []
    for k in sorted(range(len(groupings)), key=lambda k: -groupings[k].count):
        fits = not nested or is_nested(groupings[nested[-1]].codes, groupings[k].codes)
        (nested if fits else crossed).append(k)
    return nested, crossed


def random_blocks(formula: Formula) -> dict[str, tuple[Term, list[Terms]]]:
    """For each grouping, by name: the variables that make it, and its blocks of correlated terms."""
    found: dict[frozenset[object], tuple[Term, list[Terms]]] = {}
    for term in formula.random:
        found.setdefault(frozenset(term.group), (term.group, []))[1].append(term.effects)
    return {
        ":".join(node.name if isinstance(node, Name) else str(node) for node in group): (group, blocks)
        for group, blocks in found.values()
    }


def random_matrix(
    blocks: list[Terms], encoding: Encoding, table: pd.DataFrame, values: Values | None = None
) -> np.ndarray:
    matrices = [encoding.evaluated(block, table, values) for block in blocks]
    return (matrices[0] if len(matrices) == 1 else np.concatenate(matrices)).T


def build_groupings(
    formula: Formula, table: pd.DataFrame, encoding: Encoding, values: Values
) -> list[Grouping]:
    """The groupings, that with most levels first."""
    groupings = []
    for name, (group, blocks) in random_blocks(formula).items():
        keys = tuple(evaluate(node, table) for node in group)
        codes, count = level_codes(keys)
        if count < 2:
            raise MixladderError(
                f"{name} has only one level, and a variance between groups needs at least two."
            )
        terms: list[str] = []
        positions = []
        for names in map(encoding.names, blocks):
            positions.append(tuple(range(len(terms), len(terms) + len(names))))
            terms += names
        if len(terms) > MOST_TERMS:
            raise MixladderError(
                f"{name} has {len(terms)} random effects a level; the limit is {MOST_TERMS}."
            )
        z = random_matrix(blocks, encoding, table, values)
        groupings.append(
            Grouping(name, columns_of(*group), codes, count, z, tuple(terms), tuple(positions), keys)
        )
    return sorted(groupings, key=lambda grouping: -grouping.count)
