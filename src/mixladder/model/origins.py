"""Measuring numbers that are far from zero, such as calendar years, from their middle.

With t = 20240101 + day, the column t² has lost most of its curve to rounding before any fit begins. But a model
that holds every lower power of t is the same model in t - c, where nothing is lost.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import comb, prod

import numpy as np

from mixladder.syntax.tree import Call, Literal, Node

type Indicators = dict[frozenset[tuple[Node, int]], int]
"""A sum of products of indicators, each of a label's level other than the reference, with their signs."""

_HIGHEST_POWER = 10
_FAR = 1_000  # a column's size beside its spread, past which tests would begin to lose digits


@dataclass(frozen=True)
class Monomial:
    """A constant times a product of powers of variables."""

    powers: Counter[Node] = field(default_factory=Counter)
    scale: float = 1.0

    def __mul__(self, other: Monomial) -> Monomial:
        return Monomial(self.powers + other.powers, self.scale * other.scale)


type Column = tuple[Monomial, Indicators]


def _monomial(node: Node) -> Monomial:
    match node:
        case Literal(float(value)) if value:
            return Monomial(scale=value)
        case Call("I" | "(", (inner,)):
            return _monomial(inner)
        case Call("*", (left, right)):
            return _monomial(left) * _monomial(right)
        case Call("/", (left, Literal(float(value)))) if value:
            return _monomial(left) * Monomial(scale=1 / value)
        case Call("^", (base, Literal(float(power)))) if power in range(1, _HIGHEST_POWER):
            return prod([_monomial(base)] * int(power), start=Monomial())
    return Monomial(Counter([node]))


def monomials(node: Node, width: int) -> list[Monomial] | None:
    """Each of a number variable's columns as a product of powers. None for a basis such as a spline's."""
    match node:
        case Call("poly", (base, *_), keywords) if ("raw", Literal(True)) in keywords:
            return [_monomial(Call("^", (base, Literal(float(power + 1))))) for power in range(width)]
    return [_monomial(node)] if width == 1 else None


def middle(multiples: np.ndarray, scale: float, degree: int) -> float | None:
    """A number with few digits near the middle of multiples / scale, if its powers of this degree are far from zero."""
    low, high = float(multiples.min()) / scale, float(multiples.max()) / scale
    if low == high or abs(low + high) / (high - low) < _FAR ** (1 / degree):
        return None
    step = 2.0 ** np.floor(np.log2((high - low) / 2))
    return float(step * round((low + high) / 2 / step))


def _expansion(column: Column, origins: Mapping[str, float]) -> Iterator[tuple[object, float]]:
    """The products of the variables themselves that make up a column whose variables are less their origins.

    Its constant is left out.
    """
    monomial, indicators = column[0].powers, column[1]
    choices = [range(power + 1) if str(base) in origins else [power] for base, power in monomial.items()]
    for powers in product(*choices):
        lower = dict(zip(monomial, powers, strict=True))
        weight = prod(
            comb(power, lower[base]) * (-origins.get(str(base), 0.0)) ** (power - lower[base])
            for base, power in monomial.items()
        )
        for levels, sign in indicators.items():
            yield (frozenset((+Counter(lower)).items()), levels), sign * weight


def uncentring(columns: Sequence[Column], origins: Mapping[str, float]) -> np.ndarray | None:
    """B such that X B has the columns measured from the origins. None if that would be another model."""
    products: dict[object, int] = {}
    entries = [
        (side, products.setdefault(key, len(products)), j, weight)
        for side, own in enumerate(({}, origins))
        for j, column in enumerate(columns)
        for key, weight in _expansion(column, own)
    ]
    plain, moved = both = np.zeros((2, len(products), len(columns)))
    for side, row, j, weight in entries:
        both[side, row, j] = weight
    # Elimination with pivots of ±1 is exact, where least squares would leave errors as large as the origin's powers.
    pivots: dict[int, int] = {}
    for j in range(len(columns)):
        if rows := [int(row) for row in np.flatnonzero(plain[:, j]) if row not in pivots.values()]:
            row = pivots[j] = rows[0]
            both[:, row] /= plain[row, j]
            for other in np.flatnonzero(plain[:, j]):
                if other != row:
                    both[:, other] -= plain[other, j] * both[:, row]
    if np.delete(moved, list(pivots.values()), axis=0).any():
        return None
    matrix = np.zeros((len(columns),) * 2)
    matrix[list(pivots)] = (moved - plain)[list(pivots.values())]
    scales = np.array([monomial.scale for monomial, _ in columns])
    return matrix * scales / scales[:, None] + np.eye(len(columns))
