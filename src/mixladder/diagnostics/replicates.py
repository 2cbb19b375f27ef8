"""Could this model have produced these data? Their features, against those of outcomes simulated from the fit.

Each row is simulated given its subject's earlier rows: the random effects are drawn given the data, and a
correlated error follows the subject's real earlier ones. Every feature is made of sums over such rows, so it does
not matter who left, or why, as long as that depended on what had been seen.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from mixladder.diagnostics.checks import HINT_RATE
from mixladder.diagnostics.drawn import draw_given_data
from mixladder.diagnostics.subsets import at_rows, sampled_rows, subject_codes, subjects_and_times
from mixladder.errors import MixladderError
from mixladder.families import Family, Given
from mixladder.fitting.fit import Fit
from mixladder.model.residuals.series import Series, series_of

DRAWS = 1000
FEWEST_DRAWS, MOST_DRAWS = 1000, 100_000  # with fewer, a true model would too often lie beyond them all
MOST_ROWS = 3000
SHARES = np.linspace(0.01, 0.99, 50)
_RANGE = [0.025, 0.5, 0.975]
_AT_ONCE = 50  # simulations, which then fit the cache


@dataclass(frozen=True)
class SimulationCheck:
    # by feature: observed, the simulations' lower, median and upper (95%), p and verdict
    features: pd.DataFrame
    quantiles: pd.DataFrame  # by share of the rows: observed, lower, median and upper
    rows: int  # how many it rests on
    draws: int


def _in_order(fit: Fit) -> Series | None:
    """Each group's rows by time or, where that is not known, as they come."""
    if known := subjects_and_times(fit):
        return series_of(*known)
    codes = subject_codes(fit.design)
    return None if codes is None else series_of(codes, np.arange(fit.n))


def _given_earlier_errors(fit: Fit, given: Given) -> Given:
    """The mean and the spread of each row of a model with a residual structure."""
    structure = fit.design.structure
    assert structure
    values, errors = fit.values.residual_values, fit.design.y - given.eta
    scales, expected = np.ones(fit.n) * structure.row_scales(values), np.zeros(fit.n)
    if structure.correlation and (series := _in_order(fit)):
        for rows in np.split(series.order, np.bincount(series.subjects).cumsum()[:-1]):
            earlier, later = np.triu_indices(len(rows))
            covariance = np.zeros((len(rows), len(rows)))
            covariance[later, earlier] = structure.covariance(values, rows[earlier], rows[later])
            factor = np.linalg.cholesky(covariance)
            scales[rows] = factor.diagonal()
            expected[rows] = errors[rows] - scales[rows] * solve_triangular(factor, errors[rows], lower=True)
    return given._replace(eta=given.eta + expected, dispersion=np.log(fit.sigma * scales))


def _earlier_means(y: np.ndarray, series: Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's weight and the mean of its group's earlier rows, by which squares add up to those within groups."""
    before, totals = series.own_positions(), np.empty(len(y))
    totals[series.order] = pd.Series(y[series.order]).groupby(series.subjects[series.order]).cumsum()
    return before / (before + 1) / len(y), (totals - y) / np.maximum(before, 1)


def _features(
    y: np.ndarray, family: Family, binary: bool, earlier: tuple[np.ndarray, np.ndarray] | None
) -> dict[str, np.ndarray]:
    """For each row of `y`, which holds a whole set of outcomes."""
    found = {"mean": y.mean(axis=1)}
    centred = y - found["mean"][:, None]
    variance = (squares := centred * centred).mean(axis=1)
    if not binary:
        cubes = np.einsum("dn,dn->d", squares, centred) / y.shape[1]
        found |= {"sd": np.sqrt(variance), "skewness": cubes / np.where(variance, variance, 1) ** 1.5}
        can_be_zero = family.counts or family.has_trials or family.zero_part
        found |= {"zeros": np.mean(y == 0, axis=1)} if can_be_zero else {"lowest": y.min(axis=1)}
        found["highest"] = y.max(axis=1)
    if earlier:
        within = np.square(y - earlier[1]) @ earlier[0]
        found |= {"sd_between": np.sqrt(np.maximum(variance - within, 0)), "sd_within": np.sqrt(within)}
    return found


def _against(values: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """The first row is the data's, and the rest are simulated."""
    ranges = np.quantile(values[1:], _RANGE, axis=0)
    return pd.DataFrame(np.vstack([values[0], ranges]).T, index, ["observed", "lower", "median", "upper"])


def _judged(values: np.ndarray, names: list[str]) -> pd.DataFrame:
    observed, simulated = values[0], values[1:]
    slack = 1e-9 * (simulated.std(axis=0) + np.abs(observed))  # equal values may differ by rounding
    as_far = np.minimum(
        (simulated <= observed + slack).sum(axis=0), (simulated >= observed - slack).sum(axis=0)
    )
    p = np.minimum(1, 2 * (as_far + 1) / len(values))
    verdicts = np.select([as_far == 0, p < HINT_RATE], ["concern", "possible"], "fine")
    return _against(values, pd.Index(names, name="feature")).assign(p=p, verdict=verdicts)


def simulation_check(fit: Fit, draws: int = DRAWS, seed: int | np.random.Generator = 1) -> SimulationCheck:
    """Above 3,000 rows, a random sample of the groups stands for all.

    A feature's verdict is "concern" beyond every simulation, "possible" beyond 95% of them, and otherwise "fine".
    """
    fit.require_usable()
    if not FEWEST_DRAWS <= draws <= MOST_DRAWS:
        raise MixladderError(f"draws is {draws}, and must be from {FEWEST_DRAWS:,} to {MOST_DRAWS:,}.")
    generator, fit = np.random.default_rng(seed), fit.centred
    codes = subject_codes(fit.design)
    fit = at_rows(fit, sampled_rows(np.arange(fit.n) if codes is None else codes, MOST_ROWS, generator))
    family, given, series = fit.design.family, draw_given_data(fit, generator).given, _in_order(fit)
    if fit.design.structure:
        given = _given_earlier_errors(fit, given)
    binary, trials = family.has_trials and bool(np.max(given.trials) == 1), np.maximum(given.trials, 1)
    observed = np.clip(fit.design.y, given.below, given.above) / trials
    earlier = _earlier_means(observed, series) if series else None
    ranks, features, quantiles = (SHARES * fit.n).astype(int), [], []
    for size in (0, *np.diff([*range(0, draws, _AT_ONCE), draws])):
        many = given._replace(eta=np.broadcast_to(given.eta, (size, fit.n)))
        y = family.draw(many, generator) / trials if size else observed[None]
        found = _features(y, family, binary, earlier)
        features.append(np.column_stack(list(found.values())))
        quantiles.append(np.sort(y)[:, ranks])
    by_share = _against(np.vstack(quantiles), pd.Index(SHARES, name="share"))
    return SimulationCheck(_judged(np.vstack(features), list(found)), by_share, fit.n, draws)
