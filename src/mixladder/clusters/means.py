"""Which columns of a model are a predictor's cluster means, whatever they are called."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mixladder.clusters.rows import levels_of, plain_columns
from mixladder.data.groups import Groups
from mixladder.fitting.fit import Fit
from mixladder.inference.prediction.prototypes import MOST_LEVELS
from mixladder.syntax.labels import as_labels

_NEAR = 0.1  # of the means' standard deviation: room for a published mean that was rounded


class ClusterMean(NamedTuple):
    column: str
    level: str | None  # for labels, the one whose proportion it is
    unit: float  # the column's change for one unit of the mean: 100 for a percentage


def _match(
    values: np.ndarray, groups: Groups, columns: dict[str, np.ndarray], stand_in: str | None
) -> tuple[str, float] | None:
    if groups.hold_constant(values):
        return None
    means = np.bincount(groups.codes, values) / groups.sizes
    for name, column in columns.items():
        own = column[groups.representatives]
        if (own - means).std() < _NEAR * means.std() and groups.hold_constant(column):
            return name, 1.0
        if name == stand_in and groups.hold_constant(column):
            return name, float(np.polyfit(means - means.mean(), own, 1)[0])
    return None


def cluster_means(fit: Fit, predictor: str, stand_in: str | None = None) -> Iterator[ClusterMean]:
    """The fixed effects that equal the predictor's cluster means, give or take a constant.

    `stand_in` is a column known to be the mean, though perhaps in other units.
    """
    table, plain = fit.design.table, plain_columns(fit, fit.parsed.fixed)
    if predictor not in plain:
        return
    numbers = {name: table[name].to_numpy(dtype=float) for name in plain if not levels_of(fit, name)}
    for level in levels_of(fit, predictor)[1:MOST_LEVELS] or (None,):
        values = (
            numbers[predictor] if level is None else (as_labels(table[predictor]) == level).to_numpy(float)
        )
        for grouping in fit.design.groupings:
            if found := _match(values, Groups(grouping.codes, grouping.count), numbers, stand_in):
                yield ClusterMean(found[0], level, found[1])
                break
