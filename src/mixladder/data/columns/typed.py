"""What a column means: numbers, labels, truth values or dates, and which of its values are missing."""

from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mixladder.data.columns.levels import ValueLabels, as_levels, labelled, labels_by_code, numeric_codes
from mixladder.data.columns.missing import Missing, check_labelled_codes, note_labels
from mixladder.data.columns.numerals import (
    MISSING_AMONG_NUMBERS,
    Notation,
    floats,
    is_in,
    matching,
    parse,
    widened,
    without,
)
from mixladder.data.columns.spellings import note_identifiers
from mixladder.data.columns.times import note_coded_time, refuse_dates, refuse_labels_as_time
from mixladder.data.ingest.settings import LABEL_ROLES, NUMERIC_ROLES, Role
from mixladder.data.sample import Note
from mixladder.data.wording import as_typed, in_rows, quoted
from mixladder.errors import MixladderError

_MOST_RECODED, _MOST_DECORATED, _MOST_LABEL_ROWS = 60, 12, 2
_DECORATED = r"^[(\p{Sc}]? ?[-+]?\d[\d.,]* ?([%)\p{Sc}-]|\pL{1,6})?$"  # 12%, $5, (3.2), 70 kg
_DATE = r"\d+[-/.]\d+[-/.]\d+|\d+[- ]?\pL{3,9}[- ]?\d{2,4}|\pL{3,9} \d+, \d{4}"


def _rows(chosen: np.ndarray) -> str:
    return in_rows((np.flatnonzero(chosen) + 1).tolist())


def _merged_spellings(text: pa.Array, numbers: np.ndarray) -> list[str]:
    """Two strings of digits, such as 01 and 1, that reading as numbers would make one value."""
    # One digit has one spelling, and a column with fractions is a measurement.
    if pc.max(pc.binary_length(text)).as_py() == 1 or (numbers > np.floor(numbers)).any():
        return []
    spellings = text.unique()
    spellings = spellings.filter(pc.ascii_is_decimal(spellings))
    values = pd.Series(floats(spellings))
    repeated = values[values.duplicated()]
    return spellings.filter((values == repeated.iloc[0]).to_numpy()).to_pylist() if len(repeated) else []


def _as_truth(text: pa.Array) -> pd.Series | None:
    spellings = {word: word.strip().lower() for word in text.unique().drop_null()[:20].to_pylist()}
    truths = {
        word: plain == "true" for word, plain in spellings.items() if plain not in MISSING_AMONG_NUMBERS
    }
    if all(spellings[word] in ("true", "false") for word in truths):
        return text.to_pandas().map(truths).astype("boolean")
    return None


@dataclass(frozen=True)
class Interpreter:
    """Gives one column its type, and gathers in `notes` what the reader should know of it."""

    name: str
    role: Role
    missing: Missing = field(default_factory=Missing)
    notation: Notation = field(default_factory=Notation)
    states_types: bool = True  # whether a column of strings is text for certain
    notes: list[Note] = field(default_factory=list)

    @property
    def _codes(self) -> tuple[str, ...]:
        return self.missing.removed(self.role)

    def _numbers(self, numbers: np.ndarray) -> pd.Series:
        if self._codes:
            numbers = np.where(np.isin(numbers, numeric_codes(self._codes)), np.nan, numbers)
        if (infinite := np.isinf(numbers)).any():
            raise MixladderError(
                f'"{self.name}" is infinite {_rows(infinite)}. '
                "Mend the file or, if that means not observed, add Inf or -Inf to data.missing."
            )
        return pd.Series(numbers, copy=False)

    def _refuse_text(self, text: pa.Array, stray: np.ndarray, mostly_text: bool) -> NoReturn:
        words = text.filter(stray).unique()
        if mostly_text and matching(words, _DATE).all():
            refuse_dates(self.name)
        if mostly_text and self.role == "time" and len(text.unique()) <= _MOST_RECODED:
            labels = as_levels(text, self._codes).dropna().unique()
            refuse_labels_as_time(self.name, [x for x in labels if x.lower() not in MISSING_AMONG_NUMBERS])
        remedy = "Mend the file, or add it to data.missing if it means not observed"
        if mostly_text and matching(words, _DECORATED).all():
            remedy = "Take the units out of the file, so that the numbers stand alone"
        if self.role not in NUMERIC_ROLES:
            remedy += f', or list "{self.name}" under data.categorical if its values are labels'
        if stray[0] and not stray[_MOST_LABEL_ROWS:].any():
            remedy += f". If rows below the header describe the columns, write label_rows: {stray.sum()}"
        if stray[-1] and not stray[:-_MOST_LABEL_ROWS].any():
            remedy += f". If the last rows are no data, write footer_rows: {stray.sum()}"
        raise MixladderError(
            f'"{self.name}" should hold numbers, but has {quoted(words.to_pylist())} {_rows(stray)}. {remedy}.'
        )

    def _text(self, text: pa.Array) -> pd.Series:
        if self._codes:
            text = without(text, is_in(pc.utf8_trim_whitespace(text), self._codes))
        numbers, stray = self.notation.read(self.name, text)
        if not stray.any():
            merged = [] if self.role in NUMERIC_ROLES else _merged_spellings(text, numbers)
            if not merged:
                return self._numbers(numbers)
            why = quoted(merged)
        else:
            counted = np.isfinite(numbers)
            mostly_text = stray.sum() >= counted.sum()
            words = pc.utf8_trim_whitespace(text.filter(stray).unique())
            decorated = len(words) > _MOST_DECORATED and matching(words, _DECORATED).mean() > 0.9
            if self.role in NUMERIC_ROLES or decorated or not mostly_text:
                self._refuse_text(text, stray, mostly_text)
            if not counted.any():
                truth = _as_truth(text)
                return as_levels(text, self._codes) if truth is None else truth
            why = f"both numbers and text, such as {quoted(words[:1].to_pylist())} {_rows(stray)}"
        said = f'"{self.name}" holds {why}, so it is read as labels, not numbers.'
        self.notes.append(Note(said, "concern", f"data: {{categorical: [{as_typed(self.name)}]}}"))
        return as_levels(text, self._codes)

    def _unlabelled(self, values: pa.Array) -> pd.Series:
        kind = values.type
        if self.role in LABEL_ROLES:
            return as_levels(values, self._codes)
        if pa.types.is_temporal(kind):
            if self.role in NUMERIC_ROLES or not (pa.types.is_date(kind) or pa.types.is_timestamp(kind)):
                refuse_dates(self.name)
            return values.to_pandas(date_as_object=False)
        if pa.types.is_boolean(kind) and self.role not in NUMERIC_ROLES:
            return values.to_pandas().astype("boolean")
        if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
            return self._numbers(floats(values))
        has_levels = pa.types.is_dictionary(kind)
        if self.role in NUMERIC_ROLES or (
            not has_levels and (not self.states_types or self.role == "measure")
        ):
            return self._text(values.cast(pa.string()))
        column = as_levels(values, self._codes)
        levels = pa.array(column.cat.categories, pa.string())
        if has_levels or len(levels) <= _MOST_DECORATED:
            return column
        if 0 < (stray := parse(levels)[1].mean()) < 0.5:
            return self._text(values.cast(pa.string()))
        if not stray:
            text = f'The file stores the numbers in "{self.name}" as text, so each is read as a label of its own.'
            self.notes.append(Note(text, "concern", f"data: {{numeric: [{as_typed(self.name)}]}}"))
        return column

    def _labelled(self, values: pa.Array, labels: dict[str, str]) -> pd.Series:
        coded = as_levels(values, self._codes)
        found = set(coded.cat.categories)
        is_text = not pa.types.is_primitive(values.type) and self.role not in NUMERIC_ROLES
        all_labelled = self.role == "any" and found and found <= set(labels)
        if self.role in LABEL_ROLES or is_text or all_labelled:
            return labelled(coded, labels, self._codes)
        column = self._unlabelled(values)
        column = column.mask(coded.isin([code for code in found if labels.get(code) in self._codes]))
        check_labelled_codes(self.name, column, labels, self.missing)
        if self.role == "time":
            self.notes.extend(
                note_coded_time(self.name, {code: labels[code] for code in found & set(labels)})
            )
        if self.role == "any" and (named := found & set(labels)):
            text = (
                f'The file labels {len(named)} of the {len(found):,} values of "{self.name}", so it is read as a '
                "number. If they are categories, say so."
            )
            remedy = f"data: {{categorical: [{as_typed(self.name)}]}}"
            self.notes.append(Note(text, "concern" if 2 * len(named) > len(found) else "note", remedy))
        return column

    def column(self, values: pa.ChunkedArray, value_labels: ValueLabels | None = None) -> pd.Series:
        """The values as float64, categorical, boolean or dates."""
        try:
            # Text that may be numbers is parsed piece by piece, which spares a copy of it.
            in_pieces = values.type == pa.string() and self.role not in LABEL_ROLES and not value_labels
            whole = values if in_pieces else widened(values.combine_chunks())
            labels = labels_by_code(value_labels or {})
            column = self._labelled(whole, labels) if labels else self._unlabelled(whole)
        except pa.ArrowNotImplementedError, pa.ArrowInvalid:
            raise MixladderError(
                f'"{self.name}" holds {values.type}, which is neither numbers nor labels.'
            ) from None
        if column.dtype == "category":
            self.notes.extend(note_labels(self.name, column, self.missing, self.role))
        if self.role == "identifier":
            self.notes.extend(note_identifiers(self.name, column, self.missing))
        return column
