"""Who each row belongs to, and samples of the rows that keep subjects whole."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mixladder.fitting.fit import Fit
from mixladder.model.design import Design
from mixladder.model.groupings import level_codes
from mixladder.model.residuals.series import series_of
from mixladder.syntax.labels import is_number

_FEWEST_STRETCHES = 10


def sampled_rows(codes: np.ndarray, most: int, generator: np.random.Generator) -> np.ndarray:
    """The positions of at most `most` rows: all of them, or those of groups chosen at random."""
    if len(codes) <= most:
        return np.arange(len(codes))
    order = generator.permutation(codes.max() + 1)
    fitting = np.searchsorted(np.bincount(codes)[order].cumsum(), most, side="right")
    if fitting < 2:  # the groups are too large to be taken whole
        return np.sort(generator.choice(len(codes), most, replace=False))
    return np.flatnonzero(np.isin(codes, order[:fitting]))


def sampled_stretches(
    subjects: np.ndarray, times: np.ndarray, most: int, generator: np.random.Generator
) -> np.ndarray:
    """As `sampled_rows`, but a long series is cut short and never thinned, so that neighbours stay neighbours."""
    sizes = np.bincount(subjects)
    longest = most // min(len(sizes), _FEWEST_STRETCHES)
    if len(subjects) <= most or sizes.max() <= longest:
        return sampled_rows(subjects, most, generator)
    series = series_of(subjects, times)
    early = series.order[series.own_positions()[series.order] < longest]
    return early[sampled_rows(subjects[early], most, generator)]


def at_rows(fit: Fit, rows: np.ndarray) -> Fit:
    """The same estimates, on some of the fit's rows."""
    return fit if len(rows) == fit.n else replace(fit, source=fit.design.rows(rows), n=len(rows))


def subject_codes(design: Design) -> np.ndarray | None:
    """Each row's subject: the one whose residuals are correlated, or else its group in the finest grouping."""
    if design.structure and design.structure.correlation:
        return design.structure.correlation.series.subjects
    return design.groupings[0].codes if design.groupings else None


def subjects_and_times(
    fit: Fit, subject: Sequence[str] = (), time: str | None = None
) -> tuple[np.ndarray, np.ndarray] | None:
    """For each row, if both are known."""
    design, table, time = fit.design, fit.design.table, time or fit.spec.time
    if design.structure and design.structure.correlation and fit.spec.residuals != "compound":
        return design.structure.correlation.series.subjects, design.structure.correlation.series.times
    if time is None or time not in table or not is_number(table[time]) or table[time].hasnans:
        return None
    subject = subject or fit.spec.subject
    own = [grouping.codes for grouping in design.groupings if set(grouping.columns) == set(subject)]
    if subject and not own:
        own = [level_codes(tuple(table[name] for name in subject))[0]]
    subjects = own[0] if own else subject_codes(design)
    return None if subjects is None or subjects.min() < 0 else (subjects, table[time].to_numpy())
