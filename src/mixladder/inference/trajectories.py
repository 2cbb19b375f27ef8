"""What a model predicts for prototypical cases, and the differences between them."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from mixladder.data.sample import Sample
from mixladder.fitting.fit import Fit
from mixladder.inference.prototypes import Prototypes, Value

MOST_PROFILES = 4


@dataclass(frozen=True)
class Contrast:
    """A "difference" is `value` less `reference`, `at` one time or, if that is None, at all alike.

    A "change" runs from the first time to the last, and a "difference in change" compares two of those.
    """

    kind: Literal["difference", "change", "difference in change"]
    value: Value | None
    reference: Value | None
    at: Value | None
    estimate: float
    lower: float
    upper: float
    p: float


@dataclass(frozen=True)
class Profile:
    """Predictions over time for some values of one predictor; either of the two may be absent."""

    predictor: str | None
    time: str | None
    discrete: bool
    held: dict[str, Value]  # the other predictors
    curves: pd.DataFrame  # value (of the predictor), time, estimate, lower, upper
    contrasts: tuple[Contrast, ...]


class _Predictions:
    """The fixed part at every pair of a predictor's values and times, and tests of its combinations."""

    def __init__(
        self, fit: Fit, prototypes: Prototypes, predictor: str | None, values: list, times: list
    ) -> None:
        self._fit = fit
        self.cases = pd.DataFrame(product(values, times), columns=["value", "time"])
        stated = {predictor: self.cases["value"], prototypes.time: self.cases["time"]}
        rows = prototypes.rows(pd.DataFrame({name: column for name, column in stated.items() if name}))
        x = fit.fixed_matrix(rows)
        self._unknown = np.isnan(x).any(axis=1)  # cases in a cell that the data left empty
        self._offset = np.nan_to_num(fit.predict(rows, random=False).to_numpy() - x @ fit.coefficients)
        self._x = np.nan_to_num(x)
        self.pick = np.eye(len(rows)).reshape(len(values), len(times), -1)  # [value, time] selects a case

    def estimable(self, weights: np.ndarray) -> np.ndarray:
        return ~weights[..., self._unknown].any(axis=-1)

    def vanishes(self, weights: np.ndarray) -> bool:
        """Whether the model's form makes these combinations zero, whatever the data."""
        zero = np.abs(weights @ self._x) <= 1e-12 * np.abs(self._x).max(axis=0)
        return bool(zero.all() and self.estimable(weights).all())

    def test(self, weights: np.ndarray) -> pd.DataFrame:
        tests = self._fit.test(weights @ self._x)
        shifted = tests[["estimate", "lower", "upper"]].add(weights @ self._offset, axis=0)
        tests = shifted.assign(p=tests["p"].where(np.isclose(weights @ self._offset, 0)))
        tests.loc[~self.estimable(weights)] = np.nan
        return tests


def _contrasts(predictions: _Predictions, values: list, times: list) -> tuple[Contrast, ...]:
    wanted: list[tuple[tuple, np.ndarray]] = []
    pick = predictions.pick
    for value, gap in zip(values[1:], pick[1:] - pick[0], strict=True):
        if predictions.vanishes(gap - gap[0]):
            wanted.append((("difference", value, values[0], None), gap[0]))
        else:
            wanted += [(("difference", value, values[0], times[end]), gap[end]) for end in (0, -1)]
            wanted.append((("difference in change", value, values[0], None), gap[-1] - gap[0]))
    changes = pick[:, -1] - pick[:, 0]
    if predictions.vanishes(changes - changes[0]):
        wanted.append((("change", None, None, None), changes[0]))
    else:
        wanted += [(("change", value, None, None), row) for value, row in zip(values, changes, strict=True)]
    wanted = [
        (what, weights)
        for what, weights in wanted
        if predictions.estimable(weights) and not predictions.vanishes(weights)
    ]
    if not wanted:
        return ()
    tests = predictions.test(np.array([weights for _, weights in wanted])).to_numpy().tolist()
    return tuple(Contrast(*what, *test) for (what, _), test in zip(wanted, tests, strict=True))


def _profile(fit: Fit, prototypes: Prototypes, predictor: str | None) -> Profile:
    values: list = prototypes.contrasted(predictor) if predictor else [None]
    times: list = prototypes.grid(prototypes.time) if prototypes.time else [None]
    compared = drawn = _Predictions(fit, prototypes, predictor, values, times)
    if predictor and not prototypes.time:
        drawn = _Predictions(fit, prototypes, predictor, prototypes.grid(predictor), times)
    return Profile(
        predictor,
        prototypes.time,
        discrete=predictor is None or prototypes.is_discrete(predictor),
        held={name: prototypes.typical(name) for name in prototypes.predictors if name != predictor},
        curves=drawn.cases.join(drawn.test(np.eye(len(drawn.cases))).drop(columns="p")),
        contrasts=_contrasts(compared, values, times),
    )


def profiles(fit: Fit, data: pd.DataFrame, sample: Sample) -> list[Profile]:
    """One for each focal predictor in the model or, if it has none, for its first few predictors."""
    rows = data if fit.n == len(data) else fit.design.table
    prototypes = Prototypes(fit.parsed, rows, sample)
    parts = {name: (name, *each.within, *each.between) for name, each in sample.predictors.items()}
    named = (part for name in sample.focal for part in parts.get(name, (name,)))
    focal = [name for name in named if name in prototypes.predictors]
    shown: list[str | None] = [*(focal or prototypes.predictors[:MOST_PROFILES])]
    if not shown and prototypes.time:
        shown = [None]
    return [_profile(fit, prototypes, predictor) for predictor in shown]
