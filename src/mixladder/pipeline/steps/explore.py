"""Describe and plot the data before any model is fitted."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.settings import ExploreSettings


def tasks(analysis: Analysis) -> Iterator[Task]:
    yield Task(ExploreSettings(seed=analysis.study.seed), analysis.outputs_of("prepare"))


def subject_key(layout: Layout) -> Path:
    return layout.analysis.with_name("subject_key.csv")


def outputs(layout: Layout) -> list[Path]:
    return [layout.sections("explore"), subject_key(layout)]


STEP = Step("explore", "Exploring the data", tasks, outputs)
