"""The steps for missing data."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.steps import NoSettings, Step, Task, figures, tables, working
from mixladder.study.plan import primary_model
from mixladder.study.spec import Dropout, Study


class DropoutSettings(Struct, frozen=True):
    asked: Dropout
    primary: str
    level: float
    margin: float | None
    states_reference: bool  # whether the study lists the arms in its own order


def _dropout(study: Study) -> Iterator[Task]:
    if study.dropout:
        primary, is_stated = primary_model(study), bool(study.data.categorical.get(study.design.focal[0]))
        yield Task(
            DropoutSettings(study.dropout, primary, study.level, study.design.margin, is_stated),
            models=(primary,),
        )


STEPS = (
    Step(
        "dropout",
        "Trying assumptions about those who left",
        "mixladder.missing.dropout:dropout",
        _dropout,
        tables("dropout_assumptions", "dropout_subjects", "tipping_points") | working("tipping_curve"),
        check="mixladder.missing.dropout:check",
    ),
    Step(
        "draw_dropout",
        "Drawing the tipping point",
        "mixladder.report.figures.dropout:draw",
        lambda study: [Task(NoSettings(), needs=("dropout",)) for _ in _dropout(study)],
        figures("tipping_point"),
    ),
)
