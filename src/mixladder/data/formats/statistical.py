"""SPSS, Stata and SAS files, through ReadStat. It gives declared and extended missing values as missing."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyreadstat

from mixladder.data.formats.opened import Opened, require_within_limits
from mixladder.errors import MixladderError
from mixladder.study.spec import Reading

# pyreadstat knows only the commonest ways to show a date.
_DATE_FORMATS = {
    "extra_date_formats": re.compile(r"%-?t?d.*|(MOYR|QYR|WKYR)\d*"),
    "extra_datetime_formats": re.compile(r"%-?t[cC].*"),
}
# It would make a time of day of these, which wraps at 24 hours. Stata counts milliseconds; the others, seconds.
_DURATION = re.compile(r"(?i)([DM]?TIME|TIMEAMPM|TOD|HHMM|MMSS|HOUR|(IS|E|B)8601TM)[\d.]*|%-?tcHH[:MS.]*")


def _call(function: str, path: Path | str, reading: Reading, **options: Any) -> Any:
    if reading.encoding:
        options["encoding"] = reading.encoding
    try:
        return getattr(pyreadstat, function)(path, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise OSError(error) from None


def _format_name(format: str | None) -> str:
    return (format or "").upper().rstrip("0123456789.")


def _catalogued(
    formats: dict[str, str], catalogue: str, reading: Reading
) -> dict[str, dict[float | str, str]]:
    """The value labels of each column whose format is in SAS's catalogue."""
    try:
        _, facts = _call("read_sas7bcat", catalogue, reading, output_format="dict")
    except OSError as error:
        raise MixladderError(
            f"its catalogue {Path(catalogue).name} cannot be read ({error}). Name another as catalogue, or "
            "move it away to do without its labels."
        ) from None
    known = {_format_name(name): labels for name, labels in facts.value_labels.items()}
    return {
        column: known[name] for column, format in formats.items() if (name := _format_name(format)) in known
    }


def open_statistical(path: Path, reading: Reading, function: str) -> Opened:
    """`function` names pyreadstat's reader."""
    _, facts = _call(function, path, reading, metadataonly=True, output_format="dict")
    header, formats = facts.column_names, facts.original_variable_types

    def read(places: list[int], numeric: Collection[int] = ()) -> list[pa.ChunkedArray]:
        require_within_limits(facts.number_rows or 0, len(places))
        names = [header[place] for place in places]
        shown = {formats.get(name) or "" for name in names}
        dates = {option: list(filter(form.fullmatch, shown)) for option, form in _DATE_FORMATS.items()}
        durations = [name for name in names if _DURATION.fullmatch(formats.get(name) or "")]
        frame = pd.DataFrame()
        if others := [name for name in names if name not in durations]:
            frame, _ = _call(function, path, reading, usecols=others, **dates)
        singles = [
            name for name in frame.select_dtypes(float) if facts.readstat_variable_types[name] == "float"
        ]
        frame = frame.astype(dict.fromkeys(singles, "float32"))
        if durations:
            counts, _ = _call(function, path, reading, usecols=durations, disable_datetime_conversion=True)
            unit = "ms" if function == "read_dta" else "s"
            frame = pd.concat([frame, counts.apply(pd.to_timedelta, unit=unit)], axis=1)
        return pa.Table.from_pandas(frame, columns=names, nthreads=1).columns

    labels = {name: label for name, label in facts.column_names_to_labels.items() if label}
    if reading.catalogue:
        return Opened(header, read, True, labels, _catalogued(formats, reading.catalogue, reading))
    return Opened(header, read, True, labels, facts.variable_value_labels)
