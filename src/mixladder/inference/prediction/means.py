"""Estimated marginal means, simple slopes and their comparisons (Searle, Speed and Milliken 1980)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.inference.adjustment import METHODS
from mixladder.inference.prediction.averaging import Averaging
from mixladder.inference.prediction.contrasts import contrast_table, indexed, joint_test_table
from mixladder.inference.prediction.predictions import Predictions
from mixladder.inference.prediction.prototypes import Prototypes, Value, mean_of
from mixladder.inference.prediction.reference_grid import PAIRS, Grid
from mixladder.study.blocks.analyses import check_question
from mixladder.study.model_spec import choice
from mixladder.study.spec import MeansRequest
from mixladder.syntax.labels import label_of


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


def predicted(fit: Fit, grid: Grid, level: float) -> Predictions:
    return Predictions(Averaging(fit, grid.prototypes, grid.request.weights), grid.cases, level)


def answered(fit: Fit, grid: Grid, level: float) -> MarginalMeans:
    predictions, prototypes, slope = predicted(fit, grid, level), grid.prototypes, grid.request.slope
    others = prototypes.unsettled(grid.cases.columns)
    averaged = tuple(filter(prototypes.is_discrete, others))
    held = [name for name in (slope, *others) if name and name not in (*averaged, *grid.values)]
    numbers = {name: prototypes.data[name] for name in grid.values if not prototypes.is_factor(name)}
    ranges = {
        name: pd.Series(grid.values[name]).between(seen.min(), seen.max()) for name, seen in numbers.items()
    }
    means = predictions.contrasts(grid.rows) if slope else predictions.means()
    return MarginalMeans(
        means=indexed(means, grid.points, grid.request.columns),
        contrasts=contrast_table(predictions, grid),
        joint_tests=joint_test_table(predictions, grid),
        held={name: mean_of(prototypes.data[name]) for name in held},
        averaged=averaged,
        extrapolated=tuple(name for name, inside in ranges.items() if not inside.all()),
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
    if not all(isinstance(name or "", str) for name in (compare, slope)) or not all(map(len, lists.values())):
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
    return answered(fit, Grid(Prototypes(fit, fit.design.table), request), level)
