"""Subjects as running numbers, and their columns counted once a subject."""

import numpy as np
import pandas as pd

from mixladder.data.sample import Grouping, Sample


def group_codes(data: pd.DataFrame, grouping: Grouping) -> np.ndarray:
    """Each row's group, counted from 0 in order of first appearance. Its running number is one more."""
    return data.groupby(list(grouping.columns), sort=False, dropna=False).ngroup().to_numpy()


def first_rows(codes: np.ndarray) -> np.ndarray:
    """The position of each group's first row."""
    return np.flatnonzero(~pd.Series(codes).duplicated())


def subject_key(data: pd.DataFrame, subject: Grouping) -> pd.DataFrame:
    """The identifiers behind the running numbers, which are the index."""
    key = data[list(subject.columns)].drop_duplicates()
    return key.set_axis(pd.RangeIndex(1, len(key) + 1, name="running_number"))


def is_subject_level(name: str, sample: Sample) -> bool:
    return sample.subject is not None and sample.columns[name].level != "row"


def observations(data: pd.DataFrame, name: str, sample: Sample) -> pd.Series:
    """A column's values: one a subject if it is constant within subjects, else one a row."""
    if sample.subject is not None and is_subject_level(name, sample):
        return data.loc[~data.duplicated(list(sample.subject.columns)), name].dropna()
    return data[name].dropna()
