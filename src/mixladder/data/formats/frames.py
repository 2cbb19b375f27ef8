"""A pandas DataFrame, read as a file that states its types is."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from mixladder.data.columns.numerals import parse
from mixladder.data.formats.opened import Opened
from mixladder.syntax.labels import label_of


def _name(key: object) -> str:
    return "_".join(filter(None, map(label_of, key))) if isinstance(key, tuple) else label_of(key)


def _array(column: pd.Series, may_be_numbers: bool) -> pa.Array | pa.ChunkedArray:
    if isinstance(labels := column.array, pd.Categorical):
        levels = pa.array(map(label_of, labels.categories), pa.string())
        return pa.DictionaryArray.from_arrays(labels.codes, levels, labels.codes < 0, labels.ordered)
    if isinstance(column.dtype, pd.ArrowDtype | pd.StringDtype):
        values = pa.array(column.array)
        return values.cast(pa.string()) if values.type in (pa.large_string(), pa.string_view()) else values
    if column.dtype == np.float64:
        return pa.array(column.to_numpy())
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    # Arrow would take the True among 0.5 and 2 for a number, and the text among bytes for bytes.
    if not pd.api.types.infer_dtype(column).startswith(("mixed", "interval")):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(column, from_pandas=True)
    cells = zip(column, column.isna(), strict=True)
    text = pa.array((None if gap else label_of(cell) for cell, gap in cells), pa.string())
    numbers, stray = parse(text)
    return pa.array(numbers) if may_be_numbers and not stray.any() else text


def open_frame(frame: pd.DataFrame) -> Opened:
    """The named levels of its index count as columns."""
    names = list(map(_name, frame.columns))
    indexed = [level for level in frame.index.names if level is not None and _name(level) not in names]

    def column(place: int) -> pd.Series:
        if place < len(names):
            return frame.iloc[:, place]
        return pd.Series(frame.index.get_level_values(indexed[place - len(names)]))

    def read(places: list[int], numeric: Collection[int] = ()) -> list[pa.ChunkedArray]:
        return [pa.chunked_array(_array(column(place), place in numeric)) for place in places]

    return Opened([*names, *map(_name, indexed)], read, states_types=True)
