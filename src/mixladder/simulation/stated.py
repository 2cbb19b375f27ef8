"""A study drawn from a stated design and true model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.model.design import Design, build_design
from mixladder.model.drawing import Parameters, draw_outcome
from mixladder.model.options import Options
from mixladder.seeds import generator as seeded
from mixladder.simulation.parameters import stated_parameters
from mixladder.simulation.scaffold import Columns, draw_scaffold
from mixladder.study.document import blaming
from mixladder.study.spec.simulate import Simulation
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.labels import is_number
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Node, columns_of

_LARGEST_LOG_MEAN = 25.0


@dataclass(frozen=True, eq=False)
class Simulated:
    """Tables are slow to change, so the outcome goes into one only on request."""

    design: Design  # of the rows that were drawn, with a stand-in for the outcome
    planned: np.ndarray  # each observed row's place among those
    y: np.ndarray  # the observed rows' outcome
    linear: np.ndarray  # their true Xβ plus offset
    parameters: Parameters

    @cached_property
    def table(self) -> pd.DataFrame:
        """The observed rows."""
        design = self.design
        trials = np.broadcast_to(design.response.trials, len(design.y))[self.planned]
        table = design.table.take(self.planned).reset_index(drop=True)
        for name, values in outcome_columns(design.formula.response, self.y, trials).items():
            table[name] = values
        return table

    def as_design(self, options: Options) -> Design | None:
        """The true model on these data, where that needs only the outcome to be put in."""
        if len(self.y) < len(self.design.y):
            return None
        return replace(self.design.with_outcome(self.y), options=options)


def true_options(simulation: Simulation) -> Options:
    return Options(
        family=simulation.family,
        residuals=simulation.residuals,
        variance_by=simulation.variance_by,
        subject=tuple(simulation.groups)[-1:],
        time=simulation.time or simulation.wave,
        visit=simulation.wave if simulation.time else None,
    )


def outcome_columns(response: Node, y: np.ndarray, trials: np.ndarray | float) -> dict[str, np.ndarray]:
    """A response's second column is that of the failures."""
    return dict(zip(columns_of(response), (y, trials - y), strict=False))


def stand_in(family: str | None, trials: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """A design needs some outcome that its family can have, and that no predictor explains exactly."""
    if family == "gaussian":
        return generator.random(len(trials))
    return np.minimum(np.arange(len(trials)) % 2.0, trials)


def _trials(simulation: Simulation, columns: Columns, rows: np.ndarray) -> np.ndarray | float:
    if simulation.trials is None:
        return 1.0
    trials = evaluate(parse(simulation.trials), pd.DataFrame(columns, index=rows))
    if not is_number(trials) or not ((trials >= 1) & (trials % 1 == 0)).all():
        raise MixladderError("trials must be a whole number of at least 1 in every row.")
    return trials.to_numpy(dtype=float)


def draw(simulation: Simulation, generator: np.random.Generator) -> Simulated:
    formula = parse_formula(simulation.formula)
    columns, observed = draw_scaffold(simulation, generator)
    # Residual parameters are stated for the whole schedule, so with them the dropouts go after the draw.
    if not (simulation.residuals or simulation.variance_by or observed.all()):
        columns, observed = {name: each[observed] for name, each in columns.items()}, observed[observed]
    rows = np.arange(len(observed))
    trials = np.broadcast_to(_trials(simulation, columns, rows), len(rows))
    columns |= outcome_columns(formula.response, stand_in(simulation.family, trials, generator), trials)
    design = build_design(formula, pd.DataFrame(columns, copy=False), true_options(simulation))
    if not design.used.all():
        raise MixladderError("a predictor's expression leaves some rows with no value. Give each row one.")
    parameters = stated_parameters(design, simulation)
    linear = design.x @ parameters.coefficients + design.offset
    if design.family.ratio == "rate ratio" and linear.max() > _LARGEST_LOG_MEAN:
        raise MixladderError(
            f"the expected count reaches exp({linear.max():.4g}). State the fixed effects and any offset "
            "as logarithms."
        )
    y, planned = draw_outcome(design, parameters, generator), np.flatnonzero(observed)
    return Simulated(design, planned, y[planned], linear[planned], parameters)


def draw_study(simulation: Simulation, seed: int) -> Simulated:
    """The data that a study with this seed analyses, the same in all of its analyses."""
    with blaming(("data", "simulate")):
        return draw(simulation, seeded(seed, "data"))
