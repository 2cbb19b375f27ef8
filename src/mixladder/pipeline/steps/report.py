"""Put the sections that other jobs wrote into one page."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.blocks.models import model_names
from mixladder.study.plan import primary_model
from mixladder.study.settings import ReportSettings


def tasks(analysis: Analysis) -> Iterator[Task]:
    study, layout = analysis.study, analysis.layout
    models = model_names(study)
    sections = tuple(job.name for job in analysis.jobs if layout.sections(job.name) in job.outputs)
    settings = ReportSettings(
        title=study.title, primary=primary_model(study), models=models, sections=sections
    )
    inputs = (
        layout.sample,
        layout.table("comparison"),
        *map(layout.fit, models),
        *map(layout.sections, sections),
    )
    yield Task(settings, inputs)


def outputs(layout: Layout) -> list[Path]:
    return [layout.report]


STEP = Step("report", "Writing the report", tasks, outputs)
