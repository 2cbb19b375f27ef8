"""LAPACK's Cholesky routines for kernels: in place, on the leading block of a square array.

They are bound by name, not by address, so that the kernels that call them can be cached. LAPACK's
lower triangle is the upper one of a NumPy array.
"""

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address

from mixladder.engines.kernels.compiled import routine


def _bind(name: str, arguments: int, library: str = "lapack") -> types.ExternalFunction:
    add_symbol(f"mixladder_{name}", get_cython_function_address(f"scipy.linalg.cython_{library}", name))
    return types.ExternalFunction(f"mixladder_{name}", types.void(*[types.voidptr] * arguments))


_potrf, _potri, _potrs = _bind("dpotrf", 5), _bind("dpotri", 5), _bind("dpotrs", 8)
_syrk = _bind("dsyrk", 10, "blas")
_LOWER, _TRANSPOSED = ord("L"), ord("T")


@routine
def _boxed(value: int) -> np.ndarray:
    box = np.empty(1, np.int32)
    box[0] = value
    return box


@routine
def factorise(matrix: np.ndarray, size: int) -> float:
    """Replace the block's upper triangle by its Cholesky factor. Return its log-determinant, or NaN."""
    failure = _boxed(0)
    _potrf(
        _boxed(_LOWER).ctypes, _boxed(size).ctypes, matrix.ctypes, _boxed(len(matrix)).ctypes, failure.ctypes
    )
    logdet = 0.0
    for i in range(size):
        logdet += 2.0 * np.log(matrix[i, i])
    return np.nan if failure[0] else logdet


@routine
def solve(factorised: np.ndarray, size: int, rows: np.ndarray) -> None:
    """Multiply the first `size` entries of each of `rows` by the inverse of the block."""
    _potrs(
        _boxed(_LOWER).ctypes,
        _boxed(size).ctypes,
        _boxed(len(rows)).ctypes,
        factorised.ctypes,
        _boxed(len(factorised)).ctypes,
        rows.ctypes,
        _boxed(rows.shape[1]).ctypes,
        _boxed(0).ctypes,
    )


@routine
def invert(factorised: np.ndarray, size: int) -> None:
    """Replace the factor by the upper triangle of the block's inverse."""
    _potri(
        _boxed(_LOWER).ctypes,
        _boxed(size).ctypes,
        factorised.ctypes,
        _boxed(len(factorised)).ctypes,
        _boxed(0).ctypes,
    )


@routine
def subtract_gram(upper: np.ndarray, rows: np.ndarray) -> None:
    """Subtract rows rows' from the upper triangle."""
    numbers, weights = np.empty(4, np.int32), np.empty(2)
    numbers[0], numbers[1], numbers[2], numbers[3] = _LOWER, _TRANSPOSED, len(rows), rows.shape[1]
    weights[0], weights[1] = -1.0, 1.0
    size, length = numbers[2:], numbers[3:]
    _syrk(
        numbers.ctypes,
        numbers[1:].ctypes,
        size.ctypes,
        length.ctypes,
        weights.ctypes,
        rows.ctypes,
        length.ctypes,
        weights[1:].ctypes,
        upper.ctypes,
        size.ctypes,
    )
