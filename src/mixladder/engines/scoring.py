"""Fisher scoring for the covariances, which reaches the optimum's neighbourhood in a few steps from any scale.

Write a change of a covariance as Λ(I + Δ)Λ', and a level's reliability as R = I - M⁻¹. The expected second
derivative of the deviance is then about Σ tr(RΔRΔ) over the levels. With σ profiled out it is less by
(Σ tr RΔ)² / n.
"""

import numpy as np

from mixladder.engines.factors import lower
from mixladder.engines.optimiser import Objective, Point, positive_inverse
from mixladder.engines.system import System

_MOST_STEPS, _CLOSE_ENOUGH, _MOST_SHRINKAGE = 5, 2.0, 0.1


def information(system: System, theta: np.ndarray, rows: float) -> np.ndarray:
    """That approximation to the Hessian in θ, just after the gradient was evaluated there."""
    hessian, traces = np.zeros((system.factors.count,) * 2), np.zeros(system.factors.count)
    for block in system.factors.blocks:
        size, q = block.size, system.sizes[block.grouping]
        inverses = system.inverses(block.grouping).reshape(q, q, -1)[block.terms, block.terms]
        reliability = (np.eye(size)[:, :, None] - inverses).reshape(size * size, -1)
        pairs = (
            (reliability @ reliability.T).reshape((size,) * 4).transpose(0, 2, 1, 3).reshape(size * size, -1)
        )
        row, column = lower(size)
        halves = np.linalg.inv(block.factor(theta)).T[row, :, None] * np.eye(size)[column, None, :]
        changes = (halves + halves.transpose(0, 2, 1)).reshape(len(row), -1)
        hessian[block.parameters, block.parameters] = changes @ pairs @ changes.T
        traces[block.parameters] = changes @ reliability.sum(axis=1)
    profiled = hessian - np.outer(traces, traces) / rows
    # Groupings are treated apart, which can take off too much; a share of the rest keeps it positive.
    return 0.98 * profiled + 0.02 * hessian


def score(objective: Objective, system: System, start: np.ndarray, rows: float) -> tuple[Point, np.ndarray]:
    """A point near the optimum, and the information about θ there. Parameters past θ stay as they are."""
    point, factors = objective(start), system.factors
    hessian = information(system, start, rows)
    for _ in range(_MOST_STEPS):
        gradient = point.gradient[: factors.count]
        step = -positive_inverse(hessian) @ gradient
        if not -(gradient @ step) > 2 * _CLOSE_ENOUGH:
            break
        moved = []
        for block in factors.blocks:
            factor = block.factor(point.parameters)
            half = np.linalg.solve(factor, block.factor(step))
            changes, directions = np.linalg.eigh(half + half.T)
            ratios = np.clip(1 + changes, _MOST_SHRINKAGE, _MOST_SHRINKAGE**-4)
            moved.append(factor @ np.linalg.cholesky((directions * ratios) @ directions.T))
        trial = objective(factors.replace(point.parameters, moved))
        if not trial.deviance < point.deviance:
            break
        point, hessian = trial, information(system, trial.parameters, rows)
    return point, hessian
