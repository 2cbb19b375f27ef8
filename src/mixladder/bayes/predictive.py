"""Outcomes that a prior or a posterior would give for the model's own rows, set beside those that were seen."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mixladder.bayes.posterior import Posterior
from mixladder.model.design import Design

_MOST_CELLS, _FEWEST, _MOST = 20_000_000, 20, 400
RARE = 0.01  # a statistic with a smaller two-sided tail share among the replicates is not reproduced


def replicate_count(design: Design) -> int:
    return int(np.clip(_MOST_CELLS / len(design.y), _FEWEST, _MOST))


def shown_outcome(design: Design, y: np.ndarray) -> np.ndarray:
    """Successes are shown as a share of their trials."""
    return y / np.maximum(design.response.trials, 1)


def replicates(posterior: Posterior, generator: np.random.Generator) -> np.ndarray:
    """New outcomes (draws, rows) for the same groups."""
    design = posterior.design
    thinned = posterior.thinned(replicate_count(design))
    outcomes = np.ascontiguousarray(thinned.linear_predictor(np.arange(len(design.y))).T)
    for eta, dispersion in zip(outcomes, thinned.dispersions, strict=True):
        eta[:] = shown_outcome(design, design.family.draw(eta, design.response.trials, dispersion, generator))
    return outcomes


def _skewness(y: np.ndarray) -> float:
    centred = y - y.mean()
    return float((centred * centred) @ centred / len(y) / (y.std() ** 3 or 1.0))


def statistics(design: Design, outcomes: np.ndarray) -> pd.DataFrame:
    """A row for each set of outcomes, and a column for each statistic that suits the family."""
    chosen: dict[str, Callable[[np.ndarray], float]] = {"mean": np.mean}
    if design.family.name == "gaussian":
        chosen |= {"standard deviation": np.std, "skewness": _skewness, "minimum": np.min, "maximum": np.max}
    elif design.family.name != "binomial" or np.max(design.response.trials) > 1:
        chosen |= {
            "standard deviation": np.std,
            "share of zeros": lambda y: np.mean(y == 0),
            "maximum": np.max,
        }
    return pd.DataFrame([{name: statistic(y) for name, statistic in chosen.items()} for y in outcomes])


def tail_shares(observed: pd.Series, replicated: pd.DataFrame) -> pd.Series:
    """Twice the smaller share of replicates that are at least as far out as the data on either side."""
    return (2 * np.minimum((replicated >= observed).mean(), (replicated <= observed).mean())).clip(upper=1)


def band_means(outcomes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each set of outcomes' mean in each band: (sets, bands)."""
    return np.array([np.bincount(codes, y) for y in outcomes]) / np.bincount(codes)
