"""The steps that say what the study asks, and answer it."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.inference.steps import POOLED, means_entries
from mixladder.missing.imputation.steps import as_a_check
from mixladder.steps import NoSettings, Step, Task, figures, tables, working
from mixladder.study.plan import primary_model
from mixladder.study.spec import MeansEntry, Study


class FindingsSettings(Struct, frozen=True):
    primary: str
    entries: tuple[MeansEntry, ...]
    level: float
    margin: float | None


def _findings(study: Study) -> Iterator[Task]:
    primary, entries = primary_model(study), means_entries(study)
    models = dict.fromkeys([primary, *(str(entry.model) for entry in entries)])
    yield Task(
        FindingsSettings(primary, entries, study.level, study.design.margin),
        models=tuple(models),
        needs=POOLED,
    )


def _interpret(study: Study) -> Iterator[Task]:
    primary = primary_model(study)
    yield Task(FindingsSettings(primary, (), study.level, None), models=(primary,), needs=POOLED)


def _probe(study: Study) -> Iterator[Task]:
    design = study.design
    if design.moderators or design.event or design.time_as in ("spline", "piecewise"):
        yield from _interpret(study)


def _compare_imputed(study: Study) -> Iterator[Task]:
    yield Task(as_a_check(study), models=(primary_model(study),), needs=("describe_imputation", "findings"))


STEPS = (
    Step(
        "findings",
        "Answering the study's questions",
        "mixladder.findings.answers:find",
        _findings,
        tables("findings") | {"questions": "work/questions.json"},
        optional=False,
        check="mixladder.findings.answers:check_margins",
    ),
    Step(
        "interpret",
        "Interpreting the primary model",
        "mixladder.findings.interpretation:interpret",
        _interpret,
        tables("predictions", "visits", "finding_tests", "ratios", "population_effects"),
    ),
    Step(
        "probe",
        "Probing the shape of change and the moderators",
        "mixladder.findings.probing:probe",
        _probe,
        tables("simple_slopes", "johnson_neyman") | working("moderation_curves", "shape"),
    ),
    Step(
        "draw_probe",
        "Drawing the shape of change and the moderators",
        "mixladder.report.figures.effects:draw",
        lambda study: [Task(NoSettings(), needs=("probe", "findings")) for _ in _probe(study)],
        figures("shape_of_change", "moderation"),
    ),
    Step(
        "compare_imputed",
        "Seeing what gaps in the predictors did to the findings",
        "mixladder.findings.pooled:compare_imputed",
        _compare_imputed,
        tables("imputed_findings"),
    ),
)
