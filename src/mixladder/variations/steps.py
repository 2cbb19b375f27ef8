"""The steps that set the findings of several analyses side by side."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.steps import NoSettings, Step, Task, figures, tables
from mixladder.study.plan import model_names, primary_model, sampled_models
from mixladder.study.spec import Study

AS_STATED = "(as stated)"  # no variation can have this name


class Compared(Struct, frozen=True):
    name: str
    key: str  # its folder; empty for the study itself
    primary: str
    sampled: tuple[str, ...]  # the models whose posteriors are shown too


class AcrossSettings(Struct, frozen=True):
    analyses: tuple[Compared, ...]


def _task(analyses: list[tuple[str, str, Study]], posteriors: bool = False) -> Task:
    compared, models, needs = [], list[str](), list[str]()
    for name, key, study in analyses:
        sampled = sampled_models(study) if posteriors else ()
        compared.append(Compared(name, key, primary_model(study), sampled))
        jobs = ["findings", *(f"sample_{model}" for model in sampled)]
        if key:
            needs += [f"{key}/{job}" for job in (*jobs, *(f"fit_{model}" for model in model_names(study)))]
        else:
            models, needs = list(model_names(study)), needs + jobs
    return Task(AcrossSettings(tuple(compared)), models=tuple(models), needs=tuple(needs))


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
