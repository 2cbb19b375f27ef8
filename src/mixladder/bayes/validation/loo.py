"""Cross-validation: how well a model predicts a new row of a known subject, and a new subject."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.base import array_stats
from scipy.special import logsumexp
from xarray.backends import BackendArray
from xarray.core import indexing

from mixladder.bayes.posterior import Posterior
from mixladder.bayes.tree import DRAWS
from mixladder.bayes.validation.densities import Units, affordable, densities, row_units

type Refit = Callable[[np.ndarray], Posterior | None]
"""The posterior from the rows that are marked true, or None if its run did not converge."""

_MEASURES = ["elpd", "fitted", "k", "k_limit"]
_MOST_HANDED_OVER = 250_000_000  # rows times draws
_MOST_VARIABLES = 500  # whose efficiency is averaged


class _RowDensities(BackendArray):
    """They cost more than the sampling did, so they wait until they are read."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self.dtype = posterior, np.dtype(float)
        self.shape = posterior.chains, len(posterior) // posterior.chains, len(posterior.model.design.y)

    @cached_property
    def _values(self) -> np.ndarray:
        values = np.empty((len(self.posterior), self.shape[-1]))
        for rows, logs, *_ in densities(self.posterior, row_units(self.posterior.model)):
            values[:, rows] = logs.T
        return values.reshape(self.shape)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        basic = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, basic, self._values.__getitem__)


def add_log_likelihood(tree: xr.DataTree, posterior: Posterior) -> None:
    """Each row's log density given its unit's other rows, for `az.loo`; unless there would be too many."""
    integrated = row_units(posterior.model).integrated
    at_every_draw = all(stride == 1 or k in integrated for k, stride in enumerate(posterior.strides))
    if at_every_draw and len(posterior) * len(posterior.model.design.y) <= _MOST_HANDED_OVER:
        logs = xr.Variable((*DRAWS, "row"), indexing.LazilyIndexedArray(_RowDensities(posterior)))
        tree["log_likelihood"] = xr.Dataset({"y": logs}, tree["sample_stats"].coords)


def _efficiency(posterior: Posterior) -> float:
    """ArviZ's r_eff: the mean over the variables of the share of the draws that is effective, or 1 for one chain."""
    if posterior.chains == 1:
        return 1.0
    stored = (each.reshape(len(each), -1) for each in posterior.effects if len(each) == len(posterior))
    variables = [column for each in (posterior.values, *stored) for column in each.T]
    chosen = np.array(variables[:: -(-len(variables) // _MOST_VARIABLES)])
    standard = (chosen / chosen.std(axis=1, keepdims=True)).reshape(len(chosen), posterior.chains, -1)
    return float(np.nanmean(array_stats.ess(standard, method="mean"))) / len(posterior)


def _log_mean(logs: np.ndarray) -> np.ndarray:
    return logsumexp(logs, axis=1) - np.log(logs.shape[1])


def _smoothed(logs: np.ndarray, r_eff: float) -> np.ndarray:
    """Pareto-smoothed importance sampling. A point whose density no draw changes needs none."""
    measures = np.zeros((len(logs), len(_MEASURES)))
    measures[:, 0] = measures[:, 1] = _log_mean(logs)
    measures[:, 3] = min(1 - 1 / np.log10(logs.shape[1]), 0.7)  # ArviZ's limit
    if (varies := np.ptp(logs, axis=1) > 1e-9).any():
        weights, measures[varies, 2] = array_stats.psislw(logs[varies], r_eff)
        measures[varies, 0] = logsumexp(weights + logs[varies], axis=1)
    return measures


def held_out_subjects(posterior: Posterior, subjects: Units, wanted: np.ndarray) -> np.ndarray:
    """The log predictive density of subjects that this posterior did not see."""
    found = densities(affordable(posterior, subjects), subjects, wanted)
    return np.concatenate([_log_mean(logs) for *_, logs in found])


def held_out_row(posterior: Posterior, row: int) -> float:
    units = row_units(posterior.model)
    rows, logs, *_ = next(densities(affordable(posterior, units), units, units.codes[[row]]))
    return float(_log_mean(logs[rows == row])[0])


def importance_sampled(posterior: Posterior, subjects: Units | None) -> pd.DataFrame:
    """By `unit` ("row" or "subject") and `point`: `elpd`, the log density `fitted` with it in, and Pareto's `k`."""
    within, efficiency = row_units(posterior.model), _efficiency(posterior)
    found = {"row": np.empty((len(within.codes), len(_MEASURES)))}
    if subjects:
        found["subject"] = np.empty((subjects.count, len(_MEASURES)))
    if subjects and np.array_equal(subjects.codes, within.codes):
        within = subjects
    for units in dict.fromkeys(filter(None, (within, subjects))):
        draws = affordable(posterior, units)
        r_eff = min(efficiency * len(posterior) / len(draws), max(efficiency, 1.0))
        for rows, by_row, batch, by_unit in densities(draws, units):
            if units is within:
                found["row"][rows] = _smoothed(by_row, r_eff)
            if units is subjects:
                found["subject"][batch] = _smoothed(by_unit, r_eff)
    tables = {unit: pd.DataFrame(measures, columns=_MEASURES) for unit, measures in found.items()}
    return pd.concat(tables, names=["unit", "point"]).reset_index()


def leave_one_out(
    posterior: Posterior, subjects: Units | None, refit: Refit, most_refits: int
) -> pd.DataFrame:
    """The table of `importance_sampled`, with the points of highest k above its limit `refitted` exactly."""
    table = importance_sampled(posterior, subjects).assign(refitted=False)
    table["k"] = table["k"].fillna(np.inf)
    for worst in table[table["k"] > table["k_limit"]].nlargest(most_refits, "k").itertuples():
        of = subjects if worst.unit == "subject" else None
        if without := refit((of.codes if of else np.arange(len(posterior.model.design.y))) != worst.point):
            exact = (
                held_out_subjects(without, of, np.array([worst.point]))[0]
                if of
                else held_out_row(without, worst.point)
            )
            table.loc[worst.Index, ["elpd", "refitted"]] = exact, True
    return table
