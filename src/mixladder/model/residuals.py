"""A residual structure: the covariance D R D of the rows' own errors, relative to σ².

R holds correlations within subjects. The diagonal D is a product of scales, each with a ratio for every level of a
column but its first. The structure's *values* are R's coefficients, then those ratios.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.model.correlations import Autoregressive, Compound, ContinuousAutoregressive, Correlation
from mixladder.model.encoding import Encoding, number_variable
from mixladder.model.groupings import Grouping, is_nested, level_codes
from mixladder.model.options import Options
from mixladder.model.schedule import Series, is_regular, series_of, visit_positions
from mixladder.model.scheduled import Scheduled, Toeplitz, Unstructured
from mixladder.syntax.labels import as_labels
from mixladder.syntax.tree import Name

MOST_VARIANCES = 60
_ON_A_SCHEDULE: dict[str, type[Correlation]] = {
    "ar1": Autoregressive,
    "toeplitz": Toeplitz,
    "unstructured": Unstructured,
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
            times = self.correlation.series.times
            correlations[apart] = self.correlation.between(
                self.split(values)[0], times[earlier[apart]], times[later[apart]]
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


def _subjects(options: Options, table: pd.DataFrame, groupings: list[Grouping]) -> np.ndarray:
    if not options.subject and not groupings:
        raise MixladderError(
            f"{options.residuals} residuals need a subject: the column whose rows are correlated."
        )
    keys = tuple(table[name] for name in options.subject)
    subjects = level_codes(keys)[0] if keys else groupings[0].codes
    for grouping in groupings:
        if not is_nested(subjects, grouping.codes):
            raise MixladderError(
                f"With {options.residuals} residuals, all of a subject's rows must be in one level of each grouping, "
                f"but {grouping.name} changes within a subject. Leave out that grouping or the residual structure."
            )
    if subjects.max() + 1 == len(subjects):
        raise MixladderError(
            f"No subject has two rows, so {options.residuals} residuals cannot be estimated."
        )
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
    options: Options, table: pd.DataFrame, subjects: np.ndarray
) -> tuple[Correlation, tuple[str, ...]]:
    kind = options.residuals
    if kind == "compound":
        return Compound(series_of(subjects, np.arange(len(table))), ()), ()
    clock = options.time if kind == "car1" else options.visit or options.time
    if clock is None:
        raise MixladderError(f"{kind} residuals need a time: the column that orders each subject's rows.")
    if kind == "car1":
        times = number_variable(Name(clock), table, Encoding())
        return ContinuousAutoregressive(_distinct(series_of(subjects, times), clock, table), ()), ()
    actual = table[options.time] if options.visit and options.time else None
    positions, visits = visit_positions(table[clock], actual, ordered=kind != "unstructured")
    series, structure = _distinct(series_of(subjects, positions), clock, table), _ON_A_SCHEDULE[str(kind)]
    if options.visit is None and not is_regular(series):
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


def build_structure(options: Options, table: pd.DataFrame, groupings: list[Grouping]) -> Structure | None:
    if not options.residuals and not options.variance_by:
        return None
    correlation, notes, scales = None, tuple[str, ...](), []
    if options.residuals:
        correlation, notes = _correlation(options, table, _subjects(options, table, groupings))
    if isinstance(correlation, Unstructured):
        scales.append(Scale(str(options.visit or options.time), correlation.visits, correlation.series.times))
    if options.variance_by:
        labels = as_labels(table[options.variance_by]).cat.remove_unused_categories().array
        if len(labels.categories) > MOST_VARIANCES:
            raise MixladderError(
                f"{options.variance_by} has {len(labels.categories):,} values, and the limit is {MOST_VARIANCES} "
                "residual variances. Name a column of waves or groups."
            )
        if not any(is_nested(scale.codes, labels.codes) for scale in scales):
            scales.append(Scale(options.variance_by, tuple(labels.categories), labels.codes.astype(int)))
    return Structure(correlation, tuple(scales), notes)
