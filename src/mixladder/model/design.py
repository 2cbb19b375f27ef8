"""A formula on a table: the outcome, the columns and groupings of each linear predictor, and the residual structure."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import msgspec
import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, listing
from mixladder.families import Family
from mixladder.model.basis import independent, triangle
from mixladder.model.encoding import Encoding, Values, number_variable
from mixladder.model.groupings import Grouping, build_groupings
from mixladder.model.residuals import Structure, build_structure, with_schedule
from mixladder.model.response import Response, build_response
from mixladder.study.model_spec import ModelSpec
from mixladder.syntax.evaluate import Learnt, holds, require_columns
from mixladder.syntax.formula import Formula
from mixladder.syntax.parser import parse
from mixladder.threads import one_blas_thread

_PLAIN = ModelSpec()
_PART_OF_KEY = {"zero_inflation": "zero", "hurdle": "zero", "dispersion": "dispersion"}


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    formula: Formula
    offset: np.ndarray
    shared: np.ndarray  # the estimable columns of X, then y less the offset, one a row
    upper: np.ndarray  # the QR triangle of those
    terms: tuple[str, ...]  # the names of the estimable columns
    # The positions, among all columns, of those that are combinations of others, or whose place thresholds take.
    dropped: tuple[int, ...]
    aliases: (
        np.ndarray
    )  # (terms, dropped): those combinations. With thresholds, a first row is the constant's
    groupings: tuple[Grouping, ...]

    @property
    def x(self) -> np.ndarray:
        return self.shared[:-1].T

    def rows(self, rows: np.ndarray) -> Self:
        """Those at these positions. Building it anew would move a polynomial's basis or a reference level."""
        shared, groupings = self.shared.take(rows, axis=1), tuple(each.rows(rows) for each in self.groupings)
        return replace(
            self, offset=self.offset[rows], shared=shared, upper=triangle(shared), groupings=groupings
        )


@dataclass(frozen=True, eq=False)
class Design(LinearPredictor):
    """The mean's linear predictor, and all else of the model."""

    spec: ModelSpec
    encoding: Encoding
    table: pd.DataFrame  # the rows that the model uses
    used: np.ndarray  # which rows of the data those are
    response: Response
    structure: Structure | None
    parts: dict[str, LinearPredictor]  # "zero" and "dispersion", where they have formulas
    # `replace` forgets it, since it would no longer be the same model.
    _twin: Design | None = field(default=None, init=False)

    @property
    def y(self) -> np.ndarray:
        return self.response.y

    @property
    def family(self) -> Family:
        return self.response.family

    @property
    def index(self) -> pd.Index:
        return self.table.index

    @property
    def predictors(self) -> dict[str, LinearPredictor]:
        return {"mean": self, **self.parts}

    @property
    def centred(self) -> Design:
        """The same model with numbers that are far from zero measured from their middle; see model.origins."""
        return self._twin or self

    def _paired(self, twin: Design | None) -> Design:
        object.__setattr__(self, "_twin", twin)
        return self

    def changed(self, change: Callable[[Design], Design]) -> Design:
        """The design after a change that makes a new one, and that applies to `centred` too."""
        return change(self)._paired(self._twin and change(self._twin))

    def rows(self, rows: np.ndarray) -> Design:
        used = np.zeros_like(self.used)
        used[np.flatnonzero(self.used)[rows]] = True
        common = {
            "table": self.table.iloc[rows],
            "used": used,
            "response": self.response.rows(rows),
            "structure": self.structure and self.structure.rows(rows),
        }
        return self.changed(
            lambda design: replace(
                LinearPredictor.rows(design, rows),
                **common,
                parts={name: part.rows(rows) for name, part in design.parts.items()},
            )
        )

    def with_outcome(self, y: np.ndarray) -> Design:
        response = self.response.with_values(y)

        def change(design: Design) -> Design:
            shared = design.shared.copy()
            shared[-1] = response.y - design.offset
            return replace(design, response=response, shared=shared, upper=triangle(shared))

        return self.changed(change)

    def constrained(self, weights: np.ndarray, value: float) -> Design:
        """With this sum of the coefficients held at the value. It has a column less, and is for its likelihood."""
        pivot = int(np.argmax(np.abs(weights) / np.linalg.norm(self.upper[:, :-1], axis=0)))
        column = self.shared[pivot] / weights[pivot]
        shared = np.delete(self.shared - np.outer(np.append(weights, value), column), pivot, axis=0)
        terms = self.terms[:pivot] + self.terms[pivot + 1 :]
        return replace(
            self,
            shared=shared,
            upper=triangle(shared),
            offset=self.offset + value * column,
            terms=terms,
            aliases=np.delete(self.aliases, pivot + self.family.ordered, axis=0),
        )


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


def _used_rows(formula: Formula, data: pd.DataFrame, spec: ModelSpec) -> np.ndarray:
    used = complete_rows(data, columns := tuple(dict.fromkeys(formula.columns + spec.columns)))
    if spec.keep:
        used &= holds(parse(spec.keep), data)
    if not used.any():
        kept = f" and meets {spec.keep}" if spec.keep else ""
        raise MixladderError(f"No row has a value for all of {listing(columns, most=10)}{kept}.")
    return used


def _aliases(whole: np.ndarray, kept: list[int], dropped: list[int]) -> np.ndarray:
    if not dropped:
        return np.zeros((len(kept), 0))
    norms = np.linalg.norm(whole, axis=0)
    shares = np.linalg.lstsq(whole[:, kept] / norms[kept], whole[:, dropped])[0]
    return np.where(np.abs(shares) > 1e-11 * norms[dropped], shares, 0.0) / norms[kept, None]


@dataclass(frozen=True)
class _Rows:
    """What the linear predictors of one model are built from."""

    table: pd.DataFrame
    values: Values
    response: Response

    def _columns(self, formula: Formula, encoding: Encoding) -> tuple[np.ndarray, np.ndarray]:
        offset = offset_of(formula, self.table, encoding)
        shared = encoding.evaluated(formula.fixed, self.table, self.values, spare=1)
        np.subtract(self.response.y, offset, out=shared[-1])
        return offset, shared

    def _require_variation(self, formula: Formula) -> None:
        constant = np.ptp(self.response.y) == 0 and np.ptp(self.response.trials) == 0
        if constant or self.response.family.normal:
            why = "is the same in every row" if constant else "is predicted exactly by the fixed effects"
            raise MixladderError(f"The outcome {formula.response} {why}, so there is no variation to model.")

    def predictor(self, formula: Formula, encoding: Encoding, of_mean: bool) -> LinearPredictor:
        groupings = build_groupings(formula, self.table, encoding, self.values)
        offset, shared = self._columns(formula, encoding)
        whole, p = triangle(shared), len(shared) - 1
        kept, upper = independent(whole, centred=formula.fixed.intercept)
        if p not in kept:
            if of_mean:
                self._require_variation(formula)
            kept, upper = [*kept, p], np.pad(upper, (0, 1))
        thresholds = of_mean and self.response.family.ordered
        dropped = [column for column in range(p) if column not in kept[thresholds:]]
        aliases, names = _aliases(whole, kept[:-1], dropped), encoding.names(formula.fixed)
        if thresholds:
            kept, upper = kept[1:], np.linalg.qr(upper[:, 1:], mode="r")
        terms, shared = tuple(names[column] for column in kept[:-1]), shared[kept] if dropped else shared
        return LinearPredictor(
            formula, offset, shared, upper, terms, tuple(dropped), aliases, tuple(groupings)
        )

    def from_zero(self, centred: LinearPredictor, encoding: Encoding) -> LinearPredictor:
        """The same predictor as the user wrote it. Only the centred columns can show which are estimable."""
        formula, plain, dropped = centred.formula, replace(encoding, origins={}), list(centred.dropped)
        shared = np.delete(self._columns(formula, plain)[1], dropped, axis=0)
        change = encoding.uncentring(formula.fixed)
        thresholds = len(centred.aliases) > len(centred.terms)
        kept = [j for j in range(len(change)) if j not in dropped[thresholds:]]
        # X B times these combinations is zero.
        null = change[:, kept] @ centred.aliases - change[:, dropped]
        aliases, null = centred.aliases.copy(), null[:, thresholds:]
        aliases[:, thresholds:] = -null[kept] @ np.linalg.inv(null[dropped[thresholds:]])
        groupings = tuple(build_groupings(formula, self.table, plain, self.values))
        return replace(centred, shared=shared, upper=triangle(shared), aliases=aliases, groupings=groupings)


def _check_suits(formula: Formula, spec: ModelSpec, family: Family) -> None:
    if not family.exact and (spec.residuals or spec.variance_by):
        raise MixladderError(
            f"Residual structures are for plain Gaussian outcomes, and {formula.response} is {family.title}"
            f"{' with a dispersion formula' * bool(spec.dispersion)}. Let a random slope of time carry the "
            "correlation, and a dispersion formula any change in spread."
        )
    if family.ordered and not formula.fixed.intercept:
        raise MixladderError(
            f"The thresholds of {formula.response} stand for its intercept, which cannot be left out."
        )


@one_blas_thread()
@np.errstate(all="ignore")
def build_design(
    formula: Formula,
    data: pd.DataFrame,
    spec: ModelSpec = _PLAIN,
    origins: dict[str, float] | None = None,
    learnt: Learnt | None = None,
) -> Design:
    """Rows with a gap in any column of the model are left out. `origins` and bases are chosen unless given."""
    used, spec = _used_rows(formula, data, spec), with_schedule(spec, data)
    table, plain = data.copy(deep=False) if used.all() else data[used], Encoding(learnt=dict(learnt or {}))
    response = build_response(formula.response, table, plain, spec)
    _check_suits(formula, spec, response.family)
    further = {_PART_OF_KEY[key]: part for key, part in spec.parts.items()}
    formulas = [formula, *further.values()]
    rows = _Rows(table, plain.values(sum((each.variables for each in formulas), ()), table), response)
    if origins is None:
        sums = [terms for each in formulas for terms in (each.fixed, *(own.effects for own in each.random))]
        origins = plain.far_origins(sums, rows.values)
    encoding = replace(plain, origins=origins)
    mean = rows.predictor(formula, encoding, of_mean=True)
    structure = build_structure(spec, table, list(mean.groupings))
    if not (structure and structure.correlation and structure.correlation.visits):
        spec = msgspec.structs.replace(spec, schedule=())  # Irregular times may be as many as the rows.
    design = Design(
        **vars(mean),
        spec=spec,
        encoding=encoding,
        table=table,
        used=used,
        response=response,
        structure=structure,
        parts={name: rows.predictor(part, encoding, of_mean=False) for name, part in further.items()},
    )
    if not origins:
        return design
    parts = {name: rows.from_zero(part, encoding) for name, part in design.parts.items()}
    return replace(design, **vars(rows.from_zero(mean, encoding)), encoding=plain, parts=parts)._paired(
        design
    )
