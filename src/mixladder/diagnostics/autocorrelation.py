"""The correlation between a subject's residuals, against what the fitted model implies.

Residuals about a group's own line are negatively correlated even when the errors are independent. So each group's
random-effect columns are projected out in full, as are the fixed ones, and the same is done to simulated
independent errors.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr

from mixladder.diagnostics.checks import FEWEST_VALUES, Departure
from mixladder.diagnostics.leverage import group_products
from mixladder.diagnostics.subsets import sampled_stretches
from mixladder.model.groupings import Grouping
from mixladder.model.residuals.series import Series, is_regular, series_of

MOST_LAGS = 8
MOST_ROWS = 10_000
DRAWS = 200
SMALLEST_PLAY = 0.1  # the spread of the simulated correlations, over that of independent pairs
LARGE_CORRELATION = 0.1  # times the share of the errors' variance that the projection leaves


@dataclass(frozen=True)
class Autocorrelation:
    # by lag, in rows apart: pairs, observed, and the model's `implied` value with its `sd`
    lags: pd.DataFrame
    rows: int  # how many it rests on
    regular: bool  # whether the subjects share a schedule
    departure: Departure  # at the first lag


def _about_own_lines(columns: np.ndarray, codes: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Columns (rows, columns) less their least-squares fit on z (rows, terms) within each group."""
    z = np.linalg.qr(z).Q
    sizes, directions = np.linalg.eigh(group_products(codes, z.T, z.T))
    sizes = np.where(sizes > 1e-10 * sizes[:, -1:], sizes, np.inf)
    basis = np.einsum("na,nab->nb", z, (directions / np.sqrt(sizes)[:, None])[codes])
    places = codes[:, None] * z.shape[1] + np.arange(z.shape[1])
    blocks = sparse.csr_array((basis.ravel(), places.ravel(), np.arange(0, z.size + 1, z.shape[1])))
    return columns - blocks @ (blocks.T @ columns)


def _correlations(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """For each column. The pairs' own squares are the scale, which keeps it between -1 and 1."""
    squares = (np.square(earlier) + np.square(later)).sum(axis=0)
    return 2 * (earlier * later).sum(axis=0) / np.maximum(squares, np.finfo(float).tiny)


def autocorrelation(
    white: np.ndarray,
    subjects: np.ndarray,
    times: np.ndarray,
    grouping: Grouping | None,
    generator: np.random.Generator,
) -> Autocorrelation | None:
    """None if there is too little to judge by.

    `white` holds the fixed columns to project out and then the residuals, one a row. They and `grouping` are whitened.
    """
    rows = sampled_stretches(subjects, times, MOST_ROWS, generator)
    series = series_of(subjects[rows], np.unique(times[rows], return_inverse=True)[1])
    pairs = [pair for lag in range(1, MOST_LAGS + 1) if len((pair := series.pairs(lag))[0]) >= FEWEST_VALUES]
    if not pairs or not series.gaps().all():  # rows at one time have no order
        return None
    columns = np.column_stack([white[:, rows].T, generator.standard_normal((len(rows), DRAWS))])
    fixed = len(white) - 1
    columns[:, :fixed] /= np.maximum(np.linalg.norm(columns[:, :fixed], axis=0), np.finfo(float).tiny)
    if grouping:
        columns = _about_own_lines(columns, pd.factorize(grouping.codes[rows])[0], grouping.z[rows])
    directions, sizes, _ = np.linalg.svd(columns[:, :fixed], full_matrices=False)
    basis, columns = directions[:, sizes > 1e-8], columns[:, fixed:]
    columns = columns - basis @ (basis.T @ columns)
    variances = np.einsum("nd,nd->d", columns, columns) / len(rows)
    share = float(variances[1:].mean())
    if share * len(rows) < FEWEST_VALUES or not variances[0]:
        return None
    found = np.array([_correlations(columns[a], columns[b]) for a, b in pairs])
    lags = pd.DataFrame(
        {"pairs": [len(a) for a, _ in pairs], "observed": found[:, 0]},
        index=pd.RangeIndex(1, len(pairs) + 1, name="lag"),
    ).assign(implied=found[:, 1:].mean(axis=1), sd=found[:, 1:].std(axis=1, ddof=1))
    return _judged(lags, series, share)


def _judged(lags: pd.DataFrame, series: Series, share: float) -> Autocorrelation | None:
    excess, sd = float(lags["observed"].iloc[0] - lags["implied"].iloc[0]), float(lags["sd"].iloc[0])
    # Three visits about a line, for one, leave residuals whose shape the times settle.
    if sd * np.sqrt(lags["pairs"].iloc[0]) < SMALLEST_PLAY:
        return None
    finding = "correlated over time" if excess > 0 else "negatively correlated over time"
    large = abs(excess) > LARGE_CORRELATION * share
    departure = Departure("autocorrelation", excess, float(2 * ndtr(-abs(excess) / sd)), large, finding)
    return Autocorrelation(lags, len(series.order), is_regular(series), departure)
