"""The steps that check each model's residuals, and what the primary model's findings rest on."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.steps import NoSettings, Step, Task, tables, working
from mixladder.study.plan import RUNGS, model_names, primary_model
from mixladder.study.spec import Study

ASSUMPTION_OUTPUTS = tables(
    "influence", "variance_inflation", "simulation_checks", "time_shape", "dropout", "dropout_comparison"
) | working("simulated_quantiles", "unchecked")


class ExamineSettings(Struct, frozen=True):
    name: str
    seed: int
    primary: str | None  # if this is the primary model, or a rung that the primary may prove to repeat
    earlier: tuple[str, ...]  # the rungs that it may be another way of writing


class PrimarySettings(Struct, frozen=True):
    primary: str
    seed: int


def rungs_before(study: Study, name: str) -> tuple[str, ...]:
    return RUNGS[: RUNGS.index(name)] if study.design.ladder and name in RUNGS else ()


def _examine(study: Study) -> Iterator[Task]:
    primary = primary_model(study)
    for name in model_names(study):
        lead = primary if name in (*rungs_before(study, primary), primary) else None
        yield Task(ExamineSettings(name, study.seed, lead, rungs_before(study, name)), name, (lead or name,))


def _assumptions(study: Study) -> Iterator[Task]:
    yield Task(PrimarySettings(primary_model(study), study.seed), models=(primary_model(study),))


STEPS = (
    Step(
        "examine",
        "Examining model {part}",
        "mixladder.diagnostics.examine:examine",
        _examine,
        working("model_checks", "residual_marks", parts=True),
    ),
    Step(
        "residual_checks",
        "Gathering the models' checks",
        "mixladder.diagnostics.examine:gather",
        lambda study: [Task(NoSettings(), needs=("examine",))],
        tables("residual_checks"),
    ),
    Step(
        "assumptions",
        "Checking what the findings rest on",
        "mixladder.diagnostics.primary:assumptions",
        _assumptions,
        ASSUMPTION_OUTPUTS,
    ),
)
