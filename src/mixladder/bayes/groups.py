"""What a posterior says of each group: its effect, its rank, and which pairs can be told apart."""

from collections.abc import Iterator
from math import comb

import numpy as np
import pandas as pd

from mixladder.bayes.posterior import Posterior

COLUMNS = (
    "group",
    "level",
    "term",
    "mean",
    "sd",
    "lower",
    "upper",
    "p_positive",
    "rank",
    "rank_lower",
    "rank_upper",
)
RESOLVED = 0.95
MOST_PAIRED = 200


def spread_out(order: np.ndarray, most: int) -> np.ndarray:
    """All of an ordering, or evenly spaced members of it that include both ends."""
    return order[np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int)]


def effect_table(draws: np.ndarray) -> pd.DataFrame:
    """A row for each level, from draws (draws, levels). Rank 1 is the highest effect; `rank` is the median."""
    ranks = np.empty(draws.shape, np.int32)
    for own, effects in zip(ranks, draws, strict=True):
        own[effects.argsort()] = np.arange(len(own), 0, -1)
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    middle, best, worst = np.quantile(ranks, [0.5, 0.025, 0.975], axis=0, method="nearest")
    moments = draws.mean(axis=0, dtype=float), draws.std(axis=0, ddof=1)
    columns = *moments, lower, upper, (draws > 0).mean(axis=0), middle, best, worst
    return pd.DataFrame(dict(zip(COLUMNS[3:], columns, strict=True)))


def _tables(posterior: Posterior) -> Iterator[pd.DataFrame]:
    for grouping, effects in zip(posterior.design.groupings, posterior.effects, strict=True):
        for a, term in enumerate(grouping.terms):
            yield effect_table(effects[:, :, a]).assign(group=grouping.name, level=grouping.levels, term=term)


def group_table(posterior: Posterior) -> pd.DataFrame:
    """`COLUMNS` for every grouping and term. The index is the level's code."""
    return pd.concat([*_tables(posterior)] or [pd.DataFrame()]).reindex(columns=COLUMNS)


def chances_above(draws: np.ndarray) -> np.ndarray:
    """The probability that the level of each row is above that of each column."""
    by_level = np.ascontiguousarray(draws.T)
    return np.array([(own > by_level).mean(axis=1) for own in by_level])


def share_resolved(draws: np.ndarray) -> float:
    """Of all pairs or, with many levels, of those among an even selection across the ranking."""
    chosen = spread_out(draws.mean(axis=0).argsort(), MOST_PAIRED)
    return float((chances_above(draws[:, chosen]) >= RESOLVED).sum() / comb(len(chosen), 2))
