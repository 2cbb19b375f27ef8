"""The model without its random effects, which gives starting values and shows separation.

statsmodels would do it, but importing it takes longer than the whole fit.
"""

from typing import NamedTuple

import numpy as np

from mixladder.errors import MixladderError
from mixladder.model.families import FAMILIES
from mixladder.model.response import Response

_MOST_STEPS, _START_STEPS = 25, 5


class Glm(NamedTuple):
    coefficients: np.ndarray
    weights: np.ndarray
    runaway: np.ndarray | None  # the direction in which the likelihood rises for ever, if there is one


def explain_offset(offset: np.ndarray) -> str:
    return (
        f"The offset runs from {offset.min():g} to {offset.max():g}, which is too wide for the scale of the link. "
        "An exposure goes in as its logarithm, as in offset(log(weeks))."
    )


@np.errstate(all="ignore")
def fit_glm(x: np.ndarray, offset: np.ndarray, response: Response) -> Glm:
    """Newton's method with step halving; `x` has a column a row. Counts are taken as Poisson."""
    y, trials = response.y, response.trials
    binomial = response.family.name == "binomial"
    family = FAMILIES["binomial" if binomial else "poisson"]
    beta = x @ (family.link((y + 0.5) / (trials + 1) if binomial else y + 0.5) - offset) / len(y)
    kernel, score = family.kernel(y, offset + beta @ x, trials, 1.0)
    if not np.isfinite(kernel).all():
        raise MixladderError(explain_offset(offset))
    history = []
    for _ in range(_MOST_STEPS):
        weights = family.curvature(y, offset + beta @ x, trials, 1.0)[0]
        history.append(Glm(beta, weights, None))
        step = np.linalg.lstsq((x * weights) @ x.T, x @ score, rcond=1e-15)[0]
        if np.abs(step @ x).max() < 1e-4:
            return history[-1]
        reached = kernel.sum()
        for share in 0.5 ** np.arange(30):
            kernel, score = family.kernel(y, offset + (beta + share * step) @ x, trials, 1.0)
            if kernel.sum() >= reached - 1e-10 * abs(reached):
                break
        else:
            return history[-1]  # a start will do
        beta = beta + share * step
    # Where the likelihood has a maximum, Newton's steps have long since shrunk.
    return history[_START_STEPS]._replace(runaway=history[-1].coefficients - history[-6].coefficients)
