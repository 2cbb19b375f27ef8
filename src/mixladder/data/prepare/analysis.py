"""From the ingested table to the analysis sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
from msgspec.structs import replace

from mixladder.data.formats.opened import STATED_ENCODING
from mixladder.data.groups import groups_of, values_of
from mixladder.data.prepare.baselines import check_baselines
from mixladder.data.prepare.generated import Generator
from mixladder.data.prepare.ladder_options import (
    check_outcome,
    check_time_shape,
    family_of,
    note_exposure,
    settle_ladder,
)
from mixladder.data.prepare.selection import check_names, design_columns, identifiers_of, order_levels, select
from mixladder.data.prepare.structure import Level, Structure, find_structure, level_of
from mixladder.data.prepare.variables import inputs_of, label_variable, note_ties, relative_within
from mixladder.data.sample import Column, Note, Origin, Sample
from mixladder.data.transforms import Transform
from mixladder.data.wording import as_typed, counted, quoted
from mixladder.errors import MixladderError
from mixladder.study.settings import PrepareSettings
from mixladder.study.spec import Join
from mixladder.syntax.evaluate import require_columns
from mixladder.syntax.labels import is_number


@dataclass(frozen=True)
class Prepared:
    table: pd.DataFrame
    sample: Sample
    flow: pd.DataFrame
    transforms: dict[str, Transform]


def _settle_types(table: pd.DataFrame, settings: PrepareSettings) -> pd.DataFrame:
    """The columns that later steps use, as float64 or as labels that all occur."""
    design, stated = settings.design, settings.data.categorical
    derived = [name for variable in settings.variables for name in (*inputs_of(variable), variable.name)]
    modelled = [*design_columns(design), *settings.required, *settings.optional]
    columns = {}
    for name in dict.fromkeys([*modelled, *derived]):
        if name not in table:
            continue
        column = table[name]
        if is_number(column) and name not in stated and name not in identifiers_of(design):
            columns[name] = column.astype(float)
            continue
        if column.dtype.kind == "M" and name in modelled:
            raise MixladderError(
                f'"{name}" holds dates. Make a variable of the time `elapsed`, or list it under '
                "data.categorical if each date is a level."
            )
        if name == design.time:
            raise MixladderError(
                f'design.time must be a number, but "{name}" is labels. Recode it to numbers.'
            )
        if column.dtype != "category":
            column = order_levels(name, column, stated.get(name, ()))
        all_occur = groups_of(column.to_frame(name), [name]).count == len(column.cat.categories)
        columns[name] = column if all_occur else column.cat.remove_unused_categories()
    return pd.DataFrame(columns, copy=False)


def _describe(
    table: pd.DataFrame,
    structure: Structure,
    origins: tuple[Origin, ...],
    settings: PrepareSettings,
    missing: dict[str, float],
) -> dict[str, Column]:
    design = settings.design
    labels = {name: label for origin in origins for name, label in origin.labels.items()}
    labels |= settings.data.labels
    for variable in settings.variables:
        if (label := variable.label or label_variable(variable, labels)) != variable.name:
            labels[variable.name] = label
    levels = structure.levels or tuple(Level.of(table, (name,)) for name in settings.groups)
    identifiers = {*identifiers_of(design), *settings.groups} - set(design.predictors)
    return {
        name: Column(
            name,
            labels.get(name, name),
            level_of(values_of(column), levels),
            tuple(column.cat.categories) if column.dtype == "category" and name not in identifiers else (),
            missing=missing[name],
        )
        for name, column in table.items()
    }


def _joined_notes(origin: Origin, join: Join) -> Iterator[Note]:
    """A joined file's encoding is stated in its own entry, which its reader does not know."""
    path, by = as_typed(f"<the path of {origin.file}>"), ", ".join(map(as_typed, join.by))
    entry = f"data: {{join: [{{path: {path}, by: [{by}], encoding: cp1252}}]}}"
    for note in origin.notes:
        yield replace(note, remedy=entry) if note.remedy == STATED_ENCODING else note
    if origin.unmatched:
        text = (
            f"{origin.file} has no match for {counted(origin.unmatched, 'row')} of the data, where its columns "
            f"are missing. Add the rows that it lacks, or spell {quoted(join.by)} alike in both files."
        )
        yield Note(text, "warning")


def _notes(table: pd.DataFrame, origins: tuple[Origin, ...], settings: PrepareSettings) -> list[Note]:
    notes = list(origins[0].notes)
    for origin, join in zip(origins[1:], settings.data.join, strict=True):
        notes += _joined_notes(origin, join)
    return notes + [
        note for variable in settings.variables for note in note_ties(table, variable, settings.design)
    ]


def prepare(ingested: pd.DataFrame, origins: tuple[Origin, ...], settings: PrepareSettings) -> Prepared:
    design = settings.design
    header = [name for origin in origins for name in origin.header]
    check_names(ingested, header, settings)
    selection = select(ingested, origins, settings)
    flow, transforms = selection.flow, selection.transforms
    check_baselines(flow.table, transforms, settings)
    table = _settle_types(flow.table, settings)
    structure = find_structure(table, design, origins[0].telling_apart)
    notes = [*_notes(flow.table, origins, settings), *selection.notes, *structure.notes]
    columns = _describe(table, structure, origins, settings, selection.missing)
    generator = Generator(table, structure, columns, {*header, *table})
    model_time, predictors = design.time, {}
    origin = design.time_origin
    if design.time and origin is None:
        origin = float(table[design.time].min())
    if design.ladder and design.outcome:
        check_outcome(table, design)
        check_time_shape(table, design)
        model_time = design.time and generator.shift_time(design.time, design.time_origin)
        predictors = {name: generator.predictor(name, design) for name in design.predictors}
    require_columns(settings.optional, generator.taken)
    compared = [name for name in (design.time, *design.focal) if name]
    compared += [name for name in settings.required if name not in (design.outcome, *settings.groups)]
    family, event = family_of(table, design)
    notes += note_exposure(table, design, family)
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
        spec=replace(design.spec, family=family, subject=design.subject if structure.subject else ()),
        event=event,
        trials=design.trials,
        offset=design.offset,
        time_origin=origin,
    )
    if design.ladder:
        sample = settle_ladder(sample, design)
    return Prepared(table, sample, flow.as_table(), transforms | generator.transforms)
