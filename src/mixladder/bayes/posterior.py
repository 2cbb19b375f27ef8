"""Draws from a model's posterior, as plain arrays."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mixladder.bayes.parameters import COEFFICIENTS, DISPERSION_POWERS, BayesianModel
from mixladder.families import Given

MOST_STORED_LEVELS = 2_000
_HELD_EFFECTS, _FEWEST_HELD, _MOST_HELD = 40_000_000, 100, 1_000


def effect_stride(model: BayesianModel, draws: int) -> int:
    """A grouping with too many levels to store has its effects drawn at every so many draws."""
    effects = sum(each.effects for each in model.groupings if each.count > MOST_STORED_LEVELS)
    return -(-draws // int(np.clip(_HELD_EFFECTS / effects, _FEWEST_HELD, _MOST_HELD))) if effects else 1


@dataclass(frozen=True, eq=False)
class Posterior:
    model: BayesianModel
    values: np.ndarray  # (draws, parameters), one chain after another
    effects: tuple[np.ndarray, ...] = ()  # for each grouping, (draws, levels, terms); see `strides`
    strides: tuple[int, ...] = ()
    chains: int = 1

    def __len__(self) -> int:
        return len(self.values)

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, columns=[parameter.name for parameter in self.model.parameters])

    def of_kind(self, kind: str) -> np.ndarray:
        return self.values[:, self.model.places(kind)]

    @cached_property
    def log_dispersions(self) -> np.ndarray:
        """Zero unless the family has one, and it is the same in all rows."""
        if self.model.fixed_sigma:
            return np.full(len(self), np.log(self.model.fixed_sigma))
        logs = [power * np.log(self.of_kind(kind)) for kind, power in DISPERSION_POWERS.items()]
        return np.hstack(logs).sum(axis=1)

    @cached_property
    def roots(self) -> list[np.ndarray]:
        """For each grouping, a matrix R for each draw whose R R' is the covariance of a level's effects."""
        roots = []
        for k, grouping in enumerate(self.model.groupings):
            q = len(grouping.terms)
            sds, correlations = np.empty((len(self), q, 1)), np.tile(np.eye(q), (len(self), 1, 1))
            for parameter, draws in zip(self.model.parameters, self.values.T, strict=True):
                if parameter.grouping == k and parameter.kind == "sd":
                    sds[:, parameter.positions[0], 0] = draws
                elif parameter.grouping == k:
                    correlations[:, parameter.positions[1], parameter.positions[0]] = draws
            variances, directions = np.linalg.eigh(correlations)
            roots.append(sds * (directions * np.sqrt(np.maximum(variances, 0))[:, None]) @ directions.mT)
        return roots

    def thinned(self, most: int, without: Container[int] = ()) -> Self:
        """At most so many evenly spaced draws, with the effects of all groupings but those `without` at each."""
        needed = max((stride for k, stride in enumerate(self.strides) if k not in without), default=1)
        step = needed * -(-len(self) // (needed * most))
        effects = tuple(
            draws[:0] if k in without else draws[:: step // stride]
            for k, (draws, stride) in enumerate(zip(self.effects, self.strides, strict=True))
        )
        return replace(
            self, values=self.values[::step], effects=effects, strides=(1,) * len(effects), chains=1
        )

    def given_at(self, etas: Mapping[str, np.ndarray]) -> Given:
        """What fixes the distribution of one uncensored trial at these linear predictors, each (rows, draws)."""
        thresholds = self.of_kind("threshold") if self.model.design.family.ordered else None
        dispersion = etas.get(
            "dispersion", self.log_dispersions if self.model.design.family.dispersion_name else 0.0
        )
        return Given(etas["mean"], dispersion, etas.get("zero", 0.0), thresholds=thresholds)

    def given(self, rows: np.ndarray, without: Container[int] = ()) -> Given:
        """The same for rows of the model, less the effects of some groupings. The others must be at every draw."""
        model, response = self.model, self.model.design.response.rows(rows)
        etas = {
            name: part.x[rows] @ self.of_kind(COEFFICIENTS[name]).T + part.offset[rows, None]
            for name, part in model.design.predictors.items()
        }
        for k, (grouping, effects) in enumerate(zip(model.groupings, self.effects, strict=True)):
            for a in range(len(grouping.terms) if k not in without else 0):
                etas[model.parts[k]] += grouping.z[rows, a, None] * effects[:, grouping.codes[rows], a].T
        known = {name: np.reshape(getattr(response, name), (-1, 1)) for name in ("trials", "below", "above")}
        return self.given_at(etas)._replace(**known)
