"""A fitted model with its data: random effects, residuals, predictions and simulations."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.families import Given
from mixladder.fitting.estimates import Estimates, in_part
from mixladder.fitting.summary import summarise
from mixladder.model.basis import independent
from mixladder.model.design import Design, build_design, complete_rows, offset_of
from mixladder.model.drawing import draw_outcome, given_at, linear_predictors, row_effects
from mixladder.model.encoding import INTERCEPT
from mixladder.model.groupings import random_blocks, random_matrix
from mixladder.study.model_spec import model_spec
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.labels import as_labels


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Estimates):
    source: Design | pd.DataFrame | None = None

    @cached_property
    def design(self) -> Design:
        if self.source is None:
            raise MixladderError("This fit was opened without its data, which that needs.")
        if isinstance(self.source, Design):
            return self.source
        design = build_design(
            self.parsed, self.source, self.spec, (self.from_middle or self).encoding.origins
        )
        return design if self.from_middle else design.centred

    @cached_property
    def _centred(self) -> Self:
        assert self.from_middle
        source = self.source.centred if isinstance(self.source, Design) else self.source
        return replace(self, **self.from_middle.stored, source=source)

    @property
    def centred(self) -> Self:
        """The same fit with numbers that are far from zero measured from their middle; mostly the fit itself.

        Its matrices can be averaged and multiplied without loss. `uncentring` takes its coefficients to these.
        """
        return self._centred if self.from_middle else self

    @cached_property
    def conditionals(self) -> dict[str, list[tuple[np.ndarray, np.ndarray]]]:
        """By part and grouping, the effects' modes (levels, terms) and covariances (levels, terms, terms)."""
        from mixladder.engines.likelihoods import conditional_effects  # numba is slow to import

        if not self.from_middle:
            return conditional_effects(self.design, self.values)
        return {
            name: [
                (modes @ b.T, b @ spread @ b.T)
                for (modes, spread), b in zip(
                    self.centred.conditionals[name],
                    part.random_uncentring(self.centred.encoding),
                    strict=True,
                )
            ]
            for name, part in self.predictors.items()
        }

    @property
    def conditional(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return self.conditionals["mean"]

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        """A row for each level and term: group, level, term, estimate and conditional_sd."""
        parts = [
            pd.DataFrame(
                {"group": in_part(grouping.name, name), "level": grouping.levels, "term": term}
            ).assign(estimate=modes[:, j], conditional_sd=np.sqrt(np.abs(spread[:, j, j])))
            for name, part in self.design.predictors.items()
            for grouping, (modes, spread) in zip(part.groupings, self.conditionals[name], strict=True)
            for j, term in enumerate(grouping.terms)
        ]
        empty = pd.DataFrame(columns=["group", "level", "term", "estimate", "conditional_sd"])
        return pd.concat(parts, ignore_index=True) if parts else empty

    def random_matrices(self, new: pd.DataFrame, part: str = "mean") -> list[np.ndarray]:
        """Each grouping's Z (rows, terms), for new rows without gaps."""
        own = self.predictors[part]
        blocks = random_blocks(own.parsed)
        return [random_matrix(blocks[grouping.name][1], self.encoding, new) for grouping in own.groupings]

    def _predicted_effects(self, new: pd.DataFrame, part: str) -> np.ndarray:
        total, own = np.zeros(len(new)), self.design.predictors[part]
        for grouping, (modes, _), z in zip(
            own.groupings, self.conditionals[part], self.random_matrices(new, part), strict=True
        ):
            if set(grouping.columns) <= set(new.columns):
                variables = random_blocks(own.formula)[grouping.name][0]
                labels = [as_labels(evaluate(node, new)).astype("str") for node in variables]
                levels = grouping.level_keys.get_indexer(pd.MultiIndex.from_arrays(labels))
                total += (np.vstack([modes, np.zeros(modes.shape[1])])[levels] * z).sum(axis=1)
        return total

    def _as_analysed(self, new: pd.DataFrame, random: bool) -> pd.DataFrame:
        """New rows in the columns that the model saw."""
        return new

    def _new_predictor(self, new: pd.DataFrame, part: str, random: bool) -> np.ndarray:
        own = self.predictors[part]
        random = random and any(set(grouping.columns) <= set(new.columns) for grouping in own.groupings)
        complete = complete_rows(new, own.parsed.predictors if random else own.parsed.fixed_columns)
        eta = np.full(len(new), np.nan)
        if len(rows := new[complete]):
            offset = offset_of(own.parsed, rows, self.encoding)
            eta[complete] = self.fixed_matrix(rows, part) @ own.coefficients + offset
            if random:
                eta[complete] += self._predicted_effects(rows, part)
        return eta

    @np.errstate(all="ignore")
    def linear_predictors(
        self, new: pd.DataFrame | None = None, random: bool = True
    ) -> dict[str, np.ndarray]:
        """By part, for new rows or the fit's own; with the predicted random effects unless `random` is false."""
        if self.from_middle:
            etas = self.centred.linear_predictors(new, random)
            if self.categories:  # The thresholds move with the origin.
                etas["mean"] += self.threshold_values[0] - self.centred.threshold_values[0]
            return etas
        if new is not None:
            rows = self._as_analysed(new, random)
            return {name: self._new_predictor(rows, name, random) for name in self.predictors}
        etas = linear_predictors(self.design, self.values)
        for name, part in self.design.predictors.items() if random else ():
            etas[name] += row_effects(part.groupings, [modes for modes, _ in self.conditionals[name]])
        return etas

    @cached_property
    def linear_predictor(self) -> np.ndarray:
        """Xβ plus the offset, for the rows of the fit."""
        return self.linear_predictors(random=False)["mean"]

    @cached_property
    def conditional_predictor(self) -> np.ndarray:
        """The mean's linear predictor with the predicted random effects."""
        return self.linear_predictors()["mean"]

    def given(self, new: pd.DataFrame | None = None, random: bool = True) -> Given:
        """What fixes each row's distribution, for `family_object`. A new row is one trial, and is not censored."""
        own = self.centred
        etas = own.linear_predictors(new, random)
        return given_at(own.design, etas, own.values) if new is None else own.values.given(etas)

    def _index(self, new: pd.DataFrame | None) -> pd.Index:
        return (self.centred.design if new is None else new).index

    @np.errstate(all="ignore")
    def predict(self, new: pd.DataFrame | None = None, random: bool = True) -> pd.Series:
        """The expected outcome of each new row, or of the fit's own rows.

        For the binomial it is the probability, and for an ordered outcome the expected category, counted from 1.
        A group that the fit saw gets its own random effects, unless `random` is false. One that it did not
        see, or whose column is absent, gets effects of zero. A gap in a predictor gives NaN.
        """
        mean = self.family_object.mean(self.given(new, random)) + bool(self.categories)
        return pd.Series(mean, index=self._index(new), name=self.outcome)

    @np.errstate(all="ignore")
    def probabilities(self, new: pd.DataFrame | None = None, random: bool = True) -> pd.DataFrame:
        """As `predict`, the chance of each of an ordered outcome's categories."""
        if not self.categories:
            raise MixladderError(
                f"{self.outcome} is {self.family_object.title}, and has no categories. Use predict."
            )
        family: Any = self.family_object
        return pd.DataFrame(family.probabilities(self.given(new, random)), self._index(new), self.categories)

    @cached_property
    @np.errstate(all="ignore")
    def residuals(self) -> pd.DataFrame:
        """By row, on the outcome's scale: observed, marginal (the fixed effects alone), fitted and residual.

        `standardised` is the residual over its standard deviation, and whitened where there is a structure.
        """
        design, given, first = self.centred.design, self.given(), bool(self.categories)
        fitted, marginal = (
            given.trials * design.family.mean(each) for each in (given, self.given(random=False))
        )
        standardised = (design.y - fitted) / np.sqrt(design.family.variance(given))
        if design.structure:
            standardised = design.structure.whiten(self.values.residual_values, standardised[None])[0]
        columns = {
            "observed": design.y + first,
            "marginal": marginal + first,
            "fitted": fitted + first,
            "residual": design.y - fitted,
            "standardised": standardised,
        }
        return pd.DataFrame(columns, index=design.index)

    @np.errstate(all="ignore")
    def simulate(self, draws: int = 1, seed: int | np.random.Generator | None = None) -> np.ndarray:
        """New outcomes for the fit's rows, each with new random effects: an array (draws, rows).

        An ordered outcome is a position in `categories`, from 0.
        """
        generator, outcomes = np.random.default_rng(seed), np.empty((draws, self.n))
        for outcome in outcomes:
            outcome[:] = draw_outcome(self.centred.design, self.centred.values, generator)
        return outcomes

    def summary(self) -> str:
        return summarise(self)

    def __repr__(self) -> str:
        return self.summary()

    def _rebuilt(self, data: pd.DataFrame | None, formula: str | None, changes: dict[str, Any]) -> Design:
        parsed = parse_formula(formula or self.formula)
        family = self.family if parsed.response == self.parsed.response else self.spec.family
        current = msgspec.structs.asdict(self.spec) | {"family": family}
        if changes.keys() & {"time", "visit"}:
            current["schedule"] = ()
        wanted = current | changes
        # A stored fit may have these in forms that `fit` does not take.
        unchecked = {name: wanted.pop(name) for name in {"keep", "schedule"} | {"residuals"} - changes.keys()}
        spec = msgspec.structs.replace(model_spec(**wanted), **unchecked)
        # A centred fit keeps its origins, so that the two fits' coefficients compare.
        origins = None if formula else self.encoding.origins or None
        design = build_design(parsed, self.design.table if data is None else data, spec, origins)
        if data is None:  # so that fits of the same rows can be told to be so
            used = self.design.used.copy()
            used[self.design.used] = design.used
            design = design.changed(lambda each: replace(each, used=used))
        return design.centred if self.encoding.origins else design

    def refit(
        self,
        data: pd.DataFrame | None = None,
        *,
        formula: str | None = None,
        outcome: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        method: str | None = None,
        **changes: Any,
    ) -> Fit:
        """The model fitted again, on other data or with another formula or other fields of its spec.

        `outcome` replaces its rows' outcome, and is coded as `simulate` codes it. `rows` keeps those at some
        positions, with every column meaning what it did in the whole.
        """
        from mixladder.fitting.solving import fit_design

        as_it_is = data is None and not formula and not changes
        design = self.design if as_it_is else self._rebuilt(data, formula, changes)
        if outcome is not None:
            design = design.with_outcome(np.asarray(outcome, dtype=float))
        if rows is not None:
            design = design.rows(rows)
            design = design.with_outcome(design.y) if self.categories else design
            for part in design.centred.predictors.values():
                kept = independent(part.upper[:-1, :-1], centred=INTERCEPT in part.terms)[0]
                if lost := [term for j, term in enumerate(part.terms) if j not in kept]:
                    raise MixladderError(f"{lost[0]} cannot be estimated from those rows.")
        return fit_design(design, (method or self.method,), near=self)[0]
