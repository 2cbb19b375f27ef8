"""Change over time, as the data show it. `subject` is always each row's subject, counted from 0."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mixladder.exploration.bands import Bands


def individual_lines(
    subject: np.ndarray, time: np.ndarray, outcome: np.ndarray, origin: float
) -> pd.DataFrame:
    """Each subject's least-squares `intercept` at `origin` and `slope`; missing if seen at one time only."""
    rows = np.bincount(subject)
    # Counting from one of the subject's own times makes the spread exactly 0 when they are all the same.
    anchor = np.empty(len(rows))
    anchor[subject] = time
    elapsed = time - anchor[subject]
    mean_elapsed = np.bincount(subject, elapsed) / rows
    mean_outcome = np.bincount(subject, outcome) / rows
    centred = elapsed - mean_elapsed[subject]
    spread = np.bincount(subject, centred**2)
    products = np.bincount(subject, centred * (outcome - mean_outcome[subject]))
    slope = products / np.where(spread, spread, np.nan)
    return pd.DataFrame(
        {"intercept": mean_outcome + slope * (origin - anchor - mean_elapsed), "slope": slope}
    )


def group_means(values: np.ndarray, *by: np.ndarray) -> pd.DataFrame:
    """`mean`, `count`, `sd` and the 95% t interval (`lower`, `upper`) of independent values, indexed by `by`."""
    means = pd.Series(values).groupby(list(by)).agg(mean="mean", count="count", sd="std")
    margin = stdtrit(means["count"] - 1, 0.975) * means["sd"] / means["count"] ** 0.5
    return means.assign(lower=means["mean"] - margin, upper=means["mean"] + margin)


def mean_trajectories(
    subject: np.ndarray, time: np.ndarray, outcome: np.ndarray, waves: Bands, group: np.ndarray
) -> pd.DataFrame:
    """`group_means` by group and wave, with the mean `time`. A subject counts once in a wave."""
    size = len(waves.lowest)
    cell = group.astype(np.intp) * size + waves.codes
    visit = pd.factorize(subject * (cell.max() + 1) + cell)[0]
    if len(rows := np.bincount(visit)) < len(visit):
        cell, time, outcome = (np.bincount(visit, each) / rows for each in (cell, time, outcome))
    means = group_means(outcome, cell := cell.astype(np.intp))
    means["time"] = np.bincount(cell, time)[means.index] / means["count"]
    return means.set_axis(pd.MultiIndex.from_arrays(np.divmod(means.index.to_numpy(), size)))


def means_by_cell(subject: np.ndarray, waves: Bands, outcome: np.ndarray, subjects: int) -> np.ndarray:
    """A row for each subject and a column for each wave, with the mean of the outcomes observed there."""
    seen, size = ~np.isnan(outcome), len(waves.lowest)
    cells = (subject * size + waves.codes)[seen]
    means = np.full(subjects * size, np.nan)
    means[cells] = outcome = outcome[seen]
    if np.count_nonzero(~np.isnan(means)) < len(cells):
        means[cells] = np.bincount(cells, outcome)[cells] / np.bincount(cells)[cells]
    return means.reshape(subjects, size)


def choose(total: int, most: int, seed: int) -> np.ndarray:
    """At most `most` of the positions below `total`, at random and in order."""
    return np.sort(np.random.default_rng(seed).choice(total, min(total, most), replace=False))
