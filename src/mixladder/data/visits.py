"""The one schedule of visits: which there are, and in what order."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, listing
from mixladder.study.names import numbering_of
from mixladder.syntax.labels import as_labels, is_number, label_of

_NUMBER = re.compile(r"(?:(?<!\S)-)?\d+(?:\.\d+)?")
_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "wk": 7, "month": 30.4, "year": 365.25}
_UNIT = re.compile(rf"(?<![a-z])({'|'.join(_DAYS)})s?(?![a-z])")
# Visits that are named and not numbered, in order. The numbered ones come at the empty pattern.
_STAGES = (
    r"screen(ing)?",
    r"base(line)?|bl|before|pre(\W?(test|treatment|intervention))?",
    "",
    r"during|mid(\W?(test|treatment|point))?",
    r"after|post(\W?(test|treatment|intervention))?|end of treatment|eot",
    r"follow\W?up|fu",
    r"end of study|eos",
)


def _tolerance(times: np.ndarray) -> float:
    """How far apart two times may be by rounding alone, as after a subtraction of calendar years."""
    return float(1e-11 * np.ptp(times) + 1e-15 * np.abs(times).max())


def _distinct(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order, and for each the visit that it belongs to."""
    values = np.sort(pd.unique(times))
    values = values[np.isfinite(values)]
    if not len(values):
        return values, np.array([], dtype=int)
    return values, np.cumsum(np.diff(values, prepend=-np.inf) > _tolerance(values)) - 1


def _plainest(values: np.ndarray, visits: np.ndarray) -> np.ndarray:
    """Each visit's time: of its values, the one with the fewest digits."""
    times = values[np.diff(visits, prepend=-1) > 0]
    for place in np.flatnonzero(np.diff(visits, prepend=-1) == 0):
        times[visits[place]] = min(times[visits[place]], values[place], key=lambda each: len(label_of(each)))
    return times


def merge_rounding(column: pd.Series) -> pd.Series:
    """The times with those made equal that differ only in their last digits, as 0.1 * 3 and 0.3 do."""
    if column.dtype.kind != "f":
        return column
    times = column.to_numpy(dtype=float, na_value=np.nan)
    values, visits = _distinct(times)
    if not len(values) or visits[-1] == len(values) - 1:
        return column
    places = np.searchsorted(values, times).clip(max=len(values) - 1)
    merged = np.where(np.isfinite(times), _plainest(values, visits)[visits[places]], times)
    return pd.Series(merged, column.index, name=column.name)


def _place_by_name(label: str) -> tuple[int, str, tuple[float, ...]] | None:
    """Its stage, what its numbers count, and those numbers."""
    text = label.casefold().replace("_", " ").strip()
    numbers = tuple(map(float, _NUMBER.findall(text)))
    if not numbers:
        return next(((at, "", ()) for at, name in enumerate(_STAGES) if re.fullmatch(name, text)), None)
    if len(numbers) == len(units := _UNIT.findall(text)) == 1 and not re.search("before|pre|ago", text):
        return _STAGES.index(""), "days", (numbers[0] * _DAYS[units[0]],)
    return _STAGES.index(""), _NUMBER.sub("", text), numbers


def _by_names(labels: list[str]) -> list[str] | None:
    """Their order, where the labels leave no doubt of it: Baseline, Day 3, Week 2, Week 12."""
    places = {label: place for label in labels if (place := _place_by_name(label))}
    counted = {what for _, what, numbers in places.values() if numbers}
    if len(set(places.values())) < len(labels) or len(counted) > 1:
        return None
    order = sorted(labels, key=places.__getitem__)
    is_countdown = len(labels) > 2 and labels == order[::-1] != sorted(labels, key=str.casefold)
    return labels if is_countdown else order


def _by_numbers(visits: pd.Series, numbers: pd.Series) -> list[str] | None:
    middles = numbers.groupby(visits.array, observed=True).median()
    return None if middles.isna().any() else list(middles.sort_values(kind="stable").index)


def known_order(table: pd.DataFrame, clock: str, time: str | None = None) -> tuple[str, ...] | None:
    """The values of `clock` in the order of time, as labels; None if only the alphabet orders them.

    Labels go by their own order if they are an ordered categorical, else by `time` or a column that numbers
    them, else by what they say, and only then by the order of their levels, which a reference level upsets.
    """
    column = table[clock]
    if is_number(column):
        return tuple(map(label_of, _plainest(*_distinct(column.to_numpy(dtype=float, na_value=np.nan)))))
    visits = as_labels(column).cat.remove_unused_categories()
    labels = list(visits.cat.categories)
    if column.dtype.kind in "bmM" or (column.dtype == "category" and column.cat.ordered):
        return tuple(labels)
    for name in (time, *numbering_of(clock)):
        if name in table and is_number(table[name]) and (order := _by_numbers(visits, table[name])):
            return tuple(order)
    if order := _by_names(labels):
        return tuple(order)
    return None if labels in (sorted(labels), sorted(labels, key=str.casefold)) else tuple(labels)


def schedule_of(
    table: pd.DataFrame, clock: str, time: str | None = None, ordered: bool = True
) -> tuple[str, ...]:
    """As `known_order`. `ordered` says that the order matters, so that an unknown one is an error."""
    if order := known_order(table, clock, time):
        return order
    labels = tuple(as_labels(table[clock]).cat.remove_unused_categories().cat.categories)
    if ordered and len(labels) > 2:
        raise MixladderError(
            f"The order of the visits {listing(labels)} is not known. Name a column of numbers as time, recode "
            "the visits as numbers, or give their levels in order."
        )
    return labels


def positions(column: pd.Series, schedule: Sequence[str]) -> np.ndarray:
    """Each row's place in the schedule, from 0; -1 where it is missing or has none."""
    if not is_number(column):
        labels = as_labels(column)
        return np.append(pd.Index(schedule).get_indexer(labels.cat.categories), -1)[labels.cat.codes]
    visits, times = np.array(schedule, dtype=float), column.to_numpy(dtype=float, na_value=np.nan)
    nearest = np.searchsorted((visits[1:] + visits[:-1]) / 2, times)
    return np.where(np.abs(times - visits[nearest]) <= 2 * _tolerance(visits), nearest, -1)
