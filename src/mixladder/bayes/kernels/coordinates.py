"""From the sampler's whitened position to the parameters, their prior, and the way back for the gradient.

The coordinates are x = centre + root z. A positive parameter is exp x, and a threshold is exp x above the one before.
A block of random terms has its log standard deviations and then, for each pair, the inverse tanh of a canonical
partial correlation. Under the LKJ distribution those are independent betas (Lewandowski, Kurowicka and Joe, 2009).
"""

from typing import NamedTuple

import numpy as np

from mixladder.bayes.kernels.triangles import times
from mixladder.engines.kernels.compiled import inlined, routine

STUDENT, POSITIVE_STUDENT, GAMMA, PARTIAL_CORRELATION, FIRST_THRESHOLD, LATER_THRESHOLD = range(6)


class Coordinates(NamedTuple):
    centre: np.ndarray
    root: np.ndarray
    priors: np.ndarray  # a row for each coordinate: one of the kinds above, then its arguments
    blocks: (
        np.ndarray
    )  # a row for each: its first coordinate, its size, and its place and row length in the factors


@routine
def unwhiten(position: np.ndarray, coordinates: Coordinates) -> tuple[np.ndarray, np.ndarray]:
    """x, and a copy that has the thresholds themselves."""
    x = np.empty(len(coordinates.centre))
    times(x, coordinates.root, position[: len(x)], False)
    ordered = np.empty(len(x))
    for i in range(len(x)):
        x[i] += coordinates.centre[i]
        ordered[i] = ordered[i - 1] + np.exp(x[i]) if coordinates.priors[i, 0] == LATER_THRESHOLD else x[i]
    return x, ordered


@inlined
def _student(value: float, df: float, location: float, scale: float) -> tuple[float, float]:
    t = (value - location) / scale
    if np.isinf(df):
        return -t * t / 2, -t / scale
    return -(df + 1) / 2 * np.log1p(t * t / df), -(df + 1) * t / (df + t * t) / scale


@routine
def add_prior(
    x: np.ndarray, ordered: np.ndarray, coordinates: Coordinates, by_x: np.ndarray, gradient: np.ndarray
) -> float:
    """The log prior with its Jacobian. `gradient` is set from the log-likelihood's, by `ordered`, in `by_x`."""
    priors, total, by_later = coordinates.priors, 0.0, 0.0
    for i in range(len(x) - 1, -1, -1):
        kind, first, second, third = priors[i, 0], priors[i, 1], priors[i, 2], priors[i, 3]
        if kind == POSITIVE_STUDENT:
            value, slope = _student(np.exp(x[i]), first, second, third)
            value, slope = value + x[i], slope * np.exp(x[i]) + 1
        elif kind == GAMMA:
            value, slope = first * x[i] - second * np.exp(x[i]), first - second * np.exp(x[i])
        elif kind == PARTIAL_CORRELATION:
            value, slope = -2 * first * np.log(np.cosh(x[i])), -2 * first * np.tanh(x[i])
        else:
            value, slope = _student(ordered[i], first, second, third)
        total += value
        by_x[i] += slope
        if kind >= FIRST_THRESHOLD:
            by_x[i] = by_later = by_later + by_x[i]
        if kind == LATER_THRESHOLD:
            total, by_x[i] = total + x[i], by_x[i] * np.exp(x[i]) + 1
    times(gradient[: len(x)], coordinates.root, by_x, True)
    return total


@inlined
def _pair(size: int, row: int, column: int) -> int:
    return size + column * (2 * size - column - 1) // 2 + row - column - 1


@routine
def fill_factors(x: np.ndarray, blocks: np.ndarray, factors: np.ndarray) -> None:
    for k in range(len(blocks)):
        start, size, place, stride = blocks[k, 0], blocks[k, 1], blocks[k, 2], blocks[k, 3]
        for i in range(size):
            rest = np.exp(x[start + i])
            for j in range(i):
                angle = x[start + _pair(size, i, j)]
                factors[place + i * stride + j] = rest * np.tanh(angle)
                rest /= np.cosh(angle)
            factors[place + i * stride + i] = rest


@routine
def pull_factors(
    x: np.ndarray, blocks: np.ndarray, factors: np.ndarray, by_factors: np.ndarray, by_x: np.ndarray
) -> None:
    for k in range(len(blocks)):
        start, size, place, stride = blocks[k, 0], blocks[k, 1], blocks[k, 2], blocks[k, 3]
        for i in range(size):
            row = place + i * stride
            later, rest = by_factors[row + i] * factors[row + i], factors[row + i]
            for j in range(i - 1, -1, -1):
                angle = x[start + _pair(size, i, j)]
                by_x[start + _pair(size, i, j)] += (
                    by_factors[row + j] * rest / np.cosh(angle) - np.tanh(angle) * later
                )
                later += by_factors[row + j] * factors[row + j]
                rest *= np.cosh(angle)
            by_x[start + i] += later
