"""Fit one model by ML and by REML."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.blocks.models import model_names
from mixladder.study.ladders import rungs_needed
from mixladder.study.plan import fit_settings


def tasks(analysis: Analysis) -> Iterator[Task]:
    layout = analysis.layout
    for name in model_names(analysis.study):
        settings = fit_settings(analysis.study, name)
        earlier = () if settings.model else rungs_needed(name)
        yield Task(settings, (layout.analysis, layout.sample, *map(layout.fit, earlier)), {"model": name})


def outputs(layout: Layout, model: str) -> list[Path]:
    return [layout.fit(model), layout.residuals(model), layout.random_effects(model)]


STEP = Step("fit", "Fitting model {model}", tasks, outputs, wildcards=("model",), in_tables=True)
