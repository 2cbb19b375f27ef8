"""Which columns of a wide file hold each measure, and at what time, going by their names."""

import re
from collections.abc import Iterable, Sequence

from mixladder.data.formats.opened import require_column
from mixladder.data.sample import Note
from mixladder.data.wording import as_typed, quoted
from mixladder.errors import MixladderError
from mixladder.study.names import folded
from mixladder.study.spec import Wide

_TIME = r"(?P<time>-?\d+(?:\.\d+)?)"
_OCCASION = (
    r"t|tp|time|timepoint|w|wk|week|wave|v|visit|d|day|m|mo|month|y|yr|year|s|session|fu|follow.?up|h|hr|hour|"
    r"round|age|trial"
)
_UNIT = r"[a-z]*|[._ ](?:day|week|month|year)s?|_arm_\d+"  # the last is how REDCap ends an event's name
_UNNUMBERED = r"pre|post|base|baseline|bl|fu|follow|end|final"


def _by_stub(stub: str, header: Iterable[str], file: str) -> dict[str, float]:
    """The times in names such as tol11, tol_11, tol_wave2, tol.3m and t1_tol."""
    word = re.escape(folded(stub))
    patterns = (
        re.compile(rf"{word}[._ -]?[(\[]?(?P<before>(?:{_OCCASION})?)[._ ]?{_TIME}(?P<after>{_UNIT})[)\]]?"),
        re.compile(rf"(?P<before>(?:{_OCCASION}|r)?)[._ ]?{_TIME}(?P<after>[._ -]?){word}"),
    )
    series: dict[tuple[str, str], dict[str, float]] = {}
    for column in header:
        for pattern in patterns:
            if found := pattern.fullmatch(folded(column)):
                series.setdefault((found["before"], found["after"]), {})[column] = float(found["time"])
    remedy = (
        f"Give each column's time under wide.columns, as in {{{stub}: {{{stub}_pre: 0, {stub}_post: 1}}}}."
    )
    if not series:
        raise MixladderError(f'no column of {file} is "{stub}" with a number, such as {stub}1. {remedy}')
    if len(series) > 1:
        examples = quoted(next(iter(columns)) for columns in series.values())
        raise MixladderError(
            f"{examples} are numbered in different ways, perhaps in different units. {remedy}"
        )
    return next(iter(series.values()))


def wide_columns(wide: Wide, header: Sequence[str], file: str) -> dict[str, dict[float, str]]:
    """For each measure of a wide file, its column at each time."""
    measures = {stub: _by_stub(stub, header, file) for stub in wide.stubs if stub not in wide.columns}
    for name, times in wide.columns.items():
        measures[name] = {require_column(column, header, file): time for column, time in times.items()}
    for name in wide.made:
        if name in header or wide.made.count(name) > 1:
            raise MixladderError(
                f'it would make a column "{name}", and there already is one. Use another name.'
            )
    by_time = {name: {time: column for column, time in times.items()} for name, times in measures.items()}
    for name, times in measures.items():
        for column, time in times.items():
            if (other := by_time[name][time]) != column:
                raise MixladderError(
                    f'"{column}" and "{other}" are both {name} at {time:g}. Keep one of the two.'
                )
    return by_time


def _one_by_one(stub: str, columns: dict[float, str], untimed: Sequence[str] = ()) -> str:
    """The line that states each column's time."""
    times = [f"{as_typed(name)}: <its time>" for name in untimed]
    times += [f"{as_typed(name)}: {time:g}" for time, name in columns.items()]
    return f"data: {{wide: {{columns: {{{as_typed(stub)}: {{{', '.join(times)}}}}}}}}}"


def note_stub(stub: str, columns: dict[float, str], left: Iterable[str]) -> list[Note]:
    """Concerns about the stub's columns, and about those `left` that may be visits with no number."""
    notes, word = [], re.escape(folded(stub))
    related = re.compile(rf"{word}([\W\d_]|{_UNNUMBERED})|({_UNNUMBERED})[._ -]?{word}$")
    if like := [name for name in left if related.match(folded(name))]:
        text = (
            f'{quoted(like)} may belong to "{stub}", but no time is known for such a name, so it is left out.'
        )
        notes.append(Note(text, "concern", _one_by_one(stub, columns, like)))
    if fractions := [time for time in columns if time % 1]:
        text = (
            f'"{columns[fractions[0]]}" is read as "{stub}" at time {fractions[0]:g}. If not, give each time.'
        )
        notes.append(Note(text, "concern", _one_by_one(stub, columns)))
    return notes
