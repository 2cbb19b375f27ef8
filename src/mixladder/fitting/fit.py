"""A fitted model with its data: random effects, residuals, predictions and simulations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.estimation.system import System
from mixladder.fitting.estimates import Estimates
from mixladder.fitting.summary import summarise
from mixladder.model.design import Design, build_design, complete_rows, model_variables, offset_of
from mixladder.model.drawing import draw_effects, row_effects
from mixladder.model.groupings import random_blocks, random_matrix
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.labels import as_labels


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Estimates):
    source: Design | pd.DataFrame | None = None
    keep: str | None = None  # the condition on the rows of a source that is a table

    @cached_property
    def design(self) -> Design:
        if self.source is None:
            raise MixladderError("This fit was opened without its data, which that needs.")
        return self.source if isinstance(self.source, Design) else build_design(self.parsed, self.source, self.keep)

    @property
    def random_covariances(self) -> list[np.ndarray]:
        return [np.array(grouping.covariance) for grouping in self.groupings]

    @cached_property
    def linear_predictor(self) -> np.ndarray:
        """Xβ plus the offset, for the rows of the fit."""
        return self.design.x @ self.coefficients + self.design.offset

    @cached_property
    def conditional(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each grouping, its effects' modes (levels, terms) and covariances (levels, terms, terms)."""
        system = System(self.design.groupings, self.n, 1)
        system.shared[0] = self.design.y - self.linear_predictor
        system.accumulate()
        theta = system.theta([covariance / self.sigma**2 for covariance in self.random_covariances])
        system.eliminate(theta)
        covariances = [self.sigma**2 * relative for relative in system.conditional_covariances(theta)]
        return list(zip(system.modes(theta), covariances, strict=True))

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        """A row for each level and term: group, level, term, estimate and conditional_sd."""
        columns = ["group", "level", "term", "estimate", "conditional_sd"]
        parts = [
            pd.DataFrame(
                dict(
                    zip(
                        columns,
                        [grouping.name, grouping.levels, term, modes[:, j], np.sqrt(np.abs(spread[:, j, j]))],
                        strict=True,
                    )
                )
            )
            for grouping, (modes, spread) in zip(self.design.groupings, self.conditional, strict=True)
            for j, term in enumerate(grouping.terms)
        ]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """By row: observed, marginal (the fixed effects alone), fitted, residual and standardised."""
        design = self.design
        fitted = self.linear_predictor + row_effects(
            design.groupings, [modes for modes, _ in self.conditional]
        )
        residual = design.y - fitted
        columns = {
            "observed": design.y,
            "marginal": self.linear_predictor,
            "fitted": fitted,
            "residual": residual,
        }
        return pd.DataFrame({**columns, "standardised": residual / self.sigma}, index=design.index)

    def _predicted_effects(self, new: pd.DataFrame) -> np.ndarray:
        total = np.zeros(len(new))
        values = self.encoding.values(model_variables(self.parsed), new)
        for grouping, (modes, _) in zip(self.design.groupings, self.conditional, strict=True):
            group, blocks = random_blocks(self.parsed)[grouping.name]
            if set(grouping.columns) <= set(new.columns):
                keys = pd.MultiIndex.from_arrays(
                    [as_labels(evaluate(node, new)).astype("str") for node in group]
                )
                known = np.vstack([modes, np.zeros(modes.shape[1])])[grouping.level_keys.get_indexer(keys)]
                total += (known * random_matrix(blocks, self.encoding, values, len(new))).sum(axis=1)
        return total

    def predict(self, new: pd.DataFrame | None = None, random: bool = True) -> pd.Series:
        """The expected outcome of each new row, or of the fit's own rows.

        A group that the fit saw gets its own random effects, unless `random` is false. One that it did not
        see, or whose column is absent, gets the population's prediction. A gap in a predictor gives NaN.
        """
        if new is None:
            return self.residuals["fitted" if random else "marginal"].rename(self.outcome)
        random = random and any(set(grouping.columns) <= set(new.columns) for grouping in self.groupings)
        formula = self.parsed
        complete = complete_rows(new, formula.predictors if random else formula.fixed_columns)
        predicted = np.full(len(new), np.nan)
        if len(rows := new[complete]):
            predicted[complete] = self.fixed_matrix(rows) @ self.coefficients + offset_of(
                formula, rows, self.encoding
            )
            if random:
                predicted[complete] += self._predicted_effects(rows)
        return pd.Series(predicted, index=new.index, name=self.outcome)

    def simulate(self, draws: int = 1, seed: int | np.random.Generator | None = None) -> np.ndarray:
        """New outcomes for the fit's rows, each with new random effects: an array (draws, rows)."""
        generator, groupings = np.random.default_rng(seed), self.design.groupings
        outcomes = np.empty((draws, self.n))
        for outcome in outcomes:
            effects = row_effects(groupings, draw_effects(groupings, self.random_covariances, generator))
            outcome[:] = generator.normal(self.linear_predictor + effects, self.sigma)
        return outcomes

    def summary(self) -> str:
        return summarise(self)

    def __repr__(self) -> str:
        return self.summary()
