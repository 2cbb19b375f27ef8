"""Estimated marginal means, simple slopes and their comparisons (Searle, Speed and Milliken 1980)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.api import choice
from mixladder.fitting.fit import Fit
from mixladder.inference.adjustment import METHODS
from mixladder.inference.prediction.averaging import Averaging
from mixladder.inference.prediction.contrasts import (
    PAIRS,
    comparisons,
    contrast_table,
    indexed,
    joint_test_table,
    pairs_of,
)
from mixladder.inference.prediction.predictions import Predictions
from mixladder.inference.prediction.prototypes import Prototypes, Value, mean_of
from mixladder.inference.prediction.reference_grid import grid_values, require_predictor
from mixladder.study.blocks.analyses import check_question
from mixladder.study.spec import MeansRequest
from mixladder.syntax.labels import label_of

MOST_CASES, MOST_COMPARISONS = 1_000, 500
_STEP = 1e-4  # of a column's range, on either side of where its slope is taken


@dataclass(frozen=True, repr=False)
class MarginalMeans:
    """Each table is indexed by the request's columns; docs/means.md describes the rest."""

    means: pd.DataFrame
    contrasts: pd.DataFrame
    joint_tests: pd.DataFrame
    held: dict[str, Value]  # numbers at their means
    averaged: tuple[str, ...]  # columns whose levels are averaged over
    extrapolated: tuple[str, ...]  # columns that are asked for beyond their observed range

    def __repr__(self) -> str:
        tables = (self.means, self.contrasts, self.joint_tests)
        return "\n\n".join(table.to_string() for table in tables if len(table))


def _either_side(prototypes: Prototypes, cases: pd.DataFrame, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Cases just below and just above these, and the weights that turn their predictions into slopes."""
    step = _STEP * float(prototypes.data[name].max() - prototypes.data[name].min())
    both = pd.concat([cases, cases], ignore_index=True)
    both[name] = both[name] + np.repeat([-step, step], len(cases))
    return both, np.kron([-1, 1], np.eye(len(cases))) / (2 * step)


def _check_size(request: MeansRequest, values: dict[str, list[Value]]) -> None:
    cases = prod(map(len, values.values()))
    levels = len(values[request.compare]) if request.compare else 1
    if cases > MOST_CASES or cases // levels * len(pairs_of(request, levels)) > MOST_COMPARISONS:
        raise MixladderError(
            f"That asks for more than {MOST_CASES:,} means or {MOST_COMPARISONS} differences. "
            "Choose fewer values with `at`, or set `pairs` to reference."
        )


def checked_values(prototypes: Prototypes, request: MeansRequest) -> dict[str, list[Value]]:
    """The values of each of the request's columns, or why it cannot be asked. This needs no fit."""
    values = grid_values(prototypes, request)
    _check_size(request, values)
    if slope := request.slope:
        require_predictor(prototypes, slope)
        if prototypes.is_factor(slope):
            raise MixladderError(
                f"The model treats {slope} as categories, so it has no slope. Use `compare`."
            )
    return values


class Grid:
    """The predictions behind a request's means or slopes, and the comparisons between those."""

    def __init__(self, fit: Fit, prototypes: Prototypes, request: MeansRequest, level: float) -> None:
        self._prototypes, self._question, slope = prototypes, request, request.slope
        self._values = checked_values(prototypes, request)
        self._grid = list(product(*self._values.values()))
        cases = pd.DataFrame(self._grid, columns=list(self._values))
        is_held = slope is not None and slope not in cases
        if is_held:
            cases[slope] = mean_of(prototypes.data[slope])
        cases, self.rows = _either_side(prototypes, cases, slope) if slope else (cases, np.eye(len(cases)))
        cases = prototypes.in_parts(cases)
        self._others = [str(slope)] * is_held + prototypes.unsettled(cases.columns)
        self.predictions = Predictions(Averaging(fit, prototypes, request.weights), cases, level)
        self.comparisons = list(comparisons(request, self._values, self.rows))

    def means(self) -> pd.DataFrame:
        table = self.predictions.contrasts(self.rows) if self._question.slope else self.predictions.means()
        return indexed(table, self._grid, self._question.columns)

    def contrasts(self) -> pd.DataFrame:
        return contrast_table(self.predictions, self.comparisons, self._question)

    def answer(self) -> MarginalMeans:
        prototypes, request = self._prototypes, self._question
        averaged = tuple(
            name for name in self._others if prototypes.is_discrete(name) and name != request.slope
        )
        numbers = {name: prototypes.data[name] for name in self._values if not prototypes.is_factor(name)}
        return MarginalMeans(
            means=self.means(),
            contrasts=self.contrasts(),
            joint_tests=joint_test_table(self.predictions, self.comparisons, request),
            held={name: mean_of(prototypes.data[name]) for name in self._others if name not in averaged},
            averaged=averaged,
            extrapolated=tuple(
                name
                for name, seen in numbers.items()
                if not pd.Series(self._values[name]).between(seen.min(), seen.max()).all()
            ),
        )


def marginal_means(
    fit: Fit,
    by: str | Sequence[str] = (),
    *,
    compare: str | None = None,
    at: Mapping[str, Any] | None = None,
    change_from: Mapping[str, Any] | None = None,
    slope: str | None = None,
    pairs: str = "all",
    adjust: str | None = None,
    adjust_over: str = "each",
    weights: str = "equal",
    level: float = 0.95,
) -> MarginalMeans:
    """Estimated marginal means or, with `slope`, simple slopes; and the comparisons between them.

    The arguments are the keys of an entry under `means` in a study file:
    marginal_means(fit, compare="arm", at={"month": 12}, change_from={"month": 0}).
    """
    fit.require_usable()
    if not isinstance(at or {}, Mapping) or not isinstance(change_from or {}, Mapping):
        raise MixladderError('at and change_from each map a column to its values, as in {"month": 0}.')
    lists = {name: each if pd.api.types.is_list_like(each) else [each] for name, each in (at or {}).items()}
    if (
        not isinstance(compare or "", str)
        or not isinstance(slope or "", str)
        or not all(map(len, lists.values()))
    ):
        raise MixladderError("compare and slope each name one column, and each column of at needs a value.")
    request = MeansRequest(
        compare=compare,
        by=(by,) if isinstance(by, str) else tuple(by),
        at={name: tuple(map(label_of, each)) for name, each in lists.items()},
        change_from={name: label_of(value) for name, value in (change_from or {}).items()},
        slope=slope,
        pairs=choice("pairs", pairs, list(PAIRS)),
        adjust=adjust and choice("adjust", adjust, list(METHODS)),
        adjust_over=choice("adjust_over", adjust_over, ("each", "all")),
        weights=choice("weights", weights, ("equal", "proportional")),
    )
    check_question(request)
    if not isinstance(level, float) or not 0 < level < 1:
        raise MixladderError(f"level is {level!r}, and must be between 0 and 1, as 0.9 is.")
    return Grid(fit, Prototypes(fit, fit.design.table), request, level).answer()
