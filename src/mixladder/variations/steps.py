"""The steps that set the findings of several analyses side by side."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.steps import NoSettings, Step, Task, figures, tables
from mixladder.study.plan import primary_model
from mixladder.study.spec import Study

AS_STATED = "(as stated)"  # no variation can have this name


class Compared(Struct, frozen=True):
    name: str
    key: str  # its folder; empty for the study itself
    primary: str
    posterior: bool = False  # whether that is shown too


class AcrossSettings(Struct, frozen=True):
    analyses: tuple[Compared, ...]


def _task(analyses: list[tuple[str, str, Study]], posteriors: bool = False) -> Task:
    compared = tuple(
        Compared(name, key, primary_model(study), posteriors and bool(study.bayes))
        for name, key, study in analyses
    )
    steps = ((each.key, step) for each in compared for step in ("findings", *["sample"] * each.posterior))
    return Task(AcrossSettings(compared), needs=tuple(f"{key}/{step}".lstrip("/") for key, step in steps))


def _outcomes(study: Study) -> Iterator[Task]:
    if each := [(str(one.study.design.outcome), f"outcomes/{one.name}", one.study) for one in study.outcomes]:
        yield _task(each)


def _sensitivity(study: Study) -> Iterator[Task]:
    if varied := [(each.name, f"sensitivity/{each.name}", each.study) for each in study.sensitivity]:
        stated = AS_STATED, f"outcomes/{study.outcomes[0].name}" if study.outcomes else "", study
        yield _task([stated, *varied], any(each.study.bayes for each in study.sensitivity))


def _draw(study: Study) -> Iterator[Task]:
    if study.outcomes or study.sensitivity:
        yield Task(NoSettings(), needs=("outcomes", "sensitivity"))


STEPS = (
    Step(
        "outcomes",
        "Adjusting across the outcomes",
        "mixladder.variations.across:across_outcomes",
        _outcomes,
        tables("outcomes"),
        optional=False,
        overview=True,
    ),
    Step(
        "sensitivity",
        "Comparing the variations",
        "mixladder.variations.across:across_variations",
        _sensitivity,
        tables("sensitivity"),
        optional=False,
        overview=True,
    ),
    Step(
        "draw_variations",
        "Drawing the findings side by side",
        "mixladder.report.figures.variations:draw",
        _draw,
        figures("outcomes", "sensitivity"),
        overview=True,
    ),
)
