"""The reliability of a scale score, from the rows in which all of its k items were answered.

With S the items' covariance matrix, alpha is k² c / 1'S1, where c is the mean covariance of two items.
Within and between subjects, S is the analysis-of-variance estimate at that level (Geldhof, Preacher and
Zyphur, 2014). A subject's mean score also carries the variance within, over the subject's rows (Lai, 2021).
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from mixladder.data.groups import groups_of
from mixladder.study.spec import Variable
from mixladder.syntax.evaluate import evaluate, items_of
from mixladder.syntax.functions import numbers
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of

COLUMNS = ("scale", "level", "items", "rows", "reliability", "weakest_item", "item_rest_correlation")


def _covariances(items: np.ndarray, subject: np.ndarray) -> Iterator[tuple[str, np.ndarray, float]]:
    """Each level's matrix, and any further variance of the items' sum."""
    centred, sizes = items - items.mean(axis=0), np.bincount(subject)
    rows, total = len(items), centred.T @ centred
    yield "rows", total / (rows - 1), 0.0
    if 1 < len(sizes) < rows:
        sums = np.column_stack([np.bincount(subject, item) for item in centred.T])
        among = (sums.T / sizes) @ sums
        within = (total - among) / (rows - len(sizes))
        between = (among - (len(sizes) - 1) * within) / (rows - sizes @ sizes / rows)
        yield "within", within, 0.0
        yield "between", between, 0.0
        yield "subject_mean", between, within.sum() * (1 / sizes).mean()


def _record(matrix: np.ndarray, further: float, names: list[str]) -> tuple[float, str, float]:
    k, total, variances = len(matrix), matrix.sum(), matrix.diagonal()
    with_rest = matrix.sum(axis=1) - variances
    spreads = variances * (total - variances - 2 * with_rest)
    correlations = with_rest / np.sqrt(np.where(spreads > 0, spreads, np.nan))
    weakest = np.nan_to_num(correlations, nan=-np.inf).argmin()
    # An estimate of the variance between subjects can be negative, and so take alpha past 1.
    alpha = min(k / (k - 1) * with_rest.sum() / (total + further), 1.0) if total > 0 else np.nan
    return alpha, names[weakest], correlations[weakest]


def reliability(data: pd.DataFrame, variables: Iterable[Variable], subject: tuple[str, ...]) -> pd.DataFrame:
    """`COLUMNS` for each variable that is a `rowMeans` or `rowSums` of items."""
    records = []
    for variable in variables:
        nodes = items_of(parse(variable.source)) if variable.kind == "expression" else ()
        if len(nodes) < 2 or variable.name in columns_of(*nodes):  # in that case an item was replaced
            continue
        items = pd.concat([numbers(evaluate(node, data)) for node in nodes], axis=1)
        whole = (items.notna().all(axis=1) & data[list(subject)].notna().all(axis=1)).to_numpy()
        if whole.sum() < 2:
            continue
        names = [", ".join(columns_of(node)) for node in nodes]
        subjects = groups_of(data.loc[whole, list(subject)], subject)
        for level, matrix, further in _covariances(items.to_numpy()[whole], subjects.codes):
            records.append((variable.name, level, len(nodes), whole.sum(), *_record(matrix, further, names)))
    return pd.DataFrame(records, columns=COLUMNS)
