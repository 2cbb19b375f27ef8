"""The rows' log density ℓ and its derivatives.

A slot is an input of the density that parameters set: a linear predictor, or a row's lower or upper threshold. The
first slots have random effects and are passed as `eta` (random slots, rows). Arrays have rows on their last axis.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, reduce
from itertools import product
from math import prod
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
    if len(terms) == 1 and getattr(terms[0], "shape", ()) == shape:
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
        return Rows(self.family, self.slots, self.random, taken)

    def kernel(self, eta: np.ndarray, *axes: tuple[str, ...]) -> list[np.ndarray]:
        """The terms of ℓ that the random slots enter, and for each axis their derivatives of one more order."""
        terms = _kernel(self.family, self.random, *axes)(
            {**self.inputs, **dict(zip(self.random, eta, strict=True))}
        )
        found, first, lengths = [terms[0]], 1, []
        for axis in axes:
            lengths.append(len(axis))
            last = first + prod(lengths)
            found.append(_stacked(terms[first:last], eta.shape[1:]).reshape(*lengths, *eta.shape[1:]))
            first = last
        return found

    def rest(self) -> tuple[float, np.ndarray]:
        """The sum of the other terms that have a slot in them, and each row's derivatives."""
        program, y = _rest(self.family, self.random, self.slots)[0], self.inputs["y"]
        only_y = [name for name in program.inputs if np.ndim(self.inputs[name])] == ["y"]
        if (
            only_y and self.family.discrete and 0 <= y.min() <= y.max() < len(y) / 4
        ):  # Each count is worked out once.
            counts = np.arange(y.max() + 1)
            stacked = _stacked(program({**self.inputs, "y": counts}), counts.shape).take(
                y.astype(int), axis=1
            )
        else:
            stacked = _stacked(program(self.inputs), y.shape)
        return stacked[0].sum(), stacked[1:]

    def constant(self) -> float:
        [constant] = _rest(self.family, self.random, self.slots)[1](self.inputs)
        return float(np.broadcast_to(constant, self.inputs["y"].shape).sum())
