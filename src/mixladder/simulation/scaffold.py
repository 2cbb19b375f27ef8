"""A simulated study before it has an outcome: its groups, waves and predictors, and who drops out."""

from functools import cache
from math import prod

import numpy as np
import pandas as pd

from mixladder.study.spec import ROW, SimulatedColumn, Simulation
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.parser import parse

type Columns = dict[str, np.ndarray | pd.api.extensions.ExtensionArray]


def _units(simulation: Simulation) -> dict[str, np.ndarray]:
    """Each row's group, wave and crossed group, numbered from 0. Nested groups are numbered throughout."""
    shape, rows = simulation.shape, np.arange(simulation.length)
    units = {}
    for axis, name in enumerate([*simulation.groups, *simulation.waves, *simulation.crossed]):
        running = rows // prod(shape[axis + 1 :])
        units[name] = running if name in simulation.groups else running % shape[axis]
    return units


def _allot(shares: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    """A choice for each unit in random order, with numbers as near to the shares as they can be."""
    places = (np.arange(count) + generator.random()) / count * shares.sum()
    return generator.permutation(np.searchsorted(shares.cumsum()[:-1], places, side="right"))


@cache
def _labels(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(levels))


def _drawn(
    predictor: SimulatedColumn, units: np.ndarray, generator: np.random.Generator
) -> np.ndarray | pd.Categorical:
    count = int(units[-1]) + 1
    if predictor.sd is not None:
        return generator.normal(predictor.mean, predictor.sd, count)[units]
    if predictor.uniform:
        return generator.uniform(min(predictor.uniform), max(predictor.uniform), count)[units]
    shares = np.array(predictor.shares or [1.0] * len(predictor.levels or predictor.values))
    chosen = _allot(shares, count, generator)[units]
    if predictor.levels:
        return pd.Categorical.from_codes(chosen, dtype=_labels(predictor.levels), validate=False)
    return np.array(predictor.values)[chosen]


def draw_scaffold(simulation: Simulation, generator: np.random.Generator) -> tuple[Columns, np.ndarray]:
    """The columns of every planned row, and whether each row is observed."""
    units = _units(simulation)
    columns: Columns = {
        name: np.array(simulation.waves[name])[codes] if name in simulation.waves else codes + 1
        for name, codes in units.items()
    }
    rows = np.arange(simulation.length)
    for name, predictor in simulation.predictors.items():
        if predictor.expression:
            columns[name] = evaluate(parse(predictor.expression), pd.DataFrame(columns, index=rows)).array
        else:
            columns[name] = _drawn(
                predictor, rows if predictor.per == ROW else units[predictor.per], generator
            )
    observed = np.ones(len(rows), bool)
    if simulation.dropout and simulation.wave:
        subjects = units[[*simulation.groups][-1]]
        attended = generator.geometric(simulation.dropout, subjects[-1] + 1)
        observed = units[simulation.wave] < attended[subjects]
    return columns, observed
