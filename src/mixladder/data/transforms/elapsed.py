"""A variable of the time since each group's earliest date."""

from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from msgspec import Struct

from mixladder.data.columns import times
from mixladder.data.columns.numerals import MISSING_AMONG_NUMBERS
from mixladder.data.groups import groups_of, keys_of, match
from mixladder.data.wording import in_rows, quoted
from mixladder.errors import MixladderError
from mixladder.study.spec import Variable
from mixladder.syntax.labels import as_labels

_DAY = times.SECONDS["days"]
SECONDS = times.SECONDS | {"weeks": 7 * _DAY, "months": 365.25 / 12 * _DAY, "years": 365.25 * _DAY}
_ORDERS = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%d %b %Y", "%d %b %y", "%d %B %Y")
_DATES = (
    *(order.replace(" ", mark) for order in _ORDERS for mark in "/-. "),
    "%d%b%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%A, %B %d, %Y",
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", ":%H:%M:%S", ", %H:%M", ", %H:%M:%S")
_FORMATS = ("ISO8601", *map("".join, product(_DATES, _CLOCKS)))
_TRIAL_VALUES = 20


def _seconds(dates: pd.Index, format: str) -> np.ndarray:
    try:
        moments = pd.to_datetime(dates, format=format, errors="coerce", utc=True)
    except ValueError:
        raise MixladderError(f'"{format}" is not a format of dates, as "%d/%m/%Y" is.') from None
    return ((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1)).to_numpy(dtype=float)


def _dates(column: pd.Series) -> pd.Series:
    labels = as_labels(column).cat.remove_unused_categories()
    levels = labels.cat.categories
    return labels.cat.remove_categories(levels[levels.str.lower().isin(MISSING_AMONG_NUMBERS)])


def _format_of(name: str, dates: pd.Index) -> str:
    """The format that reads the most dates. It refuses to choose between two that read them differently."""
    trial = dates[:: len(dates) // _TRIAL_VALUES + 1]
    likely = [format for format in _FORMATS if not np.isnan(_seconds(trial, format)).all()]
    readings = {format: _seconds(dates, format) for format in likely}
    whole = [format for format in likely if not np.isnan(readings[format]).any()]
    for other in whole[1:]:
        if (differs := readings[other] != readings[whole[0]]).any():
            raise MixladderError(
                f'the dates of "{name}", such as "{dates[differs][0]}", can be read in more than one order. Add '
                f'format: "{whole[0]}" or format: "{other}", where %d is the day and %m the month.'
            )
    return min(likely, key=lambda format: np.isnan(readings[format]).sum(), default=_FORMATS[0])


def _moments(column: pd.Series, format: str) -> np.ndarray:
    dates = column.cat.categories
    seconds = _seconds(dates, format)
    if len(unread := dates[np.isnan(seconds)]):
        raise MixladderError(
            f"it finds {quoted(unread)} {in_rows(column.index[column.isin(unread)].tolist())}, which it cannot "
            f'read as a date in the form {format}. Mend the file, or give the form, as in format: "%d/%m/%Y". '
            "For numbers that already count days, use the expression x - min(x) within the subject."
        )
    return np.append(seconds, np.nan)[column.cat.codes]


class Elapsed(Struct, frozen=True, tag_field="kind", tag=str.lower):
    source: str
    within: tuple[str, ...]
    unit: str
    format: str
    groups: list[list[str]]  # for each column of `within`, its label in each group
    starts: list[float | None]  # in seconds since 1970

    @classmethod
    def fit(cls, table: pd.DataFrame, variable: Variable) -> tuple[np.ndarray, Self]:
        dates = _dates(table[variable.source])
        found = dates.cat.categories
        format = variable.format or _format_of(variable.source, found)
        # A file that stores dates as such gives them in ISO's form, however it shows them.
        if len(found) and found.str.match(r"\d{4}-\d\d-\d\d").all() and not format.startswith("%Y"):
            format = _FORMATS[0]
        moments, groups = _moments(dates, format), groups_of(table, variable.within)
        starts = groups.summarise(moments, "min")
        keys = keys_of(table, variable.within, groups)
        elapsed = cls(variable.source, variable.within, variable.unit, format, keys, starts.tolist())
        return (moments - groups.spread(starts)) / SECONDS[variable.unit], elapsed

    def apply(self, table: pd.DataFrame) -> np.ndarray:
        starts = match(table, self.within, self.groups).spread(self.starts)
        return (_moments(_dates(table[self.source]), self.format) - starts) / SECONDS[self.unit]
