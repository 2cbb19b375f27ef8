"""The left side of a formula as numbers that a family can have."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError, listing
from mixladder.families import Family, family_of
from mixladder.model.encoding import Encoding, number_variable
from mixladder.study.model_spec import Censoring, ModelSpec
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.functions import numbers
from mixladder.syntax.labels import as_labels, is_number
from mixladder.syntax.tree import Call, Node

MOST_CATEGORIES = 100


@dataclass(frozen=True, eq=False)
class Response:
    family: Family
    y: np.ndarray
    trials: np.ndarray | float = 1.0
    event: str | None = None  # for an outcome with two values, the one that counts as 1
    categories: tuple[str, ...] = ()  # of an ordered outcome, whose y is a position among them
    unused: tuple[str, ...] = ()  # its categories that no row has
    below: np.ndarray | float = -np.inf  # the limits of a censored outcome
    above: np.ndarray | float = np.inf

    @property
    def is_binary(self) -> bool:
        return len(self.categories) == 2 or (self.family.has_trials and np.max(self.trials) == 1)

    def rows(self, rows: np.ndarray) -> Response:
        arrays = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)

    def with_values(self, y: np.ndarray) -> Response:
        """Other values, coded as `y` is. A category that none of them has is left out."""
        if not self.categories:
            return replace(self, y=np.clip(y, self.below, self.above) if self.family.censored else y)
        seen, codes = np.unique(y, return_inverse=True)
        return replace(self, y=codes.astype(float), categories=tuple(self.categories[int(k)] for k in seen))


def spec_family(spec: ModelSpec, name: str | None) -> Family:
    """The family of this name, with the spec's link, zeros, dispersion and censoring."""
    return family_of(name, spec.link, spec.zero_inflation, spec.hurdle, spec.dispersion, spec.censored)


def has_two_values(column: pd.Series) -> bool:
    """Most outcomes show a third value in their first rows, which spares a pass over the rest."""
    return (
        all(len(set(part.dropna().unique())) <= 2 for part in (column[:64], column)) and column.nunique() == 2
    )


def _default_family(column: pd.Series, spec: ModelSpec) -> str | None:
    if not spec.censored and has_two_values(column):
        return "binomial"
    return "ordinal" if column.dtype == "category" and column.cat.ordered else None


def _binary(node: Node, column: pd.Series, family: Family) -> Response:
    labels = as_labels(column).cat.remove_unused_categories()
    if len(levels := labels.cat.categories) != 2 or labels.hasnans:
        raise MixladderError(
            f"The {family.name} family needs an outcome with two values, but {node} has {len(levels):,}: "
            f"{listing(levels)}. For successes out of several trials, write cbind(successes, failures)."
        )
    return Response(family, labels.cat.codes.to_numpy(dtype=float), event=levels[1])


def _in_order(node: Node, column: pd.Series) -> pd.Series:
    """The outcome as labels from the lowest to the highest. The alphabet is never taken for their order."""
    labels = as_labels(column := column.infer_objects())
    if is_number(column) or (column.dtype == "category" and column.cat.ordered):
        return labels
    if isinstance(node, Call) and (len(node.arguments) > 1 or node.keywords) and column.dtype == "category":
        return labels  # as the formula lists them
    levels = list(labels.cat.categories)
    if np.isfinite(spelt := np.asarray(pd.to_numeric(levels, errors="coerce"), float)).all():
        return labels.cat.reorder_categories([levels[k] for k in spelt.argsort()])
    if len(levels) > 2 and (
        column.dtype != "category" or levels in (sorted(levels), sorted(levels, key=str.casefold))
    ):
        raise MixladderError(
            f"The order of {node}'s categories {listing(levels)} is not known. Recode them as numbers, or give "
            "the levels in order: as an ordered categorical, or by factor(..., levels = c(...))."
        )
    return labels


def _ordered(node: Node, column: pd.Series, family: Family) -> Response:
    stated = _in_order(node, column)
    if stated.hasnans:
        raise MixladderError(f"{node} is undefined in rows {listing(column.index[stated.isna()])}.")
    labels = stated.cat.remove_unused_categories().cat
    if len(labels.categories) > MOST_CATEGORIES:
        raise MixladderError(
            f"{node} has {len(labels.categories):,} different values, and the {family.name} family allows "
            f"{MOST_CATEGORIES} categories. Round it, or use a family for measures."
        )
    unused = tuple(stated.cat.categories.difference(labels.categories, sort=False))
    return Response(
        family, labels.codes.to_numpy(dtype=float), categories=tuple(labels.categories), unused=unused
    )


def _limit(stated: float | str | None, table: pd.DataFrame, absent: float) -> np.ndarray | float:
    if not isinstance(stated, str):
        return absent if stated is None else stated
    try:
        return numbers(table[stated].infer_objects()).to_numpy(dtype=float)
    except MixladderError as error:
        raise MixladderError(f"censored cannot use {stated} as a limit: {error}") from None


def _censored(node: Node, y: np.ndarray, table: pd.DataFrame, family: Family, limits: Censoring) -> Response:
    below, above = _limit(limits.below, table, -np.inf), _limit(limits.above, table, np.inf)
    if (crossed := np.broadcast_to(below >= above, y.shape)).any():
        raise MixladderError(
            f"The lower limit of {node} is not under its upper one in rows {listing(table.index[crossed])}."
        )
    if ((y <= below) | (y >= above)).all():
        raise MixladderError(
            f"Every value of {node} is at or past its limit, so none is known. "
            "below is the lowest value that can be measured, and above the highest."
        )
    y = family.checked(np.clip(y, below, above), str(node), table.index)
    return Response(family, y, below=below, above=above)


def _out_of_trials(node: Call, table: pd.DataFrame, encoding: Encoding, family: Family) -> Response:
    if len(node.arguments) != 2 or not family.has_trials:
        raise MixladderError(
            f"{node} must be cbind(successes, failures), with the binomial family or beta_binomial."
        )
    successes, failures = (
        family.checked(number_variable(part, table, encoding), str(part), table.index)
        for part in node.arguments
    )
    return Response(family, successes, successes + failures)


def _response(node: Node, table: pd.DataFrame, encoding: Encoding, spec: ModelSpec) -> Response:
    if isinstance(node, Call) and node.function == "cbind":
        return _out_of_trials(node, table, encoding, spec_family(spec, spec.family or "binomial"))
    column = evaluate(node, table, encoding.learnt)
    family = spec_family(spec, spec.family or _default_family(column, spec))
    if family.has_trials:
        return _binary(node, column, family)
    if family.ordered:
        return _ordered(node, column, family)
    y = number_variable(node, table, encoding, column)
    if spec.censored:
        return _censored(node, y, table, family, spec.censored)
    return Response(family, family.checked(y, str(node), table.index))


def build_response(node: Node, table: pd.DataFrame, encoding: Encoding, spec: ModelSpec) -> Response:
    response = _response(node, table, encoding, spec)
    family = response.family
    if response.is_binary and (family.zero_part or family.dispersion_name):
        raise MixladderError(
            f"{node} is a single yes or no in each row, which cannot show what a {family.title} model adds to a "
            "binomial one. Use the plain binomial family, or give cbind(successes, failures)."
        )
    if family.zero_part and response.y.all():
        raise MixladderError(
            f"{node} is never zero, so there is nothing for {family.zero_part} to describe. Leave it out."
        )
    return response
