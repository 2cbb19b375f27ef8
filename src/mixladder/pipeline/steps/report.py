"""Put the sections that other jobs wrote into one page, and record what went in and what came out."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.pipeline.provenance import ProvenanceSettings, provenance_settings
from mixladder.study.blocks.models import model_names
from mixladder.study.plan import primary_model


class ReportSettings(Struct, frozen=True):
    title: str
    primary: str
    models: tuple[str, ...]
    sections: tuple[str, ...]  # the jobs whose sections it shows
    provenance: ProvenanceSettings  # with the whole study


def tasks(analysis: Analysis) -> Iterator[Task]:
    study, layout = analysis.study, analysis.layout
    earlier = tuple(path for job in analysis.jobs for path in job.outputs)
    own = [path for path in outputs(layout) if path != layout.provenance]
    settings = ReportSettings(
        title=study.title,
        primary=primary_model(study),
        models=model_names(study),
        sections=tuple(job.name for job in analysis.jobs if layout.sections(job.name) in job.outputs),
        provenance=provenance_settings(analysis, [*earlier, *own]),
    )
    yield Task(settings, earlier)


def manuscript(layout: Layout, suffix: str) -> Path:
    return layout.folder / "manuscript" / f"tables.{suffix}"


def outputs(layout: Layout) -> list[Path]:
    return [
        layout.report,
        *(manuscript(layout, suffix) for suffix in ("docx", "tex", "xlsx")),
        layout.provenance,
    ]


STEP = Step("report", "Writing the report", tasks, outputs)
