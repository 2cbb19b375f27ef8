"""Choose the analysis sample and derive its variables."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.plan import prepare_settings


def tasks(analysis: Analysis) -> Iterator[Task]:
    yield Task(prepare_settings(analysis.study, analysis.hashes), analysis.outputs_of("ingest"))


def outputs(layout: Layout) -> list[Path]:
    return [layout.analysis, layout.sample, layout.sample_flow, layout.transforms]


STEP = Step("prepare", "Preparing the sample", tasks, outputs, in_tables=True)
