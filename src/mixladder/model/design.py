"""A formula on a table: the outcome, the fixed effects' columns and the groupings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, listing
from mixladder.estimation.basis import independent, triangle
from mixladder.model.encoding import Encoding, finite_numbers
from mixladder.model.groupings import Grouping, build_groupings
from mixladder.syntax.evaluate import evaluate, holds, require_columns
from mixladder.syntax.formula import Formula
from mixladder.syntax.functions import numbers
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Node


@dataclass(frozen=True, eq=False)
class Design:
    formula: Formula
    encoding: Encoding
    table: pd.DataFrame  # the rows that the model uses
    used: np.ndarray  # which rows of the data those are
    y: np.ndarray
    offset: np.ndarray
    shared: np.ndarray  # the estimable columns of X, then y less the offset, one a row
    upper: np.ndarray  # the QR triangle of those
    terms: tuple[str, ...]  # the names of the estimable columns
    dropped: tuple[int, ...]  # the positions, among all columns, of those that are combinations of others
    aliases: np.ndarray  # (terms, dropped): those combinations
    groupings: tuple[Grouping, ...]

    @property
    def x(self) -> np.ndarray:
        return self.shared[:-1].T

    @property
    def index(self) -> pd.Index:
        return self.table.index


def complete_rows(table: pd.DataFrame, columns: tuple[str, ...]) -> np.ndarray:
    require_columns(columns, table.columns)
    complete = np.ones(len(table), bool)
    for name in columns:
        if isinstance(column := table[name], pd.DataFrame):
            raise MixladderError(
                f'The data have {column.shape[1]} columns called "{name}". Rename all but one.'
            )
        complete &= ~np.asarray(column.array.isna())
    return complete


def number_variable(node: Node, table: pd.DataFrame, encoding: Encoding) -> np.ndarray:
    value = evaluate(node, table, encoding.learnt)
    try:
        value = value if value.dtype.kind in "iuf" else numbers(value.infer_objects())
    except MixladderError as error:
        raise MixladderError(f"The model cannot use {node}: {error}") from None
    return finite_numbers(node, value)


def offset_of(formula: Formula, table: pd.DataFrame, encoding: Encoding) -> np.ndarray:
    return sum((number_variable(node, table, encoding) for node in formula.offsets), np.zeros(len(table)))


def model_variables(formula: Formula) -> tuple[Node, ...]:
    return formula.fixed.variables + tuple(node for term in formula.random for node in term.effects.variables)


def build_design(formula: Formula, data: pd.DataFrame, keep: str | None = None) -> Design:
    """Rows with a gap in any column of the formula are left out, as are those that fail the condition `keep`."""
    complete = complete_rows(data, formula.columns)
    if keep:
        complete &= holds(parse(keep), data)
    if not complete.any():
        kept = f" and meets {keep}" if keep else ""
        raise MixladderError(f"No row has a value for all of {listing(formula.columns, most=10)}{kept}.")
    table = data.copy(deep=False) if complete.all() else data[complete]
    encoding = Encoding()
    y, offset = number_variable(formula.response, table, encoding), offset_of(formula, table, encoding)
    values = encoding.values(model_variables(formula), table)
    groupings = build_groupings(formula, table, encoding, values)
    shared = encoding.matrix(formula.fixed, values, len(table), spare=1)
    np.subtract(y, offset, out=shared[-1])
    whole, p = triangle(shared), len(shared) - 1
    kept, upper = independent(whole, centred=formula.fixed.intercept)
    if p not in kept:
        why = (
            "is the same in every row" if y.min() == y.max() else "is predicted exactly by the fixed effects"
        )
        raise MixladderError(f"The outcome {formula.response} {why}, so there is no variation to model.")
    dropped = tuple(column for column in range(p) if column not in kept)
    aliases = np.zeros((len(kept) - 1, 0))
    if dropped:
        shared, norms = shared[kept], np.linalg.norm(whole[:, kept[:-1]], axis=0)
        aliases = np.linalg.lstsq(whole[:, kept[:-1]] / norms, whole[:, dropped])[0] / norms[:, None]
    names = encoding.names(formula.fixed)
    terms = tuple(names[column] for column in kept[:-1])
    return Design(
        formula,
        encoding,
        table,
        complete,
        y,
        offset,
        shared,
        upper,
        terms,
        dropped,
        aliases,
        tuple(groupings),
    )
