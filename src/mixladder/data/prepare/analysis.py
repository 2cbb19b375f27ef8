"""From the ingested table to the analysis sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec.structs import replace

from mixladder.data.formats.opened import STATED_ENCODING
from mixladder.data.groups import values_of
from mixladder.data.prepare import ladder_options
from mixladder.data.prepare.baselines import check_baselines
from mixladder.data.prepare.enrolment import KEPT, arm_of, time_spans
from mixladder.data.prepare.generated import Generator
from mixladder.data.prepare.predictors import Predictors
from mixladder.data.prepare.selection import Selection, check_names, identifiers_of, select
from mixladder.data.prepare.shapes import knots_of, turn_of
from mixladder.data.prepare.structure import Level, Structure, find_structure, identifying, level_of
from mixladder.data.prepare.supplied import split_supplied, stacked
from mixladder.data.prepare.types import settle_types, typing_notes
from mixladder.data.prepare.variables import label_variable, note_ties, relative_within
from mixladder.data.sample import Column, Note, Origin, Sample
from mixladder.data.transforms import Transform
from mixladder.data.wording import as_typed, counted, quoted
from mixladder.errors import MixladderError
from mixladder.families import family_of
from mixladder.study.plan import PrepareSettings, lagged
from mixladder.study.spec import Design, Join
from mixladder.syntax.evaluate import require_columns
from mixladder.syntax.labels import is_number, label_of


@dataclass(frozen=True)
class Prepared:
    table: pd.DataFrame
    sample: Sample
    flow: pd.DataFrame
    transforms: dict[str, Transform]
    level_flow: pd.DataFrame
    enrolled: pd.DataFrame | None  # every row of the enrolled subjects, with `KEPT`; None if all are analysed
    supplied: pd.DataFrame | None = None  # imputations made elsewhere


def _describe(
    table: pd.DataFrame,
    levels: tuple[Level, ...],
    private: tuple[str, ...],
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
    identifiers = {*identifiers_of(design), *settings.groups, *private} - set(design.predictors)
    columns = {
        name: Column(
            name,
            labels.get(name, name),
            level_of(values_of(column), levels),
            tuple(column.cat.categories) if column.dtype == "category" and name not in identifiers else (),
            missing=missing[name],
        )
        for name, column in table.items()
    }
    for name in columns.keys() & settings.outcomes:
        columns[name] = ladder_options.described_outcome(columns[name], table[name], settings.gaussian_only)
    return columns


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


def _private(table: pd.DataFrame, subject: Level | None, settings: PrepareSettings) -> tuple[str, ...]:
    """The columns that would give subjects away, none of which may name an estimate."""
    private = identifying(table, subject, settings.factors) if subject else ()
    for name in private:
        if subject and (name in settings.listed or name == settings.design.visit):
            raise MixladderError(
                f'"{name}" has a label of its own for each {subject.grouping.name}, or nearly so. It identifies the '
                "subjects, so it cannot be a predictor or name anything that the report lists. Take it out."
            )
    return private


def _start_together(made: Generator, sample: Sample) -> bool:
    """Whether half of the subjects are analysed at the first visit, which spares most studies a closer look."""
    if not sample.time or sample.time not in sample.schedules or sample.occasions:
        return False
    is_first = made.values(sample.time) == float(sample.schedules[sample.time][0])
    return bool(2 * np.count_nonzero(is_first) >= made.levels[0].groups.count)


def _with_ladder(
    sample: Sample, made: Generator, selection: Selection, design: Design, settings: PrepareSettings
) -> Sample:
    ladder = Predictors(made, design, sample.model_time, lagged(settings.variables, design))
    sample = replace(sample, predictors=ladder.all(), first_outcome=ladder.first_outcome())
    sample = replace(sample, knots=knots_of(made.table, design), turn=turn_of(made, design))
    if sample.over_time:
        # Own models may ask for a predictor whole and centred, although the ladder splits it.
        for name in (name for name, each in sample.predictors.items() if each.parts):
            if any(f"{term}_c" in set(settings.optional) - made.taken for term, _, _ in made.terms(name)):
                made.centred(name, slice(None))
    if sample.over_time and (design.cohort or (design.cohort is None and not _start_together(made, sample))):
        clock = design.time or str(design.visit)
        first, last = time_spans(selection.enrolled, made.table, made.levels[0], clock, sample.visits)
        sample = replace(sample, entry=ladder.entry(first, last, sample.time_origin or 0.0))
    return replace(sample, notes=(*sample.notes, *ladder.notes, *ladder_options.ladder_notes(sample, design)))


def _visit_names(table: pd.DataFrame, time: str, visit: str | None) -> dict[str, str]:
    if visit not in table or is_number(table[visit]):
        return {}
    pairs = table[[time, visit]].dropna().drop_duplicates()
    is_matched = pairs[time].is_unique and pairs[visit].is_unique
    return {label_of(each): name for each, name in pairs.to_numpy()} if is_matched else {}


def _timed(sample: Sample, made: Generator, design: Design) -> Sample:
    """With the origin of time, and the column that the ladder takes for time."""
    if design.time:
        origin = float(made.table[design.time].min()) if design.time_origin is None else design.time_origin
        shifted = made.shifted_time(design.time, origin) if design.ladder else design.time
        names = _visit_names(made.table, design.time, design.visit)
        return replace(sample, time_origin=origin, model_time=shifted, visit_names=names)
    if not design.over_time:
        return sample
    visit = str(design.visit)
    if not sample.visits:
        labels = made.columns[visit].levels
        text = f'The order of the visits {quoted(labels)} in "{visit}" is not known.'
        remedy = f"data: {{categorical: {{{as_typed(visit)}: [<the visits, from first to last>]}}}}"
        if design.ladder:
            raise MixladderError(f"{text} Name a column of numbers as design.time, or write\n  {remedy}")
        note = Note(f"{text} They are taken in the alphabet's order.", "concern", remedy)
        return replace(sample, model_time=made.visit_number(visit, labels), notes=(*sample.notes, note))
    return replace(sample, model_time=made.visit_number(visit, sample.visits))


def _describe_sample(
    made: Generator, structure: Structure, design: Design, settings: PrepareSettings, notes: list[Note]
) -> Sample:
    table = made.table
    name, event = ladder_options.settled_family(table, design, made.columns)
    family = ladder_options.ladder_family(design, name) if design.ladder else family_of(name)
    if design.ladder:
        ladder_options.check_outcome(table, design, family)
        ladder_options.check_time_shape(table, design)
        ladder_options.check_predictors(table, design)
    compared = [name for name in (design.time, *design.focal) if name]
    compared += [name for name in settings.required if name not in (design.outcome, *settings.groups)]
    return Sample(
        rows=len(table),
        outcome=design.outcome,
        time=design.time,
        model_time=None,
        subject=structure.subject.grouping if structure.subject else None,
        clusters=tuple(level.grouping for level in structure.clusters),
        focal=design.focal,
        controls=design.controls,
        columns=made.columns,
        relative_within=relative_within(table, design.outcome, settings.variables, compared),
        notes=(*notes, *structure.notes, *ladder_options.family_notes(table, design, family)),
        subject_slopes=structure.subject_slopes,
        most_rows=structure.most_rows,
        subject_intercepts=structure.subject_intercepts,
        context=design.context,
        moderators=design.moderators,
        time_as=design.time_as or ("categorical" if structure.is_stepped else "linear"),
        spec=replace(design.spec, family=name, subject=design.subject if structure.subject else ()),
        event=event,
        trials=design.trials,
        offset=design.offset,
        periods=structure.periods.grouping if structure.periods else None,
        occasions=structure.occasions.grouping if structure.occasions else None,
    )


def prepare(ingested: pd.DataFrame, origins: tuple[Origin, ...], settings: PrepareSettings) -> Prepared:
    design = settings.design
    header = [name for origin in origins for name in origin.header]
    check_names(ingested, header, settings)
    require_columns(filter(None, [settings.supplied]), header)
    ingested, sets = split_supplied(ingested, settings.supplied) if settings.supplied else (ingested, [])
    selection = select(ingested, origins, settings)
    flow = selection.flow
    check_baselines(selection, settings)
    table = settle_types(flow.table, settings, selection.schedules)
    if design.over_time and not design.time:
        visit = design.visit if is_number(table[design.visit]) else None
        design = replace(design, time=visit, time_as="categorical")
    structure = find_structure(table, design, origins[0].telling_apart)
    private = _private(table, structure.subject, settings)
    levels = structure.levels or tuple(Level.of(table, (name,)) for name in settings.groups)
    columns = _describe(table, levels, private, origins, settings, selection.missing)
    made = Generator(table, structure.levels, columns, {*header, *table})
    notes = [
        *_notes(flow.table, origins, settings),
        *selection.notes,
        *typing_notes(flow.table, table, settings),
    ]
    sample = _describe_sample(made, structure, design, settings, notes)
    arm = arm_of(table, flow.read, design, structure.subject)
    sample = _timed(
        replace(sample, schedules=selection.schedules, identifying=private, arm=arm), made, design
    )
    if design.ladder:
        sample = _with_ladder(sample, made, selection, design, settings)
    require_columns(settings.optional, made.taken)
    overall, by_level = flow.tables(design.subject, (level.grouping.columns for level in levels), arm)
    enrolled = None
    if len(selection.enrolled) > len(table):
        enrolled = settle_types(selection.enrolled, settings, selection.schedules, like=table)
        enrolled[KEPT] = selection.enrolled[KEPT]
    supplied = stacked(sets, origins, settings, table) if sets else None
    return Prepared(
        made.finished(), sample, overall, selection.transforms | made.transforms, by_level, enrolled, supplied
    )
