"""Choosing the sample's rows, and adding the study's variables to them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.data.columns.spellings import check_spellings
from mixladder.data.prepare.enrolment import KEPT, enrolled_rows, has_schedule, planned_visits
from mixladder.data.prepare.fill import fill, require_filled
from mixladder.data.prepare.flow import Flow
from mixladder.data.prepare.meaning import check_comparisons, note_lost_outcomes
from mixladder.data.prepare.variables import Timing, derive, inputs_of
from mixladder.data.sample import Note, Origin
from mixladder.data.transforms import Transform
from mixladder.data.visits import known_order, merge_rounding
from mixladder.data.wording import counted, quoted
from mixladder.errors import MixladderError, did_you_mean
from mixladder.study.plan import PrepareSettings
from mixladder.study.spec import Design, Variable
from mixladder.syntax.evaluate import holds, require_columns
from mixladder.syntax.labels import as_labels, is_number
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of


@dataclass(frozen=True)
class Selection:
    flow: Flow
    transforms: dict[str, Transform]
    missing: dict[str, float]  # each column's share, after `keep` and before complete cases
    notes: list[Note]
    enrolled: pd.DataFrame  # every row of the enrolled subjects, and under `KEPT` whether it meets `keep`
    schedules: dict[str, tuple[str, ...]]


def identifiers_of(design: Design) -> list[str]:
    return [*design.subject, *(name for nest in design.clusters for name in nest)]


def design_columns(design: Design) -> list[str]:
    names = [*identifiers_of(design), design.time, design.outcome, *design.predictors]
    names += [name for columns in design.supporting.values() for name in columns]
    return [name for name in names if name]


def check_names(table: pd.DataFrame, header: list[str], settings: PrepareSettings) -> None:
    known, late = list(header), Timing.of(settings.variables).late
    awaited: list[str] = []
    for variable in settings.variables:
        require_columns(inputs_of(variable), known)
        # Otherwise some step would see the new values where the study means the old ones.
        if variable.name in table and (variable.name in late or variable.name in awaited):
            raise MixladderError(
                f'variables.{variable.name} would replace the column "{variable.name}", which the study '
                "also uses. Give the variable another name."
            )
        known.append(variable.name)
        awaited += inputs_of(variable) if variable.name in late else ()
    keep = columns_of(parse(settings.data.keep)) if settings.data.keep else ()
    require_columns(
        [*design_columns(settings.design), *settings.required, *keep, *settings.data.categorical], known
    )


def order_levels(name: str, column: pd.Series, stated: tuple[str, ...]) -> pd.Series:
    column = column if column.dtype == "category" else as_labels(column)
    found = column.cat.categories
    others = found.difference(stated, sort=False).tolist()
    if others and (unknown := [level for level in stated if level not in found]):
        raise MixladderError(
            f'data.categorical gives "{name}" the level "{unknown[0]}", but its levels are {quoted(found)}.'
            f"{did_you_mean(unknown[0], others[:1000])}"
        )
    return column.cat.set_categories([*dict.fromkeys(stated), *others]) if stated else column


def _settle_clock(table: pd.DataFrame, name: str, settings: PrepareSettings) -> None:
    """Times that differ by rounding are one. Labels that nothing else orders go as the study lists them."""
    clocks, stated = dict(settings.clocks), settings.data.categorical.get(name, ())
    if name not in table or name not in (*clocks, *clocks.values()):
        return
    if is_number(table[name]):
        table[name] = merge_rounding(table[name]) if has_schedule(table[name]) else table[name]
    elif len(stated) > 1:
        labels = table.assign(**{name: table[name].astype("str")})
        if not known_order(labels, name, clocks.get(name)):
            table[name] = order_levels(name, table[name], stated).cat.as_ordered()


def _add_variables(
    table: pd.DataFrame, variables: Iterable[Variable], settings: PrepareSettings
) -> dict[str, Transform]:
    transforms = {}
    for variable in variables:
        table[variable.name], transforms[variable.name] = derive(table, variable)
        _settle_clock(table, variable.name, settings)
    return transforms


def _apply_keep(flow: Flow, keep: str, timing: Timing) -> np.ndarray:
    condition = parse(keep)
    if late := [name for name in columns_of(condition) if name in timing.late]:
        raise MixladderError(
            f'data.keep uses "{late[0]}", which is worked out from the rows that are kept. '
            "State the condition on the columns that it comes from."
        )
    try:
        rows = holds(condition, flow.table)
    except MixladderError as error:
        raise MixladderError(f"data.keep: {error}") from None
    flow.keep(rows, "keep", f"rows that do not meet {keep}")
    return rows


def _check_labels(table: pd.DataFrame, settings: PrepareSettings) -> Iterator[Note]:
    """This comes before `keep`, which would otherwise drop `male` in keeping `Male`."""
    design, data = settings.design, settings.data
    texts = [(each, each.source) for each in settings.variables if each.kind == "expression"]
    trees = [(variable, parse(text)) for variable, text in [*texts, (None, data.keep)] if text]
    groupings = {*identifiers_of(design), *settings.groups}
    groupings |= {name for variable in settings.variables for name in variable.within}
    used = [
        *design_columns(design),
        *settings.required,
        *settings.optional,
        *columns_of(*(tree for _, tree in trees)),
    ]
    for name in dict.fromkeys([*used, *sorted(groupings)]):
        if name in table and table[name].dtype == "category":
            identifies = name in groupings and name not in design.predictors
            yield from check_spellings(name, table[name], data.categorical.get(name, ()), identifies)
    for variable, tree in trees:
        yield from check_comparisons(variable, tree, table, groupings)


def _share(gaps: pd.DataFrame) -> float:
    """That of the rows with any gap."""
    return int(np.count_nonzero(gaps.to_numpy(dtype=bool).any(axis=1))) / len(gaps)


def select(table: pd.DataFrame, origins: tuple[Origin, ...], settings: PrepareSettings) -> Selection:
    """The sample's rows, with every variable of the study."""
    design, timing = settings.design, Timing.of(settings.variables)
    table = table.copy(deep=False)
    for name in filter(table.__contains__, settings.data.fill):
        table[name] = fill(table, name, design.subject)
    for name in set(table.columns) - timing.early.keys():
        _settle_clock(table, name, settings)
    transforms = _add_variables(table, timing.early.values(), settings)
    # Before any reference level is put first.
    visits = {name: table[name] for name, _ in settings.clocks if name in table and has_schedule(table[name])}
    for name, levels in settings.data.categorical.items():
        if name in table:
            table[name] = order_levels(name, table[name], levels)
    notes = list(_check_labels(table, settings))
    flow = Flow(table)
    flow.record("read", f"read from {origins[0].file}" + " and made long" * bool(settings.data.wide))
    for origin in origins[1:]:
        flow.record("join", f"joined to {origin.file}, with {counted(origin.unmatched, 'row')} unmatched")
    enrolled = table.assign(**{KEPT: True})
    if keep := settings.data.keep:
        enrolled[KEPT] = kept = _apply_keep(flow, keep, timing)
        enrolled = enrolled[enrolled_rows(table, parse(keep), kept, design.subject)]
    clocks = enrolled.assign(**visits)
    orders = {name: planned_visits(clocks, name, time) for name, time in settings.clocks if name in visits}
    schedules = {name: order for name, order in orders.items() if order}
    gaps = flow.table.isna()
    missing = {name: _share(gaps[timing.behind([name])]) for name in [*gaps, *timing.late]}
    if design.ladder and design.time:
        require_filled(flow.table, missing, design)
    required = design_columns(design) if design.ladder else list(settings.required)
    # A lag lacks each subject's first row by design.
    lags = {variable.name for variable in settings.variables if variable.kind == "lag"}
    needed = {name: [each for each in timing.behind([name]) if each not in lags] for name in required}
    if not settings.imputes:
        notes += note_lost_outcomes(
            flow.table, gaps, timing.behind(filter(None, [design.outcome])), needed, design
        )
    flow.require(timing.behind(required))
    flow.table = flow.table.copy(deep=False)
    transforms |= _add_variables(flow.table, timing.late.values(), settings)
    flow.require([name for name in required if name in timing.late])
    flow.record("analysed", "the analysis sample")
    return Selection(flow, transforms, missing, notes, enrolled, schedules)
