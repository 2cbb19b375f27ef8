"""A study drawn from a stated design and true model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.model.design import Design, build_design
from mixladder.model.drawing import Parameters, draw_outcome
from mixladder.model.options import Options
from mixladder.seeds import generator as seeded
from mixladder.simulation.parameters import stated_parameters
from mixladder.simulation.scaffold import draw_scaffold
from mixladder.study.document import blaming
from mixladder.study.spec.simulate import Simulation
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.labels import is_number
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of

_LARGEST_LOG_MEAN = 25.0


@dataclass(frozen=True, eq=False)
class Simulated:
    table: pd.DataFrame  # the observed rows
    y: np.ndarray  # their outcome
    linear: np.ndarray  # their true Xβ plus offset
    design: Design  # of the rows that were drawn, with a stand-in for the outcome
    planned: np.ndarray  # each observed row's place among those
    parameters: Parameters

    def as_design(self, options: Options) -> Design | None:
        """The true model on these data, where that needs only the outcome to be put in."""
        design = self.design
        if len(self.y) < len(design.y) or np.ptp(self.y) == 0:
            return None
        return replace(design.with_outcome(self.y), options=options, table=self.table)


def true_options(simulation: Simulation) -> Options:
    return Options(
        family=simulation.family,
        residuals=simulation.residuals,
        variance_by=simulation.variance_by,
        subject=tuple(simulation.groups)[-1:],
        time=simulation.time or simulation.wave,
        visit=simulation.wave if simulation.time else None,
    )


def with_outcome(
    table: pd.DataFrame, names: tuple[str, ...], y: np.ndarray, trials: np.ndarray | float
) -> pd.DataFrame:
    """A second name is that of the failures."""
    table = table.copy(deep=False)
    for name, values in zip(names, (y, trials - y), strict=False):
        table[name] = values
    return table


def _trials(simulation: Simulation, table: pd.DataFrame) -> np.ndarray | float:
    if simulation.trials is None:
        return 1.0
    trials = evaluate(parse(simulation.trials), table)
    if not is_number(trials) or not ((trials >= 1) & (trials % 1 == 0)).all():
        raise MixladderError("trials must be a whole number of at least 1 in every row.")
    return trials.to_numpy(dtype=float)


def draw(simulation: Simulation, generator: np.random.Generator) -> Simulated:
    formula = parse_formula(simulation.formula)
    names = columns_of(formula.response)
    table, observed = draw_scaffold(simulation, generator)
    # Residual parameters are stated for the whole schedule, so with them the dropouts go after the draw.
    if not (simulation.residuals or simulation.variance_by or observed.all()):
        table, observed = table[observed].reset_index(drop=True), observed[observed]
    trials = _trials(simulation, table)
    # A design needs some outcome that its family can have, and that no predictor explains exactly.
    rows = np.arange(len(table))
    stand_in = generator.random(len(rows)) if simulation.family == "gaussian" else rows % 2.0
    design = build_design(formula, with_outcome(table, names, stand_in, trials), true_options(simulation))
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
    table = with_outcome(table, names, y, trials)
    if len(planned) < len(table):
        table = table.take(planned).reset_index(drop=True)
    return Simulated(table, y[planned], linear[planned], design, planned, parameters)


def draw_study(simulation: Simulation, seed: int) -> Simulated:
    """The data that a study with this seed analyses, the same in all of its analyses."""
    with blaming(("data", "simulate")):
        return draw(simulation, seeded(seed, "data"))
