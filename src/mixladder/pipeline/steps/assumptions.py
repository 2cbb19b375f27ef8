"""Check what the primary model's findings rest on."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.diagnostics.settings import TABLES
from mixladder.layout import Layout
from mixladder.pipeline.inputs import sample_and_fits
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.plan import primary_model
from mixladder.study.settings import AssumptionsSettings


def tasks(analysis: Analysis) -> Iterator[Task]:
    primary = primary_model(analysis.study)
    yield Task(AssumptionsSettings(primary, analysis.study.seed), sample_and_fits(analysis, primary))


def outputs(layout: Layout) -> list[Path]:
    return [layout.sections("assumptions"), *map(layout.table, TABLES)]


STEPS = (Step("assumptions", "Checking what the findings rest on", tasks, outputs),)
