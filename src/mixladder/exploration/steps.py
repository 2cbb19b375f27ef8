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
    modelled: tuple[str, ...]  # the primary model's predictors, where the design names none
    groupings: tuple[tuple[str, ...], ...]  # and its groupings, where the design has none


def _explore(study: Study) -> Iterator[Task]:
    design, modelled, groupings = study.design, tuple[str, ...](), list[tuple[str, ...]]()
    for model in study.models:
        if model.name == primary_model(study):
            formula = parse_formula(model.formula)
            if not design.predictors:
                modelled = tuple(name for name in formula.columns if name not in formula.groups)
            if not (design.subject or design.clusters):
                groupings = list(dict.fromkeys(columns_of(*term.group) for term in formula.random))
    yield Task(ExploreSettings(study.seed, study.variables, modelled, tuple(groupings)))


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
