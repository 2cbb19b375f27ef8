"""The steps that try the findings on other fits, say what is doubtful, and draw the checks."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from mixladder.steps import EARLIER, Step, Task, figures, tables
from mixladder.study.plan import RUNGS, model_names, primary_model
from mixladder.study.spec import Study


class ConcernSettings(Struct, frozen=True):
    primary: str
    is_rung: bool
    seed: int
    keep: str | None  # the study's condition on the rows
    has_robust: bool = False
    downstream: dict[str, tuple[str, ...]] = {}  # for each focal predictor, what the assumed links lead to
    own_models: tuple[str, ...] = ()  # only if gaps in their predictors can cost the others rows


class NamesSettings(Struct, frozen=True):
    models: tuple[str, ...]


def _settings(study: Study, **more: Any) -> ConcernSettings:
    primary = primary_model(study)
    is_rung = study.design.ladder and primary in RUNGS
    return ConcernSettings(primary, is_rung, study.seed, study.data.keep, **more)


def _fragility(study: Study) -> Iterator[Task]:
    yield Task(_settings(study), models=(primary_model(study),), needs=("findings", "examine", "assumptions"))


def _concerns(study: Study) -> Iterator[Task]:
    own = () if study.design.ladder else model_names(study)
    links = {name: tuple(sorted(study.report.downstream(name))) for name in study.design.focal}
    settings = _settings(study, has_robust=study.inference.robust, downstream=links, own_models=own)
    needs = ("findings", "examine", "assumptions", "fragility", "compare_bayes", "robust", "bootstrap")
    imputation = ("describe_imputation", "compare_imputed")
    variations = (f"sensitivity/{each.name}/concerns" for each in study.sensitivity)
    yield Task(
        settings,
        models=(settings.primary, *own),
        needs=(*needs, *imputation, "power", "sensitivity", *variations),
    )


def _not_done(study: Study) -> Iterator[Task]:
    yield Task(NamesSettings(model_names(study)), models=model_names(study), needs=(EARLIER,))


def _draw(study: Study) -> Iterator[Task]:
    primary = (primary_model(study),)
    yield Task(NamesSettings(primary), models=primary, needs=("examine", "assumptions"))


STEPS = (
    Step(
        "fragility",
        "Trying the findings on other fits",
        "mixladder.findings.concerns.fragility:fragility",
        _fragility,
        tables("fragility"),
    ),
    Step(
        "concerns",
        "Saying what is doubtful",
        "mixladder.findings.concerns.gathering:concerns",
        _concerns,
        tables("concerns", "checks"),
        optional=False,
    ),
    Step(
        "draw_checks",
        "Drawing the checks",
        "mixladder.report.figures.diagnostics:draw",
        _draw,
        figures("residuals", "other_residuals", "assumptions"),
    ),
    Step(
        "not_done",
        "Listing what could not be done",
        "mixladder.findings.concerns.gathering:not_done",
        _not_done,
        tables("not_done"),
        optional=False,
    ),
)
