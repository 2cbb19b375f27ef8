"""A study drawn from a stated design and true model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.families.links import LOG
from mixladder.model.design import Design, build_design
from mixladder.model.drawing import Parameters, draw_effects, draw_given_predictor, row_effects
from mixladder.model.groupings import Grouping
from mixladder.model.response import Response
from mixladder.seeds import generator as seeded
from mixladder.simulation.parameters import PART_OF_KEY, stated_parameters
from mixladder.simulation.scaffold import draw_scaffold
from mixladder.study.document import blaming
from mixladder.study.model_spec import Censoring, ModelSpec, checked_family
from mixladder.study.spec import Simulation
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.formula import Formula, parse_formula
from mixladder.syntax.labels import is_number
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Name, Node, columns_of

_LARGEST_LOG_MEAN = 25.0
_GAUSSIAN = ModelSpec(family="gaussian")


class TruePart(NamedTuple):
    linear: np.ndarray  # Xβ plus the offset
    groupings: tuple[Grouping, ...]


@dataclass(frozen=True, eq=False)
class Simulated:
    """Tables are slow to change, so the outcome goes into one only on request."""

    design: Design  # the mean's, from `part_designs`
    outcome: Node
    response: Response
    parts: Mapping[str, TruePart]
    parameters: Parameters
    planned: np.ndarray  # each observed row's place among those that were drawn

    @property
    def y(self) -> np.ndarray:
        """The observed rows' outcome."""
        return self.response.y[self.planned]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The observed rows."""
        table, response = self.design.table.take(self.planned).reset_index(drop=True), self.response
        columns = response.y + response.family.ordered, response.trials - response.y
        for name, values in zip(columns_of(self.outcome), columns, strict=False):
            table[name] = values[self.planned]
        return table

    def as_design(self, spec: ModelSpec) -> Design | None:
        """The true model on these data, where that needs only the outcome to be put in."""
        if len(self.planned) < len(self.design.y) or not self.response.family.exact:
            return None
        return self.design.with_outcome(self.y).changed(lambda design: replace(design, spec=spec))


def part_designs(
    formula: Formula, table: pd.DataFrame, spec: ModelSpec, generator: np.random.Generator
) -> dict[str, Design]:
    """The columns of each linear predictor, as a Gaussian model of noise: there is no outcome yet."""
    family, outcome = checked_family(spec), Name(columns_of(formula.response)[0])
    table[outcome.name] = (generator if family.normal else seeded(0, "noise")).random(len(table))
    formulas = {"mean": formula} | {PART_OF_KEY[key]: part for key, part in spec.parts.items()}
    own = spec if family.exact else _GAUSSIAN
    return {
        name: build_design(replace(each, response=outcome), table, own) for name, each in formulas.items()
    }


def with_outcome(
    design: Design,
    outcome: Node,
    response: Response,
    parts: Mapping[str, TruePart],
    parameters: Parameters,
    generator: np.random.Generator,
) -> Simulated:
    """Draws new random effects, and then values for a response of which all else is known."""
    etas = {}
    for name, (linear, groupings) in parts.items():
        effects = draw_effects(groupings, parameters.predictors[name].random_covariances, generator)
        etas[name] = linear + row_effects(groupings, effects)
    y = draw_given_predictor(replace(design, response=response), etas, parameters, generator)
    return Simulated(design, outcome, replace(response, y=y), parts, parameters, np.arange(len(y)))


def _trials(simulation: Simulation, table: pd.DataFrame) -> np.ndarray | float:
    if simulation.trials is None:
        return 1.0
    trials = evaluate(parse(simulation.trials), table)
    if not is_number(trials) or not ((trials >= 1) & (trials % 1 == 0)).all():
        raise MixladderError("trials must be a whole number of at least 1 in every row.")
    return trials.to_numpy(dtype=float)


def _limit(stated: float | str | None, table: pd.DataFrame, absent: float) -> np.ndarray | float:
    if not isinstance(stated, str):
        return absent if stated is None else stated
    if not is_number(table[stated]):
        raise MixladderError(f"censored needs numbers, and {stated} holds labels.")
    return table[stated].to_numpy(dtype=float)


def draw(simulation: Simulation, generator: np.random.Generator) -> Simulated:
    formula, spec, limits = (
        parse_formula(simulation.formula),
        simulation.spec,
        simulation.censored or Censoring(),
    )
    columns, observed = draw_scaffold(simulation, generator)
    # Residual parameters are stated for the whole schedule, so with them the dropouts go after the draw.
    if not (simulation.residuals or simulation.variance_by or observed.all()):
        columns, observed = {name: each[observed] for name, each in columns.items()}, observed[observed]
    table = pd.DataFrame(columns, index=pd.RangeIndex(len(observed)), copy=False)
    response = Response(
        checked_family(spec),
        np.empty(0),
        _trials(simulation, table),
        below=_limit(limits.below, table, -np.inf),
        above=_limit(limits.above, table, np.inf),
    )
    designs = part_designs(formula, table, spec, generator)
    if not all(design.used.all() for design in designs.values()):
        raise MixladderError("a predictor's expression leaves some rows with no value. Give each row one.")
    parameters = stated_parameters(designs, simulation)
    parts = {
        name: TruePart(design.x @ parameters.predictors[name].coefficients + design.offset, design.groupings)
        for name, design in designs.items()
    }
    if response.family.link is LOG and (largest := parts["mean"].linear.max()) > _LARGEST_LOG_MEAN:
        raise MixladderError(
            f"the expected {'count' if response.family.counts else 'value'} reaches exp({largest:.4g}). "
            "State the fixed effects and any offset as logarithms."
        )
    drawn = with_outcome(designs["mean"], formula.response, response, parts, parameters, generator)
    return replace(drawn, planned=np.flatnonzero(observed))


def draw_study(simulation: Simulation, seed: int) -> Simulated:
    """The data that a study with this seed analyses, the same in all of its analyses."""
    with blaming(("data", "simulate")):
        return draw(simulation, seeded(seed, "data"))
