"""Could this model have produced these data? Their features, against those of outcomes simulated from the fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.diagnostics.checks import HINT_RATE
from mixladder.diagnostics.subsets import design_rows, sampled_rows, subject_codes
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.model.drawing import draw_outcome

DRAWS = 1000
FEWEST_DRAWS, MOST_DRAWS = 1000, 100_000  # with fewer, a true model would too often lie beyond them all
MOST_ROWS = 3000
SHARES = np.linspace(0.01, 0.99, 50)
_RANGE = [0.025, 0.5, 0.975]


@dataclass(frozen=True)
class SimulationCheck:
    # by feature: observed, the simulations' lower, median and upper (95%), p and verdict
    features: pd.DataFrame
    quantiles: pd.DataFrame  # by share of the rows: observed, lower, median and upper
    rows: int  # how many it rests on
    draws: int


def _features(y: np.ndarray, family: str, binary: bool, groups: np.ndarray | None) -> dict[str, float]:
    centred = y - y.mean()
    sd = float(np.sqrt(centred @ centred / len(y)))
    found = {"mean": y.mean()}
    if not binary:
        found |= {"sd": sd, "skewness": (centred * centred) @ centred / len(y) / sd**3 if sd else 0.0}
        found |= {"lowest": y.min()} if family == "gaussian" else {"zeros": np.mean(y == 0)}
        found["highest"] = y.max()
    if groups is not None:
        means = np.bincount(groups, y) / np.bincount(groups)
        found |= {"sd_between": means.std(), "sd_within": (y - means[groups]).std()}
    return found


def _against(values: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """The first row is the data's, and the rest are simulated."""
    ranges = np.quantile(values[1:], _RANGE, axis=0)
    return pd.DataFrame(np.vstack([values[0], ranges]).T, index, ["observed", "lower", "median", "upper"])


def simulation_check(fit: Fit, draws: int = DRAWS, seed: int | np.random.Generator = 1) -> SimulationCheck:
    """Each simulation has new random effects. Above 3,000 rows, a random sample of the groups stands for all.

    A feature's verdict is "concern" beyond every simulation, "possible" beyond 95% of them, and otherwise "fine".
    """
    fit.require_usable()
    if not FEWEST_DRAWS <= draws <= MOST_DRAWS:
        raise MixladderError(f"draws is {draws}, and must be from {FEWEST_DRAWS:,} to {MOST_DRAWS:,}.")
    generator, design = np.random.default_rng(seed), fit.design
    if fit.n > MOST_ROWS:
        codes = subject_codes(design)
        design = design_rows(
            design, sampled_rows(np.arange(fit.n) if codes is None else codes, MOST_ROWS, generator)
        )
    groups, trials = subject_codes(design), np.maximum(design.response.trials, 1)
    binary = fit.family == "binomial" and bool(np.max(trials) == 1)
    ranks, features, quantiles = (SHARES * len(design.y)).astype(int), [], []
    for draw in range(draws + 1):
        y = (draw_outcome(design, fit.values, generator) if draw else design.y) / trials
        features.append(_features(y, fit.family, binary, groups))
        quantiles.append(np.sort(y)[ranks])
    values = pd.DataFrame(features).rename_axis(columns="feature")
    observed, simulated = values.iloc[0], values.iloc[1:]
    slack = 1e-9 * simulated.std()  # equal values may differ by rounding
    as_far = np.minimum((simulated <= observed + slack).sum(), (simulated >= observed - slack).sum())
    table = _against(values.to_numpy(), values.columns).assign(
        p=np.minimum(1, 2 * (as_far + 1) / (draws + 1))
    )
    table["verdict"] = np.select([as_far == 0, table["p"] < HINT_RATE], ["concern", "possible"], "fine")
    return SimulationCheck(
        table, _against(np.array(quantiles), pd.Index(SHARES, name="share")), len(design.y), draws
    )
