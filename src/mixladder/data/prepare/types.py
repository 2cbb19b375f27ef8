"""Which of the sample's columns are numbers and which labels, and the order of the labels."""

from collections.abc import Iterator, Mapping

import pandas as pd

from mixladder.data.groups import groups_of
from mixladder.data.prepare.selection import design_columns, identifiers_of
from mixladder.data.prepare.variables import inputs_of
from mixladder.data.sample import Note
from mixladder.errors import MixladderError
from mixladder.study.plan import PrepareSettings
from mixladder.syntax.labels import all_digits, as_labels, is_number

CONTROL_ARMS = ("placebo", "control", "sham", "usual care", "tau", "waitlist")


def _holds_codes(name: str, column: pd.Series, settings: PrepareSettings) -> bool:
    """A slope along the codes of sites would mean nothing."""
    if name not in settings.codes or name in settings.data.numeric or name == settings.design.time:
        return False
    return bool((column.dropna() % 1 == 0).all()) and column.nunique() > 2


def _as_levels(name: str, column: pd.Series, settings: PrepareSettings, visits: tuple[str, ...]) -> pd.Series:
    column, stated = as_labels(column), settings.data.categorical.get(name, ())
    if groups_of(column.to_frame(name), [name]).count < len(column.cat.categories):
        column = column.cat.remove_unused_categories()
    levels = column.cat.categories
    if not stated and name in settings.design.focal[:1] and len(levels) > 2:
        stated = tuple(level for level in levels if level.casefold() in CONTROL_ARMS)[:1]
    if stated or visits:
        wanted = [level for level in dict.fromkeys([*stated, *visits]) if level in levels]
        column = column.cat.reorder_categories([*wanted, *levels.difference(wanted, sort=False)])
    if name in settings.outcomes and (set(levels) <= set(stated) or (not stated and all_digits(levels))):
        return column.cat.as_ordered()
    return column.cat.as_unordered() if column.cat.ordered and name not in settings.outcomes else column


def settle_types(
    table: pd.DataFrame,
    settings: PrepareSettings,
    schedules: Mapping[str, tuple[str, ...]],
    like: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The columns that later steps use, as float64 or as labels that all occur; as in `like`, if it is given."""
    design = settings.design
    derived = [name for variable in settings.variables for name in (*inputs_of(variable), variable.name)]
    modelled = [*design_columns(design), *settings.required, *settings.optional]
    labels = {*settings.data.categorical, *identifiers_of(design)}
    columns = {}
    for name in filter(table.__contains__, dict.fromkeys([*modelled, *derived])):
        column = table[name]
        if like is not None and name in identifiers_of(design) and column.dtype == "category":
            columns[name] = column
            continue
        if like is not None:
            is_measure = is_number(like[name])
        else:
            is_measure = is_number(column) and name not in labels and not _holds_codes(name, column, settings)
        if is_measure:
            columns[name] = column.astype(float)
            continue
        if column.dtype.kind == "M" and name in modelled:
            raise MixladderError(
                f'"{name}" holds dates. Make a variable of the time `elapsed`, or list it under '
                "data.categorical if each date is a level."
            )
        if name == design.time:
            raise MixladderError(
                f'design.time must be a number, but "{name}" is labels. Recode it to numbers, or name it as '
                "design.visit instead."
            )
        columns[name] = _as_levels(name, column, settings, schedules.get(name, ()))
    return pd.DataFrame(columns, copy=False)


def typing_notes(read: pd.DataFrame, typed: pd.DataFrame, settings: PrepareSettings) -> Iterator[Note]:
    for name in settings.codes:
        if name in typed and is_number(read[name]) and not is_number(typed[name]):
            yield Note(
                f'"{name}" is named as codes are, so its values are taken for labels. If it measures something, '
                "list it under data.numeric."
            )
