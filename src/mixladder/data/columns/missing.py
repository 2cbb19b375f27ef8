"""Codes that mean "not observed": those that the study states, and those that it seems to have forgotten."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.data.columns.levels import numeric_codes
from mixladder.data.ingest.settings import Role
from mixladder.data.sample import Note
from mixladder.data.wording import as_typed, in_rows, quoted
from mixladder.errors import MixladderError, listing
from mixladder.syntax.labels import all_digits, as_labels, is_number, label_of

_LONG_CODE = re.compile(r"-?(9+[6-9](\.9+)?|88+|77+)|-66+")
_SHORT_CODES = (-1, -7, -8, -9, 9)  # these are often real, so they must lie further out
_SHORT_GAP = 3
_DOUBTFUL_LABELS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", ".", "-9", "-99", "-999", "-9999")
NO_ANSWER = re.compile(
    r"(?i)\W*(missing|refus\w+|(don.?t|do not) know|dk|n/?a|no (answer|response)|"
    r"not (applicable|answered|asked)|prefer not to \w+)\W*"
)


@dataclass(frozen=True)
class Missing:
    """What `data.missing` says of one column."""

    codes: tuple[str, ...] = ()
    named: bool = False  # whether it says so of this column, and not of all
    all_real: bool = False  # an empty list: whatever looks like a code is a value

    def removed(self, role: Role) -> tuple[str, ...]:
        """A code meant for every column, such as 99, must not remove subject 99."""
        spares = role == "identifier" and not self.named
        return tuple(code for code in self.codes if not (spares and code.isdecimal()))

    def line(self, name: str, codes: list[str]) -> str:
        """The entry of a study file that adds these codes."""
        return f"missing: {{{as_typed(name)}: [{', '.join([*self.codes, *codes])}]}}"


def _is_code(value: float, short: bool) -> bool:
    return bool(_LONG_CODE.fullmatch(f"{value:.7g}" if value % 1 else label_of(value))) or (
        short and value in _SHORT_CODES
    )


def _far_codes(values: np.ndarray, short: bool) -> tuple[list[float], list[float]]:
    """The usual codes that lie far beyond all other values, and those that lie somewhat beyond."""
    if not any(_is_code(end, short) for end in (np.fmin.reduce(values), np.fmax.reduce(values))):
        return [], []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    first, last = 0, len(distinct) - 1
    while first <= last and _is_code(distinct[first], short):
        first += 1
    while first <= last and _is_code(distinct[last], short):
        last -= 1
    if first > last:
        return [], []
    low, high = distinct[first], distinct[last]
    far, doubtful = [], []
    for place in (*range(first - 1, -1, -1), *range(last + 1, len(distinct))):
        code, repeated = float(distinct[place]), counts[place] > 1
        gap, span, is_short = max(low - code, code - high), high - low, code in _SHORT_CODES
        follows_on = code > 0 and gap <= 1  # as the years 96 and 97 do after 95
        if follows_on or (is_short and (gap < _SHORT_GAP or span == 0 or low < 0)):
            low, high = min(low, code), max(high, code)
        elif code != 9 and (gap > span / (1 + repeated) or (code < 0 <= low and not is_short)):
            far.append(code)
        elif repeated and (gap > span / (2 if code == 9 else 6) or code < 0 <= low):
            doubtful.append(code)
        else:
            low, high = min(low, code), max(high, code)
    return far, doubtful


def check_codes(name: str, column: pd.Series, missing: Missing, is_time: bool) -> list[Note]:
    """Stop at numbers that are all but surely codes, and note those that may be. Rows go by the index."""
    if missing.all_real or not is_number(column) or not len(column):
        return []
    far, doubtful = _far_codes(column.to_numpy(), short=not is_time)
    if not (found := far or doubtful):
        return []
    is_code, codes = column.isin(far + doubtful), [f"{code:.10g}" for code in found]
    others, rows = column[~is_code], column.index[column.isin(found)].unique().tolist()
    text = (
        f'"{name}" is {listing(codes)} {in_rows(rows)}, while its other values run from {others.min():g} to '
        f"{others.max():g}. That looks like a code for a missing value."
    )
    if far and not missing.named:
        raise MixladderError(
            f"{text} If so, write under data {missing.line(name, codes)}, or for every column missing: "
            f"[{', '.join([*missing.codes, *codes])}]. If the values are real, write missing: []."
        )
    return [
        Note(f"{text} It is analysed as a real one.", "concern", f"data: {{{missing.line(name, codes)}}}")
    ]


def check_labelled_codes(name: str, column: pd.Series, labels: dict[str, str], missing: Missing) -> None:
    """A scale that stays a number must not count "Don't know" as one of its points."""
    present = {label_of(value): value for value in column.dropna().unique()}
    codes = [code for code, label in labels.items() if code in present and NO_ANSWER.fullmatch(label)]
    if codes and not missing.all_real:
        rows = np.flatnonzero(column.isin([present[code] for code in codes])) + 1
        raise MixladderError(
            f'"{name}" is used as a number, but is {listing(codes)} {in_rows(rows.tolist())}, which the file '
            f"labels {quoted(labels[code] for code in codes)}. Write under data {missing.line(name, codes)}, "
            "or missing: [] if the values are real."
        )


def note_labels(name: str, column: pd.Series, missing: Missing, role: Role) -> list[Note]:
    """Labels are never turned into missing values unasked, but the reader hears of those that may be."""
    spared = tuple(code for code in missing.codes if code not in missing.removed(role))
    doubtful = spared if missing.named or missing.all_real else (*spared, *_DOUBTFUL_LABELS)
    levels = column.cat.categories
    if (not spared and all_digits(levels)) or not len(found := levels[levels.isin(doubtful)]):
        return []
    text = f'In "{name}", {quoted(found)} counts as a label of its own, not as a missing value.'
    return [Note(text, "concern", f'data: {{missing: {{{as_typed(name)}: ["{found[0]}"]}}}}')]


def without_codes(column: pd.Series, codes: tuple[str, ...]) -> pd.Series:
    """A column of new rows, with the codes missing as they are in the file."""
    if not codes:
        return column
    text = as_labels(column).astype("str").str.strip()
    numbers = pd.to_numeric(text, errors="coerce")
    # As a label, "09" is not the code 9.
    coded = text.isin(codes) | (numbers.isin(numeric_codes(codes)) & (is_number(column) | (numbers < 0)))
    return column.mask(coded.to_numpy())
