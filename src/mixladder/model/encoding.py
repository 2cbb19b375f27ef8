"""Terms as columns of numbers, coded and named as R's `model.matrix` does with treatment contrasts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.model.origins import Column, Indicators, Monomial, middle, monomials, uncentring
from mixladder.syntax.evaluate import Learnt, evaluate, evaluate_term
from mixladder.syntax.formula import Term, Terms, term_label
from mixladder.syntax.functions import numbers
from mixladder.syntax.labels import as_labels, is_number
from mixladder.syntax.tree import Call, Literal, Node

INTERCEPT = "(Intercept)"
MOST_COLUMNS, MOST_CELLS = 1_000, 500_000_000

type Values = dict[Node, np.ndarray]
"""Each variable on some rows: level numbers for labels, and a row for each column otherwise."""


def finite_numbers(variable: Node, value: pd.Series | pd.DataFrame) -> np.ndarray:
    array = value.to_numpy(dtype=float)
    if not np.isfinite(array).all():
        rows = value.index[~np.isfinite(array).reshape(len(value), -1).all(axis=1)]
        raise MixladderError(
            f"{variable} is infinite or undefined in {'row' if len(rows) == 1 else 'rows'} {listing(rows)}. "
            "Correct those values, or leave the rows out."
        )
    return array


@dataclass(frozen=True)
class Encoding:
    """What was taken from the sample, so that new data get the same columns. Keys are variables as text."""

    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # reference first
    widths: dict[str, int] = field(default_factory=dict)  # how many columns each number variable has
    learnt: Learnt = field(default_factory=dict)
    origins: dict[str, float] = field(default_factory=dict)  # of the numbers that are not measured from zero

    def values(self, variables: tuple[Node, ...], table: pd.DataFrame) -> Values:
        """The variables on rows that have no gaps. One that is met for the first time is recorded."""
        values = {
            node: self._value(node, evaluate_term(node, table, self.learnt))
            for node in dict.fromkeys(variables)
        }
        for node in values if self.origins else ():
            for part, monomial in enumerate(self._monomials(node)):
                if self.origins.keys() & map(str, monomial.powers):
                    values[node] = values[node].copy()
                    values[node][part] = monomial.scale * prod(
                        (self._base(base, table) - self.origins.get(str(base), 0.0)) ** power
                        for base, power in monomial.powers.items()
                    )
        return values

    def _base(self, base: Node, table: pd.DataFrame) -> np.ndarray:
        return evaluate_term(base, table, self.learnt).to_numpy(dtype=float).ravel()

    def _monomials(self, node: Node) -> list[Monomial]:
        return monomials(node, self.widths[str(node)]) or [] if str(node) in self.widths else []

    def _products(self, terms: Terms) -> list[Column]:
        found = []
        for term, parts in self.columns(terms):
            monomial = Monomial()
            indicators: Indicators = {frozenset(): 1}
            for node, part in zip(term, parts, strict=True):
                if levels := self.levels.get(str(node)):
                    # The reference's indicator is one less the others'.
                    own = [(frozenset(), 1), *(({(node, k)}, -1) for k in range(1, len(levels)))]
                    indicators = {
                        key | level: sign * other
                        for key, sign in indicators.items()
                        for level, other in ([({(node, part)}, 1)] if part else own)
                    }
                elif powers := self._monomials(node):
                    monomial *= powers[part]
                else:
                    monomial *= Monomial(Counter([Call("[", (node, Literal(float(part))))]))
            found.append((monomial, indicators))
        return found

    def far_origins(self, sums: Sequence[Terms], values: Values) -> dict[str, float]:
        """Origins for the numbers that are far from zero, where the first sum of terms stays the same model."""
        of_node = {node: self._monomials(node) for node in values}
        degrees: Counter[Node] = Counter()  # the highest of any term that has the variable
        for term in (term for terms in sums for term in terms.terms):
            highest = prod((of_node[node][-1] for node in term if of_node[node]), start=Monomial()).powers
            degrees |= Counter(dict.fromkeys(highest, highest.total()))
        origins = {}
        for node, own in of_node.items():
            if own and own[0].powers.total() == 1:
                (base,) = own[0].powers
                if (origin := middle(values[node][0], own[0].scale, degrees[base])) is not None:
                    origins[str(base)] = origin
        return replace(self, origins=origins).suiting(sums[0]).origins

    def suiting(self, terms: Terms) -> Encoding:
        """With only those origins that leave these terms the same model."""
        if not self.origins:
            return self
        columns = self._products(terms)
        origins = {
            name: at for name, at in self.origins.items() if uncentring(columns, {name: at}) is not None
        }
        return replace(self, origins=origins)

    def uncentring(self, terms: Terms) -> np.ndarray:
        """The matrix that takes the coefficients of all these terms' columns to those for origins of zero."""
        matrix = uncentring(self._products(terms), self.suiting(terms).origins)
        assert matrix is not None
        return matrix

    def _value(self, variable: Node, value: pd.Series | pd.DataFrame) -> np.ndarray:
        name = str(variable)
        if isinstance(value, pd.Series) and value.dtype == object:
            value = value.infer_objects()
        if name not in self.levels and (isinstance(value, pd.DataFrame) or is_number(value)):
            columns = finite_numbers(variable, value).T.reshape(-1, len(value))
            self.widths[name] = len(columns)
            return columns
        if name in self.widths:
            raise MixladderError(f"{name} held numbers when the model was fitted, but holds labels here.")
        if value.dtype.kind in "mM":
            raise MixladderError(
                f"{name} holds dates or durations. Turn it into a number, such as days elapsed."
            )
        labels = as_labels(value).array
        if (codes := labels.codes).min() < 0:
            raise MixladderError(f"{name} is undefined in rows {listing(value.index[codes < 0])}.")
        counts, names = np.bincount(codes), labels.categories.tolist()
        present = [names[code] for code in np.flatnonzero(counts)]
        levels = self.levels.setdefault(name, tuple(present))
        if len(levels) == 1:
            raise MixladderError(f'{name} is "{levels[0]}" in every row, so it has no effect to estimate.')
        positions = {level: position for position, level in enumerate(levels)}
        if unseen := [level for level in present if level not in positions]:
            raise MixladderError(
                f'"{unseen[0]}" is not a level of {name} that the model saw.{did_you_mean(unseen[0], levels)}'
            )
        return np.array([positions.get(level, -1) for level in names])[codes]

    def codings(self, terms: Terms) -> Iterator[tuple[Term, list[range]]]:
        """Each term, with the levels or columns that each of its variables contributes.

        Labels lose their reference level when the rest of the term is already in the model.
        """
        lacks_constant = not terms.intercept
        for position, term in enumerate(terms.terms):
            ranges = []
            for variable in term:
                if str(variable) not in self.levels:
                    ranges.append(range(self.widths[str(variable)]))
                    continue
                rest = set(term) - {variable}
                contrasts = not rest or any(rest <= set(earlier) for earlier in terms.terms[:position])
                ranges.append(range(int(contrasts and not lacks_constant), len(self.levels[str(variable)])))
                lacks_constant = False
            yield term, ranges

    def _suffix(self, variable: Node, part: int) -> str:
        if str(variable) in self.levels:
            return self.levels[str(variable)][part]
        return str(part + 1) if self.widths[str(variable)] > 1 else ""

    def columns(self, terms: Terms) -> list[tuple[Term, tuple[int, ...]]]:
        """Each column's term and the part of each variable in it. The first variable varies fastest."""
        found: list[tuple[Term, tuple[int, ...]]] = [((), ())] * terms.intercept
        for term, ranges in self.codings(terms):
            if len(found) + (count := prod(map(len, ranges))) > MOST_COLUMNS:
                raise MixladderError(
                    f"{term_label(term)} needs {count:,} columns, and a model may have {MOST_COLUMNS:,} in all. "
                    "An identifier belongs in a random term, as in (1 | id), and not among the predictors."
                )
            found += [(term, parts[::-1]) for parts in product(*ranges[::-1])]
        return found

    def names(self, terms: Terms) -> list[str]:
        return [
            ":".join(f"{node}{self._suffix(node, part)}" for node, part in zip(*column, strict=True))
            or INTERCEPT
            for column in self.columns(terms)
        ]

    def evaluated(
        self, terms: Terms, table: pd.DataFrame, values: Values | None = None, spare: int = 0
    ) -> np.ndarray:
        """`matrix` on rows without gaps. `values` are those from zero, and spare evaluating them again."""
        own = self.suiting(terms)
        if values is None or own.origins:
            values = own.values(terms.variables, table)
        return own.matrix(terms, values, len(table), spare)

    def matrix(self, terms: Terms, values: Values, rows: int, spare: int = 0) -> np.ndarray:
        """The columns, one a row of the array, followed by `spare` rows that are left unset."""
        columns = self.columns(terms)
        if len(columns) * rows > MOST_CELLS:
            raise MixladderError(
                f"The model has {len(columns):,} columns of {rows:,} rows; the limit is {MOST_CELLS:,} cells."
            )
        matrix = np.empty((len(columns) + spare, rows))
        for target, column in zip(matrix, columns, strict=False):
            pieces = [
                values[node] == part if values[node].ndim == 1 else values[node][part]
                for node, part in zip(*column, strict=True)
            ]
            target[:] = reduce(np.multiply, pieces) if pieces else 1.0
        return matrix


def number_variable(
    node: Node, table: pd.DataFrame, encoding: Encoding, value: pd.Series | None = None
) -> np.ndarray:
    """A variable that must be a finite number in every row. `value` spares evaluating it again."""
    value = evaluate(node, table, encoding.learnt) if value is None else value
    try:
        value = value if is_number(value) else numbers(value.infer_objects())
    except MixladderError as error:
        raise MixladderError(f"The model cannot use {node}: {error}") from None
    return finite_numbers(node, value)
