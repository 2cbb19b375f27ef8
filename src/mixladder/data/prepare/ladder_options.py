"""What every rung of the ladder shares, settled once the sample is known."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from msgspec.structs import replace

from mixladder.data.groups import values_of
from mixladder.data.sample import Column, Note, Sample
from mixladder.data.wording import as_typed, counted, in_rows, quoted
from mixladder.errors import MixladderError
from mixladder.families import Family, family_of
from mixladder.study.model_spec import checked_family
from mixladder.study.spec import Design
from mixladder.syntax.labels import as_labels, is_number, label_of
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Name

MOST_CATEGORICAL_TIMES = 50
MOST_LEVELS = 200


def _check_labels(outcome: str, column: pd.Series, design: Design, family: Family) -> None:
    labels = column.cat.categories
    if len(labels) == 2 and (family.has_trials or family.ordered) and not design.trials:
        return
    if not (family.ordered and column.cat.ordered):
        entry = f"categorical: {{{as_typed(outcome)}: [...]}}"
        advice = f" If they have an order, list them all in it, under data:\n  {entry}"
        if column.cat.ordered:
            advice = " They are ordinal only with no other family, and nothing that needs a Gaussian model."
        raise MixladderError(
            f'The outcome "{outcome}" must be a number, but holds labels: {quoted(labels)}.{advice}'
        )


def check_predictors(table: pd.DataFrame, design: Design) -> None:
    for name in design.predictors:
        if np.ptp(values_of(table[name])) == 0:
            raise MixladderError(
                f'"{name}" is {label_of(table[name].iloc[0])} in every row of the sample, so it can predict '
                "nothing. Take it out of the design, or keep more rows."
            )
        if table[name].dtype == "category" and (levels := len(table[name].cat.categories)) > MOST_LEVELS:
            raise MixladderError(
                f'"{name}" has {levels:,} different labels, and a predictor may have {MOST_LEVELS}. '
                "If it identifies groups, move it to design.clusters."
            )


def check_outcome(table: pd.DataFrame, design: Design, family: Family) -> None:
    outcome = str(design.outcome)
    column = table[outcome]
    if (column == column.iloc[0]).all():
        raise MixladderError(f'The outcome "{outcome}" is the same in every row of the sample.')
    if not is_number(column):
        _check_labels(outcome, column, design, family)
    if design.trials and is_number(table[design.trials]) and (over := column > table[design.trials]).any():
        raise MixladderError(
            f'"{outcome}" is above "{design.trials}" {in_rows(table.index[over].tolist())}. design.trials is '
            "the number of successes and failures together."
        )


def check_time_shape(table: pd.DataFrame, design: Design) -> None:
    if not design.time or design.time_as in (None, "linear"):
        return
    times = table[design.time].unique()
    found = f'design.time_as is {design.time_as}, but "{design.time}" has {counted(len(times), "value")}'
    if design.time_as == "quadratic" and len(times) < 3:
        raise MixladderError(f"{found}, and a curve needs three. Use linear.")
    if design.time_as == "categorical" and len(times) > MOST_CATEGORICAL_TIMES:
        raise MixladderError(
            f"{found}, and the limit is {MOST_CATEGORICAL_TIMES}. Use quadratic, or give the planned visits as time."
        )
    if design.time_as == "categorical" and design.time_origin not in (None, times.min()):
        raise MixladderError(
            f"With categorical time the intercept describes the first time, {label_of(times.min())}. "
            "Leave out design.time_origin."
        )


def _has_values(column: pd.Series, fewest: int, most: int) -> bool:
    return column[:64].nunique() <= most and fewest <= column.nunique() <= most


def described_outcome(described: Column, column: pd.Series, gaussian_only: bool) -> Column:
    """With what its values say of its family."""
    if not is_number(column):
        return replace(
            described, rating=column.cat.ordered and len(described.levels) > 2 and not gaussian_only
        )
    values = column.dropna()
    is_whole = all((part == np.floor(part)).all() for part in (values[:64], values))
    is_rating = is_whole and _has_values(values, 3, 4) and not gaussian_only
    return replace(described, counts=is_whole and bool(values.min() >= 0), rating=is_rating)


def settled_family(table: pd.DataFrame, design: Design, columns: dict[str, Column]) -> tuple[str, str | None]:
    """The outcome's family and, if it is yes or no, the value that counts as 1."""
    if design.outcome is None:
        return design.family or "gaussian", None
    offset = [parse(design.offset)] if design.offset else []
    name, column = (
        design.family or columns[design.outcome].default_family(offset, design),
        table[design.outcome],
    )
    if not design.trials and (not name or family_of(name).has_trials) and _has_values(column, 2, 2):
        return name or "binomial", as_labels(column).cat.remove_unused_categories().cat.categories[1]
    return name or "gaussian", None


def ladder_notes(sample: Sample, design: Design) -> Iterator[Note]:
    for name, predictor in sample.predictors.items():
        if predictor.mean_as:
            yield Note(
                f"The cluster means of {name} are all but the same as {predictor.mean_as}, so the ladder uses "
                "that and does not add them as well."
            )
        changes = sample.over_time and sample.groupings[0].name in predictor.varies_within
        if changes and name in sample.focal and not design.split and predictor.lag_of != sample.outcome:
            text = (
                f"{name} changes over time and is not split, so its coefficient blends change within a subject "
                "with differences between subjects, and is taken to be the same for everyone."
            )
            yield Note(text, "concern", "design: {split: true}")


def family_notes(table: pd.DataFrame, design: Design, family: Family) -> Iterator[Note]:
    """What the values chose. And an exposure belongs in a model as its logarithm, a slip that stops no fit."""
    if not design.family and (family.counts or family.ordered):
        why = "is a count with an exposure" if family.counts else "has a few ordered values"
        yield Note(
            f'"{design.outcome}" {why}, so its family is {family.title}. To choose another, state the family.'
        )
    offset = parse(design.offset) if design.offset else None
    if not (design.ladder and family.counts and isinstance(offset, Name)):
        return
    if is_number(exposure := table[offset.name]) and (exposure % 1 == 0).all() and exposure.min() > 0:
        text = (
            f'The offset "{offset.name}" holds whole numbers, as an exposure does, but it is added on the log '
            "scale. Unless it is a logarithm already, every estimate is wrong."
        )
        yield Note(text, "concern", f"design: {{offset: {as_typed(f'log({offset})')}}}")


def ladder_family(design: Design, name: str) -> Family:
    """The family with the design's link and parts, which are checked only now if the values chose it."""
    try:
        return checked_family(replace(design.spec, family=name))
    except MixladderError as error:
        raise MixladderError(f'design: the values of "{design.outcome}" make it {name}. {error}') from None
