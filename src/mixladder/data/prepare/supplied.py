"""Imputations made elsewhere: data sets one below the other, with a column that numbers them."""

from collections.abc import Iterator

import pandas as pd

from mixladder.data.prepare.enrolment import KEPT
from mixladder.data.prepare.selection import select
from mixladder.data.prepare.types import settle_types
from mixladder.data.sample import Origin
from mixladder.errors import MixladderError
from mixladder.study.plan import PrepareSettings
from mixladder.syntax.labels import is_number

ROW = ".id"  # in imputed data, each row's number in the data as read


def split_supplied(ingested: pd.DataFrame, column: str) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """The data as they were, which are number 0 or else the first data set; and the imputed data sets."""
    numbers = ingested[column]
    if not is_number(numbers):  # SPSS labels its 0 "Original data"
        labels = numbers.astype("str")
        numbers = pd.to_numeric(
            labels.mask(labels.str.lower().str.startswith("original"), "0"), errors="coerce"
        )
    if not ((numbers >= 0) & (numbers % 1 == 0)).all():
        raise MixladderError(
            f'impute.column names "{column}", which must number every row\'s data set: from 1, with 0 for the data '
            "as they were."
        )
    sets = {number: rows.assign(**{column: float(number)}) for number, rows in ingested.groupby(numbers)}  # type: ignore[arg-type]
    imputed = [rows for number, rows in sets.items() if number]
    if len(imputed) < 2:
        raise MixladderError(
            f'Pooling needs two or more imputed data sets, and "{column}" has {len(imputed)}.'
        )
    if len(sizes := sorted({len(rows) for rows in sets.values()})) > 1:
        raise MixladderError(
            f'The data sets in "{column}" have from {sizes[0]:,} to {sizes[-1]:,} rows, and each must be whole. In '
            "Stata, use mi convert flong."
        )
    first = next(iter(sets.values()))
    return first, [rows.set_axis(first.index) for rows in imputed]


def stacked(
    sets: list[pd.DataFrame], origins: tuple[Origin, ...], settings: PrepareSettings, like: pd.DataFrame
) -> pd.DataFrame:
    """Each one's kept rows, with the variables that come before the sample."""

    def kept() -> Iterator[pd.DataFrame]:
        for rows in sets:
            own = select(rows, origins, settings)
            yield own.enrolled[own.enrolled[KEPT]]

    schedules, table = select(sets[0], origins, settings).schedules, pd.concat(kept())
    return settle_types(table, settings, schedules, like).rename_axis(ROW).reset_index()
