"""Each cluster's mean and line under complete pooling, no pooling and the model's partial pooling."""

import numpy as np
import pandas as pd

from mixladder.clusters.rows import at, grouping_of, levels_of, require_plain, span
from mixladder.exploration.growth import choose, individual_lines
from mixladder.fitting.fit import Fit

MEANS = ("cluster", "rows", "complete", "none", "partial")
LINES = ("cluster", "value", "complete", "none", "partial")
MOST_LINES = 60
_ROWS_EACH, _CURVED_POINTS = 200, 9


def has_exposure(fit: Fit) -> bool:
    return bool(fit.parsed.offsets) and fit.family_object.counts


def pooled_means(fit: Fit, group: str | None = None) -> pd.DataFrame:
    """A row for each cluster, with `MEANS`: the mean of all rows, of its own, and of its fitted values.

    For a binomial outcome they are proportions, and for counts with an offset they are rates.
    """
    grouping, rows = grouping_of(fit, group), fit.residuals
    exposure = np.exp(fit.design.offset) if has_exposure(fit) else fit.design.response.trials
    trials = np.bincount(grouping.codes, np.broadcast_to(exposure, fit.n))
    observed, fitted = (np.bincount(grouping.codes, rows[name]) for name in ("observed", "fitted"))
    complete = observed.sum() / trials.sum()
    columns = (grouping.levels, np.bincount(grouping.codes), complete, observed / trials, fitted / trials)
    return pd.DataFrame(dict(zip(MEANS, columns, strict=True)))


def _least_squares(x: pd.Series, y: np.ndarray, codes: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Each group's own line at its row of `grid`. For labels, that is its mean at each."""
    if grid.dtype.kind != "f":
        means = pd.Series(y).groupby([codes, x.astype("str").to_numpy()]).mean().unstack()
        return means.reindex(columns=grid[0]).to_numpy()
    lines = individual_lines(codes, x.to_numpy(dtype=float), y, origin=0.0)
    return lines[["intercept"]].to_numpy() + lines[["slope"]].to_numpy() * grid


def cluster_lines(
    fit: Fit, predictor: str, group: str | None = None, most: int = MOST_LINES, seed: int = 0
) -> pd.DataFrame:
    """Points along the lines of up to `most` clusters, chosen at random, with `LINES`.

    `partial` is the model's prediction, averaged over the cluster's rows with the predictor set to `value`.
    `complete` and `none` are least-squares lines on the predictor alone, and only for a Gaussian outcome.
    """
    require_plain(fit, predictor)
    grouping, table, gaussian = grouping_of(fit, group), fit.design.table, fit.family_object.exact
    chosen = choose(grouping.count, most, seed)
    members = np.flatnonzero(np.isin(grouping.codes, chosen))
    codes, x = chosen.searchsorted(grouping.codes[members]), table[predictor].iloc[members]
    if levels_of(fit, predictor):
        grid = np.tile(span(fit, predictor, 0), (len(chosen), 1))
    else:
        ends = x.groupby(codes).agg(["min", "max"]).to_numpy(dtype=float)
        grid = np.linspace(ends[:, 0], ends[:, 1], 2 if gaussian else _CURVED_POINTS, axis=1)
    shuffled = pd.Series(codes).sample(frac=1, random_state=0)
    few = shuffled.groupby(shuffled).head(_ROWS_EACH)
    rows, own = table.iloc[members[few.index]], few.to_numpy()
    partial = [fit.predict(at(rows, predictor, values[own])).groupby(own).mean() for values in grid.T]
    complete = none = np.full(grid.shape, np.nan)
    if gaussian:
        none = _least_squares(x, fit.design.y[members], codes, grid)
        together = _least_squares(table[predictor], fit.design.y, np.zeros(fit.n, int), grid)
        complete = np.broadcast_to(together, grid.shape)
    labels = grouping.levels[chosen].repeat(grid.shape[1])
    columns = (labels, *(each.ravel() for each in (grid, complete, none, np.column_stack(partial))))
    return pd.DataFrame(dict(zip(LINES, columns, strict=True)))
