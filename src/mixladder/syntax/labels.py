"""Columns as labels: the one rule for how a value is spelt and how levels are ordered."""

import numpy as np
import pandas as pd


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def label_of(value: object) -> str:
    """A value as the text of a level: 3.0 is "3", and True is "TRUE"."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, float | np.floating):
        return str(value + 0).removesuffix(".0")
    return str(value)


def _alphabetical(value: object) -> tuple[str, str]:
    """R's usual order, which ignores case before it puts lower case first."""
    return label_of(value).casefold(), label_of(value).swapcase()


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
            keys = [_alphabetical(value) for value in values.tolist()]
            order = np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=int)
        codes, values = np.append(order.argsort(), -1)[codes], values[order]
    # Two values with one spelling, such as 1 and "1" in a mixed column, are one level.
    merged, levels = pd.factorize(pd.Index([label_of(value) for value in values.tolist()], dtype="str"))
    return pd.Series(pd.Categorical.from_codes(np.append(merged, -1)[codes], levels), index=column.index)
