"""Durations, and columns that are used as time but hold dates, labels or the codes of labels."""

import re
from collections.abc import Iterable
from typing import NoReturn

import numpy as np
import pyarrow as pa

from mixladder.data.sample import Note
from mixladder.data.wording import as_typed, recode_entry
from mixladder.errors import MixladderError

_DIGITS = re.compile(r"(?<!\w)-\d+(?:\.\d+)?|\d+(?:\.\d+)?")
SECONDS = {"seconds": 1.0, "minutes": 60.0, "hours": 3600.0, "days": 86_400.0}
_TICKS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def seconds_of(values: pa.ChunkedArray) -> np.ndarray | None:
    """Those of durations, or since midnight of times of day."""
    if not (pa.types.is_duration(values.type) or pa.types.is_time(values.type)):
        return None
    ticks = values.cast(pa.int32() if values.type.bit_width == 32 else pa.int64())
    return ticks.to_numpy() / _TICKS[values.type.unit]


def natural_unit(seconds: np.ndarray) -> str:
    """The largest of which the longest duration has two."""
    longest = np.fmax.reduce(abs(seconds), initial=0)
    return [unit for unit, size in SECONDS.items() if size == 1 or 2 * size <= longest][-1]


def refuse_dates(name: str) -> NoReturn:
    raise MixladderError(
        f'"{name}" holds dates or times, where numbers are needed. Under variables, write '
        f"days: {{elapsed: {as_typed(name)}, unit: days}}, and use days in its place."
    )


def _stated_times(labels: Iterable[str]) -> dict[str, float]:
    """The number in each label that holds just one."""
    return {label: float(found[0]) for label in labels if len(found := _DIGITS.findall(label)) == 1}


def _recode(name: str, times: dict[str, float]) -> str:
    return recode_entry(name, ((old, f"{times[old]:g}") for old in sorted(times, key=times.__getitem__)))


def refuse_labels_as_time(name: str, labels: list[str]) -> NoReturn:
    if len(set((times := _stated_times(labels)).values())) < len(labels):
        times = {label: float(place) for place, label in enumerate(labels)}
    raise MixladderError(
        f'Time must be a number, but "{name}" holds labels, which do not say how far apart the visits were. '
        f"Give each its true time under variables, as in\n  {_recode(name, times)}"
    )


def note_coded_time(name: str, labels: dict[str, str]) -> list[Note]:
    """Codes 1, 2 and 3 for 3, 6 and 12 months put the visits at the wrong distances."""
    stated = _stated_times(labels.values())
    times = {code: stated[label] for code, label in labels.items() if label in stated}
    try:
        codes = np.array(list(times), dtype=float)
    except ValueError:
        return []
    if len(times) < 3 or np.linalg.matrix_rank(np.c_[np.ones(len(codes)), codes, list(times.values())]) < 3:
        return []
    text = f'Time is the file\'s code for "{name}", and its labels suggest that the visits were spaced otherwise.'
    return [Note(text, "concern", f"variables: {{{_recode(name, times)}}}")]
