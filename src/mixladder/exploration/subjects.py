"""Subjects as running numbers, and what the report may call the levels of a grouping."""

from functools import cached_property

import numpy as np
import pandas as pd

from mixladder.data.groups import Groups, groups_of, values_of
from mixladder.data.sample import Sample
from mixladder.fitting.fit import Fit
from mixladder.model.groupings import Grouping
from mixladder.seeds import secret_order
from mixladder.wording.privacy import identifiers

KEY = "Subjects go by their running numbers in data/subject_key.csv."


class Subjects:
    """A table's subjects, in the order of their codes in `groups`."""

    def __init__(self, data: pd.DataFrame, sample: Sample) -> None:
        self._data, self._outcome = data, sample.outcome
        self._columns = list(sample.subject.columns) if sample.subject else []
        self.groups: Groups = groups_of(data, self._columns)

    @cached_property
    def running_numbers(self) -> np.ndarray:
        """Shuffled, or they would show the identifiers' order. Alike in every job that reads the analysis table.

        The outcome is the secret, where the design has one, so that a further model renumbers nobody.
        """
        names = [self._outcome] if self._outcome else self._data.columns
        return secret_order(self.groups.count, *(values_of(self._data[name]) for name in names)) + 1

    def key(self) -> pd.DataFrame:
        """The identifiers behind the running numbers. It has no rows in a study without subjects."""
        if not self._columns:
            return pd.DataFrame({"running_number": []})
        key = self._data[self._columns].iloc[self.groups.representatives[self.running_numbers.argsort()]]
        return key.set_axis(pd.RangeIndex(1, len(key) + 1, name="running_number")).reset_index()

    def described_by(self, name: str) -> bool:
        """Whether the column is constant within each subject."""
        return bool(self._columns) and self.groups.hold_constant(values_of(self._data[name]))

    def observations(self, name: str) -> pd.Series:
        """A column's observed values: one a subject, in their order, if it describes them; else one a row."""
        column = self._data[name]
        if self.described_by(name):
            column = column.groupby(self.groups.codes).first().drop(-1, errors="ignore")
        return column.dropna()


def is_declared(grouping: Grouping, sample: Sample) -> bool:
    """Whether the design calls these groups clusters. Any others may be people, whose names are private."""
    declared = {column for cluster in sample.clusters for column in cluster.columns} - identifiers(sample)
    return declared.issuperset(grouping.columns)


def is_subject(grouping: Grouping, sample: Sample) -> bool:
    return sample.subject is not None and set(grouping.columns) == set(sample.subject.columns)


def shown_names(
    fit: Fit, grouping: Grouping, sample: Sample, levels: np.ndarray | slice = slice(None)
) -> pd.Series | None:
    """By level: a declared cluster's own name or a subject's running number. Other groups stay unnamed.

    The fit's source must be the whole analysis table, which the running numbers follow.
    """
    if is_subject(grouping, sample):
        assert isinstance(fit.source, pd.DataFrame)
        subjects, rows = Subjects(fit.source, sample), Groups(grouping.codes, grouping.count).representatives
        numbers = subjects.running_numbers[subjects.groups.codes[fit.design.used][rows[levels]]]
        return pd.Series(numbers.astype(str), index=grouping.levels[levels])
    return grouping.levels[levels].to_series() if is_declared(grouping, sample) else None
