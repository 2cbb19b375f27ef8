"""Every operator and function that a formula or an expression may use.

Each takes and gives columns. A missing value stays missing, in comparisons too, as in R.
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, listing
from mixladder.syntax import bases
from mixladder.syntax.labels import as_labels, is_number, label_of

_ALL = 10_000  # as `Function.columns`: every argument that has no name


@dataclass(frozen=True)
class Function:
    """`apply` gives the value. `learn`, if any, first takes from the data the numbers that `apply` needs.

    Those numbers are kept, so that `poly(x, 2)` or `x - mean(x)` means the same on new data.
    Only the first `columns` arguments are columns; the rest are single values or lists.
    """

    apply: Callable[..., Any]
    learn: Callable[..., list[float]] | None = None
    columns: int | None = None


def numbers(column: pd.Series) -> pd.Series:
    if column.dtype.kind not in "iufb":
        examples = listing((f'"{value}"' for value in column.dropna().unique()), most=3)
        raise MixladderError(f"it needs numbers, but finds labels such as {examples}.")
    return pd.Series(column.to_numpy(dtype=float, na_value=np.nan), index=column.index)


def truth(column: pd.Series) -> pd.Series:
    values = numbers(column)
    return (values != 0).astype("boolean").mask(values.isna())


def _numeric(function: Callable[..., Any], arity: int) -> Function:
    if arity == 1:
        return Function(lambda x: function(numbers(x)))
    return Function(lambda x, y: function(numbers(x), numbers(y)))


def _signed(function: Callable[..., pd.Series]) -> Function:
    return Function(
        lambda x, y=None: function(0, numbers(x)) if y is None else function(numbers(x), numbers(y))
    )


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iufb"


def _read_numbers(column: pd.Series) -> pd.Series:
    """Labels that spell numbers as those numbers, never as the positions of their levels.

    Dates are the days since 1970, as in R.
    """
    if _is_numeric(column):
        return numbers(column)
    labels = as_labels(column).cat.remove_unused_categories()
    if _starts_with_date(column):
        dates = pd.to_datetime(labels.cat.categories, format="ISO8601", errors="coerce", utc=True)
        values = ((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(dtype=float)
    else:
        values = pd.to_numeric(labels.cat.categories, errors="coerce").to_numpy(dtype=float)
    if np.isnan(values).any():
        raise MixladderError(f'"{labels.cat.categories[np.isnan(values)][0]}" is not a number.')
    return pd.Series(np.append(values, np.nan)[labels.cat.codes], index=column.index)


def _starts_with_date(column: pd.Series) -> bool:
    return bool(re.search(r"^\d{4}-\d\d-\d\d", "".join(map(str, column[:100].dropna()[:1]))))


def _dates(column: pd.Series) -> pd.Series:
    if _is_numeric(column):
        raise MixladderError(
            'it compares a date with a number. A date goes between quotes, as in "2020-01-31".'
        )
    try:
        return pd.to_datetime(column if column.dtype.kind == "M" else column.astype("str"), format="ISO8601")
    except ValueError:
        raise MixladderError("dates can be compared only in the form 2020-01-31.") from None


def _comparable(x: pd.Series, y: pd.Series, ordering: bool) -> tuple[pd.Series, pd.Series]:
    if (
        x.dtype.kind == "M"
        or y.dtype.kind == "M"
        or (ordering and (_starts_with_date(x) or _starts_with_date(y)))
    ):
        return _dates(x), _dates(y)
    if ordering or (_is_numeric(x) and _is_numeric(y)):
        return _read_numbers(x), _read_numbers(y)
    if is_number(x) or is_number(y):
        try:
            return _read_numbers(x), _read_numbers(y)
        except MixladderError:
            pass  # Some labels are not numbers, so the number is compared as a label.
    return as_labels(x).astype("str"), as_labels(y).astype("str")


def _comparison(compare: Callable[[Any, Any], Any], ordering: bool = True) -> Function:
    def apply(x: pd.Series, y: pd.Series) -> pd.Series:
        return compare(*_comparable(x, y, ordering)).astype("boolean").mask(x.isna() | y.isna())

    return Function(apply)


def _as_list(values: object) -> list[Any]:
    return values if isinstance(values, list) else [values]


def _member(x: pd.Series, table: object) -> pd.Series:
    left, right = _comparable(x, pd.Series(_as_list(table)), ordering=False)
    return left.isin(right).astype("boolean")


def _if_else(test: pd.Series, yes: pd.Series, no: pd.Series) -> pd.Series:
    chosen = truth(test)
    if _is_numeric(yes) and _is_numeric(no):
        yes, no = numbers(yes), numbers(no)
    else:
        yes, no = as_labels(yes).astype("str"), as_labels(no).astype("str")
    return yes.where(chosen.fillna(False).astype(bool), no).mask(chosen.isna())


def _factor(x: pd.Series, levels: object = None, labels: object = None) -> pd.Series:
    column = as_labels(x)
    if levels is not None:
        wanted = [label_of(level) for level in _as_list(levels)]
        if left_out := [level for level in column.dropna().unique() if level not in wanted]:
            raise MixladderError(f"its levels leave out {listing(left_out)}.")
        column = column.cat.set_categories(wanted)
    return column if labels is None else column.cat.rename_categories(list(map(label_of, _as_list(labels))))


def _relevel(x: pd.Series, ref: object) -> pd.Series:
    column = as_labels(x)
    levels, first = list(column.cat.categories), label_of(ref)
    return column.cat.set_categories([first, *(level for level in levels if level != first)])


def _interaction(learnt: list[float], *columns: pd.Series) -> pd.Series:
    """Labels joined by dots. Where that would merge two combinations, a label's own dots are escaped."""
    parts = [as_labels(column).astype("str") for column in columns]
    if learnt[0]:
        parts = [part.str.replace(r"([.\\])", r"\\\1", regex=True) for part in parts]
    return reduce(lambda left, right: left + "." + right, parts)


def _learn_interaction(*columns: pd.Series) -> list[float]:
    combinations = pd.concat(columns, axis=1, ignore_index=True).dropna().drop_duplicates()
    return [float(_interaction([0], *(column for _, column in combinations.items())).duplicated().any())]


def _score(total: bool) -> Function:
    """`least` is the fewest items that a row must have. Its sum is then prorated, as if it had them all."""

    def apply(*items: pd.Series, na_rm: bool = False, least: float | None = None) -> pd.Series:
        if least is not None and not 1 <= least <= len(items):
            raise MixladderError(f"least must be from 1 to {len(items)}, the number of items.")
        values = pd.concat(map(numbers, items), axis=1)
        score = (
            values.sum(axis=1) if total and not least else values.mean(axis=1) * (len(items) if total else 1)
        )
        return score.where(values.count(axis=1) >= (least or (1 if na_rm else len(items))))

    return Function(apply, columns=_ALL)


def _rating(x: pd.Series, lowest: float, highest: float, reverse: bool = False) -> pd.Series:
    values = numbers(x)
    if len(outside := values[(values < lowest) | (values > highest)]):
        raise MixladderError(
            f"it is {listing(map(label_of, outside.unique()))} in row {listing(outside.index)}, outside that "
            "range. Mend the data or the range, or add the code to data.missing."
        )
    return lowest + highest - values if reverse else values


def _summary(statistic: str) -> Function:
    return Function(
        apply=lambda learnt, x: pd.Series(learnt[0], index=x.index),
        learn=lambda x, na_rm=True: [float(numbers(x).agg(statistic))],
        columns=1,
    )


def _learn_scale(x: pd.Series, center: float = True, scale: float = True) -> list[float]:
    values = numbers(x)
    origin = values.mean() if center is True else float(center)
    spread = np.sqrt(((values - origin) ** 2).sum() / (values.count() - 1))
    return [float(origin), float(spread if scale is True else scale or 1)]


def _learn_cut(x: pd.Series, breaks: list[float] | float, right: bool = True) -> list[float]:
    """Whether intervals are closed on the right, then their ends."""
    if not isinstance(breaks, list):
        if not 2 <= breaks <= bases.MOST_COLUMNS:
            raise MixladderError(
                f"it takes the ends of the intervals, or their number up to {bases.MOST_COLUMNS}."
            )
        low, high = numbers(x).min(), numbers(x).max()
        margin = (high - low) / 1000
        breaks = [low - margin, *np.linspace(low, high, int(breaks) + 1)[1:-1], high + margin]
    # JSON has no infinity, so the largest number stands for it.
    return [float(right), *np.nan_to_num(np.sort(np.array(breaks, float))).tolist()]


def _cut(learnt: list[float], x: pd.Series) -> pd.Series:
    right, ends = bool(learnt[0]), learnt[1:]
    names = [f"{end:.3g}".replace("1.8e+308", "Inf") for end in ends]
    if len(set(names)) < len(names):
        names = [f"{end:.12g}" for end in ends]
    labels = [("({},{}]" if right else "[{},{})").format(*pair) for pair in pairwise(names)]
    return pd.cut(numbers(x), ends, right=right, labels=labels)


def _basis(learn: Callable[..., list[float]], apply: Callable[..., np.ndarray]) -> Function:
    return Function(
        apply=lambda learnt, x: pd.DataFrame(apply(learnt, numbers(x).to_numpy()), index=x.index),
        learn=lambda x, *arguments, **keywords: learn(numbers(x).dropna().to_numpy(), *arguments, **keywords),
        columns=1,
    )


_ELEMENTWISE = {
    "abs": np.abs,
    "ceiling": np.ceil,
    "cos": np.cos,
    "exp": np.exp,
    "floor": np.floor,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sign": np.sign,
    "sin": np.sin,
    "sqrt": np.sqrt,
    "tan": np.tan,
}
FUNCTIONS: dict[str, Function] = {
    "(": Function(lambda x: x),
    "I": Function(lambda x: x),
    "+": _signed(operator.add),
    "-": _signed(operator.sub),
    "*": _numeric(operator.mul, 2),
    "/": _numeric(operator.truediv, 2),
    "^": _numeric(operator.pow, 2),
    "%%": _numeric(operator.mod, 2),
    "%/%": _numeric(operator.floordiv, 2),
    "==": _comparison(operator.eq, ordering=False),
    "!=": _comparison(operator.ne, ordering=False),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "!": Function(lambda x: ~truth(x)),
    "&": Function(lambda x, y: truth(x) & truth(y)),
    "|": Function(lambda x, y: truth(x) | truth(y)),
    "||": Function(lambda x, y: truth(x) | truth(y)),
    "%in%": Function(_member, columns=1),
    **{name: _numeric(function, 1) for name, function in _ELEMENTWISE.items()},
    "log": Function(lambda x, base=np.e: np.log(numbers(x)) / np.log(base), columns=1),
    "round": Function(lambda x, digits=0: numbers(x).round(int(digits)), columns=1),
    "pmin": Function(lambda x, *others: reduce(np.minimum, map(numbers, others), numbers(x))),
    "pmax": Function(lambda x, *others: reduce(np.maximum, map(numbers, others), numbers(x))),
    "rowMeans": _score(total=False),
    "rowSums": _score(total=True),
    "rating": Function(_rating, columns=1),
    "ifelse": Function(_if_else),
    "is.na": Function(lambda x: x.isna().astype("boolean")),
    "as.numeric": Function(_read_numbers),
    "as.integer": Function(lambda x: np.trunc(_read_numbers(x))),
    "as.factor": Function(as_labels),
    "as.character": Function(lambda x: as_labels(x).astype("str")),
    "ordered": Function(_factor, columns=1),
    "interaction": Function(_interaction, _learn_interaction, columns=_ALL),
    "cut": Function(_cut, _learn_cut, columns=1),
    "factor": Function(_factor, columns=1),
    "relevel": Function(_relevel, columns=1),
    "mean": _summary("mean"),
    "median": _summary("median"),
    "sd": _summary("std"),
    "min": _summary("min"),
    "max": _summary("max"),
    "scale": Function(lambda learnt, x: (numbers(x) - learnt[0]) / learnt[1], _learn_scale, columns=1),
    "poly": _basis(bases.learn_polynomial, bases.polynomial),
    "bs": _basis(bases.learn_spline, bases.spline),
    "ns": _basis(bases.learn_natural_spline, bases.natural_spline),
}
