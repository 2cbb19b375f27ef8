"""A predictor's effect within and between clusters, and its slope at values of a cluster-level moderator.

Each is a change in the linear predictor, averaged over the rows wherever an interaction makes it differ.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixladder.clusters.rows import at, averaged_rows, levels_of, plain_columns, require_plain, span
from mixladder.data.groups import Groups, values_of
from mixladder.errors import MixladderError, listing
from mixladder.fitting.fit import Fit
from mixladder.fitting.wald import TEST_COLUMNS
from mixladder.inference.prediction.prototypes import MOST_LEVELS, Value
from mixladder.syntax.labels import as_labels
from mixladder.syntax.tree import columns_of

EFFECTS = ("predictor", "level", "mean", "effect", *TEST_COLUMNS)
SLOPES = ("predictor", "level", "moderator", "at", *TEST_COLUMNS)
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


def _average(fit: Fit, rows: pd.DataFrame) -> np.ndarray:
    return fit.fixed_matrix(rows).mean(axis=0)


def _step(fit: Fit, rows: pd.DataFrame, name: str, level: str | None) -> np.ndarray:
    """Weights on the coefficients for one unit more of a number, or for a level against the reference."""
    ends: tuple[Value, Value] = (0.0, 1.0) if level is None else (levels_of(fit, name)[0], level)
    return _average(fit, at(rows, name, ends[1])) - _average(fit, at(rows, name, ends[0]))


def contextual_effects(
    fit: Fit, predictor: str, mean: str, level: str | None = None, unit: float = 1.0
) -> pd.DataFrame:
    """The "within", "between" and "contextual" effects, with `EFFECTS`.

    The model holds both the predictor, not centred within clusters, and `mean`, its cluster mean. For labels,
    `mean` is the cluster's proportion at `level`. If `mean` is a percentage, `unit` is 100.
    """
    require_plain(fit, predictor, mean)
    if level not in (allowed := levels_of(fit, predictor)[1:] or (None,)):
        raise MixladderError(f"For {predictor}, level must be one of {listing(allowed)}.")
    if levels_of(fit, mean):
        raise MixladderError(f"{mean} holds labels, so it is not a cluster mean.")
    fit, rows = fit.centred, averaged_rows(fit)
    within, contextual = _step(fit, rows, predictor, level), unit * _step(fit, rows, mean, None)
    tests = fit.test(np.array([within, within + contextual, contextual]))
    effects = ["within", "between", "contextual"]
    return tests.assign(predictor=predictor, level=level, mean=mean, effect=effects)[list(EFFECTS)]


def _clusters_described(fit: Fit, name: str) -> list[Groups]:
    """The groupings within which a column is constant, finest first."""
    column = fit.design.table[name]
    values = values_of(as_labels(column) if levels_of(fit, name) else column)
    groupings = (Groups(grouping.codes, grouping.count) for grouping in fit.design.groupings)
    return [groups for groups in groupings if groups.hold_constant(values)]


def cross_level_interactions(fit: Fit) -> list[tuple[str, str]]:
    """Each two-way interaction of a predictor with a moderator that belongs to a higher level."""
    plain = set(plain_columns(fit, fit.parsed.fixed))
    pairs = [columns_of(*term) for term in fit.parsed.fixed.terms if len(term) == 2]
    pairs = [pair for pair in pairs if plain.issuperset(pair)]
    heights = {
        name: len(_clusters_described(fit, name)) for name in {name for pair in pairs for name in pair}
    }
    return [(a, b) if heights[a] < heights[b] else (b, a) for a, b in pairs if heights[a] != heights[b]]


def moderator_values(fit: Fit, moderator: str) -> list[Value]:
    """Its levels, its values if there are three at most, or else its quartiles over the clusters."""
    if levels_of(fit, moderator):
        return span(fit, moderator, 0)
    values = fit.design.table[moderator].to_numpy(dtype=float)
    if described := _clusters_described(fit, moderator):
        values = values[described[-1].representatives]
    distinct, quartiles = np.unique(values), np.unique(np.quantile(values, [0.25, 0.5, 0.75]))
    if len(distinct) <= 3:
        return distinct.tolist()
    return (quartiles if len(quartiles) > 1 else distinct[[0, -1]]).tolist()


def simple_slopes(
    fit: Fit, predictor: str, moderator: str, values: Sequence[Value] | None = None
) -> pd.DataFrame:
    """The predictor's slope, or each level's difference from the reference, at each value; with `SLOPES`."""
    require_plain(fit, predictor, moderator)
    fit, rows = fit.centred, averaged_rows(fit)
    values = moderator_values(fit, moderator) if values is None else values
    cases = [(level, value) for level in levels_of(fit, predictor)[1:] or (None,) for value in values]
    tests = fit.test(np.array([_step(fit, at(rows, moderator, v), predictor, level) for level, v in cases]))
    table = tests.join(pd.DataFrame(cases, columns=["level", "at"], dtype=object))
    return table.assign(predictor=predictor, moderator=moderator)[list(SLOPES)]


def moderated_lines(fit: Fit, predictor: str, moderator: str) -> pd.DataFrame:
    """The linear predictor, as `height`, along the predictor's `value` and `at` each value of the moderator."""
    fit, rows, records = fit.centred, averaged_rows(fit), []
    for value, x in product(moderator_values(fit, moderator), span(fit, predictor, 2)):
        height = _average(fit, at(at(rows, moderator, value), predictor, x)) @ fit.coefficients
        records.append((predictor, moderator, value, x, height))
    return pd.DataFrame(records, columns=["predictor", "moderator", "at", "value", "height"])
