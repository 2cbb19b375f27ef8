"""What a column means: numbers, labels, truth values or dates, and which of its values are missing."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mixladder.data.ingest import Role
from mixladder.data.sample import Note
from mixladder.data.wording import in_rows, quoted
from mixladder.errors import MixladderError
from mixladder.syntax.labels import as_labels, label_of

# Among numbers these can only mean "not observed". Among labels they may be a country or an answer.
MISSING_AMONG_NUMBERS = ("", ".", "na", "n/a", "#n/a", "nan", "null")
_TRIAL_ROWS = 1000
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)$"


def _is_in(text: pa.Array, values: tuple[str, ...]) -> pa.Array:
    return pc.is_in(text, pa.array(values, text.type))


def _without(values: pa.Array, unwanted: pa.Array) -> pa.Array:
    return pc.if_else(unwanted, pa.scalar(None, values.type), values)


def _floats(values: pa.Array) -> np.ndarray:
    return pc.cast(values, pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _parse(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The numbers that the text spells, and for each value whether it is some other text."""
    with suppress(pa.ArrowInvalid):
        _floats(text[:_TRIAL_ROWS])  # a cast that fails still costs a pass, and a slow one
        return _floats(text), np.zeros(len(text), dtype=bool)
    text = pc.utf8_trim_whitespace(text)
    is_number = pc.match_substring_regex(text, _NUMBER).fill_null(True)
    stray = pc.invert(pc.or_(is_number, _is_in(pc.ascii_lower(text), MISSING_AMONG_NUMBERS)))
    return _floats(_without(text, pc.invert(is_number))), stray.to_numpy(zero_copy_only=False)


def _in_order(levels: pa.Array) -> np.ndarray:
    """The positions that sort labels: as numbers when they all spell one, else alphabetically."""
    numbers, stray = _parse(levels)
    if stray.any():
        return np.argsort(as_labels(levels.to_pandas()).cat.codes.to_numpy())
    keys = pa.table({"number": numbers, "text": levels})
    return pc.sort_indices(keys, [("number", "ascending"), ("text", "ascending")]).to_numpy()


def _as_labels(values: pa.Array, codes: tuple[str, ...]) -> pd.Series:
    has_order = pa.types.is_dictionary(values.type)
    if pa.types.is_floating(values.type):
        values = pc.add(values, 0.0)  # so that -0.0 and 0.0 are one level
    encoded = values if has_order else values.dictionary_encode()
    levels = encoded.dictionary
    if pa.types.is_floating(levels.type) or pa.types.is_boolean(levels.type):
        levels = pa.array(["" if pd.isna(level) else label_of(level) for level in levels.to_pylist()])
    levels = levels.cast(pa.string()).fill_null("")
    order = np.arange(len(levels)) if has_order else _in_order(levels)
    absent = _is_in(pc.utf8_trim_whitespace(levels), ("", *codes)).to_numpy(zero_copy_only=False)
    if codes:
        absent = absent | np.isin(_parse(levels)[0], _numeric_codes(codes, only_negative=True))
    order = order[~absent[order]]
    positions = np.full(len(levels) + 1, -1, dtype=np.int32)
    positions[order] = np.arange(len(order))
    indices = encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    categories = pd.Index(levels.take(order).to_pandas(), dtype="str")
    return pd.Series(pd.Categorical.from_codes(positions[indices], categories, validate=False))


def _numeric_codes(codes: tuple[str, ...], only_negative: bool = False) -> np.ndarray:
    """As a label, "09" is not the code 9; but nothing is labelled "-99.0" beside the code -99."""
    numbers = _parse(pa.array(codes, pa.string()))[0]
    return numbers[numbers < 0] if only_negative else numbers


def _as_numbers(name: str, numbers: np.ndarray, codes: tuple[str, ...]) -> pd.Series:
    if codes:
        numbers = np.where(np.isin(numbers, _numeric_codes(codes)), np.nan, numbers)
    if (infinite := np.isinf(numbers)).any():
        raise MixladderError(
            f'"{name}" is infinite {in_rows((np.flatnonzero(infinite) + 1).tolist())}. '
            "Mend the file or, if that means not observed, add Inf or -Inf to data.missing."
        )
    return pd.Series(numbers, copy=False)


def _merged_spellings(text: pa.Array, numbers: np.ndarray) -> list[str]:
    """Two strings of digits, such as 01 and 1, that reading as numbers would make one value."""
    if (numbers > np.floor(numbers)).any():
        return []
    spellings = text.unique()
    spellings = spellings.filter(pc.ascii_is_decimal(spellings))
    values = pd.Series(_floats(spellings))
    repeated = values[values.duplicated()]
    return spellings.filter((values == repeated.iloc[0]).to_numpy()).to_pylist() if len(repeated) else []


def _as_truth(text: pa.Array) -> pd.Series | None:
    spellings = set(text.unique().drop_null().to_pylist()) - {"", "NA"}
    for true, false in ("TRUE", "FALSE"), ("True", "False"), ("true", "false"):
        if spellings <= {true, false}:
            return text.to_pandas().map({true: True, false: False}).astype("boolean")
    return None


def _from_text(name: str, text: pa.Array, role: Role, codes: tuple[str, ...], notes: list[Note]) -> pd.Series:
    if codes:
        text = _without(text, _is_in(pc.utf8_trim_whitespace(text), codes))
    numbers, stray = _parse(text)
    if not stray.any():
        merged = _merged_spellings(text, numbers) if role == "any" else []
        if not merged:
            return _as_numbers(name, numbers, codes)
        notes.append(
            Note(f'"{name}" holds {quoted(merged)}, so it is read as labels, not numbers.', "concern")
        )
    elif role == "number" or stray.sum() < np.isfinite(numbers).sum():
        remedy = "add it to data.missing if it means not observed"
        if role == "any":
            remedy += f', or list "{name}" under data.categorical if its values are labels'
        raise MixladderError(
            f'"{name}" should hold numbers, but has {quoted(text.filter(stray).unique().to_pylist())} '
            f"{in_rows((np.flatnonzero(stray) + 1).tolist())}. Mend the file, or {remedy}."
        )
    elif (truth := _as_truth(text)) is not None:
        return truth
    return _as_labels(text, codes)


def _typed(
    name: str, values: pa.Array, role: Role, codes: tuple[str, ...], untyped: bool, notes: list[Note]
) -> pd.Series:
    kind = values.type
    if role in ("identifier", "labels"):
        return _as_labels(values, codes)
    if pa.types.is_temporal(kind):
        if role == "number" or not (pa.types.is_date(kind) or pa.types.is_timestamp(kind)):
            raise MixladderError(f'"{name}" holds dates or times. Give it as a number, such as of days.')
        return values.to_pandas(date_as_object=False)
    if pa.types.is_boolean(kind) and role == "any":
        return values.to_pandas().astype("boolean")
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return _as_numbers(name, _floats(values), codes)
    if role == "number" or (untyped and not pa.types.is_dictionary(kind)):
        return _from_text(name, values.cast(pa.string()), role, codes, notes)
    return _as_labels(values, codes)


def typed_column(
    name: str,
    values: pa.ChunkedArray,
    role: Role,
    missing: tuple[str, ...] | dict[str, tuple[str, ...]] | None,
    untyped: bool,
) -> tuple[pd.Series, list[Note]]:
    """A column as float64, categorical, boolean or dates, with what the reader should know of it.

    `untyped` says that the file does not state whether strings are text or numbers.
    """
    codes = missing.get(name, ()) if isinstance(missing, dict) else missing or ()
    spared: tuple[str, ...] = ()
    if role == "identifier" and not isinstance(missing, dict):
        # A code meant for every column, such as 99, must not remove subject 99.
        spared = tuple(code for code in codes if code.isdecimal())
        codes = tuple(code for code in codes if code not in spared)
    notes: list[Note] = []
    try:
        column = _typed(name, values.combine_chunks(), role, codes, untyped, notes)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        raise MixladderError(f'"{name}" holds {values.type}, which is neither numbers nor labels.') from None
    if column.dtype == "category":
        settled = name in missing if isinstance(missing, dict) else missing == ()
        doubtful = spared if settled else (*spared, "NA", "N/A", "NaN", ".")
        levels = column.cat.categories
        if len(found := levels[levels.isin(doubtful)]):
            text = f'In "{name}", {quoted(found)} counts as a label of its own, not as a missing value.'
            notes.append(Note(text, "concern", f'missing: {{{name}: ["{found[0]}"]}}'))
    return column, notes
