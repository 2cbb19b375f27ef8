"""The truth behind simulated data; and power, with its replicates shared among jobs."""

from collections.abc import Iterator
from math import ceil
from typing import cast

from msgspec import Struct

from mixladder.steps import NoSettings, Step, Task, figures, tables, working
from mixladder.study.plan import model_names, primary_model
from mixladder.study.spec import Power, Simulation, Study

_FITS_A_JOB, _FEWEST_JOBS, _MOST_JOBS = 1000, 2, 64


class TruthSettings(Struct, frozen=True):
    simulation: Simulation
    seed: int
    models: tuple[str, ...]


class PowerSettings(Struct, frozen=True):
    power: Power
    truth: Simulation | str  # a fitted model goes by its name
    method: str
    degrees_of_freedom: str
    parts: int


class ReplicateSettings(Struct, frozen=True):
    plan: PowerSettings
    seed: int
    part: int  # from 0


def part_name(part: int, parts: int) -> str:
    return f"{part + 1}-of-{parts}"


def _truth(study: Study) -> Iterator[Task]:
    if study.data.simulate:
        yield Task(
            TruthSettings(study.data.simulate, study.seed, model_names(study)), models=model_names(study)
        )


def _power(study: Study) -> Iterator[Task]:
    if power := study.power:
        truth = power.model or study.data.simulate or primary_model(study)
        method = next((model.method for model in study.models if model.name == truth), study.method)
        fits = len(power.sizes) * power.replicates
        parts = min(fits, power.jobs or min(max(ceil(fits / _FITS_A_JOB), _FEWEST_JOBS), _MOST_JOBS))
        settings = PowerSettings(power, truth, method, study.degrees_of_freedom, parts)
        yield Task(settings, models=(truth,) if isinstance(truth, str) else (), needs=("power_replicates",))


def _replicates(study: Study) -> Iterator[Task]:
    for task in _power(study):
        plan = cast(PowerSettings, task.settings)
        for part in range(plan.parts):
            yield Task(ReplicateSettings(plan, study.seed, part), part_name(part, plan.parts), task.models)


STEPS = (
    Step(
        "truth",
        "Comparing the estimates with the truth",
        "mixladder.simulation.truth:compare_with_truth",
        _truth,
        tables("truth"),
    ),
    Step(
        "power_replicates",
        "Simulating and fitting replicates, part {part}",
        "mixladder.simulation.power:fit_replicates",
        _replicates,
        {"power_replicates": "power/replicates_{part}.parquet"},
    ),
    Step(
        "power",
        "Working out the power",
        "mixladder.simulation.power:sum_up",
        _power,
        tables("power", "power_answers") | working("power_concerns"),
        check="mixladder.simulation.power:check_plan",
    ),
    Step(
        "draw_power",
        "Drawing the power",
        "mixladder.report.figures.simulation:draw",
        lambda study: [Task(NoSettings(), needs=("power",)) for _ in _power(study)],
        figures("power"),
    ),
)
