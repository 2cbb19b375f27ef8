"""Columns as labels: their spelling, the order of their levels, and the labels that a file gives to codes."""

import unicodedata
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mixladder.data.columns.numerals import is_in, parse
from mixladder.study.names import INVISIBLE
from mixladder.syntax.labels import all_digits, alphabetical_order, categorical, label_of

type ValueLabels = dict[float | str, str]

_TRIAL_ROWS = 1000
_SPARSEST = 4  # the largest serial number, as a multiple of the rows


def numeric_codes(codes: tuple[str, ...]) -> np.ndarray:
    """The codes that are numbers, also as single precision keeps them."""
    numbers = parse(pa.array(codes, pa.string()))[0]
    fractions = numbers[numbers > np.floor(numbers)]
    return np.append(numbers, fractions.astype(np.float32))


def _in_order(levels: pa.Array) -> np.ndarray:
    """The positions that sort labels: as numbers when they all spell one, else alphabetically."""
    if parse(levels[:_TRIAL_ROWS])[1].any() or (parsed := parse(levels))[1].any():
        return alphabetical_order(levels)
    if (np.diff(parsed[0]) > 0).all():
        return np.arange(len(levels))
    keys = pa.table({"number": parsed[0], "text": levels})
    return pc.sort_indices(keys, [("number", "ascending"), ("text", "ascending")]).to_numpy()


def _spelt(levels: pa.Array) -> pa.Array:
    """Without spaces around them, and with each accented letter in one form."""
    if pa.types.is_floating(levels.type) or pa.types.is_boolean(levels.type):
        return pa.array(
            ["" if pd.isna(level) else label_of(level) for level in levels.to_pylist()], pa.string()
        )
    text = pc.utf8_trim_whitespace(pc.utf8_rtrim(levels.cast(pa.string()).fill_null(""), "\0"))
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    return pa.array(
        [unicodedata.normalize("NFC", level).strip(f" {INVISIBLE}") for level in text.to_pylist()],
        pa.string(),
    )


def _serial_numbers(text: pa.Array) -> tuple[np.ndarray, pa.Array] | None:
    """Each row's place among the sorted levels, and those. Serial numbers need no hashing, sorting or trimming."""
    if text.type != pa.string() or text.null_count or not all_digits(text[:_TRIAL_ROWS]):
        return None
    try:
        numbers = pc.cast(text, pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    if numbers.min() < 0 or numbers.max() > _SPARSEST * len(text):
        return None
    counts = np.bincount(numbers)
    # Any other spelling of a number, such as 07, is longer than the plain one.
    digits = len(text) + sum(counts[10**power :].sum() for power in range(1, len(str(len(counts)))))
    if digits != np.diff(np.frombuffer(text.buffers()[1], np.int32)[[text.offset, text.offset + len(text)]]):
        return None
    places = np.cumsum(counts > 0, dtype=np.int32) - 1
    return places.take(numbers), pa.array(np.flatnonzero(counts)).cast(pa.string())


def _encoded(values: pa.Array) -> pa.DictionaryArray:
    """A subject's rows usually lie together, and then only the first of them need be looked up."""
    trial = values[:_TRIAL_ROWS]
    if values.type == pa.string() and 3 * len(pc.run_end_encode(trial).values) < len(trial):
        runs = pc.run_end_encode(values)
        firsts = runs.values.dictionary_encode()
        places = firsts.indices.fill_null(-1).to_numpy().repeat(np.diff(runs.run_ends.to_numpy(), prepend=0))
        gaps = places < 0 if firsts.null_count else None
        return pa.DictionaryArray.from_arrays(places, firsts.dictionary, mask=gaps, safe=False)
    return values.dictionary_encode()


def _without_levels(column: pd.Series, unwanted: Collection[str]) -> pd.Series:
    """pandas' `remove_categories` would sort the others as text."""
    levels = column.cat.categories
    return column.cat.set_categories(levels[~found]) if (found := levels.isin(unwanted)).any() else column


def as_levels(values: pa.Array, codes: tuple[str, ...]) -> pd.Series:
    """A categorical of text, in which the codes are missing. A dictionary keeps its order."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if serial := _serial_numbers(values):
        column = pd.Series(categorical(*serial), copy=False)
        return _without_levels(column, codes) if codes else column
    has_order = pa.types.is_dictionary(values.type)
    if pa.types.is_floating(values.type):
        values = pc.add(values, 0.0)  # so that -0.0 and 0.0 are one level
    encoded = values if has_order else _encoded(values)
    indices, levels = encoded.indices.cast(pa.int32()), _spelt(encoded.dictionary)
    if not levels.equals(encoded.dictionary):
        merged = levels.dictionary_encode()
        indices, levels = merged.indices.take(indices), merged.dictionary
    order = np.arange(len(levels)) if has_order else _in_order(levels)
    absent = is_in(levels, ("", "#NULL!", *codes)).to_numpy(zero_copy_only=False)
    if codes:
        # As a label, "09" is not the code 9; but nothing is labelled "-99.0" beside the code -99.
        numbers = numeric_codes(codes)
        absent = absent | np.isin(parse(levels)[0], numbers[numbers < 0])
    order = order[~absent[order]]
    places = indices.fill_null(-1).to_numpy()
    if not np.array_equal(order, np.arange(len(levels))):
        positions = np.full(len(levels) + 1, -1, dtype=np.int32)
        positions[order] = np.arange(len(order))
        places, levels = positions[places], levels.take(order)
    return pd.Series(categorical(places, levels, has_order and values.type.ordered), copy=False)


def labels_by_code(value_labels: ValueLabels) -> dict[str, str]:
    return {label_of(code).strip(): text.strip() for code, text in value_labels.items() if text.strip()}


def labelled(coded: pd.Series, labels: dict[str, str], codes: tuple[str, ...]) -> pd.Series:
    """The levels under their labels, in the order of their codes. Two with one label stay apart."""
    names = {code: labels.get(code, code) for code in coded.cat.categories}
    uses = Counter(names.values())
    named = _without_levels(coded, [code for code, name in names.items() if name in codes])
    return named.cat.rename_categories(
        {code: name if uses[name] == 1 else f"{name} ({code})" for code, name in names.items()}
    )
