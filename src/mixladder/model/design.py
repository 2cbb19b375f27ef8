"""A formula on a table: the outcome, the fixed effects' columns, the groupings and the residual structure."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, listing
from mixladder.model.basis import independent, triangle
from mixladder.model.encoding import Encoding, number_variable
from mixladder.model.families import Family
from mixladder.model.groupings import Grouping, build_groupings
from mixladder.model.options import Options
from mixladder.model.residuals import Structure, build_structure
from mixladder.model.response import Response, build_response
from mixladder.syntax.evaluate import holds, require_columns
from mixladder.syntax.formula import Formula
from mixladder.syntax.parser import parse
from mixladder.threads import one_blas_thread

_PLAIN = Options()


@dataclass(frozen=True, eq=False)
class Design:
    formula: Formula
    options: Options
    encoding: Encoding
    table: pd.DataFrame  # the rows that the model uses
    used: np.ndarray  # which rows of the data those are
    response: Response
    offset: np.ndarray
    shared: np.ndarray  # the estimable columns of X, then y less the offset, one a row
    upper: np.ndarray  # the QR triangle of those
    terms: tuple[str, ...]  # the names of the estimable columns
    dropped: tuple[int, ...]  # the positions, among all columns, of those that are combinations of others
    aliases: np.ndarray  # (terms, dropped): those combinations
    groupings: tuple[Grouping, ...]
    structure: Structure | None

    @property
    def x(self) -> np.ndarray:
        return self.shared[:-1].T

    @property
    def y(self) -> np.ndarray:
        return self.response.y

    @property
    def family(self) -> Family:
        return self.response.family

    @property
    def index(self) -> pd.Index:
        return self.table.index

    def with_outcome(self, y: np.ndarray) -> Design:
        shared = self.shared.copy()
        shared[-1] = y - self.offset
        return replace(self, response=replace(self.response, y=y), shared=shared, upper=triangle(shared))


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


def offset_of(formula: Formula, table: pd.DataFrame, encoding: Encoding) -> np.ndarray:
    return sum((number_variable(node, table, encoding) for node in formula.offsets), np.zeros(len(table)))


def _used_rows(formula: Formula, data: pd.DataFrame, options: Options) -> np.ndarray:
    used = complete_rows(data, formula.columns + options.columns)
    if options.keep:
        used &= holds(parse(options.keep), data)
    if not used.any():
        kept = f" and meets {options.keep}" if options.keep else ""
        raise MixladderError(f"No row has a value for all of {listing(formula.columns, most=10)}{kept}.")
    return used


def _aliases(whole: np.ndarray, kept: list[int], dropped: tuple[int, ...]) -> np.ndarray:
    if not dropped:
        return np.zeros((len(kept), 0))
    norms = np.linalg.norm(whole[:, kept], axis=0)
    return np.linalg.lstsq(whole[:, kept] / norms, whole[:, dropped])[0] / norms[:, None]


@one_blas_thread()
def build_design(formula: Formula, data: pd.DataFrame, options: Options = _PLAIN) -> Design:
    """Rows with a gap in any column of the model are left out."""
    used = _used_rows(formula, data, options)
    table, encoding = data.copy(deep=False) if used.all() else data[used], Encoding()
    response = build_response(formula.response, table, encoding, options.family)
    gaussian = response.family.name == "gaussian"
    if not gaussian and (options.residuals or options.variance_by):
        raise MixladderError(
            f"Residual structures are for Gaussian outcomes, and {formula.response} is {response.family.name}. "
            "Let a random slope of time carry the correlation."
        )
    offset, values = offset_of(formula, table, encoding), encoding.values(formula.variables, table)
    groupings = build_groupings(formula, table, encoding, values)
    shared = encoding.matrix(formula.fixed, values, len(table), spare=1)
    np.subtract(response.y, offset, out=shared[-1])
    whole, p = triangle(shared), len(shared) - 1
    kept, upper = independent(whole, centred=formula.fixed.intercept)
    if p not in kept:
        constant = np.ptp(response.y) == 0 and np.ptp(response.trials) == 0
        if gaussian or constant:
            why = "is the same in every row" if constant else "is predicted exactly by the fixed effects"
            raise MixladderError(f"The outcome {formula.response} {why}, so there is no variation to model.")
        kept, upper = [*kept, p], np.pad(upper, (0, 1))
    names = encoding.names(formula.fixed)
    dropped = tuple(column for column in range(p) if column not in kept)
    return Design(
        formula=formula,
        options=options,
        encoding=encoding,
        table=table,
        used=used,
        response=response,
        offset=offset,
        shared=shared[kept] if dropped else shared,
        upper=upper,
        terms=tuple(names[column] for column in kept[:-1]),
        dropped=dropped,
        aliases=_aliases(whole, kept[:-1], dropped),
        groupings=tuple(groupings),
        structure=build_structure(options, table, groupings),
    )
