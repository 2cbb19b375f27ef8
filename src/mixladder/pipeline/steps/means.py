"""Answer the study file's `means`, all in one job."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from mixladder.layout import Layout
from mixladder.pipeline.inputs import sample_and_fits
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.plan import primary_model
from mixladder.study.spec.means import TABLES, Means


def tasks(analysis: Analysis) -> Iterator[Task]:
    entries = analysis.study.means.entries
    models = [entry.model or primary_model(analysis.study) for entry in entries]
    if entries:
        named = tuple(replace(entry, model=model) for entry, model in zip(entries, models, strict=True))
        yield Task(Means(named), sample_and_fits(analysis, *models))


def outputs(layout: Layout) -> list[Path]:
    return [layout.sections("means"), *map(layout.table, TABLES)]


STEPS = (Step("means", "Estimating marginal means", tasks, outputs, in_tables=True),)
