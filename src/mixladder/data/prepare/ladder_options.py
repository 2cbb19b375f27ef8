"""What every rung of the ladder shares, settled once the sample is known."""

from collections.abc import Iterator

import pandas as pd
from msgspec.structs import replace

from mixladder.data.sample import Note, Sample
from mixladder.data.wording import as_typed, counted, in_rows, quoted
from mixladder.errors import MixladderError
from mixladder.study.spec import Design
from mixladder.syntax.labels import as_labels, is_number, label_of
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Name

MOST_CATEGORICAL_TIMES = 50
_COUNTS = ("poisson", "negative_binomial")


def check_outcome(table: pd.DataFrame, design: Design) -> None:
    outcome = str(design.outcome)
    column = table[outcome]
    if (column == column.iloc[0]).all():
        raise MixladderError(f'The outcome "{outcome}" is the same in every row of the sample.')
    may_be_labels = design.family in (None, "binomial") and not design.trials
    if (
        design.family != "ordinal"
        and not is_number(column)
        and (len(column.cat.categories) > 2 or not may_be_labels)
    ):
        raise MixladderError(
            f'The outcome "{outcome}" must be a number, but holds labels: {quoted(column.cat.categories)}.'
        )
    if design.trials and is_number(table[design.trials]) and (over := column > table[design.trials]).any():
        raise MixladderError(
            f'"{outcome}" is above "{design.trials}" {in_rows(table.index[over].tolist())}. design.trials is '
            "the number of successes and failures together."
        )


def check_time_shape(table: pd.DataFrame, design: Design) -> None:
    if not design.time or design.time_as == "linear":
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


def family_of(table: pd.DataFrame, design: Design) -> tuple[str, str | None]:
    """The outcome's family and, if it is yes or no, the value that counts as 1."""
    if design.outcome and not design.trials and design.family in (None, "binomial"):
        column = table[design.outcome]
        if column[:64].nunique() <= 2 and column.nunique() == 2:
            return "binomial", as_labels(column).cat.remove_unused_categories().cat.categories[1]
    return design.family or "gaussian", None


def _notes(sample: Sample, design: Design) -> Iterator[Note]:
    for name, predictor in sample.predictors.items():
        if predictor.mean_as:
            yield Note(
                f"The cluster means of {name} are all but the same as {predictor.mean_as}, so the ladder uses "
                "that and does not add them as well."
            )
        changes = sample.time and sample.groupings[0].name in predictor.varies_within
        if changes and name in sample.focal and not design.split:
            text = (
                f"{name} changes over time and is not split, so its coefficient blends change within a subject "
                "with differences between subjects, and is taken to be the same for everyone."
            )
            yield Note(text, "concern", "design: {split: true}")


def note_exposure(table: pd.DataFrame, design: Design, family: str) -> Iterator[Note]:
    """An exposure belongs in a model of counts, and as its logarithm. Neither slip would stop the fit."""

    def counts(name: str | None) -> bool:
        return name in table and is_number(table[name]) and bool((table[name] % 1 == 0).all())

    offset = parse(design.offset) if design.offset else None
    if (
        isinstance(offset, Name)
        and family in _COUNTS
        and counts(offset.name)
        and table[offset.name].min() > 0
    ):
        text = (
            f'The offset "{offset.name}" holds whole numbers, as an exposure does, but it is added on the log '
            "scale. Unless it is a logarithm already, every estimate is wrong."
        )
        yield Note(text, "concern", f"design: {{offset: {as_typed(f'log({offset})')}}}")
    is_logged = isinstance(offset, Call) and offset.function == "log"
    if is_logged and family == "gaussian" and not design.family and counts(design.outcome):
        text = f'The offset suggests that "{design.outcome}" is a count, but with no family it is Gaussian.'
        yield Note(text, "concern", "design: {family: poisson}")


def settle_ladder(sample: Sample, design: Design) -> Sample:
    if sample.family != "gaussian" and (design.residuals or design.variance_by):
        raise MixladderError(
            f'Residual structures are for Gaussian outcomes, and "{sample.outcome}" has two values. Leave out '
            "design.residuals and design.variance_by."
        )
    return replace(sample, notes=(*sample.notes, *_notes(sample, design)))
