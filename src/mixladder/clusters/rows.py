"""The rows of a fit that an average is taken over, and the values that a predictor is set to in them."""

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, did_you_mean
from mixladder.exploration.growth import choose
from mixladder.fitting.fit import Fit
from mixladder.inference.prediction.prototypes import MOST_LEVELS, Value
from mixladder.model.groupings import Grouping
from mixladder.syntax.formula import Terms
from mixladder.syntax.tree import Name, columns_of, quote

MOST_AVERAGED = 20_000


def averaged_rows(fit: Fit, most: int = MOST_AVERAGED) -> pd.DataFrame:
    """The model's predictors in all its rows or, beyond `most`, in one fixed sample of them."""
    return fit.design.table[list(fit.parsed.predictors)].iloc[choose(fit.n, most, seed=0)]


def grouping_of(fit: Fit, name: str | None) -> Grouping:
    """The grouping of that name or, without one, that with most levels."""
    groupings = {grouping.name: grouping for grouping in fit.design.groupings}
    if not groupings:
        raise MixladderError("The model has no clusters. Add a random term, such as (1 | school).")
    if name is not None and name not in groupings:
        raise MixladderError(f'"{name}" is not a grouping of the model.{did_you_mean(name, groupings)}')
    return groupings[name or next(iter(groupings))]


def plain_columns(fit: Fit, terms: Terms) -> list[str]:
    """The columns that enter these terms as they are, and nowhere in the model through a function."""
    wrapped = columns_of(*(node for node in fit.parsed.variables if not isinstance(node, Name)))
    return [name for name in terms.columns if name not in wrapped]


def require_plain(fit: Fit, *names: str) -> None:
    plain = plain_columns(fit, fit.parsed.fixed)
    for name in names:
        if name not in plain:
            raise MixladderError(
                f'"{name}" must be a fixed effect of the model, and not be inside a function such as poly().'
                + did_you_mean(name, plain)
            )


def levels_of(fit: Fit, name: str) -> tuple[str, ...]:
    """Reference first; empty for a number."""
    return fit.encoding.levels.get(quote(name), ())


def span(fit: Fit, name: str, points: int) -> list[Value]:
    """A predictor's first levels, or evenly spaced numbers from its least to its greatest."""
    if levels := levels_of(fit, name):
        return list(levels[:MOST_LEVELS])
    column = fit.design.table[name]
    return np.linspace(column.min(), column.max(), points).tolist()


def at(rows: pd.DataFrame, name: str, value: Value | pd.Series | np.ndarray) -> pd.DataFrame:
    """The rows with one column replaced. `assign` would refuse a column called "self"."""
    changed = rows.copy(deep=False)
    changed[name] = value
    return changed
