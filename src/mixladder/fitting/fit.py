"""A fitted model with its data: random effects, residuals, predictions and simulations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.estimates import Estimates
from mixladder.fitting.summary import summarise
from mixladder.model.design import Design, build_design, complete_rows, offset_of
from mixladder.model.drawing import draw_outcome, row_effects
from mixladder.model.families import FAMILIES
from mixladder.model.groupings import random_blocks, random_matrix
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.labels import as_labels


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Estimates):
    source: Design | pd.DataFrame | None = None

    @cached_property
    def design(self) -> Design:
        if self.source is None:
            raise MixladderError("This fit was opened without its data, which that needs.")
        return (
            self.source
            if isinstance(self.source, Design)
            else build_design(self.parsed, self.source, self.options)
        )

    @cached_property
    def linear_predictor(self) -> np.ndarray:
        """Xβ plus the offset, for the rows of the fit."""
        return self.design.x @ self.coefficients + self.design.offset

    @cached_property
    def conditional(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each grouping, its effects' modes (levels, terms) and covariances (levels, terms, terms)."""
        from mixladder.engines.likelihoods import conditional_effects  # numba is slow to import

        return conditional_effects(self.design, self.values)

    @cached_property
    def conditional_predictor(self) -> np.ndarray:
        """The linear predictor with the predicted random effects."""
        return self.linear_predictor + row_effects(
            self.design.groupings, [modes for modes, _ in self.conditional]
        )

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        """A row for each level and term: group, level, term, estimate and conditional_sd."""
        parts = [
            pd.DataFrame({"group": grouping.name, "level": grouping.levels, "term": term}).assign(
                estimate=modes[:, j], conditional_sd=np.sqrt(np.abs(spread[:, j, j]))
            )
            for grouping, (modes, spread) in zip(self.design.groupings, self.conditional, strict=True)
            for j, term in enumerate(grouping.terms)
        ]
        empty = pd.DataFrame(columns=["group", "level", "term", "estimate", "conditional_sd"])
        return pd.concat(parts, ignore_index=True) if parts else empty

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """By row, on the outcome's scale: observed, marginal (the fixed effects alone), fitted and residual.

        `standardised` is the residual over its standard deviation, and whitened where there is a structure.
        """
        design, trials = self.design, self.design.response.trials
        mean = design.family.mean(self.conditional_predictor)
        residual = design.y - trials * mean
        with np.errstate(invalid="ignore", divide="ignore"):
            standardised = residual / np.sqrt(design.family.variance(mean, trials, self.dispersion))
        if design.structure:
            standardised = design.structure.whiten(self.values.residual_values, standardised[None])[0]
        columns = {
            "observed": design.y,
            "marginal": trials * design.family.mean(self.linear_predictor),
            "fitted": trials * mean,
            "residual": residual,
            "standardised": standardised,
        }
        return pd.DataFrame(columns, index=design.index)

    def random_matrices(self, new: pd.DataFrame) -> list[np.ndarray]:
        """Each grouping's Z (rows, terms), for new rows without gaps."""
        blocks = [random_blocks(self.parsed)[grouping.name][1] for grouping in self.groupings]
        values = self.encoding.values(
            tuple(node for own in blocks for block in own for node in block.variables), new
        )
        return [random_matrix(own, self.encoding, values, len(new)) for own in blocks]

    def _predicted_effects(self, new: pd.DataFrame) -> np.ndarray:
        total = np.zeros(len(new))
        for grouping, (modes, _), z in zip(
            self.design.groupings, self.conditional, self.random_matrices(new), strict=True
        ):
            if set(grouping.columns) <= set(new.columns):
                labels = [
                    as_labels(evaluate(node, new)).astype("str")
                    for node in random_blocks(self.parsed)[grouping.name][0]
                ]
                levels = grouping.level_keys.get_indexer(pd.MultiIndex.from_arrays(labels))
                total += (np.vstack([modes, np.zeros(modes.shape[1])])[levels] * z).sum(axis=1)
        return total

    def predict(self, new: pd.DataFrame | None = None, random: bool = True) -> pd.Series:
        """The expected outcome (for the binomial, the probability) of each new row, or of the fit's own rows.

        A group that the fit saw gets its own random effects, unless `random` is false. One that it did not
        see, or whose column is absent, gets effects of zero. A gap in a predictor gives NaN.
        """
        mean = FAMILIES[self.family].mean
        if new is None:
            eta = self.conditional_predictor if random else self.linear_predictor
            return pd.Series(mean(eta), index=self.design.index, name=self.outcome)
        random = random and any(set(grouping.columns) <= set(new.columns) for grouping in self.groupings)
        complete = complete_rows(new, self.parsed.predictors if random else self.parsed.fixed_columns)
        eta = np.full(len(new), np.nan)
        if len(rows := new[complete]):
            eta[complete] = self.fixed_matrix(rows) @ self.coefficients + offset_of(
                self.parsed, rows, self.encoding
            )
            if random:
                eta[complete] += self._predicted_effects(rows)
        return pd.Series(mean(eta), index=new.index, name=self.outcome)

    def simulate(self, draws: int = 1, seed: int | np.random.Generator | None = None) -> np.ndarray:
        """New outcomes for the fit's rows, each with new random effects: an array (draws, rows)."""
        generator, outcomes = np.random.default_rng(seed), np.empty((draws, self.n))
        for outcome in outcomes:
            outcome[:] = draw_outcome(self.design, self.values, generator)
        return outcomes

    def summary(self) -> str:
        return summarise(self)

    def __repr__(self) -> str:
        return self.summary()
