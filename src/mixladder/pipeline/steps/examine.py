"""Check one model's assumptions at each level."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.diagnostics.settings import ExamineSettings
from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.blocks.models import model_names
from mixladder.study.ladders import RUNGS
from mixladder.study.plan import primary_model


def tasks(analysis: Analysis) -> Iterator[Task]:
    study = analysis.study
    primary, rungs = primary_model(study), RUNGS if study.design.ladder else ()
    before = {name: rungs[: rungs.index(name)] if name in rungs else () for name in model_names(study)}
    for name, earlier in before.items():
        # The primary rung may prove to repeat an earlier one, which then stands in for it.
        may_lead = name == primary or name in before[primary]
        fits = (primary, *before[primary]) if may_lead else earlier
        inputs = (
            *analysis.outputs_of("prepare"),
            *analysis.outputs_of("fit", model=name),
            *map(analysis.layout.fit, fits),
        )
        settings = ExamineSettings(name, study.seed, primary if may_lead else None, earlier)
        yield Task(settings, tuple(dict.fromkeys(inputs)), {"model": name})


def outputs(layout: Layout, model: str) -> list[Path]:
    return [layout.sections(f"examine_{model}")]


STEP = Step("examine", "Examining model {model}", tasks, outputs, wildcards=("model",))
