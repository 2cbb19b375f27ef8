"""The outcome's baseline may be a predictor or a row of the sample, but not both: it would predict itself."""

from itertools import product
from typing import NoReturn

import numpy as np
import pandas as pd

from mixladder.data.groups import Groups, groups_of, values_of
from mixladder.data.prepare.selection import Selection
from mixladder.data.transforms.timed import Baseline
from mixladder.data.wording import counted
from mixladder.errors import MixladderError
from mixladder.study.plan import PrepareSettings
from mixladder.study.spec import Design
from mixladder.syntax.evaluate import holds
from mixladder.syntax.labels import as_labels, is_number, label_of
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of, quote

_FEWEST_TO_JUDGE = 8  # with fewer subjects, a predictor may equal the first outcomes by chance
_TRIAL_SUBJECTS = 1000


def _refuse(name: str, clock: str, times: pd.Series) -> NoReturn:
    later = "..."
    if times.nunique() == 1:
        first = label_of(times.iloc[0])
        later = f"{quote(clock)} > {first}" if is_number(times) else f"{quote(clock)} != '{first}'"
    raise MixladderError(
        f'"{name}" is the baseline of the outcome, and the sample still has {counted(len(times), "row")} that '
        "it was taken from, where it would predict itself. Leave the predictor out, or keep only the later "
        f'rows: under data, write keep: "{later}".'
    )


def _first_rows(table: pd.DataFrame, subjects: Groups, time: str) -> np.ndarray:
    times = values_of(table[time])
    starts = np.full(subjects.count + 1, np.nan)
    np.fmin.at(starts, subjects.codes, times)
    return np.flatnonzero((times == starts[subjects.codes]) & (subjects.codes >= 0))


def _correlation(table: pd.DataFrame, names: tuple[str, str]) -> float:
    with np.errstate(invalid="ignore", divide="ignore"):
        return abs(np.corrcoef([values_of(table[name]) for name in names])[0, 1])


def _check_copies(table: pd.DataFrame, design: Design, outcomes: list[str], clock: str) -> None:
    """A baseline that came with the data shows itself by its values, however they are centred or scaled."""
    subjects, pairs = groups_of(table, design.subject), list(product(design.predictors, outcomes))
    if subjects.count > _TRIAL_SUBJECTS:  # a few subjects clear most predictors
        few = table.iloc[np.flatnonzero(subjects.codes < _TRIAL_SUBJECTS)]
        starts = few.iloc[_first_rows(few, groups_of(few, design.subject), clock)]
        pairs = [pair for pair in pairs if not _correlation(starts, pair) < 0.99]
    if not pairs or subjects.count < _FEWEST_TO_JUDGE:
        return
    starts = table.iloc[_first_rows(table, subjects, clock)]
    for name, outcome in pairs:
        if (
            subjects.hold_constant(values_of(table[name]))
            and _correlation(starts, (name, outcome)) > 1 - 1e-9
        ):
            _refuse(name, clock, starts[clock])


def check_baselines(selection: Selection, settings: PrepareSettings) -> None:
    table, transforms = selection.flow.table, selection.transforms
    for name, keep in settings.baselines:
        baseline = transforms[name]
        assert isinstance(baseline, Baseline)
        rows = baseline.taken_from(table) & table[name].notna().to_numpy()
        if keep and set(columns_of(parse(keep))) <= set(table.columns):
            rows &= holds(parse(keep), table)
        if rows.any():
            _refuse(name, baseline.clock, table[baseline.clock][rows])
    design = settings.design
    if not (design.ladder and design.outcome and design.over_time):
        return
    if not is_number(table[clock := design.time or str(design.visit)]):
        if clock not in selection.schedules:
            return
        table = table.assign(
            **{clock: as_labels(table[clock]).cat.set_categories(selection.schedules[clock])}
        )
    raw = transforms[design.outcome].source if design.outcome in transforms else design.outcome
    _check_copies(table, design, [name for name in {design.outcome, raw} if name in table], clock)
