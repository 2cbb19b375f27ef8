"""Say and show what the primary model finds."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.layout import Layout
from mixladder.pipeline.inputs import sample_and_fits
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.plan import primary_model
from mixladder.study.settings import InterpretSettings


def tasks(analysis: Analysis) -> Iterator[Task]:
    primary = primary_model(analysis.study)
    yield Task(InterpretSettings(primary=primary), sample_and_fits(analysis, primary))


def outputs(layout: Layout) -> list[Path]:
    return [layout.sections("interpret"), layout.table("predictions"), layout.table("ratios")]


STEP = Step("interpret", "Interpreting the primary model", tasks, outputs)
