"""Type III tests and profile intervals; on request, robust standard errors and the bootstrap."""

from collections.abc import Callable, Iterator
from pathlib import Path

from mixladder.inference.bootstrap.settings import BootstrapSettings, ResampleSettings, batches_file
from mixladder.inference.settings import ModelsSettings
from mixladder.layout import Layout
from mixladder.pipeline.inputs import sample_and_fits
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.blocks.models import model_names
from mixladder.study.plan import primary_model


def _every_model(analysis: Analysis) -> Iterator[Task]:
    models = model_names(analysis.study)
    yield Task(ModelsSettings(models, primary_model(analysis.study)), sample_and_fits(analysis, *models))


def _robust(analysis: Analysis) -> Iterator[Task]:
    if analysis.study.inference.robust:
        yield from _every_model(analysis)


def _resample(analysis: Analysis) -> Iterator[Task]:
    study = analysis.study
    if (asked := study.inference.bootstrap) is None:
        return
    models = (primary_model(study),) if asked.models is None else asked.models
    inputs, jobs = (
        sample_and_fits(analysis, *models, *sum(asked.tests, ())),
        min(asked.jobs, asked.replicates),
    )
    for part in range(1, jobs + 1):
        first, last = asked.replicates * (part - 1) // jobs + 1, asked.replicates * part // jobs
        settings = ResampleSettings(str(part), first, last, models, asked.tests, study.seed)
        yield Task(settings, inputs, {"part": settings.part})


def _bootstrap(analysis: Analysis) -> Iterator[Task]:
    if parts := tuple(job.wildcards["part"] for job in analysis.jobs if job.step is RESAMPLE):
        inputs = (*sample_and_fits(analysis, *model_names(analysis.study)), *analysis.outputs_of("resample"))
        yield Task(BootstrapSettings(parts), inputs)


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
    _step("infer", "Testing each term", _every_model, "term_tests"),
    _step("robust", "Finding robust standard errors", _robust, "robust_effects"),
    RESAMPLE,
    _step("bootstrap", "Summing up the bootstrap", _bootstrap, "bootstrap_intervals", "bootstrap_tests"),
)
