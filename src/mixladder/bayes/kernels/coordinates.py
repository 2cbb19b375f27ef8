"""From the sampler's whitened position to the parameters, their prior, and the way back for the gradient.

The coordinates are x = centre + root z. A positive parameter is exp x. A block of random terms has its log standard
deviations and then, for each pair, the inverse tanh of a canonical partial correlation. Under the LKJ distribution
those are independent betas (Lewandowski, Kurowicka and Joe, 2009).
"""

import numpy as np

from mixladder.bayes.kernels.packing import Packed, integer_part, number_part
from mixladder.bayes.kernels.triangles import times
from mixladder.engines.kernels.compiled import inlined, routine

# The parts that every density's data start with.
CENTRE, ROOT, PRIORS, BLOCKS = range(4)
# A row of PRIORS is one of these, then its arguments.
STUDENT, POSITIVE_STUDENT, GAMMA, PARTIAL_CORRELATION = range(4)


@inlined
def _root(packed: Packed) -> np.ndarray:
    size = len(number_part(packed, CENTRE))
    return number_part(packed, ROOT).reshape(size, size)


@routine
def coordinates(position: np.ndarray, packed: Packed) -> np.ndarray:
    centre = number_part(packed, CENTRE)
    x = np.empty(len(centre))
    times(x, _root(packed), position[: len(x)], False)
    for i in range(len(x)):
        x[i] += centre[i]
    return x


@inlined
def _student(value: float, df: float, location: float, scale: float) -> tuple[float, float]:
    t = (value - location) / scale
    if np.isinf(df):
        return -t * t / 2, -t / scale
    return -(df + 1) / 2 * np.log1p(t * t / df), -(df + 1) * t / (df + t * t) / scale


@routine
def finish(x: np.ndarray, packed: Packed, by_x: np.ndarray, out: np.ndarray) -> None:
    """Add the prior, with its Jacobian, to the log-likelihood in out[0], and set the gradient by z after it."""
    priors = number_part(packed, PRIORS).reshape(len(x), 4)
    for i in range(len(x)):
        kind, first, second, third = priors[i, 0], priors[i, 1], priors[i, 2], priors[i, 3]
        if kind == STUDENT:
            value, slope = _student(x[i], first, second, third)
        elif kind == POSITIVE_STUDENT:
            value, slope = _student(np.exp(x[i]), first, second, third)
            value, slope = value + x[i], slope * np.exp(x[i]) + 1
        elif kind == GAMMA:
            value, slope = first * x[i] - second * np.exp(x[i]), first - second * np.exp(x[i])
        else:
            value, slope = -2 * first * np.log(np.cosh(x[i])), -2 * first * np.tanh(x[i])
        out[0] += value
        by_x[i] += slope
    times(out[1 : len(x) + 1], _root(packed), by_x, True)


@inlined
def _pair(size: int, row: int, column: int) -> int:
    return size + column * (2 * size - column - 1) // 2 + row - column - 1


@routine
def fill_factors(x: np.ndarray, blocks: np.ndarray, factors: np.ndarray) -> None:
    """Each block has four integers: its first coordinate, its size, and its place and row length in `factors`."""
    for k in range(0, len(blocks), 4):
        start, size, place, stride = blocks[k], blocks[k + 1], blocks[k + 2], blocks[k + 3]
        for i in range(size):
            rest = np.exp(x[start + i])
            for j in range(i):
                angle = x[start + _pair(size, i, j)]
                factors[place + i * stride + j] = rest * np.tanh(angle)
                rest /= np.cosh(angle)
            factors[place + i * stride + i] = rest


@routine
def pull_factors(
    x: np.ndarray, packed: Packed, factors: np.ndarray, by_factors: np.ndarray, by_x: np.ndarray
) -> None:
    blocks = integer_part(packed, BLOCKS)
    for k in range(0, len(blocks), 4):
        start, size, place, stride = blocks[k], blocks[k + 1], blocks[k + 2], blocks[k + 3]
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
