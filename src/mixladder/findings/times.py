"""The times at which findings are stated."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.inference.prediction.prototypes import Prototypes, Value
from mixladder.syntax.labels import is_number

SEEN_AT_A_VISIT = 0.1  # of the subjects; a time with fewer is a stray
ROWS_AT_VISITS = 0.8  # with fewer, the times are irregular
STILL_OBSERVED = 0.25


def _subjects(prototypes: Prototypes) -> np.ndarray:
    """Without subjects, each row is one."""
    return prototypes.subjects.groups.codes if prototypes.sample.subject else np.arange(len(prototypes.data))


def visits(prototypes: Prototypes) -> list[Value]:
    """The times at which subjects are seen together, in order. Irregular times have none."""
    time, times = prototypes.data[prototypes.time], prototypes.levels(str(prototypes.time))
    rows = time.value_counts(sort=False).reindex(times).to_numpy()
    everyone = prototypes.subjects.groups.count if prototypes.sample.subject else rows.max()
    common = rows >= max(SEEN_AT_A_VISIT * everyone, 2)
    is_regular = (
        prototypes.time_is_label or not is_number(time) or rows[common].sum() >= ROWS_AT_VISITS * len(time)
    )
    return [times[place] for place in np.flatnonzero(common)] if is_regular and common.sum() > 1 else []


def _round_time(prototypes: Prototypes, start: float, groups: Sequence[np.ndarray]) -> float:
    """The latest round time at which enough of each group are still observed."""
    time, subjects = prototypes.data[prototypes.time], _subjects(prototypes)
    lasts = (time[rows].groupby(subjects[rows]).max() for rows in groups)
    limits = [np.quantile(last, 1 - STILL_OBSERVED, method="higher") for last in lasts]
    limit = min((limit for limit in limits if limit > start), default=time.max())
    digits = -int(np.floor(np.log10((limit - start) / 2)))
    return round(float(np.floor(limit * 10.0**digits + 1e-9) / 10.0**digits), digits)


def _known(prototypes: Prototypes, time: Value) -> Value:
    """The time itself, or the nearest that was observed if the model knows no others."""
    name = str(prototypes.time)
    try:
        cases = pd.DataFrame({name: [time]})
        prototypes.rows(cases, [each for each in prototypes.settable if prototypes.is_clock(each)])
        if not prototypes.is_factor(name):
            return time
    except MixladderError:
        pass
    times = prototypes.levels(name)
    return time if time in times else min(times, key=lambda other: abs(float(other) - float(time)))


def span(prototypes: Prototypes, groups: Sequence[np.ndarray]) -> tuple[Value, Value]:
    """`since` and `at`. `groups` says which rows belong to each group that is compared."""
    time, times = prototypes.data[prototypes.time], prototypes.levels(str(prototypes.time))
    shared = [
        visit for visit in visits(prototypes)[1:] if all((time[rows] == visit).any() for rows in groups)
    ]
    if shared or not is_number(time):
        at = (shared or times)[-1]
    else:
        everyone = np.ones(len(time), bool)
        at = _known(prototypes, _round_time(prototypes, float(times[0]), [everyone, *groups]))
    origin = prototypes.sample.time_origin if prototypes.time == prototypes.sample.time else None
    if origin is None or not is_number(time) or origin >= float(at):
        return times[0], at
    return _known(prototypes, float(origin)), at
