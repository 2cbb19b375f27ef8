"""The value of a tree on a table. Nothing but the table of functions is ever run."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.syntax.functions import FUNCTIONS, truth
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import Call, Literal, Name, Node, columns_of

MOST_IN_SEQUENCE = 100_000

type Learnt = dict[str, list[float]]
"""What calls such as `poly(x, 2)` took from the data, by the text of the call."""

_NAMES_ELSEWHERE = {"ln": "log", "rcs": "ns", "cond": "ifelse"}  # in Stata, SPSS or rms


def require_columns(names: Iterable[str], available: Iterable[object]) -> None:
    for name in names:
        if name not in available:
            raise MixladderError(f'"{name}" is not a column of the data.{did_you_mean(name, available)}')


def _setting(node: Node) -> Any:
    """An argument that is not a column: one value, `c(...)` or `from:to`."""
    match node:
        case Literal(value):
            return value
        case Name("T" | "F" as letter):
            return letter == "T"
        case Call("(", (inner,)):
            return _setting(inner)
        case Call("c", items):
            values = [_setting(item) for item in items]
            return [item for value in values for item in (value if isinstance(value, list) else [value])]
        case Call(":", (start, stop)):
            low, high = sorted([_setting(start), _setting(stop)])
            if not high - low < MOST_IN_SEQUENCE:
                raise MixladderError(f"{node} holds over {MOST_IN_SEQUENCE:,} values, which is the limit.")
            values = np.arange(low, high + 0.5).tolist()
            return values if low == _setting(start) else values[::-1]
    if columns_of(node):
        raise MixladderError(f"{node} must be a value, not a column. A label goes between quotes.")
    return _value(node, pd.DataFrame(index=[0]), {}).iloc[0]


def items_of(node: Node) -> tuple[Node, ...]:
    """The items of a scale score, which R wants inside `cbind`; none for any other expression."""
    match node:
        case Call("rowMeans" | "rowSums", (Call("cbind", items),)) | Call("rowMeans" | "rowSums", items):
            return items
    return ()


def _call(node: Call, table: pd.DataFrame, learnt: Learnt) -> pd.Series | pd.DataFrame:
    if node.function not in FUNCTIONS:
        named = [name for name in FUNCTIONS if name[0].isalpha()]
        advice = did_you_mean(_NAMES_ELSEWHERE.get(node.function.lower(), node.function), named)
        raise MixladderError(f'"{node.function}" cannot be used in {node}.{advice}')
    function, arguments = FUNCTIONS[node.function], items_of(node) or node.arguments
    columns = [_value(argument, table, learnt) for argument in arguments[: function.columns]]
    if function.columns is None:
        named_columns = {key: _value(value, table, learnt) for key, value in node.keywords}
    try:
        if any(isinstance(column, pd.DataFrame) for column in columns):
            raise MixladderError("a polynomial or a spline must be a term of its own.")
        if function.columns is None:
            return function.apply(*columns, **named_columns)
        settings = [_setting(argument) for argument in arguments[function.columns :]]
        keywords = {key.replace(".", "_"): _setting(value) for key, value in node.keywords}
        if function.learn is None:
            return function.apply(*columns, *settings, **keywords)
        if str(node) not in learnt:
            learnt[str(node)] = function.learn(*columns, *settings, **keywords)
        return function.apply(learnt[str(node)], *columns)
    except MixladderError as error:
        raise MixladderError(f"Cannot work out {node}: {error}") from None
    except TypeError, ValueError, AttributeError, OverflowError:
        raise MixladderError(
            f"Cannot work out {node}: {node.function} does not take those arguments."
        ) from None


def _value(node: Node, table: pd.DataFrame, learnt: Learnt) -> pd.Series | pd.DataFrame:
    if isinstance(node, Name):
        require_columns([node.name], table.columns)
        return table[node.name]
    if isinstance(node, Literal):
        return pd.Series(node.value, index=table.index)
    return _call(node, table, learnt)


def _mentions_missing(node: Node) -> bool:
    if isinstance(node, Call):
        return any(map(_mentions_missing, (*node.arguments, *dict(node.keywords).values())))
    return isinstance(node, Literal) and isinstance(node.value, float) and math.isnan(node.value)


def _require_finite(node: Node, values: np.ndarray, table: pd.DataFrame) -> None:
    bad = np.isinf(values)
    if not _mentions_missing(node):
        bad |= np.isnan(values) & table[list(columns_of(node))].notna().all(axis=1).to_numpy()
    if bad.any():
        rows = "row" if bad.sum() == 1 else "rows"
        raise MixladderError(
            f"{node} is not a finite number in {rows} {listing(table.index[bad].tolist())}. "
            "Change the expression, or leave those rows out."
        )


def evaluate_term(node: Node, table: pd.DataFrame, learnt: Learnt) -> pd.Series | pd.DataFrame:
    """One column, or several for a basis. Errors name rows by the table's index.

    Whatever a call takes from the data is read from `learnt`, or added to it when it is not there.
    """
    with np.errstate(all="ignore"):
        value = _value(node, table, learnt)
    if isinstance(node, Call) and isinstance(value, pd.Series) and is_number(value):
        _require_finite(node, value.to_numpy(dtype=float, na_value=np.nan), table)
    return value


def evaluate(node: Node, table: pd.DataFrame, learnt: Learnt | None = None) -> pd.Series:
    """One column of numbers, labels or truth values, with the table's index."""
    value = evaluate_term(node, table, {} if learnt is None else learnt)
    if isinstance(value, pd.DataFrame):
        raise MixladderError(f"{node} gives several columns, so it can only be a predictor in a formula.")
    return value


def holds(condition: Node, table: pd.DataFrame) -> np.ndarray:
    """For each row, whether the condition is true. It is not where it is missing."""
    value = evaluate(condition, table)
    if value.dtype.kind != "b" and not (is_number(value) and value.dropna().isin([0, 1]).all()):
        raise MixladderError(f'{condition} is not a condition, as "age < 18" is.')
    return truth(value).to_numpy(dtype=bool, na_value=False)
