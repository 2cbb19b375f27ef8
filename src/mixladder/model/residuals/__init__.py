"""A residual structure: the covariance D R D of the rows' own errors, relative to σ².

R holds correlations within subjects. The diagonal D is a product of scales, each with a ratio for every level of a
column but its first. The structure's *values* are R's coefficients, then those ratios.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np
import pandas as pd

from mixladder.data.visits import merge_rounding, positions, schedule_of
from mixladder.errors import MixladderError, listing
from mixladder.model.encoding import Encoding, number_variable
from mixladder.model.groupings import Grouping, is_nested, level_codes
from mixladder.model.residuals.correlations import (
    Autoregressive,
    Compound,
    ContinuousAutoregressive,
    Correlation,
)
from mixladder.model.residuals.matrices import Scheduled, Toeplitz, Unstructured, UnstructuredByArm
from mixladder.model.residuals.series import Series, is_regular, series_of
from mixladder.study.model_spec import ModelSpec
from mixladder.syntax.labels import as_labels
from mixladder.syntax.tree import Name

MOST_VARIANCES, MOST_CORRELATIONS = 60, 400
# With `variance_by`, in fits of format 1: one correlation matrix, whose variances each arm multiplies.
SHARED_UNSTRUCTURED = "shared unstructured"
_ON_A_SCHEDULE: dict[str, type[Correlation]] = {
    "ar1": Autoregressive,
    "toeplitz": Toeplitz,
    "unstructured": Unstructured,
    SHARED_UNSTRUCTURED: Unstructured,
}


@dataclass(frozen=True, eq=False)
class Scale:
    column: str
    levels: tuple[str, ...]
    codes: np.ndarray


@dataclass(frozen=True, eq=False)
class Structure:
    correlation: Correlation | None
    scales: tuple[Scale, ...]
    notes: tuple[str, ...]

    @cached_property
    def _edges(self) -> np.ndarray:
        sizes = [len(scale.levels) - 1 for scale in self.scales]
        return np.cumsum([len(self.correlation.names) if self.correlation else 0, *sizes])

    @property
    def count(self) -> int:
        return int(self._edges[-1])

    def rows(self, rows: np.ndarray) -> Structure:
        scales = tuple(replace(scale, codes=scale.codes[rows]) for scale in self.scales)
        return replace(self, correlation=self.correlation and self.correlation.rows(rows), scales=scales)

    def split(self, values: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """R's coefficients, and each scale's ratios with the first level's 1."""
        coefficients, *ratios = np.split(values, self._edges[:-1])
        return coefficients, [np.append(1.0, part) for part in ratios]

    def values(self, free: np.ndarray) -> np.ndarray:
        """From unconstrained numbers along the last axis."""
        first, rest = np.split(free, self._edges[:1], axis=-1)
        return np.concatenate(
            [self.correlation.coefficients(first) if self.correlation else first, np.exp(rest)], -1
        )

    def row_scales(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray | float:
        product: np.ndarray | float = 1.0
        for scale, ratios in zip(self.scales, self.split(values)[1], strict=True):
            product = product * ratios[scale.codes[rows]]
        return product

    def covariance(self, values: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        """The relative covariance of pairs of one subject's rows. A row may be paired with itself."""
        correlations, apart = np.ones(len(earlier), values.dtype), earlier != later
        if self.correlation:
            slots = self.correlation.slots
            correlations[apart] = self.correlation.between(
                self.split(values)[0], slots[earlier[apart]], slots[later[apart]]
            )
        else:
            correlations[apart] = 0.0
        return correlations * self.row_scales(values, earlier) * self.row_scales(values, later)

    def whiten(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Columns, one a row, transformed so that errors with this structure become independent."""
        scaled = columns / self.row_scales(values)
        return self.correlation.at(self.split(values)[0]).whiten(scaled) if self.correlation else scaled

    def colour(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The inverse of `whiten`."""
        coloured = self.correlation.at(self.split(values)[0]).colour(columns) if self.correlation else columns
        return coloured * self.row_scales(values)


def _subjects(spec: ModelSpec, table: pd.DataFrame, groupings: list[Grouping]) -> np.ndarray:
    if not spec.subject and not groupings:
        raise MixladderError(
            f"{spec.residuals} residuals need a subject: the column whose rows are correlated."
        )
    keys = tuple(table[name] for name in spec.subject)
    subjects = level_codes(keys)[0] if keys else groupings[0].codes
    for grouping in groupings:
        if not is_nested(subjects, grouping.codes):
            raise MixladderError(
                f"With {spec.residuals} residuals, all of a subject's rows must be in one level of each grouping, "
                f"but {grouping.name} changes within a subject. Leave out that grouping or the residual structure."
            )
    if subjects.max() + 1 == len(subjects):
        raise MixladderError(f"No subject has two rows, so {spec.residuals} residuals cannot be estimated.")
    return subjects


def _distinct(series: Series, clock: str, table: pd.DataFrame) -> Series:
    if (repeated := series.gaps() == 0).any():
        first, second = (table.index[rows[repeated][0]] for rows in series.pairs(1))
        raise MixladderError(
            f"Rows {first} and {second} are one subject's at the same {clock}, and correlated residuals need a "
            "different one for each of its rows. Remove the duplicates, or name the subject in full."
        )
    return series


def _correlation(
    spec: ModelSpec, table: pd.DataFrame, subjects: np.ndarray
) -> tuple[Correlation, tuple[str, ...]]:
    kind = spec.residuals
    if kind == "compound":
        return Compound(series_of(subjects, np.arange(len(table))), ()), ()
    clock = spec.time if kind == "car1" else spec.clock
    if clock is None:
        raise MixladderError(f"{kind} residuals need a time: the column that orders each subject's rows.")
    if kind == "car1":
        times = number_variable(Name(clock), table, Encoding(), merge_rounding(table[clock]))
        return ContinuousAutoregressive(_distinct(series_of(subjects, times), clock, table), ()), ()
    structure, places = _ON_A_SCHEDULE[str(kind)], positions(table[clock], spec.schedule)
    if places.min() < 0:
        raise MixladderError(f"{clock} is infinite in rows {listing(table.index[places < 0])}.")
    seen = np.bincount(places) > 0
    kept = np.flatnonzero(seen)
    if structure is not Unstructured:  # Steps are counted, and a visit that nobody has is still one.
        stride = np.gcd.reduce(np.diff(kept), initial=0) if structure is Toeplitz else 1
        kept = np.arange(kept[0], len(seen), max(stride, 1))
    visits = tuple(spec.schedule[place] for place in kept)
    series = _distinct(series_of(subjects, np.searchsorted(kept, places)), clock, table)
    if spec.visit is None and not is_regular(series, np.cumsum(seen)[places]):
        if kind != "ar1":
            raise MixladderError(
                f"{kind} residuals need a schedule of visits that subjects share, but {clock} is irregular, with "
                f"{len(visits):,} different values. Name the nominal visits with visit, or use car1."
            )
        note = (
            f"Subjects share no schedule in {clock}, so ar1 counts each subject's own rows and a missed visit "
            "leaves no gap. car1 would use the time that has passed."
        )
        return Autoregressive(series_of(subjects, series.own_positions()), ()), (note,)
    if issubclass(structure, Scheduled) and len(visits) > structure.most_visits:
        raise MixladderError(
            f"{clock} has {len(visits):,} visits, and {kind} residuals allow {structure.most_visits}. Use ar1 or car1."
        )
    return structure(series, visits), ()


def with_schedule(spec: ModelSpec, data: pd.DataFrame) -> ModelSpec:
    """The spec with its schedule of visits, if it needs one, from the data before any row is dropped."""
    if spec.residuals not in _ON_A_SCHEDULE or spec.clock is None:
        return spec
    column = data[spec.clock]
    if spec.schedule and (positions(column, spec.schedule) >= 0)[column.notna()].all():
        return spec
    ordered = _ON_A_SCHEDULE[spec.residuals] is not Unstructured
    return msgspec.structs.replace(spec, schedule=schedule_of(data, spec.clock, spec.time, ordered))


def _scale(column: str, table: pd.DataFrame) -> Scale:
    labels = as_labels(merge_rounding(table[column])).cat.remove_unused_categories().array
    if len(labels.categories) > MOST_VARIANCES:
        raise MixladderError(
            f"{column} has {len(labels.categories):,} values, and the limit is {MOST_VARIANCES} "
            "residual variances. Name a column of waves or groups."
        )
    return Scale(column, tuple(labels.categories), labels.codes.astype(int))


def _by_arm(common: Unstructured, visits: Scale, arms: Scale) -> tuple[Correlation, Scale]:
    """Each arm's own correlations and variances, over the visits that it has."""
    cells, codes = np.unique(arms.codes * len(visits.levels) + visits.codes, return_inverse=True)
    arm_of, visit_of = np.divmod(cells, len(visits.levels))
    schedules = {
        arm: tuple(visits.levels[visit] for visit in visit_of[arm_of == k])
        for k, arm in enumerate(arms.levels)
    }
    labels = tuple(f"{arm}: {visit}" for arm, own in schedules.items() for visit in own)
    correlation = UnstructuredByArm(common.series, common.visits, schedules, codes)
    if len(correlation.names) > MOST_CORRELATIONS:
        raise MixladderError(
            f"An unstructured covariance for each {arms.column} has {len(correlation.names):,} correlations, and "
            f"the limit is {MOST_CORRELATIONS}. Leave out variance_by, or use ar1 or toeplitz residuals."
        )
    return correlation, Scale(f"{arms.column} and {visits.column}", labels, codes)


def build_structure(spec: ModelSpec, table: pd.DataFrame, groupings: list[Grouping]) -> Structure | None:
    """`spec` has been through `with_schedule`."""
    if not spec.residuals and not spec.variance_by:
        return None
    correlation, notes = None, tuple[str, ...]()
    if spec.residuals:
        correlation, notes = _correlation(spec, table, _subjects(spec, table, groupings))
    stated = [_scale(spec.variance_by, table)] if spec.variance_by else []
    if not isinstance(correlation, Unstructured):
        return Structure(correlation, tuple(stated), notes)
    visits = Scale(str(spec.clock), correlation.visits, correlation.series.times)
    if not stated or is_nested(visits.codes, stated[0].codes):
        return Structure(correlation, (visits,), notes)
    if spec.residuals == SHARED_UNSTRUCTURED or not is_nested(correlation.series.subjects, stated[0].codes):
        return Structure(correlation, (visits, *stated), notes)
    by_arm, scale = _by_arm(correlation, visits, stated[0])
    return Structure(by_arm, (scale,), notes)
