"""Answer the study file's `means`, all in one job."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.pipeline.steps.interpret import fits_behind
from mixladder.study.plan import primary_model
from mixladder.study.spec.means import TABLES, Means


def tasks(analysis: Analysis) -> Iterator[Task]:
    entries = analysis.study.means.entries
    models = [entry.model or primary_model(analysis.study) for entry in entries]
    if entries:
        fits = dict.fromkeys(path for model in models for path in fits_behind(analysis, model))
        named = tuple(replace(entry, model=model) for entry, model in zip(entries, models, strict=True))
        yield Task(Means(named), (*analysis.outputs_of("prepare"), *fits))


def outputs(layout: Layout) -> list[Path]:
    return [layout.sections("means"), *map(layout.table, TABLES)]


STEPS = (Step("means", "Estimating marginal means", tasks, outputs, in_tables=True),)
