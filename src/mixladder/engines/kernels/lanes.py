"""Small matrices side by side, one a lane, so that each scalar operation is one vector loop.

An array of shape (rows, columns, LANES) holds the matrices of LANES levels of a grouping.
"""

import numpy as np

from mixladder.engines.kernels.compiled import kernel, routine

LANES = 160  # not a power of two, whose stride would put every entry in the same cache set


@kernel
def aligned(spacious: np.ndarray) -> np.ndarray:
    """All but 8 entries of the array, from the start of a cache line, where vector loops run twice as fast."""
    start = np.int64(spacious.ctypes.data) // 8 * 7 % 8
    return spacious[start : start + len(spacious) - 8]


@routine
def zeros(rows: int, columns: int) -> np.ndarray:
    return aligned(np.zeros(rows * columns * LANES + 8)).reshape(rows, columns, LANES)


@routine
def clear(array: np.ndarray) -> None:
    flat = array.reshape(array.size)
    for i in range(flat.size):
        flat[i] = 0.0


@routine
def spread(matrix: np.ndarray, weight: float, flip: bool) -> np.ndarray:
    """The same square matrix, or its transpose, times a weight in every lane."""
    lanes = zeros(matrix.shape[0], matrix.shape[1])
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            for lane in range(LANES):
                lanes[i, j, lane] = weight * (matrix[j, i] if flip else matrix[i, j])
    return lanes


@routine
def symmetric(out: np.ndarray, upper: np.ndarray, weight: float) -> None:
    """out = weight times the symmetric matrix whose upper triangle is that of `upper`."""
    for i in range(out.shape[0]):
        for j in range(out.shape[0]):
            row, column = min(i, j), max(i, j)
            for lane in range(LANES):
                out[i, j, lane] = weight * upper[row, column, lane]


@routine
def multiply(out: np.ndarray, left: np.ndarray, right: np.ndarray, flip: bool, add: bool) -> None:
    """out = left right, or left right' with `flip`. With `add`, it is added to what `out` holds."""
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            for k in range(left.shape[1]):
                row, column = (j, k) if flip else (k, j)
                if k or add:
                    for lane in range(LANES):
                        out[i, j, lane] += left[i, k, lane] * right[row, column, lane]
                else:
                    for lane in range(LANES):
                        out[i, j, lane] = left[i, k, lane] * right[row, column, lane]


@routine
def transform_rows(out: np.ndarray, rows: np.ndarray, matrix: np.ndarray, flip: bool) -> None:
    """out = rows matrix, or rows matrix', for one matrix that all lanes share. Its zeros cost nothing."""
    clear(out)
    for i in range(out.shape[0]):
        for k in range(rows.shape[1]):
            for j in range(out.shape[1]):
                entry = matrix[j, k] if flip else matrix[k, j]
                if entry != 0.0:
                    for lane in range(LANES):
                        out[i, j, lane] += rows[i, k, lane] * entry


@routine
def add_gram(upper: np.ndarray, rows: np.ndarray) -> None:
    """Add rows' rows to the upper triangle."""
    for i in range(rows.shape[1]):
        for j in range(i, rows.shape[1]):
            for k in range(rows.shape[0]):
                for lane in range(LANES):
                    upper[i, j, lane] += rows[k, i, lane] * rows[k, j, lane]


@routine
def add_total(total: np.ndarray, matrices: np.ndarray, weight: float) -> None:
    """Add weight times the sum over the lanes."""
    for i in range(matrices.shape[0]):
        for j in range(matrices.shape[1]):
            entry = 0.0
            for lane in range(0, LANES, 4):
                pair = matrices[i, j, lane] + matrices[i, j, lane + 1]
                entry += pair + (matrices[i, j, lane + 2] + matrices[i, j, lane + 3])
            total[i, j] += weight * entry


@routine
def invert_cholesky(root: np.ndarray, inverse: np.ndarray, matrix: np.ndarray) -> float:
    """With I + matrix = L L', set root = L⁻¹ and inverse = (L L')⁻¹; return Σ log det(L L') over the lanes.

    Gaussian elimination on `matrix`, which is overwritten, with the same row operations on the identity.
    """
    size = matrix.shape[0]
    clear(root)
    clear(inverse)
    logdet = 0.0
    for k in range(size):
        for start in range(0, LANES, 8):
            product = 1.0
            for lane in range(start, start + 8):
                product *= 1.0 + matrix[k, k, lane]
            logdet += np.log(product)
        for lane in range(LANES):
            root[k, k, lane] = 1.0 / np.sqrt(1.0 + matrix[k, k, lane])
        for j in range(k):
            for lane in range(LANES):
                root[k, j, lane] *= root[k, k, lane]
        for i in range(k + 1, size):
            for lane in range(LANES):
                matrix[i, k, lane] *= root[k, k, lane]
            for j in range(k + 1, i + 1):
                for lane in range(LANES):
                    matrix[i, j, lane] -= matrix[i, k, lane] * matrix[j, k, lane]
            for j in range(k + 1):
                for lane in range(LANES):
                    root[i, j, lane] -= matrix[i, k, lane] * root[k, j, lane]
        for i in range(k + 1):
            for j in range(k + 1):
                for lane in range(LANES):
                    inverse[i, j, lane] += root[k, i, lane] * root[k, j, lane]
    return logdet
