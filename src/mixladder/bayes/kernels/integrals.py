"""Predictive densities with one unit's random effects b = Λu integrated out.

Rows are sorted by unit, and `starts` says where each unit begins. `cells` has a column for each draw, and on return
holds each row's log density given the unit's other rows. Each function returns every unit's own log density.
"""

import numpy as np

from mixladder.bayes.kernels.rows import row_terms
from mixladder.bayes.kernels.triangles import backward, cholesky, forward, level_precision, times
from mixladder.engines.kernels.compiled import inlined, kernel, routine

# Leaving a row out needs nodes of its own when its leverage, or its squared pull on the mode, is above these.
_LEVERAGE, _PULL = 0.25, 0.5


@kernel
def gaussian_densities(
    cells: np.ndarray, starts: np.ndarray, z: np.ndarray, factors: np.ndarray, sigmas: np.ndarray
) -> np.ndarray:
    """`cells` are residuals from all else, and `factors` are relative to σ.

    With v = L⁻¹Λ'z a row has the leverage h = v'v, and left out, the variance σ²/(1 - h).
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


@inlined
def _terms(family: int, rows: np.ndarray, i: int, u: np.ndarray, size: float) -> tuple[float, float, float]:
    """A row is y, trials, the rest of η, and Λ'z."""
    eta = rows[i, 2]
    for a in range(len(u)):
        eta += rows[i, 3 + a] * u[a]
    return row_terms(family, rows[i, 0], rows[i, 1], eta, size)


@routine
def _find_mode(
    family: int, rows: np.ndarray, size: float, without: int, u: np.ndarray, lower: np.ndarray
) -> None:
    """Newton's method from `u`, with step halving. `lower` gets the factor of the curvature."""
    q, best = len(u), -np.inf
    step, gradient = np.zeros(q), np.empty(q)
    for _ in range(200):
        value = 0.0
        for a in range(q):
            value, gradient[a] = value - u[a] ** 2 / 2, -u[a]
            for b in range(a + 1):
                lower[a, b] = a == b
        for i in range(len(rows)):
            if i != without:
                own, score, weight = _terms(family, rows, i, u, size)
                value += own
                for a in range(q):
                    gradient[a] += score * rows[i, 3 + a]
                    for b in range(a + 1):
                        lower[a, b] += weight * rows[i, 3 + a] * rows[i, 3 + b]
        if not value >= best:
            for a in range(q):
                step[a] /= 2
                u[a] -= step[a]
            continue
        best, decrement = value, 0.0
        cholesky(lower)
        forward(lower, gradient)
        for a in range(q):
            decrement += gradient[a] ** 2
        if decrement < 1e-5:
            return
        backward(lower, gradient)
        for a in range(q):
            step[a] = gradient[a]
            u[a] += step[a]


@routine
def _integrate(
    family: int,
    rows: np.ndarray,
    size: float,
    without: int,
    mode: np.ndarray,
    lower: np.ndarray,
    nodes: np.ndarray,
    logs: np.ndarray,
) -> float:
    """Adaptive Gauss-Hermite quadrature. A node is its log weight and its place.

    `logs` gets each row's log-likelihood at each node, and in its last row the log of each node's term.
    """
    u = np.empty(len(mode))
    for node in range(len(nodes)):
        for a in range(len(u)):
            u[a] = nodes[node, 1 + a]
        backward(lower, u)
        total = nodes[node, 0]
        for a in range(len(u)):
            u[a] += mode[a]
            total -= u[a] ** 2 / 2
        for i in range(len(rows)):
            logs[i, node] = _terms(family, rows, i, u, size)[0] if i != without else 0.0
            total += logs[i, node]
        logs[-1, node] = total
    return _log_sum(logs, -1, lower)


@routine
def _log_sum(logs: np.ndarray, without: int, lower: np.ndarray) -> float:
    largest, total, determinant = -np.inf, 0.0, 1.0
    for node in range(logs.shape[1]):
        largest = max(largest, logs[-1, node] - (logs[without, node] if without >= 0 else 0.0))
    for node in range(logs.shape[1]):
        total += np.exp(logs[-1, node] - (logs[without, node] if without >= 0 else 0.0) - largest)
    for a in range(len(lower)):
        determinant *= lower[a, a]
    return largest + np.log(total / determinant)


@kernel
def general_densities(
    cells: np.ndarray,
    starts: np.ndarray,
    z: np.ndarray,
    factors: np.ndarray,
    sizes: np.ndarray,
    family: int,
    outcomes: np.ndarray,
    nodes: np.ndarray,
) -> np.ndarray:
    """`cells` are the rest of η, and `outcomes` are y and trials. The family's constants are left out."""
    q, units = z.shape[1], np.empty((len(starts) - 1, len(sizes)))
    none = int(np.int64(-1))  # numba would compile each routine again for a literal
    lower, moved, v = np.empty((q, q)), np.empty((q, q)), np.empty(q)
    for unit in range(len(units)):
        first, count = starts[unit], starts[unit + 1] - starts[unit]
        rows, mode = np.empty((count, 3 + q)), np.zeros(q)
        logs, spare = np.empty((count + 1, len(nodes))), np.empty((count + 1, len(nodes)))
        for draw in range(len(sizes)):
            size = sizes[draw]
            for i in range(count):
                rows[i, 0], rows[i, 1] = outcomes[first + i, 0], outcomes[first + i, 1]
                rows[i, 2] = cells[first + i, draw]
                times(rows[i, 3:], factors[draw], z[first + i], True)
            for a in range(q):
                mode[a] = 0.0
            _find_mode(family, rows, size, none, mode, lower)
            whole = units[unit, draw] = _integrate(family, rows, size, none, mode, lower, nodes, logs)
            for i in range(count):
                _, score, weight = _terms(family, rows, i, mode, size)
                for a in range(q):
                    v[a] = rows[i, 3 + a]
                forward(lower, v)
                variance = 0.0
                for a in range(q):
                    variance, v[a] = variance + v[a] ** 2, mode[a]
                if count == 1:
                    rest = 0.0
                elif weight * variance > _LEVERAGE or score**2 * variance > _PULL or (q and len(nodes) == 1):
                    _find_mode(family, rows, size, i, v, moved)
                    rest = _integrate(family, rows, size, i, v, moved, nodes, spare)
                else:
                    rest = _log_sum(logs, i, lower)
                cells[first + i, draw] = whole - rest
    return units
