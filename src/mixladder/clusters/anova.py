"""Least-squares analyses that treat clusters as fixed.

Clusters are absorbed by taking out their means, so that 20,000 of them cost no more than seven.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mixladder.data.groups import Groups
from mixladder.errors import MixladderError
from mixladder.model.basis import independent, triangle
from mixladder.model.design import Design, build_design
from mixladder.study.model_spec import ModelSpec
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.tree import quote

COLUMNS = ("term", "df", "sum_of_squares", "mean_square", "statistic", "p")
RESIDUAL = "Residual"
MOST_SEPARATE_SLOPES = 12  # columns, each with a slope of its own in every cluster
_NEGLIGIBLE = 1e-10  # of a column's variance

type Cluster = str | Sequence[str]


class _Left(NamedTuple):
    """What a least-squares fit leaves unexplained."""

    squares: float
    df: int


def clustered_design(
    data: pd.DataFrame, outcome: str, cluster: Cluster, covariates: Sequence[str] = ()
) -> tuple[Design, Groups]:
    """The complete rows as columns of numbers, and their clusters."""
    group = ":".join(map(quote, [cluster] if isinstance(cluster, str) else cluster))
    formula = f"{quote(outcome)} ~ {' + '.join(['1', *map(quote, covariates)])} + (1 | {group})"
    design = build_design(parse_formula(formula), data, ModelSpec(family="gaussian"))
    groups = Groups(design.groupings[0].codes, design.groupings[0].count)
    if groups.hold_constant(design.y):
        raise MixladderError(
            f"{outcome} does not vary within any {group}, so there is no error to compare them against."
        )
    return design, groups


def _regress(columns: np.ndarray, means: int) -> _Left:
    """The last column on the others, all of them already centred on this many means."""
    kept, upper = independent(triangle(columns), centred=False)
    df = columns.shape[1] - means
    if len(columns) - 1 not in kept:
        return _Left(0.0, df - len(kept))
    return _Left(float(upper[-1, -1] ** 2), df - len(kept) + 1)


def _within(centred: np.ndarray, groups: Groups) -> np.ndarray:
    """Deviations from the clusters' means, without the covariates that have none but rounding error."""
    within = np.array(
        [row - (np.bincount(groups.codes, row) / groups.sizes)[groups.codes] for row in centred]
    )
    varies = within.var(axis=1) > _NEGLIGIBLE * centred.var(axis=1)
    varies[-1] = True
    return within[varies]


def _regress_each(within: np.ndarray, groups: Groups) -> _Left:
    """A regression in each cluster, on as many slopes as its rows determine."""
    *covariates, outcome = within
    covariates = [column / column.std() for column in covariates]
    size = len(covariates)
    products = np.empty((groups.count, size, size + 1))
    for i, left in enumerate(covariates):
        for j, right in enumerate([*covariates[: i + 1], outcome]):
            products[:, i, j if j <= i else size] = np.bincount(groups.codes, left * right)
    spreads, directions = np.linalg.eigh(products[..., :size], UPLO="L")
    determined = spreads > _NEGLIGIBLE * np.maximum(spreads[:, -1:], 1.0)
    along = np.einsum("gij,gi->gj", directions, products[..., size])
    explained = (along[determined] ** 2 / spreads[determined]).sum()
    return _Left(max(outcome @ outcome - explained, 0.0), len(outcome) - groups.count - int(determined.sum()))


def _table(terms: Sequence[str], fits: Sequence[_Left]) -> pd.DataFrame:
    """Sequential sums of squares: each term is what takes one fit to the next."""
    squares, df = np.array([*fits, (0.0, 0)]).T
    table = pd.DataFrame(
        {"term": [*terms, RESIDUAL], "df": -np.diff(df).astype(int), "sum_of_squares": abs(np.diff(squares))}
    )
    table["mean_square"] = table["sum_of_squares"] / table["df"].where(table["df"] > 0)
    table["statistic"] = table["mean_square"].iloc[:-1] / table["mean_square"].iloc[-1]
    return table.assign(p=fdtrc(table["df"], fits[-1].df, table["statistic"]))


def analyses_of_variance(
    data: pd.DataFrame, outcome: str, cluster: Cluster, covariates: Sequence[str] = ()
) -> pd.DataFrame:
    """Sequential tables with `COLUMNS`, indexed by analysis, on the rows complete for all of them.

    "anova" is the one-way analysis. With covariates, "ancova" enters them before the clusters, and
    "separate_slopes" then lets their slopes differ, if they have at most `MOST_SEPARATE_SLOPES` columns.
    """
    design, groups = clustered_design(data, outcome, cluster, covariates)
    name, centred = design.groupings[0].name, design.shared[1:] - design.shared[1:].mean(axis=1)[:, None]
    within, total = _within(centred, groups), _regress(centred[-1:], 1)
    tables = {"anova": _table([name], [total, _regress(within[-1:], groups.count)])}
    if covariates:
        terms = [" + ".join(covariates), name]
        fits = [total, _regress(centred, 1), _regress(within, groups.count)]
        tables["ancova"] = _table(terms, fits)
        if 0 < len(within) - 1 <= MOST_SEPARATE_SLOPES:
            slopes = f"{terms[0]} by {name}"
            tables["separate_slopes"] = _table([*terms, slopes], [*fits, _regress_each(within, groups)])
    return pd.concat(tables, names=["analysis"]).droplevel(1)
