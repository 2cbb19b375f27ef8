"""The steps that draw the open page's figures and write the report."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.report.withheld import private_texts
from mixladder.steps import EARLIER, Step, Task, figures
from mixladder.study.plan import primary_model
from mixladder.study.spec import Report, Study


class DrawSettings(Struct, frozen=True):
    primary: str
    randomised: bool
    report: Report
    private: tuple[str, ...]


def _draw_tasks(study: Study) -> Iterator[Task]:
    settings = DrawSettings(primary_model(study), study.design.randomised, study.report, private_texts(study))
    yield Task(settings, models=(settings.primary,), needs=("explore", "findings", "interpret"))


def _report_tasks(study: Study) -> Iterator[Task]:
    yield Task(study, needs=(EARLIER,))


def _overview_tasks(study: Study) -> Iterator[Task]:
    if study.outcomes:
        own = (f"outcomes/{each.name}/{step}" for each in study.outcomes for step in ("findings", "concerns"))
        yield Task(study, needs=(EARLIER, *own))


STEPS = (
    Step(
        "draw_report",
        "Drawing the main figures",
        "mixladder.report.figures.main:draw",
        _draw_tasks,
        figures("main_figure", "population_differences", "sample_flow", "model_structure", "assumed_links"),
    ),
    Step(
        "report",
        "Writing the report",
        "mixladder.report.compose:write_report",
        _report_tasks,
        {"report": "report.html"}
        | {f"manuscript.{suffix}": f"manuscript/tables.{suffix}" for suffix in ("docx", "tex", "xlsx")},
        optional=False,
    ),
    Step(
        "overview",
        "Writing the overview",
        "mixladder.report.compose:write_overview",
        _overview_tasks,
        {"report": "report.html"},
        optional=False,
        overview=True,
    ),
)
