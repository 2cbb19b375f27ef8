"""Check one model's assumptions at each level."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.diagnostics.settings import ExamineSettings
from mixladder.layout import Layout
from mixladder.pipeline.inputs import rungs_before, sample_and_fits
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.blocks.models import model_names
from mixladder.study.plan import primary_model


def tasks(analysis: Analysis) -> Iterator[Task]:
    study, primary = analysis.study, primary_model(analysis.study)
    for name in model_names(study):
        # The primary rung may prove to repeat an earlier one, which then stands in for it.
        lead = primary if name in (*rungs_before(analysis, primary), primary) else None
        inputs = (*sample_and_fits(analysis, lead or name), *analysis.outputs_of("fit", model=name))
        settings = ExamineSettings(name, study.seed, lead, rungs_before(analysis, name))
        yield Task(settings, tuple(dict.fromkeys(inputs)), {"model": name})


def outputs(layout: Layout, model: str) -> list[Path]:
    return [layout.sections(f"examine_{model}")]


STEP = Step("examine", "Examining model {model}", tasks, outputs, wildcards=("model",))
