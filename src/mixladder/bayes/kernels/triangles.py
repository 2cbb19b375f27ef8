"""Cholesky algebra in place, for matrices so small that a call to LAPACK would cost more than the work."""

import numpy as np

from mixladder.engines.kernels.compiled import inlined


@inlined
def cholesky(matrix: np.ndarray) -> None:
    """Replace the lower triangle by L, where L L' is the matrix."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = np.sqrt(rest) if i == j else rest / matrix[j, j]


@inlined
def forward(lower: np.ndarray, vector: np.ndarray) -> None:
    """Multiply by L⁻¹."""
    for i in range(len(vector)):
        for k in range(i):
            vector[i] -= lower[i, k] * vector[k]
        vector[i] /= lower[i, i]


@inlined
def backward(lower: np.ndarray, vector: np.ndarray) -> None:
    """Multiply by the transpose of L⁻¹."""
    for i in range(len(vector) - 1, -1, -1):
        for k in range(i + 1, len(vector)):
            vector[i] -= lower[k, i] * vector[k]
        vector[i] /= lower[i, i]


@inlined
def times(out: np.ndarray, matrix: np.ndarray, vector: np.ndarray, flip: bool) -> None:
    """out = matrix vector, or matrix' vector with `flip`."""
    for i in range(len(out)):
        total = 0.0
        for k in range(len(vector)):
            total += (matrix[k, i] if flip else matrix[i, k]) * vector[k]
        out[i] = total


@inlined
def level_precision(out: np.ndarray, half: np.ndarray, block: np.ndarray, factor: np.ndarray) -> float:
    """With A = `block`, set `half` to AΛ and `out` to the factor L of I + Λ'AΛ. Return det L."""
    q, determinant = len(out), 1.0
    for a in range(q):
        for b in range(q):
            half[a, b] = 0.0
            for k in range(q):
                half[a, b] += block[a, k] * factor[k, b]
    for a in range(q):
        for b in range(a + 1):
            out[a, b] = a == b
            for k in range(q):
                out[a, b] += factor[k, a] * half[k, b]
    cholesky(out)
    for a in range(q):
        determinant *= out[a, a]
    return determinant
