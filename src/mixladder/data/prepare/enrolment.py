"""What is known from before rows are dropped: who was enrolled, when, in which arm, and the visits."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mixladder.data.groups import groups_of, values_of
from mixladder.data.prepare.structure import Level
from mixladder.data.visits import known_order, positions
from mixladder.study.spec import Design
from mixladder.syntax.evaluate import holds
from mixladder.syntax.tree import Call, Node, columns_of

KEPT = ".kept"
MOST_ARMS = 6
MOST_VISITS = 10_000  # beyond which times are taken to follow no schedule
_RARE = 0.25  # of the rows of a usual visit


def _conditions(node: Node) -> Iterator[Node]:
    if isinstance(node, Call) and node.function in ("&", "&&", "("):
        for argument in node.arguments:
            yield from _conditions(argument)
    else:
        yield node


def enrolled_rows(table: pd.DataFrame, keep: Node, kept: np.ndarray, subject: tuple[str, ...]) -> np.ndarray:
    """Every row of the subjects who meet the parts of `keep` that describe subjects; with none, the kept rows."""
    if not subject or not set(subject) <= set(table.columns):
        return kept
    subjects = groups_of(table, subject)
    enrolled = np.ones(subjects.count + 1, dtype=bool)
    for condition in _conditions(keep):
        labels = (groups_of(table, [name]) for name in columns_of(condition))
        if all(subjects.lie_within(each) for each in labels):
            meets = np.zeros_like(enrolled)
            meets[subjects.codes[holds(condition, table)]] = True
            enrolled &= meets
    return kept | (enrolled[subjects.codes] & (subjects.codes >= 0))


def has_schedule(column: pd.Series) -> bool:
    return column.dtype == "category" or column[: 2 * MOST_VISITS].nunique() <= MOST_VISITS


def planned_visits(enrolled: pd.DataFrame, clock: str, time: str | None) -> tuple[str, ...] | None:
    """Their order, if it is known. A rare visit that `keep` removes altogether was never part of the plan."""
    kept = enrolled[KEPT].to_numpy()
    if kept.all():
        return known_order(enrolled, clock, time)
    visits = groups_of(enrolled, [clock])
    planned = np.append(visits.sizes >= _RARE * np.median(visits.sizes), False)
    planned[visits.codes[kept]] = True
    return known_order(enrolled[planned[visits.codes]], clock, time) or known_order(
        enrolled[kept], clock, time
    )


def time_spans(
    enrolled: pd.DataFrame, table: pd.DataFrame, subject: Level, clock: str, schedule: tuple[str, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last time of each of the sample's subjects; for visits that are labels, their numbers."""
    if len(enrolled) == len(table) or not {clock, *subject.grouping.columns} <= set(enrolled.columns):
        enrolled, subjects, own = table, subject.groups, np.arange(subject.groups.count)
    else:
        subjects = groups_of(enrolled, subject.grouping.columns)
        own = subjects.codes[enrolled.index.get_indexer(table.index[subject.groups.representatives])]
    times = values_of(enrolled[clock])
    if enrolled[clock].dtype == "category":
        times = positions(enrolled[clock], schedule).astype(float)
        times[times < 0] = np.nan
    first, last = np.full((2, subjects.count + 1), np.nan)
    np.fmin.at(first, subjects.codes, times)
    np.fmax.at(last, subjects.codes, times)
    return first[own], last[own]


def arm_of(table: pd.DataFrame, read: pd.DataFrame, design: Design, subject: Level | None) -> str | None:
    """The first focal predictor, if it puts subjects in a few groups."""
    for name in design.focal[:1]:
        few = (
            name in read
            and table[name][:1000].nunique() <= MOST_ARMS
            and 1 < read[name].nunique() <= MOST_ARMS
        )
        if few and (subject is None or subject.groups.hold_constant(values_of(table[name]))):
            return name
    return None
