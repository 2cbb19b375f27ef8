"""Analyse the clusters of a study without time."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.clusters.settings import TABLE_NAMES, ClusterSettings
from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.ladders import RUNGS
from mixladder.study.plan import primary_model


def tasks(analysis: Analysis) -> Iterator[Task]:
    study, design = analysis.study, analysis.study.design
    if design.time or not (design.clusters or design.subject):
        return
    settings = ClusterSettings(primary=primary_model(study), ladder=design.ladder, seed=study.seed)
    models = dict.fromkeys([*(RUNGS if design.ladder else ()), settings.primary])
    fits = (path for model in models for path in analysis.outputs_of("fit", model=model))
    yield Task(settings, (*analysis.outputs_of("prepare"), *fits))


def outputs(layout: Layout) -> list[Path]:
    return [layout.sections("clusters"), *map(layout.table, TABLE_NAMES)]


STEPS = (Step("clusters", "Analysing the clusters", tasks, outputs),)
