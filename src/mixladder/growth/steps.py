"""The steps for latent classes and parallel growth."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.steps import NoSettings, Step, Task, figures, tables, working
from mixladder.study.plan import primary_model
from mixladder.study.spec import Classes, Study


class ClassSettings(Struct, frozen=True):
    asked: Classes
    model: str
    level: float
    seed: int


class ParallelSettings(Struct, frozen=True):
    outcomes: tuple[str, ...]
    level: float


def _classes(study: Study) -> Iterator[Task]:
    if study.classes:
        model = study.classes.model or ("B" if study.design.ladder else primary_model(study))
        yield Task(ClassSettings(study.classes, model, study.level, study.seed), models=(model,))


def _parallel(study: Study) -> Iterator[Task]:
    if study.parallel:
        yield Task(ParallelSettings(study.parallel, study.level))


STEPS = (
    Step(
        "classes",
        "Looking for classes of trajectory",
        "mixladder.growth.classes:classes",
        _classes,
        tables("classes", "class_profiles", "class_trajectories", "class_effects")
        | tables("class_probabilities", "class_predictors"),
        check="mixladder.growth.classes:check",
    ),
    Step(
        "draw_classes",
        "Drawing the classes",
        "mixladder.report.figures.growth:draw_classes",
        lambda study: [Task(NoSettings(), needs=("classes",)) for _ in _classes(study)],
        figures("class_trajectories"),
    ),
    Step(
        "parallel",
        "Modelling the outcomes together",
        "mixladder.growth.parallel:parallel",
        _parallel,
        tables("parallel_correlations", "parallel_effects", "parallel_outcomes", "parallel_fit")
        | working("parallel_slopes"),
        check="mixladder.growth.parallel:check",
    ),
    Step(
        "draw_parallel",
        "Drawing the slopes",
        "mixladder.report.figures.growth:draw_parallel",
        lambda study: [Task(NoSettings(), needs=("parallel",)) for _ in _parallel(study)],
        figures("parallel_slopes"),
    ),
)
