"""The steps that compare the models, answer `means`, and give further tests and intervals."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from mixladder.steps import Step, Task, tables
from mixladder.study.plan import model_names, primary_model
from mixladder.study.spec import MeansEntry, Study

POOLED = ("describe_imputation", "pool")  # what a task needs in order to read the pooled models


class ModelsSettings(Struct, frozen=True):
    models: tuple[str, ...]  # rungs first
    level: float


class MeansSettings(Struct, frozen=True):
    entries: tuple[MeansEntry, ...]
    level: float


class ResampleSettings(Struct, frozen=True):
    first: int  # the numbers of its first and last replicates
    last: int
    models: tuple[str, ...]
    tests: tuple[tuple[str, ...], ...]
    seed: int


def means_entries(study: Study) -> tuple[MeansEntry, ...]:
    """Each with its model named."""
    return tuple(replace(entry, model=entry.model or primary_model(study)) for entry in study.means.entries)


def _every_model(study: Study, needs: tuple[str, ...] = POOLED) -> Iterator[Task]:
    yield Task(ModelsSettings(model_names(study), study.level), models=model_names(study), needs=needs)


def _means(study: Study) -> Iterator[Task]:
    if entries := means_entries(study):
        models = tuple(dict.fromkeys(str(entry.model) for entry in entries))
        yield Task(MeansSettings(entries, study.level), models=models, needs=POOLED)


def _robust(study: Study) -> Iterator[Task]:
    if study.inference.robust:
        yield from _every_model(study, needs=())


def _resample(study: Study) -> Iterator[Task]:
    if (asked := study.inference.bootstrap) is None:
        return
    models = (primary_model(study),) if asked.models is None else asked.models
    jobs = min(asked.jobs, asked.replicates)
    for part in range(1, jobs + 1):
        first, last = asked.replicates * (part - 1) // jobs + 1, asked.replicates * part // jobs
        settings = ResampleSettings(first, last, models, asked.tests, study.seed)
        yield Task(settings, str(part), tuple(dict.fromkeys(sum(asked.tests, models))))


def _bootstrap(study: Study) -> Iterator[Task]:
    if study.inference.bootstrap:
        yield Task(ModelsSettings((), study.level), needs=("resample",))


STEPS = (
    Step(
        "compare",
        "Comparing the models",
        "mixladder.inference.comparison.tables:compare_models",
        _every_model,
        tables(
            *("models", "fixed_effects", "variance_components", "thresholds", "other_effects"),
            *("comparison", "likelihood_ratio_tests", "explained_variance"),
        ),
        optional=False,
    ),
    Step(
        "means",
        "Estimating marginal means",
        "mixladder.inference.prediction.declared:declared_means",
        _means,
        tables("means", "contrasts", "joint_tests"),
        optional=False,
        check="mixladder.inference.prediction.declared:check_means",
    ),
    Step(
        "infer",
        "Testing each term",
        "mixladder.inference.tables:term_tests",
        _every_model,
        tables("term_tests"),
    ),
    Step(
        "robust",
        "Finding robust standard errors",
        "mixladder.inference.robust:robust_effects",
        _robust,
        tables("robust_effects"),
    ),
    Step(
        "resample",
        "Bootstrap, part {part}",
        "mixladder.inference.bootstrap.tables:resample",
        _resample,
        {"bootstrap_batches": "bootstrap/{part}.json"},
    ),
    Step(
        "bootstrap",
        "Summing up the bootstrap",
        "mixladder.inference.bootstrap.tables:bootstrap_tables",
        _bootstrap,
        tables("bootstrap_intervals", "bootstrap_tests"),
    ),
)
