"""The left side of a formula as numbers that a family can have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, listing
from mixladder.model.encoding import Encoding, number_variable
from mixladder.model.families import FAMILIES, Family
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.labels import as_labels
from mixladder.syntax.tree import Call, Node


@dataclass(frozen=True, eq=False)
class Response:
    family: Family
    y: np.ndarray
    trials: np.ndarray | float = 1.0
    event: str | None = None  # for an outcome with two values, the one that counts as 1


def has_two_values(column: pd.Series) -> bool:
    """Most outcomes show a third value in their first rows, which spares a pass over the rest."""
    return (
        all(len(set(part.dropna().unique())) <= 2 for part in (column[:64], column)) and column.nunique() == 2
    )


def _counts(node: Node, table: pd.DataFrame, encoding: Encoding, family: str) -> np.ndarray:
    values = number_variable(node, table, encoding)
    whole = np.round(values)
    for wrong, kind in (values < 0, "negative"), (np.abs(values - whole) > 1e-7, "not a whole number"):
        if wrong.any():
            raise MixladderError(
                f"The {family} family needs counts, but {node} is {kind} in {wrong.sum():,} of the rows: "
                f"{values[wrong][0]:g} in row {table.index[wrong][0]}. Give the counts themselves, with any "
                "exposure as an offset, or use the gaussian family."
            )
    return whole


def _binary(node: Node, column: pd.Series) -> Response:
    labels = as_labels(column).cat.remove_unused_categories()
    if len(levels := labels.cat.categories) != 2 or labels.hasnans:
        raise MixladderError(
            f"The binomial family needs an outcome with two values, but {node} has {len(levels):,}: "
            f"{listing(levels)}. For successes out of several trials, write cbind(successes, failures)."
        )
    return Response(FAMILIES["binomial"], labels.cat.codes.to_numpy(dtype=float), event=levels[1])


def build_response(node: Node, table: pd.DataFrame, encoding: Encoding, family: str | None) -> Response:
    if isinstance(node, Call) and node.function == "cbind":
        if len(node.arguments) != 2 or family not in (None, "binomial"):
            raise MixladderError(f"{node} must be cbind(successes, failures), with the binomial family.")
        successes, failures = (_counts(part, table, encoding, "binomial") for part in node.arguments)
        return Response(FAMILIES["binomial"], successes, successes + failures)
    if family in ("poisson", "negative_binomial"):
        return Response(FAMILIES[family], _counts(node, table, encoding, family))
    column = evaluate(node, table, encoding.learnt)
    if family == "binomial" or (family is None and has_two_values(column)):
        return _binary(node, column)
    return Response(FAMILIES["gaussian"], number_variable(node, table, encoding, column))
