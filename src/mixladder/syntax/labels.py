"""Columns as labels: the one rule for how a value is spelt and how levels are ordered."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def label_of(value: object) -> str:
    """A value as the text of a level: 3.0 is "3", and True is "TRUE"."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, float | np.floating):
        return str(value + 0).removesuffix(".0")
    return str(value)


def all_digits(labels: pa.Array | pd.Index) -> bool:
    return bool(
        pc.all(pc.ascii_is_decimal(pa.array(labels) if isinstance(labels, pd.Index) else labels)).as_py()
    )


def alphabetical_order(labels: pa.Array) -> np.ndarray:
    """The positions that sort them in R's usual order, which ignores case before it puts lower case first."""
    if pc.all(pc.string_is_ascii(labels)).as_py():
        keys = pc.ascii_lower(labels), pc.ascii_swapcase(labels)
    else:
        keys = tuple(
            pa.array(map(key, labels.to_pylist()), pa.string()) for key in (str.casefold, str.swapcase)
        )
    return pc.sort_indices(pa.table(keys, ["0", "1"]), [("0", "ascending"), ("1", "ascending")]).to_numpy()


def categorical(places: np.ndarray, levels: pa.Array, ordered: bool = False) -> pd.Categorical:
    """The levels must be distinct."""
    dtype = pd.CategoricalDtype(pd.Index(levels.to_pandas()), ordered)
    return pd.Categorical.from_codes(places, dtype=dtype, validate=False)


def as_labels(column: pd.Series) -> pd.Series:
    """The column as a categorical of text. Its own order of levels stays; numbers sort as numbers."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.dtype.categories.dtype == "str":
            return column
        codes, values = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, values = pd.factorize(column)
        if column.dtype.kind in "iufbmM":
            order = values.argsort()
        else:
            order = alphabetical_order(pa.array(map(label_of, values.tolist()), pa.string()))
        codes, values = np.append(order.argsort(), -1)[codes], values[order]
    # Two values with one spelling, such as 1 and "1" in a mixed column, are one level.
    merged, levels = pd.factorize(pd.Index([label_of(value) for value in values.tolist()], dtype="str"))
    return pd.Series(pd.Categorical.from_codes(np.append(merged, -1)[codes], levels), index=column.index)
