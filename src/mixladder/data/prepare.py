"""From the ingested table to the analysis sample."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from mixladder.data.baselines import check_baselines
from mixladder.data.flow import Flow
from mixladder.data.generated import Generator
from mixladder.data.groups import groups_of, values_of
from mixladder.data.ladder_options import check_outcome, check_time_shape, family_of, settle_ladder
from mixladder.data.sample import Column, Note, Origin, Sample
from mixladder.data.structure import Level, Structure, find_structure, level_of
from mixladder.data.transforms import Transform
from mixladder.data.variables import Schedule, derive, inputs_of, label_variable, note_ties, relative_within
from mixladder.data.wording import counted, quoted
from mixladder.errors import MixladderError, did_you_mean
from mixladder.study.blocks.design import supporting_columns
from mixladder.study.settings import PrepareSettings
from mixladder.study.spec import Design, Variable
from mixladder.syntax.evaluate import holds, require_columns
from mixladder.syntax.labels import as_labels, is_number
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of


@dataclass(frozen=True)
class Prepared:
    table: pd.DataFrame
    sample: Sample
    flow: pd.DataFrame
    transforms: dict[str, Transform]


def _identifiers(design: Design) -> list[str]:
    return [*design.subject, *(name for nest in design.clusters for name in nest)]


def _design_columns(design: Design) -> list[str]:
    names = [*_identifiers(design), design.time, design.outcome, *design.predictors]
    names += [name for columns in supporting_columns(design).values() for name in columns]
    return [name for name in names if name]


def _check_names(table: pd.DataFrame, header: list[str], settings: PrepareSettings) -> None:
    known, late = list(header), Schedule.of(settings.variables).late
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
        [*_design_columns(settings.design), *settings.required, *keep, *settings.data.categorical], known
    )


def _order_levels(name: str, column: pd.Series, stated: tuple[str, ...]) -> pd.Series:
    column = column if column.dtype == "category" else as_labels(column)
    found = column.cat.categories
    others = found.difference(stated, sort=False).tolist()
    if others and (unknown := [level for level in stated if level not in found]):
        raise MixladderError(
            f'data.categorical gives "{name}" the level "{unknown[0]}", but its levels are {quoted(found)}.'
            f"{did_you_mean(unknown[0], others[:1000])}"
        )
    return column.cat.set_categories([*dict.fromkeys(stated), *others]) if stated else column


def _add_variables(table: pd.DataFrame, variables: Iterable[Variable]) -> dict[str, Transform]:
    transforms = {}
    for variable in variables:
        table[variable.name], transforms[variable.name] = derive(table, variable)
    return transforms


def _apply_keep(flow: Flow, keep: str, schedule: Schedule) -> None:
    condition = parse(keep)
    if late := [name for name in columns_of(condition) if name in schedule.late]:
        raise MixladderError(
            f'data.keep uses "{late[0]}", which is worked out from the rows that are kept. '
            "State the condition on the columns that it comes from."
        )
    try:
        rows = holds(condition, flow.table)
    except MixladderError as error:
        raise MixladderError(f"data.keep: {error}") from None
    flow.keep(rows, "keep", f"rows that do not meet {keep}")


def _select(
    table: pd.DataFrame, origins: tuple[Origin, ...], settings: PrepareSettings
) -> tuple[Flow, dict[str, Transform]]:
    """The sample's rows, with every variable of the study."""
    design, schedule = settings.design, Schedule.of(settings.variables)
    table = table.copy(deep=False)
    transforms = _add_variables(table, schedule.early.values())
    for name, levels in settings.data.categorical.items():
        if name in table:
            table[name] = _order_levels(name, table[name], levels)
    flow = Flow(table, design.subject)
    flow.record("read", f"read from {origins[0].file}")
    for origin in origins[1:]:
        flow.record("join", f"joined to {origin.file}, with {counted(origin.unmatched, 'row')} unmatched")
    if settings.data.keep:
        _apply_keep(flow, settings.data.keep, schedule)
    required = _design_columns(design) if design.ladder else list(settings.required)
    flow.require(schedule.behind(required))
    transforms |= _add_variables(flow.table, schedule.late.values())
    flow.require([name for name in required if name in schedule.late])
    flow.record("analysed", "the analysis sample")
    return flow, transforms


def _settle_types(table: pd.DataFrame, settings: PrepareSettings) -> pd.DataFrame:
    """The columns that later steps use, as float64 or as labels that all occur."""
    design, stated = settings.design, settings.data.categorical
    derived = [name for variable in settings.variables for name in (*inputs_of(variable), variable.name)]
    modelled = [*_design_columns(design), *settings.required, *settings.optional]
    columns = {}
    for name in dict.fromkeys([*modelled, *derived]):
        if name not in table:
            continue
        column = table[name]
        if is_number(column) and name not in stated and name not in _identifiers(design):
            columns[name] = column.astype(float)
            continue
        if column.dtype.kind == "M" and name in modelled:
            raise MixladderError(
                f'"{name}" holds dates. Give it as a number, such as of days, or list it under '
                "data.categorical if each date is a level."
            )
        if name == design.time:
            raise MixladderError(f'design.time must be a number, but "{name}" is labels.')
        if column.dtype != "category":
            column = _order_levels(name, column, stated.get(name, ()))
        all_occur = groups_of(column.to_frame(name), [name]).count == len(column.cat.categories)
        columns[name] = column if all_occur else column.cat.remove_unused_categories()
    return pd.DataFrame(columns, copy=False)


def _describe(
    table: pd.DataFrame, structure: Structure, origins: tuple[Origin, ...], settings: PrepareSettings
) -> dict[str, Column]:
    design = settings.design
    labels = {name: label for origin in origins for name, label in origin.labels.items()}
    for variable in settings.variables:
        if (label := label_variable(variable, labels)) != variable.name:
            labels[variable.name] = label
    levels = structure.levels or tuple(Level.of(table, (name,)) for name in settings.groups)
    identifiers = {*_identifiers(design), *settings.groups} - set(design.predictors)
    return {
        name: Column(
            name,
            labels.get(name, name),
            level_of(values_of(column), levels),
            tuple(column.cat.categories) if column.dtype == "category" and name not in identifiers else (),
        )
        for name, column in table.items()
    }


def _notes(table: pd.DataFrame, origins: tuple[Origin, ...], settings: PrepareSettings) -> list[Note]:
    notes = [note for origin in origins for note in origin.notes]
    notes += [
        Note(f"{origin.file} has no match for {counted(origin.unmatched, 'row')} of the data.", "concern")
        for origin in origins
        if origin.unmatched
    ]
    return notes + [note for variable in settings.variables for note in note_ties(table, variable)]


def prepare(ingested: pd.DataFrame, origins: tuple[Origin, ...], settings: PrepareSettings) -> Prepared:
    design = settings.design
    header = [name for origin in origins for name in origin.header]
    _check_names(ingested, header, settings)
    flow, transforms = _select(ingested, origins, settings)
    check_baselines(flow.table, transforms, settings)
    table = _settle_types(flow.table, settings)
    structure = find_structure(table, design)
    notes = [*_notes(flow.table, origins, settings), *structure.notes]
    generator = Generator(table, structure, _describe(table, structure, origins, settings), {*header, *table})
    model_time, predictors = design.time, {}
    if design.ladder and design.outcome:
        check_outcome(table, design)
        check_time_shape(table, design)
        model_time = design.time and generator.shift_time(design.time, design.time_origin)
        predictors = {name: generator.predictor(name, design) for name in design.predictors}
    require_columns(settings.optional, generator.taken)
    compared = [name for name in (design.time, *design.focal) if name]
    compared += [name for name in settings.required if name not in (design.outcome, *settings.groups)]
    family, event = family_of(table, design)
    sample = Sample(
        rows=len(table),
        outcome=design.outcome,
        time=design.time,
        model_time=model_time,
        subject=structure.subject.grouping if structure.subject else None,
        clusters=tuple(level.grouping for level in structure.clusters),
        focal=design.focal,
        controls=design.controls,
        columns=generator.columns,
        relative_within=relative_within(table, design.outcome, settings.variables, compared),
        notes=tuple(notes),
        predictors=predictors,
        subject_slopes=structure.subject_slopes,
        subject_intercepts=structure.subject_intercepts,
        context=design.context,
        time_as=design.time_as,
        family=family,
        event=event,
        trials=design.trials,
        offset=design.offset,
        residuals=design.residuals,
        variance_by=design.variance_by,
        visit=design.visit,
    )
    if design.ladder:
        sample = settle_ladder(sample, design)
    return Prepared(table, sample, flow.as_table(), transforms | generator.transforms)
