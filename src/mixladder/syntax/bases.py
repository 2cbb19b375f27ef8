"""Polynomial and spline bases that equal R's `poly`, `bs` and `ns`.

Each is learnt from the data as a flat list of numbers, and can then be evaluated anywhere.
"""

import numpy as np

from mixladder.errors import MixladderError

MOST_COLUMNS = 100


def _count(value: float, what: str) -> int:
    if not 1 <= value <= MOST_COLUMNS or value != int(value):
        raise MixladderError(f"{what} must be a whole number from 1 to {MOST_COLUMNS}.")
    return int(value)


def learn_polynomial(x: np.ndarray, degree: float = 1, raw: bool = False) -> list[float]:
    """The three-term recurrence p[k+1] = ((x - centre) p[k] - previous * p[k-1]) / norm, a triple a degree."""
    degree = _count(degree, "the degree")
    if raw:
        return [0.0, 0.0, 1.0] * degree
    if degree >= len(np.unique(x)):
        raise MixladderError(f"a polynomial of degree {degree} needs more than {degree} different values.")
    norm = np.sqrt(len(x))
    before, current, recurrence = np.zeros_like(x), np.full_like(x, 1 / norm), []
    for _ in range(degree):
        centre = x @ current**2
        following = (x - centre) * current - norm * before
        recurrence.append([centre, norm, np.linalg.norm(following)])
        norm = recurrence[-1][2]
        before, current = current, following / norm
    # Evaluation starts from a constant of 1 and not from the normalised one.
    recurrence[0][2] *= np.sqrt(len(x))
    if degree > 1:
        recurrence[1][1] /= np.sqrt(len(x))
    return np.ravel(recurrence).tolist()


def polynomial(learnt: list[float], x: np.ndarray) -> np.ndarray:
    columns = [np.zeros_like(x), np.ones_like(x)]
    for centre, previous, norm in np.reshape(learnt, (-1, 3)):
        columns.append(((x - centre) * columns[-1] - previous * columns[-2]) / norm)
    return np.column_stack(columns[2:])


def _knots(x: np.ndarray, degree: int, inner: int, given: list[float] | float | None) -> list[float]:
    """The degree, then the knots with those at each end repeated."""
    if x.min() == x.max():
        raise MixladderError("a spline needs a variable with more than one value.")
    places = np.quantile(x, np.linspace(0, 1, max(inner, 0) + 2)[1:-1]) if given is None else np.ravel(given)
    if not all(x.min() < place < x.max() for place in places):
        raise MixladderError("a knot falls on or past the end of the data. Use fewer degrees of freedom.")
    return [degree, *np.sort([*places, *[x.min(), x.max()] * (degree + 1)]).tolist()]


def learn_spline(
    x: np.ndarray, df: float | None = None, knots: list[float] | None = None, degree: float = 3
) -> list[float]:
    degree = _count(degree, "the degree")
    return _knots(x, degree, _count(df or degree, "df") - degree, knots)


def _b_splines(learnt: list[float], x: np.ndarray, derivative: int = 0) -> np.ndarray:
    from scipy.interpolate import BSpline  # slow to import, and seldom needed

    degree, knots = int(learnt[0]), learnt[1:]
    return BSpline(knots, np.eye(len(knots) - degree - 1), degree)(x, derivative)[:, 1:]


def spline(learnt: list[float], x: np.ndarray) -> np.ndarray:
    return _b_splines(learnt, x)


def learn_natural_spline(x: np.ndarray, df: float = 1, knots: list[float] | None = None) -> list[float]:
    return _knots(x, 3, _count(df, "df") - 1, knots)


def natural_spline(learnt: list[float], x: np.ndarray) -> np.ndarray:
    """The cubic splines with no curvature at the ends, continued beyond them as straight lines."""
    ends = np.array([learnt[1], learnt[-1]])
    inside = np.clip(x, *ends)
    basis = _b_splines(learnt, inside) + (x - inside)[:, None] * _b_splines(learnt, inside, 1)
    return basis @ np.linalg.qr(_b_splines(learnt, ends, 2).T, mode="complete").Q[:, 2:]
