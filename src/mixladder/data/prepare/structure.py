"""How the rows are grouped: subjects and clusters, whether they nest, and at which level a column varies."""

from dataclasses import dataclass
from itertools import combinations
from typing import NoReturn

import numpy as np
import pandas as pd

from mixladder.data.columns.spellings import ROUNDED, were_rounded
from mixladder.data.groups import Groups, groups_of, repeated_visits, values_of
from mixladder.data.sample import Grouping, Note, grouping_name
from mixladder.data.wording import as_typed, counted, in_rows, quoted
from mixladder.errors import MixladderError
from mixladder.study.spec import Design

FEWEST_GROUPS = 5
_MOST_STEPS = 30
_NEARLY_ALL, _FEWEST_TO_SHARE = 0.9, 20


@dataclass(frozen=True)
class Level:
    grouping: Grouping
    groups: Groups

    @classmethod
    def of(cls, table: pd.DataFrame, columns: tuple[str, ...]) -> Level:
        groups = groups_of(table, columns)
        return cls(Grouping(grouping_name(columns), columns, groups.count), groups)


@dataclass(frozen=True)
class Structure:
    subject: Level | None
    clusters: tuple[Level, ...]  # innermost first
    subject_slopes: bool
    subject_intercepts: bool
    notes: tuple[Note, ...]
    occasions: Level | None  # with repeats, each subject at each time
    periods: Level | None  # each cluster at each time, where a focal predictor is set for those
    is_stepped: bool
    most_rows: int  # of a subject; with repeats, its occasions

    @property
    def levels(self) -> tuple[Level, ...]:
        return (self.subject, *self.clusters) if self.subject else self.clusters


def level_of(values: np.ndarray, levels: tuple[Level, ...]) -> str:
    """The coarsest grouping within which the values are constant, or else "row"."""
    for level in sorted(levels, key=lambda level: level.groups.count):
        if level.groups.hold_constant(values):
            return level.grouping.name
    return "row"


def _clusters(table: pd.DataFrame, design: Design) -> tuple[Level, ...]:
    nests = (nest[:depth][::-1] for nest in design.clusters for depth in range(len(nest), 0, -1))
    levels = [Level.of(table, columns) for columns in dict.fromkeys(nests)]
    for first, second in combinations([] if design.crossed else levels, 2):
        if not (first.groups.lie_within(second.groups) or second.groups.lie_within(first.groups)):
            one, other = ("/".join(level.grouping.columns[::-1]) for level in (first, second))
            # Numbering that restarts leaves the inner column with the fewer distinct values.
            outer, inner = (one, other) if first.groups.count >= second.groups.count else (other, one)
            raise MixladderError(
                f"design.clusters: neither of {one} and {other} lies within the other. If the numbering of "
                f"{inner} restarts in each {outer}, write clusters: [{outer}/{inner}]. "
                "If the two really cut across each other, add crossed: true."
            )
    return tuple(sorted(levels, key=lambda level: -level.groups.count))


def _refuse_repeats(table: pd.DataFrame, design: Design, rows: list[int], apart: tuple[str, ...]) -> NoReturn:
    subject = ", ".join(map(as_typed, design.subject))
    cause = "If different subjects share a number, add to design.subject the column that tells them apart."
    if rounded := [name for name in design.subject if were_rounded(table[name])]:
        cause = f'"{rounded[0]}" {ROUNDED}: export it again as text.'
    elif apart:
        cause = (
            f'They differ in "{apart[0]}": if the numbering restarts in each, write '
            f"subject: [{as_typed(apart[0])}, {subject}]."
        ) + f" They also differ in {quoted(apart[1:])}." * (len(apart) > 1)
    elif table.duplicated().sum() == len(rows):
        cause = "They are copies in every column that the study uses: remove them from the file."
    raise MixladderError(
        f'A subject ({subject}) has more than one row at the same "{design.time or design.visit}" '
        f"({counted(len(rows), 'repeat')}, {in_rows(rows)}). {cause} If they really are several measurements of "
        "one subject at one time, write repeats: true under design."
    )


def _check_subjects(
    table: pd.DataFrame, design: Design, subject: Level, clusters: tuple[Level, ...], apart: tuple[str, ...]
) -> list[Note]:
    notes = []
    name = subject.grouping.name
    clock = design.time or (design.visit if design.ladder and design.over_time else None)
    times = values_of(table[clock]) if clock else None
    repeated = [] if times is None else table.index[repeated_visits(subject.groups, times)].tolist()
    for cluster in reversed(clusters):
        if subject.groups.lie_within(cluster.groups):
            continue
        columns = tuple(dict.fromkeys(cluster.grouping.columns[::-1] + design.subject))
        remedy = f"subject: [{', '.join(map(as_typed, columns))}]"
        if times is not None and len(repeated_visits(groups_of(table, columns), times)) < len(repeated):
            raise MixladderError(
                f"The same {name} is in more than one {cluster.grouping.name} at one time, "
                f"{in_rows(repeated)}. If the numbering restarts in each, write {remedy}."
            )
        text = (
            f"Some subjects ({name}) appear in more than one {cluster.grouping.name}, so the two are treated "
            "as crossed. That is right if they moved, and wrong if their numbering restarts in each."
        )
        notes.append(Note(text, "note" if design.crossed else "concern", f"design: {{{remedy}}}"))
    if repeated and not design.repeats:
        _refuse_repeats(table, design, repeated, apart)
    return notes


def identifying(table: pd.DataFrame, subject: Level, factors: tuple[str, ...]) -> tuple[str, ...]:
    """The other columns of labels that have one of their own for all the subjects, or nearly all."""
    total = subject.groups.count
    fewest = max(3, total if total < _FEWEST_TO_SHARE else _NEARLY_ALL * total)
    labels = [name for name in table.select_dtypes("category") if len(table[name].cat.categories) >= fewest]
    numbers = (name for name in factors if name in table and table[name].nunique() >= fewest)
    many = (name for name in (*labels, *numbers) if name not in subject.grouping.columns)
    found = {str(name): groups_of(table, [str(name)]) for name in many}
    return tuple(
        name
        for name, own in found.items()
        if subject.groups.lie_within(own) or own.lie_within(subject.groups)
    )


def _cells(table: pd.DataFrame, level: Level, clock: str) -> Level | None:
    """The level's groups at each time, if any of those has several rows."""
    found = Level.of(table, (*level.grouping.columns, clock))
    return found if found.groups.count < len(table) else None


def _is_set_for(cells: Level, table: pd.DataFrame, name: str, unit: Level, clock: str) -> bool:
    """Whether the predictor changes for a whole group at a time, and not for every group alike."""
    values = values_of(table[name])
    changes = not unit.groups.hold_constant(values) and not groups_of(table, [clock]).hold_constant(values)
    return changes and cells.groups.hold_constant(values)


def _periods(
    table: pd.DataFrame, design: Design, subject: Level, clusters: tuple[Level, ...]
) -> Level | None:
    """Such a predictor is replicated over a cluster's periods, and not over the rows in each."""
    clock = design.time or str(design.visit)
    changing = [name for name in design.focal if not subject.groups.hold_constant(values_of(table[name]))]
    for cluster in reversed(clusters) if changing else ():
        found = _cells(table, cluster, clock)
        if found and any(_is_set_for(found, table, name, cluster, clock) for name in changing):
            return found
    return None


def _is_stepped(table: pd.DataFrame, design: Design, periods: Level) -> bool:
    """Whether groups cross from one arm to the other at different times and for good, as in a stepped wedge."""
    *columns, time = periods.grouping.columns
    rows, unit = table.iloc[periods.groups.representatives], Level.of(table, tuple(columns))
    if not 2 < rows[time].nunique() <= _MOST_STEPS or design.time_origin not in (None, rows[time].min()):
        return False
    same_group = np.diff(unit.groups.codes[periods.groups.representatives]) == 0
    for name in design.focal:
        if rows[name].nunique() == 2 and _is_set_for(periods, table, name, unit, time):
            steps = np.diff(values_of(rows[name]))[same_group]
            if (steps >= 0).all() or (steps <= 0).all():
                return True
    return False


def _check_ladder(table: pd.DataFrame, design: Design, levels: tuple[Level, ...]) -> None:
    if not levels:
        raise MixladderError(
            "The ladder needs groups with several rows each. Name them in design.subject or design.clusters."
        )
    for level in levels:
        if level.groups.count < 2:
            raise MixladderError(
                f"The sample has only one {level.grouping.name}, so no variance between them can be "
                "estimated. Take it out of the design, or keep more rows."
            )
    clock = design.time or design.visit
    if design.over_time and levels[0].groups.hold_constant(values_of(table[clock])):
        raise MixladderError(
            f'No {levels[0].grouping.name} is seen at more than one "{clock}", so there is no change '
            "to model. Check design.subject and design.time. If clusters are followed with new people each time, "
            "name the cluster as the subject, with repeats: true."
        )


def _subject_effects(design: Design, most_rows: int) -> tuple[bool, bool, list[Note]]:
    """Whether subjects' random slopes and intercepts can be told from the residuals, and why not."""
    serial = design.residuals in ("ar1", "car1")
    if design.residuals and (not serial or most_rows == 2):
        text = (
            f"The {design.residuals} residuals describe how a subject's rows go together, so the ladder gives "
            "subjects no random intercept or slope of time: the two could not be told apart."
        )
        return most_rows > 2, False, [Note(text)]
    if most_rows == 2:
        why = (
            "No subject has more than two rows. A line through two points fits exactly, so differences "
            "between subjects' slopes cannot be told from noise"
        )
    elif most_rows == 3 and serial and design.variance_by:
        why = "Three rows a subject cannot tell random slopes from correlated residuals of unequal variance"
    else:
        return True, True, []
    return False, True, [Note(f"{why}: the ladder gives subjects random intercepts only.")]


def find_structure(table: pd.DataFrame, design: Design, apart: tuple[str, ...] = ()) -> Structure:
    """`apart` names the file's columns that would tell repeated visits apart."""
    subject = Level.of(table, design.subject) if design.subject else None
    clusters = _clusters(table, design)
    notes = _check_subjects(table, design, subject, clusters, apart) if subject else []
    slopes = intercepts = True
    occasions = periods = None
    is_stepped, most_rows = False, 0
    if design.ladder and subject:
        most_rows = int(subject.groups.sizes.max())
        if design.repeats and design.over_time:
            # The repeats only measure each occasion better, and it is the occasions that show a slope.
            occasions = _cells(table, subject, design.time or str(design.visit))
            rows = occasions.groups.representatives if occasions else slice(None)
            most_rows = int(np.bincount(subject.groups.codes[rows]).max())
        if most_rows == 1 and not design.over_time:
            notes.append(Note(f"Each {subject.grouping.name} has one row, so it gets no random effect."))
            subject = None
        else:
            slopes, intercepts, reasons = _subject_effects(design, most_rows)
            notes += reasons
    if design.ladder:
        levels = (subject, *clusters) if subject else clusters
        _check_ladder(table, design, levels)
        notes += (
            Note(
                f"There are only {level.groups.count} groups in {level.grouping.name}, too few to estimate the "
                "variance between them with any precision. Consider comparing them as a predictor instead."
            )
            for level in levels
            if level.groups.count < FEWEST_GROUPS
        )
    if design.ladder and design.over_time and subject:
        periods = _periods(table, design, subject, clusters)
        if (
            (cells := periods or occasions)
            and not design.time_as
            and (is_stepped := _is_stepped(table, design, cells))
        ):
            text = (
                "Groups change arm at different times, as in a stepped wedge, so each time has a mean of its own. "
                "Otherwise any bend in the trend would pass for an effect."
            )
            notes.append(Note(text))
    if design.residuals:  # which needs all of a subject's rows in one group of each grouping
        occasions = periods = None
    return Structure(
        subject, clusters, slopes, intercepts, tuple(notes), occasions, periods, is_stepped, most_rows
    )
