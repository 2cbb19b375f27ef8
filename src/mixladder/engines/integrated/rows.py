"""The rows' log density ℓ and its derivatives.

A slot is an input of the density that parameters set: a linear predictor, or a row's lower or upper threshold. The
first slots have random effects and are passed as `eta` (random slots, rows). Arrays have rows on their last axis.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mixladder.families import Family
from mixladder.families.expressions import Program, Term, derivative, split


class Integral(NamedTuple):
    """Over some groupings' effects. Each row's derivatives are those of the group that it is in."""

    loglik: np.ndarray  # by group, or in all if the groupings are crossed
    by_eta: np.ndarray  # (slots, rows)
    by_loadings: list[np.ndarray]  # for each grouping, innermost first: (terms, rows)
    eta: np.ndarray  # at the modes of the effects


def _program(term: Term, *axes: tuple[str, ...]) -> Program:
    """The term, its derivatives by the first axis, those of these by the second, and so on."""
    orders = (names for order in range(len(axes) + 1) for names in product(*axes[:order]))
    return Program(reduce(derivative, sorted(names), term) for names in orders)


@cache
def _kernel(family: Family, random: tuple[str, ...], *axes: tuple[str, ...]) -> Program:
    return _program(split(family.expression(), random)[0], *axes)


@cache
def _rest(family: Family, random: tuple[str, ...], slots: tuple[str, ...]) -> tuple[Program, Program]:
    varying, constant = split(split(family.expression(), random)[1], slots)
    return _program(varying, slots), _program(constant)


def _stacked(terms: list[Any], shape: tuple[int, ...]) -> np.ndarray:
    if len(terms) == 1 and np.shape(terms[0]) == shape:
        return terms[0][None]
    stacked = np.empty((len(terms), *shape))
    for position, term in enumerate(terms):
        stacked[position] = term
    return stacked


@dataclass(frozen=True, eq=False)
class Rows:
    family: Family
    slots: tuple[str, ...]
    random: tuple[str, ...]
    inputs: Mapping[str, Any]  # the outcome, its trials and limits, and the slots without random effects

    def __getitem__(self, rows: np.ndarray | slice) -> Rows:
        taken = {name: value[rows] if np.ndim(value) else value for name, value in self.inputs.items()}
        return replace(self, inputs=taken)

    def kernel(self, eta: np.ndarray, *axes: tuple[str, ...]) -> list[np.ndarray]:
        """The terms of ℓ that the random slots enter, and for each axis their derivatives of one more order."""
        terms = _kernel(self.family, self.random, *axes)(
            {**self.inputs, **dict(zip(self.random, eta, strict=True))}
        )
        found, first, lengths = [terms[0]], 1, []
        for axis in axes:
            lengths.append(len(axis))
            last = first + int(np.prod(lengths))
            found.append(_stacked(terms[first:last], eta.shape[1:]).reshape(*lengths, *eta.shape[1:]))
            first = last
        return found

    def rest(self) -> tuple[float, np.ndarray]:
        """The sum of the other terms that have a slot in them, and each row's derivatives."""
        stacked = _stacked(
            _rest(self.family, self.random, self.slots)[0](self.inputs), self.inputs["y"].shape
        )
        return stacked[0].sum(), stacked[1:]

    def constant(self) -> float:
        [constant] = _rest(self.family, self.random, self.slots)[1](self.inputs)
        return float(np.broadcast_to(constant, self.inputs["y"].shape).sum())


class Groups:
    """A grouping of rows that are in its order, and the slot that each of its terms adds to."""

    def __init__(self, codes: np.ndarray, slots: np.ndarray, random: int) -> None:
        self.starts = np.flatnonzero(np.diff(codes, prepend=-1))
        self.count, self.slots, self.random = len(self.starts), slots, random
        self.sizes = np.diff(self.starts, append=len(codes))
        self.codes = np.repeat(np.arange(self.count), self.sizes)

    def total(self, by_row: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_row, self.starts, axis=-1)

    def spread(self, by_group: np.ndarray) -> np.ndarray:
        return by_group.take(self.codes, axis=-1, mode="wrap")

    def by_slot(self, by_term: np.ndarray) -> np.ndarray:
        return by_slot(by_term, self.slots, self.random)


def by_slot(by_term: np.ndarray, slots: np.ndarray, random: int) -> np.ndarray:
    """Sums over the terms of each random slot."""
    if random == len(slots) == 1:
        return by_term
    summed = np.zeros((random, *by_term.shape[1:]))
    for slot, term in zip(slots, by_term, strict=True):
        summed[slot] += term
    return summed
