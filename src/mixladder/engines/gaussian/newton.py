"""Newton's method for a Gaussian model's deviance, compiled whole, for refits that start near their answer.

It stands beside `optimiser` for speed alone: with that, a small study's bootstrap takes half as long again, all of it
in Python. It handles no hard case. Where it finds no strict minimum it says so, and the caller fits from scratch.
"""

import numpy as np

from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.engines.kernels import lapack
from mixladder.engines.kernels.compiled import kernel
from mixladder.engines.kernels.elimination import Workspace, profiled_deviance
from mixladder.engines.kernels.pattern import Pattern
from mixladder.engines.optimiser import SEARCH_TOLERANCE, Point

_MOST_STEPS, _MOST_HALVINGS, _DIFFERENCE = 40, 20, 1e-6
_NEARLY_THERE = 1e-4  # after a step that gains less, the Hessian has hardly changed


@kernel
def _newton(
    pattern: Pattern,
    values: np.ndarray,
    space: Workspace,
    rows: int,
    reml: bool,
    places: np.ndarray,
    start: np.ndarray,
) -> tuple[np.ndarray, float, np.ndarray]:
    """The factors at a strict local minimum, with the deviance and L⁻¹ there. The deviance is NaN if none is found.

    `start` holds factors too, and only those at `places` move.
    """
    count, factors, trial = len(places), start.copy(), start.copy()
    hessian, factorised, step = np.empty((count, count)), np.empty((count, count)), np.empty((1, count))
    store = count < 0  # False, but not a constant, for which numba would compile the likelihood again
    deviance, gradient, root = profiled_deviance(pattern, values, factors, space, rows, reml, store)
    gain, ridge = np.inf, 0.0
    for _ in range(_MOST_STEPS):
        if ridge > 0 or gain > _NEARLY_THERE:
            for i in range(count):
                change = _DIFFERENCE * max(abs(factors[places[i]]), 1.0)
                trial[places[i]] += change
                moved = profiled_deviance(pattern, values, trial, space, rows, reml, store)[1]
                trial[places[i]] = factors[places[i]]
                for j in range(count):
                    hessian[i, j] = (moved[places[j]] - gradient[places[j]]) / change
            ridge = 0.0
            for _ in range(_MOST_STEPS):
                for i in range(count):
                    for j in range(count):
                        factorised[i, j] = (hessian[i, j] + hessian[j, i]) / 2 + ridge * (i == j)
                if np.isfinite(lapack.factorise(factorised, count)):
                    break
                ridge = max(4 * ridge, 0.01)
        for i in range(count):
            step[0, i] = -gradient[places[i]]
        lapack.solve(factorised, count, step)
        gain, length = 0.0, 1.0
        for i in range(count):
            gain -= gradient[places[i]] * step[0, i] / 2
            length = min(length, (1 + abs(factors[places[i]])) / abs(step[0, i]))
        if gain < SEARCH_TOLERANCE:
            return factors, np.nan if ridge > 0 else deviance, root
        for _ in range(_MOST_HALVINGS):
            for i in range(count):
                trial[places[i]] = factors[places[i]] + length * step[0, i]
            lower, slopes, root = profiled_deviance(pattern, values, trial, space, rows, reml, store)
            if lower <= deviance - 0.2 * length * gain + 1e-14 * abs(deviance):
                break
            length /= 2
        else:
            break
        factors, deviance, gradient = trial.copy(), lower, slopes
    return factors, np.nan, root


def nearest_minimum(likelihood: GaussianLikelihood, reml: bool, start: np.ndarray) -> Point:
    """The point has no gradient, and a deviance of NaN if no minimum is found."""
    system, places = likelihood.system, likelihood.system.factors.places
    found, deviance, root = _newton(
        system.pattern,
        system.values,
        system.space,
        likelihood.rows,
        reml,
        places,
        system.factors.expand(start),
    )
    return Point(found[places], deviance, np.empty(0), root)
