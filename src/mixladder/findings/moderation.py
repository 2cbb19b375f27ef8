"""A focal effect at each value of a moderator: simple slopes, and the regions of Johnson and Neyman."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from mixladder.findings.answers import conclusion_of, with_one_kind_of_time
from mixladder.findings.changes import Case, compared_levels, crossed, predict
from mixladder.findings.questions import Question, moderated
from mixladder.inference.prediction.averaging import Averaging
from mixladder.inference.prediction.scales import ends_of
from mixladder.syntax.labels import label_of

_ABOUT = ("kind", "predictor", "value", "reference", "group", "since", "at", "any_time", "level")
_WHAT = ("effect", *_ABOUT, "moderator")
COLUMNS = {
    "simple_slopes": (
        *(*_WHAT, "moderator_level", "moderator_at", "scale", "estimate", "se", "df", "lower", "upper", "p"),
        *("ratio_name", *ends_of("ratio"), "note"),
    ),
    "johnson_neyman": (*_WHAT, "start", "end", "conclusion", "share"),
    "moderation_curves": ("effect", "moderator_at", "estimate", "lower", "upper"),
}
_POINTS = 201

type _Piece = tuple[str, pd.DataFrame]


def _regions(tested: Callable[[np.ndarray], pd.DataFrame], values: pd.Series) -> Iterator[_Piece]:
    """A boundary is where an end of the interval is zero, with the degrees of freedom that it has there."""
    grid = np.linspace(values.min(), values.max(), _POINTS)
    yield "moderation_curves", (curve := tested(grid)).assign(moderator_at=grid)

    def end_at(value: float, end: str) -> float:
        return float(tested(np.array([value]))[end].iloc[0])

    roots = (
        brentq(end_at, grid[place], grid[place + 1], (end,), xtol=1e-9 * np.ptp(grid))
        for end in ("lower", "upper")
        for place in np.flatnonzero(np.diff(curve[end].to_numpy() > 0))
    )
    edges = np.unique([grid[0], *roots, grid[-1]])
    middles = tested((edges[1:] + edges[:-1]) / 2)
    yield (
        "johnson_neyman",
        pd.DataFrame(pairwise(edges), columns=["start", "end"]).assign(
            conclusion=list(map(conclusion_of, middles["lower"], middles["upper"], strict=True)),
            share=np.histogram(values, edges)[0] / len(values),
        ),
    )


def _probed(averaging: Averaging, effect: Question, moderator: str, level: float) -> Iterator[_Piece]:
    prototypes, values = averaging.prototypes, averaging.prototypes.observations(moderator)
    if is_discrete := prototypes.is_discrete(moderator):
        stated, ends = {label_of(each): each for each in compared_levels(prototypes, moderator)}, []
    else:
        mean, sd, ends = values.mean(), values.std(), [values.min(), values.max()]
        stated = dict(
            [("mean - SD", mean - sd) if mean - sd >= ends[0] else ("lowest", ends[0]), ("mean", mean)]
        )
        stated |= {"mean + SD": mean + sd} if mean + sd <= ends[1] else {"highest": ends[1]}
    points = [*stated.values(), *ends]
    sums = [crossed(effect.cases, (Case(1.0, {moderator: each}),)) for each in points]
    predictions, weights = predict(averaging, sums, level)
    slopes = predictions.contrasts(weights[: len(stated)])
    slopes = slopes.assign(scale=predictions.scale.name, ratio_name=predictions.scale.ratio)
    at = np.nan if is_discrete else list(stated.values())
    yield "simple_slopes", slopes.assign(moderator_level=list(stated), moderator_at=at)
    if is_discrete or slopes["se"].isna().any():
        return

    def along(at: np.ndarray) -> np.ndarray:
        return weights[-2] + np.outer((at - ends[0]) / (ends[1] - ends[0]), weights[-1] - weights[-2])

    # An own formula may curve in the moderator, and then the line between its ends says nothing.
    rows = weights @ predictions.x
    if np.allclose(along(np.array(points)) @ predictions.x, rows, atol=1e-9 * np.abs(predictions.x).max()):
        yield from _regions(lambda at: predictions.contrasts(along(at)), values)


def moderation_tables(averaging: Averaging, level: float) -> dict[str, pd.DataFrame]:
    rows: dict[str, list[dict]] = {name: [] for name in COLUMNS}
    for number, (effect, moderator) in enumerate(moderated(averaging.prototypes), 1):
        about = {name: getattr(effect, name) for name in _ABOUT} | {"level": level}
        for name, table in _probed(averaging, effect, moderator, level):
            rows[name] += table.assign(**about, effect=number, moderator=moderator).to_dict("records")
    tables = {name: pd.DataFrame(rows[name], columns=columns) for name, columns in COLUMNS.items()}
    return {name: with_one_kind_of_time(table) if "at" in table else table for name, table in tables.items()}
