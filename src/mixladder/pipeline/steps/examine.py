"""Check one model's assumptions at each level."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.blocks.models import model_names
from mixladder.study.settings import ExamineSettings


def tasks(analysis: Analysis) -> Iterator[Task]:
    for name in model_names(analysis.study):
        inputs = analysis.outputs_of("prepare") + analysis.outputs_of("fit", model=name)
        yield Task(ExamineSettings(name=name, seed=analysis.study.seed), inputs, {"model": name})


def outputs(layout: Layout, model: str) -> list[Path]:
    return [layout.sections(f"examine_{model}")]


STEP = Step("examine", "Examining model {model}", tasks, outputs, wildcards=("model",))
