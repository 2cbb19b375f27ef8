"""What predicts a subject's class, by Bakk and Kuha's two steps.

The classes' trajectories are held, and the shares give way to a multinomial regression within the mixture's own
likelihood. So nobody is assigned to a class, and the predictors cannot change what the classes are.
"""

from functools import partial

import numpy as np
import pandas as pd

from mixladder.data.groups import Groups, values_of
from mixladder.data.sample import MOST_LEVELS_APART
from mixladder.engines.mixture import Mixture, Solution, normalised
from mixladder.engines.optimiser import Point, error_directions, minimise, positive_inverse
from mixladder.errors import MixladderError
from mixladder.growth.tables import z_table
from mixladder.model.basis import independent, triangle
from mixladder.model.design import Design
from mixladder.model.encoding import Encoding
from mixladder.model.groupings import Grouping
from mixladder.results import Results
from mixladder.syntax.formula import Terms
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import Name

_COLUMNS = ["classes", "class", "term", "estimate", "se", "ratio", "lower", "upper", "p", "subjects", "level"]
_RUNAWAY = 10.0  # a standard error, in log odds for a predictor's standard deviation
_STEP = 1e-3


def predictors_of(
    named: tuple[str, ...] | None, design: Design, subjects: Grouping, results: Results
) -> pd.DataFrame:
    """The regression's columns, without its intercept, for the subjects who have them all, by their codes."""
    sample, groups = results.sample, Groups(subjects.codes, subjects.count)
    modelled = {sample.predictor_behind(name) for name in design.formula.predictors if name in sample.columns}
    rows, chosen = results.data.loc[design.index], []
    for name in (
        (each for each in sample.focal + sample.controls if each not in modelled) if named is None else named
    ):
        column, why = rows[name], ""
        if not groups.hold_constant(values_of(column)):
            why = "varies within subjects. Make a variable of its baseline or its mean"
        elif column.nunique() < 2:
            why = "is the same for every subject"
        elif not is_number(column) and (column.nunique() > MOST_LEVELS_APART or name in sample.identifying):
            why = f"has {column.nunique():,} labels, which is too many"
        if why and named:
            raise MixladderError(f'classes.predictors names "{name}", which {why}.')
        chosen += [name] * (not why)
    table = rows[chosen].groupby(subjects.codes).first().dropna()
    if not chosen:
        return table
    if len(table) < 2:
        raise MixladderError("classes.predictors leaves too few subjects who have a value for each of them.")
    terms, encoding = Terms(True, tuple((Name(name),) for name in chosen)), Encoding()
    columns = encoding.evaluated(terms, table)
    kept = independent(triangle(columns), centred=True)[0][1:]
    return pd.DataFrame(columns.T, table.index, encoding.names(terms)).iloc[:, kept]


def _deviance(x: np.ndarray, densities: np.ndarray, coefficients: np.ndarray) -> Point:
    logits = np.pad(x @ coefficients.reshape(-1, x.shape[1]).T, ((0, 0), (1, 0)))
    (total, before), (marginal, after) = normalised(logits), normalised(logits + densities)
    gradient = 2 * (before - after)[:, 1:].T @ x
    return Point(coefficients, 2 * (total - marginal).sum(), gradient.ravel(), coefficients[:0])


def membership(mixture: Mixture, solution: Solution, predictors: pd.DataFrame, level: float) -> pd.DataFrame:
    """The log odds of each class against the first. A row is empty where the data put no limit on them."""
    theta, count = solution.optimum.point.parameters, solution.classes
    if count == 1 or predictors.empty:
        return pd.DataFrame(columns=_COLUMNS)
    spreads = predictors.std().to_numpy()
    x = np.column_stack([np.ones(len(predictors)), (predictors - predictors.mean()) / spreads])

    def held_at(theta: np.ndarray) -> partial[Point]:
        return partial(_deviance, x, mixture.log_densities(theta, count)[predictors.index])

    start, shares = np.zeros((count - 1, x.shape[1])), mixture.values(theta, count).log_shares[0]
    start[:, 0] = shares[1:] - shares[0]
    optimum = minimise(objective := held_at(theta), objective(start.ravel()), len(x) / 2 * np.eye(start.size))
    best, inverse = optimum.point, positive_inverse(optimum.hessian)
    # How the estimates would move with each direction of error in the classes themselves.
    moved = [
        inverse @ (held_at(theta + _STEP * error)(best.parameters).gradient - best.gradient) / _STEP
        for error in error_directions(solution.optimum).T
    ]
    se = np.sqrt(2 * inverse.diagonal() + np.square(moved).sum(axis=0))
    known = np.where((se < _RUNAWAY) & optimum.converged, 1.0, np.nan)
    estimate, se = (
        ((each * known).reshape(start.shape)[:, 1:] / spreads).ravel() for each in (best.parameters, se)
    )
    table = z_table(estimate, se, level)
    with np.errstate(over="ignore"):
        table[["ratio", "lower", "upper"]] = np.exp(table[["estimate", "lower", "upper"]].to_numpy())
    table["class"], table["term"] = np.arange(2, count + 1).repeat(len(spreads)), [*predictors] * (count - 1)
    return table.assign(classes=count, subjects=len(x), level=level)[_COLUMNS]
