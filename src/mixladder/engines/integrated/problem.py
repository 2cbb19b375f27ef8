"""What the engine is given and what it returns, all in the model's own units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mixladder.engines.search import Search
from mixladder.families import Family
from mixladder.model.groupings import Grouping

PARTS = ("mean", "thresholds", "zero", "dispersion")  # the order of their coefficients


@dataclass(frozen=True, eq=False)
class Predictor:
    x: np.ndarray  # (rows, coefficients), of full rank; without an intercept if the family has thresholds
    offset: np.ndarray | float = 0.0
    groupings: Sequence[Grouping] = ()


@dataclass(frozen=True, eq=False)
class Problem:
    family: Family
    y: np.ndarray
    predictors: Mapping[str, Predictor]  # by part; one that the family has and this lacks is constant
    trials: np.ndarray | float = 1.0
    below: np.ndarray | float = -np.inf
    above: np.ndarray | float = np.inf


@dataclass(frozen=True, eq=False)
class Values:
    coefficients: Mapping[str, np.ndarray]  # by part; the dispersion's give its logarithm
    covariances: Mapping[str, Sequence[np.ndarray]]  # by part, one for each of its groupings


@dataclass(frozen=True, eq=False)
class Estimate(Values):
    loglik: float
    parameters: int
    points: int  # for each random effect of the smallest groups; 1 is Laplace's approximation
    settled: bool  # False if the points were left to the engine, and it could not afford to show them enough
    errors: np.ndarray  # E, with E E' the covariance of all the coefficients
    covariance_errors: Mapping[str, Sequence[np.ndarray]]  # (terms, terms, the columns of E)
    search: Search
    singular: Sequence[tuple[str, int, int]]  # the part, the position of its grouping, and that of the block
    runaway: Mapping[str, np.ndarray] | None  # the direction in which the likelihood rises for ever, if any
