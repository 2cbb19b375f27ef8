"""What the replicates of a power analysis are drawn from: a stated simulation, or a fitted model."""

from abc import ABC, abstractmethod
from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.fitting.fit import Fit
from mixladder.model.design import build_design
from mixladder.model.drawing import linear_predictors
from mixladder.model.groupings import is_nested, level_codes
from mixladder.seeds import generator as seeded
from mixladder.simulation import stated
from mixladder.simulation.parameters import respelt, spelt_as, time_unit
from mixladder.simulation.stated import Simulated, TruePart
from mixladder.study.model_spec import ModelSpec, checked_family
from mixladder.study.spec import MOST_ROWS, ROWS, Power, Simulation
from mixladder.syntax.formula import Formula, parse_formula
from mixladder.syntax.tree import Call, Name, Node


class Population(ABC):
    formula: Formula  # the true model
    spec: ModelSpec
    response: Node  # where a drawn table holds the outcome
    unit: str  # what a size counts

    @property
    def is_linear(self) -> bool:
        return checked_family(self.spec).exact

    @property
    def counted(self) -> str:
        """What a size is a number of, in words."""
        if self.spec.time and set(self.spec.subject) == set(self.unit.split(":")):
            return "subjects"
        return ROWS if self.unit == ROWS else f"levels of {self.unit}"

    @abstractmethod
    def rows(self, size: int) -> float:
        """About how many rows a study of this size has."""

    @abstractmethod
    def draw(self, size: int, generator: np.random.Generator) -> Simulated: ...


def _chosen_unit(asked: str | None, units: list[str]) -> str:
    if asked is not None and asked not in units:
        raise MixladderError(
            f'of is "{asked}", but must be {" or ".join(units)}.{did_you_mean(asked, units)}'
        )
    return asked or units[0]


class Stated(Population):
    def __init__(self, simulation: Simulation, power: Power, degrees_of_freedom: str) -> None:
        fixed = simulation.fixed
        if power.fixed:
            terms = stated.draw_study(simulation, 0).design.terms[bool(simulation.thresholds) :]
            fixed = respelt("fixed", fixed, terms) | respelt("fixed", power.fixed, terms)
        self.simulation = msgspec.structs.replace(simulation, fixed=fixed)
        self.formula = parse_formula(simulation.formula)
        self.response = self.formula.response
        self.spec = msgspec.structs.replace(simulation.spec, degrees_of_freedom=degrees_of_freedom)
        self.unit = _chosen_unit(power.of, [*simulation.groups, *simulation.crossed, ROWS])

    @property
    def counted(self) -> str:
        groups = [*self.simulation.groups]
        if self.unit in groups[1:]:
            return f"{super().counted} in each {groups[groups.index(self.unit) - 1]}"
        return super().counted + " for each combination" * bool(groups and self.unit == ROWS)

    def _resized(self, size: int) -> Simulation:
        for part in ("groups", "crossed"):
            if self.unit in (counts := getattr(self.simulation, part)):
                return msgspec.structs.replace(self.simulation, **{part: counts | {self.unit: size}})
        return msgspec.structs.replace(self.simulation, rows=size)

    def rows(self, size: int) -> float:
        return self._resized(size).length

    def draw(self, size: int, generator: np.random.Generator) -> Simulated:
        return stated.draw(self._resized(size), generator)


class Fitted(Population):
    """New studies reuse the predictors and visits of the fit's own units, each as nearly equally often as can be."""

    def __init__(self, fit: Fit, power: Power) -> None:
        fit.require_usable("the true model")
        design = fit.design
        self.fit, self.formula = fit, fit.parsed
        self.spec = msgspec.structs.replace(fit.spec, family=fit.family, keep=None)
        # The outcome may be an expression, such as log(y), so draws go in columns of their own.
        self.response = Name(".outcome")
        if design.family.has_trials:
            self.response = Call("cbind", (Name(".successes"), Name(".failures")))
        chosen = respelt("fixed", power.fixed, fit.terms)
        coefficients = np.array([chosen.get(*pair) for pair in zip(fit.terms, fit.coefficients, strict=True)])
        self.linear = linear_predictors(design.centred, fit.centred.values)
        self.linear["mean"] += design.x @ (coefficients - fit.coefficients)
        ordering = (fit.spec.time,) if fit.spec.time in design.table else ()
        self.table = design.table[[*dict.fromkeys(self.formula.columns + fit.spec.columns + ordering)]]

        levels = {
            grouping.name: (grouping.columns, grouping.codes)
            for part in design.predictors.values()
            for grouping in part.groupings
        }
        if fit.spec.residuals and (subject := fit.spec.subject):
            codes = level_codes(tuple(self.table[name] for name in subject))[0]
            levels.setdefault(":".join(subject), (subject, codes))
        levels = levels or {ROWS: ((), np.arange(fit.n))}
        finest = max((codes for _, codes in levels.values()), key=np.max)
        outermost_first = sorted(
            levels, key=lambda k: (not is_nested(finest, levels[k][1]), levels[k][1].max())
        )
        self.unit = _chosen_unit(power.of, outermost_first)
        units = levels[self.unit][1]
        self.order, self.sizes = np.argsort(units, kind="stable"), np.bincount(units)

        # Each copy of a unit, and each group inside it, is a new group. Those outside it stay as they are.
        inside = [columns for columns, codes in levels.values() if is_nested(codes, units)]
        outside = {name for columns, _ in levels.values() if columns not in inside for name in columns}
        outside |= {name for part in design.predictors.values() for name in part.formula.predictors}
        outside.add(fit.spec.variance_by or "")
        if any(columns and set(columns) <= outside for columns in inside):
            raise MixladderError(f"the number of {self.unit} cannot vary, since other terms use its columns.")
        self.renamed = {
            name: pd.factorize(self.table[name])[0]
            for columns in inside
            for name in columns
            if name not in outside
        }

    def rows(self, size: int) -> float:
        return float(size * self.sizes.mean())

    def _resampled(self, size: int, generator: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        units = np.resize(generator.permutation(len(self.sizes)), size)
        sizes, starts = self.sizes[units], (self.sizes.cumsum() - self.sizes)[units]
        copies = np.repeat(np.arange(size), sizes)
        rows = self.order[np.arange(len(copies)) + (starts - sizes.cumsum() + sizes)[copies]]
        table = self.table.take(rows).reset_index(drop=True)
        for name, codes in self.renamed.items():
            table[name] = copies * len(codes) + codes[rows]
        return table, rows

    def draw(self, size: int, generator: np.random.Generator) -> Simulated:
        fit, (table, rows) = self.fit.centred, self._resampled(size, generator)
        source = fit.design
        designs = stated.part_designs(
            replace(self.formula, response=self.response), table, self.spec, generator
        )
        structure, values = designs["mean"].structure, fit.values.residual_values.copy()
        if structure and structure.count != len(values):
            raise MixladderError(
                "a visit or a group of the residual structure is absent from so small a study."
            )
        values[:1] **= time_unit(structure) / time_unit(source.structure)
        parts = {}
        for name, part in source.predictors.items():
            # The fit's own columns, since one such as poly(x, 2) would be scaled anew on these rows.
            codes = {grouping.name: grouping for grouping in designs[name].groupings}
            groupings = tuple(replace(codes[each.name], z=each.z[rows]) for each in part.groupings)
            parts[name] = TruePart(self.linear[name][rows], groupings)
        parameters, response = replace(fit.values, residual_values=values), source.response.rows(rows)
        return stated.with_outcome(designs["mean"], self.response, response, parts, parameters, generator)


def analysis_formula(population: Population, power: Power) -> Formula:
    formula = parse_formula(power.formula) if power.formula else population.formula
    if formula.response != population.formula.response:
        raise MixladderError(f"formula must have the true model's outcome, {population.formula.response}.")
    return replace(formula, response=population.response)


def analysed_terms(population: Population, power: Power) -> tuple[str, ...]:
    """The fixed effects that are tested. Drawing the largest study to find them also checks the plan."""
    size = power.sizes[-1]
    if (rows := population.rows(size)) > MOST_ROWS:
        raise MixladderError(f"a size of {size:,} gives {rows:,.0f} rows, and the limit is {MOST_ROWS:,}.")
    formula = analysis_formula(population, power)
    table = population.draw(size, seeded(0, "plan")).table
    if absent := [name for name in formula.columns if name not in table]:
        raise MixladderError(f"formula uses {listing(absent)}, which the simulated studies do not have.")
    terms = build_design(formula, table, population.spec).terms
    spelt_as("terms", power.terms, terms)
    return terms
