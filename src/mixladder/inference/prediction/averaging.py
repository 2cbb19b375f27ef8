"""A model's columns for made-up cases, averaged over the predictors that the cases leave open.

Each term is averaged alone. Its columns are products of its variables, so the mean of those that the cases leave
open is found once, however many cases and rows there are.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixladder.data.groups import groups_of
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.inference.prediction.prototypes import Prototypes, mean_of
from mixladder.model.design import Design
from mixladder.model.encoding import number_variable
from mixladder.syntax.formula import Formula, Terms
from mixladder.syntax.tree import Node, columns_of

AS_SAMPLED = "sample"
MOST_COMBINATIONS = 200_000
_ROWS = 51  # the axis of rows in `einsum`; a term's variables take the first ones


class _Variable(NamedTuple):
    """As a term codes it."""

    node: Node
    parts: range | None  # its levels or columns; None for an offset
    origins: tuple[tuple[str, float], ...] = ()


class Averaging:
    """With "equal" or "proportional" `weights`, numbers are held at their means and levels are averaged over.

    With `AS_SAMPLED`, all are averaged over as they occur together, and a subject seen over time counts once.
    """

    def __init__(self, fit: Fit | Design, prototypes: Prototypes, weights: str) -> None:
        self._encoding, self.prototypes, self._weights = fit.centred.encoding, prototypes, weights
        self.fit: Any = fit.centred
        self._population, self._open_mean = cache(self._find_population), cache(self._find_open_mean)
        # Nesting leaves combinations of levels empty, and so columns aliased.
        factors = [name for name in prototypes.predictors if fit.dropped and prototypes.is_discrete(name)]
        self._nests = [pair for pair in permutations(factors, 2) if self._is_nested(*pair)]

    def _is_nested(self, inner: str, outer: str) -> bool:
        pairs = self.prototypes.data[[inner, outer]].drop_duplicates()
        if pairs[inner].is_unique:
            return not pairs[outer].is_unique
        terms = [self.prototypes.inputs(*columns_of(*term)) for term in self.prototypes.formula.fixed.terms]
        return all(outer in term for term in terms if inner in term) and {outer} in terms

    def _with_nests(self, names: set[str]) -> set[str]:
        more = names.union(*(pair for pair in self._nests if names.intersection(pair)))
        return names if more == names else self._with_nests(more)

    def _equal_shares(self, names: list[str]) -> pd.DataFrame:
        """Every combination of levels; but of nested ones those that occur, sharing their outer level's weight."""
        nested = [name for name in names if any(name in pair for pair in self._nests)]
        nested.sort(key=lambda name: sum(name == inner for inner, _ in self._nests))
        cells = self.prototypes.data[nested].drop_duplicates() if nested else pd.DataFrame(index=[0])
        shares = np.ones(len(cells))
        for place, name in enumerate(nested[1:], 1):
            shares /= cells.groupby(nested[:place], observed=True)[name].transform("nunique").to_numpy()
        cells = cells.assign(**{"": shares})
        for name in (name for name in names if name not in nested):
            if len(cells) * len(levels := self.prototypes.levels(name)) > MOST_COMBINATIONS:
                raise MixladderError(
                    f"That needs over {MOST_COMBINATIONS:,} combinations of levels. Fix some columns with `at`."
                )
            cells = cells.merge(pd.DataFrame({name: levels}), how="cross")
        return cells

    def _find_population(self, names: frozenset[str]) -> tuple[pd.DataFrame, np.ndarray]:
        """Values of these columns, and a weight for each row of them."""
        prototypes, data, sampled = self.prototypes, self.prototypes.data, self._weights == AS_SAMPLED
        held = [
            name
            for name in names
            if (name in prototypes.exposures if sampled else not prototypes.is_discrete(name))
        ]
        varied = sorted(names.difference(held))
        if self._weights == "equal" or not varied:
            cells = self._equal_shares(varied)
            shares = cells.pop("").to_numpy()
        else:
            cells, shares = data[varied], prototypes.row_weights if sampled else np.ones(len(data))
            if any(map(prototypes.is_factor, varied)):  # or every row would have a column for each level
                groups = groups_of(data, varied)
                cells, shares = cells.iloc[groups.representatives], np.bincount(groups.codes, shares)
        return cells.assign(**{name: mean_of(data[name]) for name in held}), shares / shares.sum()

    def _coded(self, variable: _Variable, cases: pd.DataFrame) -> np.ndarray:
        """Its columns (parts, cases)."""
        node, encoding = variable.node, replace(self._encoding, origins=dict(variable.origins))
        rows = self.prototypes.rows(cases, columns_of(node))
        if variable.parts is None:
            return number_variable(node, rows, encoding)[None]
        values = encoding.values((node,), rows)[node]
        return (values == np.array(variable.parts)[:, None]).astype(float) if values.ndim == 1 else values

    def _mean(self, variables: Sequence[_Variable], rows: pd.DataFrame, shares: np.ndarray) -> np.ndarray:
        """The mean of the variables' products, with an axis for each."""
        operands: list = [shares / shares.sum(), [_ROWS]]
        for axis, variable in enumerate(variables):
            operands += [self._coded(variable, rows), [axis, _ROWS]]
        return np.einsum(*operands, list(range(len(variables))))

    def _find_open_mean(self, variables: tuple[_Variable, ...], names: frozenset[str]) -> np.ndarray:
        return self._mean(variables, *self._population(names))

    def _case_mean(
        self, variables: Sequence[_Variable], names: frozenset[str], case: dict, shift: dict
    ) -> np.ndarray:
        rows, shares = self._population(names)
        if nested := [name for name in case if name in names]:
            own = (rows[nested] == pd.Series(case)[nested]).all(axis=1).to_numpy()
            if not own.any():
                return self._open_mean(variables, names) * np.nan
            rows, shares = rows[own], shares[own]
        moved = {name: rows[name] + step for name, step in shift.items()}
        return self._mean(variables, rows.assign(**case, **moved), shares)

    def _term(self, term: Sequence[_Variable], cases: pd.DataFrame, shifts: pd.DataFrame) -> np.ndarray:
        """A term's columns (cases, columns)."""
        left = self.prototypes.unsettled(cases.columns)
        inputs = [self._with_nests(self.prototypes.inputs(*columns_of(each.node))) for each in term]
        free = [axis for axis, names in enumerate(inputs) if names.intersection(left)]
        variables, needed = tuple(term[axis] for axis in free), set().union(*(inputs[axis] for axis in free))
        names = frozenset(self._with_nests(needed.intersection(left)))
        moved = [name for name in shifts if name in needed]
        if not free:
            means = np.ones(len(cases))
        elif moved or not needed.issubset(left):
            # A clock is read off the time, which the term need not hold itself.
            stated = [name for name in cases if name in needed or self.prototypes.is_clock(name)]
            pairs = list(zip(_records(cases[stated]), _records(shifts[moved]), strict=True))
            own = {pair: self._case_mean(variables, names, *map(dict, pair)) for pair in dict.fromkeys(pairs)}
            means = np.array([own[pair] for pair in pairs])
        else:
            means = np.multiply.outer(np.ones(len(cases)), self._open_mean(variables, names))
        operands: list = [means, [_ROWS, *free]]
        for axis in (axis for axis in range(len(term)) if axis not in free):
            operands += [self._coded(term[axis], cases), [axis, _ROWS]]
        return np.einsum(*operands, [_ROWS, *reversed(range(len(term)))]).reshape(len(cases), -1)

    def matrix(self, terms: Terms, cases: pd.DataFrame, shifts: pd.DataFrame) -> np.ndarray:
        """The columns of these terms for each case. `shifts` holds what it adds to columns that it leaves open."""
        origins = tuple(self._encoding.suiting(terms).origins.items())
        blocks = [
            self._term([_Variable(*pair, origins) for pair in zip(*coded, strict=True)], cases, shifts)
            for coded in self._encoding.codings(terms)
        ]
        return np.hstack([np.ones((len(cases), int(terms.intercept))), *blocks])

    def offset(self, formula: Formula, cases: pd.DataFrame, shifts: pd.DataFrame) -> np.ndarray:
        each = (self._term([_Variable(node, None)], cases, shifts)[:, 0] for node in formula.offsets)
        return sum(each, np.zeros(len(cases)))


def _records(table: pd.DataFrame) -> list[tuple]:
    return [tuple(zip(table.columns, row, strict=True)) for row in table.to_numpy(object).tolist()]
