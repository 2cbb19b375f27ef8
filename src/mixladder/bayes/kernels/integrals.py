"""A Gaussian model's predictive densities, with one unit's random effects b = Λu integrated out."""

import numpy as np

from mixladder.bayes.kernels.triangles import forward, level_precision, times
from mixladder.engines.kernels.compiled import kernel


@kernel
def gaussian_densities(
    cells: np.ndarray, starts: np.ndarray, z: np.ndarray, factors: np.ndarray, sigmas: np.ndarray
) -> np.ndarray:
    """Each unit's log density. Rows are sorted by unit, and `starts` says where each unit begins.

    `cells` (rows, draws) are residuals from all else, and become each row's log density given the unit's other rows.
    `factors` are relative to σ. With v = L⁻¹Λ'z a row has the leverage h = v'v, and left out, the variance
    σ²/(1 - h).
    """
    q, units = z.shape[1], np.empty((len(starts) - 1, len(sigmas)))
    lower, half, sums, u, v = np.empty((q, q)), np.empty((q, q)), np.empty(q), np.empty(q), np.empty(q)
    constants = np.log(2 * np.pi * sigmas**2)
    for unit in range(len(units)):
        rows, block = range(starts[unit], starts[unit + 1]), np.zeros((q, q))
        for i in rows:
            for a in range(q):
                for b in range(q):
                    block[a, b] += z[i, a] * z[i, b]
        for draw in range(len(sigmas)):
            factor, square = factors[draw], 0.0
            determinant = level_precision(lower, half, block, factor)
            for a in range(q):
                sums[a] = 0.0
                for i in rows:
                    sums[a] += z[i, a] * cells[i, draw]
            times(u, factor, sums, True)
            forward(lower, u)
            for i in rows:
                times(v, factor, z[i], True)
                forward(lower, v)
                error, rest = cells[i, draw], 1.0
                for a in range(q):
                    error, rest = error - v[a] * u[a], rest - v[a] * v[a]
                square += error * cells[i, draw]
                cells[i, draw] = (np.log(rest) - constants[draw] - (error / sigmas[draw]) ** 2 / rest) / 2
            units[unit, draw] = (
                -np.log(determinant) - (len(rows) * constants[draw] + square / sigmas[draw] ** 2) / 2
            )
    return units
