"""Type III tests and profile intervals; on request, robust standard errors and the bootstrap."""

from collections.abc import Callable, Iterator
from pathlib import Path

from mixladder.inference.settings import (
    BootstrapSettings,
    InferSettings,
    ModelsSettings,
    ResampleSettings,
    batches_file,
)
from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.blocks.models import model_names
from mixladder.study.ladders import RUNGS
from mixladder.study.plan import primary_model


def _inputs(analysis: Analysis, models: tuple[str, ...]) -> tuple[Path, ...]:
    return (*analysis.outputs_of("prepare"), *map(analysis.layout.fit, dict.fromkeys(models)))


def _infer(analysis: Analysis) -> Iterator[Task]:
    study, models = analysis.study, model_names(analysis.study)
    yield Task(
        InferSettings(models, primary_model(study), study.inference.profile), _inputs(analysis, models)
    )


def _if_asked(key: str) -> Callable[[Analysis], Iterator[Task]]:
    def tasks(analysis: Analysis) -> Iterator[Task]:
        if getattr(analysis.study.inference, key):
            models = model_names(analysis.study)
            yield Task(ModelsSettings(models, primary_model(analysis.study)), _inputs(analysis, models))

    return tasks


def _resample(analysis: Analysis) -> Iterator[Task]:
    study = analysis.study
    if (asked := study.inference.bootstrap) is None:
        return
    models = (primary_model(study),) if asked.models is None else asked.models
    named, jobs = models + sum(asked.tests, ()), min(asked.jobs, asked.replicates)
    if study.design.ladder and set(named) & set(RUNGS):
        named += tuple(RUNGS)  # any of which it may prove to repeat
    for job in range(jobs):
        part, first, last = (
            str(job + 1),
            asked.replicates * job // jobs + 1,
            asked.replicates * (job + 1) // jobs,
        )
        settings = ResampleSettings(part, first, last, models, asked.tests, study.seed)
        yield Task(settings, _inputs(analysis, named), {"part": part})


def _bootstrap(analysis: Analysis) -> Iterator[Task]:
    if parts := tuple(job.wildcards["part"] for job in analysis.jobs if job.step is RESAMPLE):
        fits = map(analysis.layout.fit, model_names(analysis.study))
        yield Task(
            BootstrapSettings(parts), (analysis.layout.sample, *fits, *analysis.outputs_of("resample"))
        )


def _step(name: str, activity: str, tasks: Callable[[Analysis], Iterator[Task]], *tables: str) -> Step:
    def outputs(layout: Layout) -> list[Path]:
        return [*map(layout.table, tables), layout.sections(name)]

    return Step(name, activity, tasks, outputs, in_tables=True)


RESAMPLE = Step(
    "resample",
    "Bootstrap, part {part}",
    _resample,
    lambda layout, part: [batches_file(layout, part)],
    wildcards=("part",),
)
STEPS = (
    _step("infer", "Testing each term", _infer, "term_tests"),
    _step("intervals", "Profiling the likelihoods", _if_asked("profile"), "profile_intervals"),
    _step("robust", "Finding robust standard errors", _if_asked("robust"), "robust_effects"),
    RESAMPLE,
    _step("bootstrap", "Summing up the bootstrap", _bootstrap, "bootstrap_intervals", "bootstrap_tests"),
)
