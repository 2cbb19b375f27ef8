"""Check what the primary model's findings rest on."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.ladders import RUNGS
from mixladder.study.plan import fit_settings, primary_model
from mixladder.study.settings import AssumptionsSettings


def tasks(analysis: Analysis) -> Iterator[Task]:
    study = analysis.study
    primary = primary_model(study)
    own = fit_settings(study, primary).model
    if (own or study.design).time or any(variable.kind == "normalise" for variable in study.variables):
        # A rung may prove to repeat an earlier one, whose fit then stands in for it.
        models = (primary,) if own else RUNGS[: RUNGS.index(primary) + 1]
        inputs = (*analysis.outputs_of("prepare"), *map(analysis.layout.fit, models))
        yield Task(AssumptionsSettings(primary=primary, seed=study.seed), inputs)


def outputs(layout: Layout) -> list[Path]:
    return [layout.sections("assumptions")]


STEPS = (Step("assumptions", "Checking what the findings rest on", tasks, outputs),)
