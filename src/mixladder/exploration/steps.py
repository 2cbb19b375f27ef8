"""Describing the sample, before any model."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.steps import NoSettings, Step, Task, figures, tables, working
from mixladder.study.plan import primary_model
from mixladder.study.spec import Study, Variable
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.tree import columns_of

_TABLES = (
    *("baseline", "variables", "codebook", "levels", "reliability", "trajectories", "subject_summary"),
    *("attendance", "attendance_patterns", "leavers"),
)


class ExploreSettings(Struct, frozen=True):
    seed: int
    variables: tuple[Variable, ...]
    modelled: tuple[str, ...]  # the primary model's columns, where the design names no predictors
    groupings: tuple[tuple[str, ...], ...]  # its groupings, where the design has none
    outcome: str  # the design's, or else the first column of its response
    start: float  # a first visit at this time, or at zero, is a baseline


def _explore(study: Study) -> Iterator[Task]:
    design, primary = study.design, primary_model(study)
    own = next((parse_formula(model.formula) for model in study.models if model.name == primary), None)
    modelled = [x for x in own.columns if x not in own.groups] if own and not design.predictors else []
    terms = own.random if own and not (design.subject or design.clusters) else ()
    groupings = tuple(dict.fromkeys(columns_of(*term.group) for term in terms))
    outcome = design.outcome or (own.columns[0] if own else "")
    start = 0.0 if design.randomised else design.time_origin or 0.0
    yield Task(ExploreSettings(study.seed, study.variables, tuple(modelled), groupings, outcome, start))


STEPS = (
    Step(
        "explore",
        "Exploring the data",
        "mixladder.exploration.analysis:explore",
        _explore,
        tables(*_TABLES)
        | working("growth_points", "own_lines", "own_line_means", "histograms")
        | {"subject_key": "data/subject_key.csv"},
    ),
    Step(
        "draw_exploration",
        "Drawing the data",
        "mixladder.report.figures.exploration:draw",
        lambda study: [Task(NoSettings(), needs=("explore",))],
        figures(
            "design_levels", "normalised", "growth_plots", "mean_trajectories", "own_lines", "attendance"
        ),
    ),
)
