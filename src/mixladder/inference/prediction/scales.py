"""From the scale of a model's linear predictor to the scales that a reader thinks in."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixladder.data.transforms import Expression, Transform
from mixladder.errors import MixladderError
from mixladder.fitting.estimates import Estimates
from mixladder.model.design import Design
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Name

_BASES = {"log": np.e, "log2": 2.0, "log10": 10.0}


class Scale(NamedTuple):
    """That of a model's coefficients."""

    name: str
    ratio: str = ""  # what a difference becomes on leaving it, if that has a meaning
    base: float = np.e

    def undo(self, values: np.ndarray) -> np.ndarray:
        return self.base**values


def scale_of(model: Estimates | Design, transforms: Mapping[str, Transform]) -> Scale:
    """The family's link, or the logarithm that made the outcome. log(y + 1) gives no ratio of y."""
    family = model.family if isinstance(model, Design) else model.family_object
    if not family.normal:
        return Scale(family.scale, family.ratio)
    outcome = (model.formula if isinstance(model, Design) else model.parsed).response
    if isinstance(outcome, Name) and isinstance(made := transforms.get(outcome.name), Expression):
        outcome = parse(made.source)
    match outcome:
        case Call(_, (Call("+" | "-"),)):
            pass
        case Call(function, (_,)) if function in _BASES and not outcome.keywords:
            return Scale(function, "ratio of geometric means", _BASES[function])
    return Scale("outcome")


def ends_of(scale: str) -> list[str]:
    """The columns that hold an estimate and its interval on a scale."""
    return [scale, "lower", "upper"] if scale == "estimate" else [scale, f"{scale}_lower", f"{scale}_upper"]


def mapped(table: pd.DataFrame, scale: str, rising: Callable[[np.ndarray], np.ndarray]) -> pd.DataFrame:
    """The table with its estimates and their intervals on one more scale."""
    pairs = zip(ends_of(scale), ends_of("estimate"), strict=True)
    with np.errstate(over="ignore"):
        return table.assign(**{new: rising(table[old].to_numpy()) for new, old in pairs})


def with_ratios(table: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    return mapped(table, "ratio", scale.undo) if scale.ratio else table


def ratios(fit: Estimates) -> pd.DataFrame:
    """Ratios of odds, rates or means by term: ratio, lower, upper and p. The intercept's row is no ratio."""
    if not (scale := scale_of(fit, {})).ratio:
        raise MixladderError("This model has differences and no ratios. They are in fit.fixed.")
    table = with_ratios(fit.fixed, scale)[[*ends_of("ratio"), "p"]]
    return table.set_axis(["ratio", "lower", "upper", "p"], axis="columns")
