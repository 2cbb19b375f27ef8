"""Simulated quantile residuals for counts and yes/no outcomes.

The random effects are drawn once from their distribution given the data. If the model is true, that draw is as good
as the real effects (Waagepetersen 2006), so the rows' randomised quantiles given it (Dunn and Smyth 1996) are
independent and uniform, and the drawn effects are normal. Predicted effects would give neither.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from mixladder.diagnostics.leverage import group_products
from mixladder.fitting.fit import Fit
from mixladder.model.drawing import covariance_root, row_effects
from mixladder.model.families import Numbers
from mixladder.model.groupings import Grouping

SWEEPS = 6
SMALLEST_TAIL = 1e-15

# The chance of a value below y, for y above zero: from y, the mean of a trial, the trials and the dispersion.
_BELOW: dict[str, Callable[[np.ndarray, np.ndarray, Numbers, float], np.ndarray]] = {
    "binomial": lambda y, mean, trials, size: special.betainc(trials - y + 1, y, 1 - mean),
    "poisson": lambda y, mean, trials, size: special.gammaincc(y, mean),
    "negative_binomial": lambda y, mean, trials, size: special.betainc(size, y, size / (size + mean)),
}


class _Chain:
    """Metropolis steps for one grouping's spherical effects u, all groups at once, proposed by Newton's method."""

    def __init__(
        self, fit: Fit, grouping: Grouping, covariance: np.ndarray, modes: np.ndarray, weights: np.ndarray
    ):
        self.fit, self.codes, self.root = fit, grouping.codes, covariance_root(covariance)
        self.z, self.u = self.root.T @ grouping.z.T, np.linalg.pinv(self.root) @ modes.T
        precision = np.eye(len(self.z)) + group_products(self.codes, self.z * weights, self.z)
        self.spread = np.linalg.inv(np.linalg.cholesky(precision)).transpose(1, 2, 0).copy()

    def _state(self, u: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's log density, and its gradient in the coordinates in which the proposal is standard."""
        design = self.fit.design
        kernel, score = design.family.kernel(design.y, eta, design.response.trials, self.fit.dispersion)
        gradient = np.array([np.bincount(self.codes, z * score) for z in self.z]) - u
        density = np.bincount(self.codes, kernel) - (u * u).sum(axis=0) / 2
        return density, np.einsum("abg,bg->ag", self.spread, gradient)

    def step(self, eta: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """Move the effects, and return the linear predictor that follows."""
        density, pull = self._state(self.u, eta)
        noise = generator.standard_normal(pull.shape)
        move = np.einsum("abg,ag->bg", self.spread, pull + noise)
        shift = (self.z * move.take(self.codes, axis=1)).sum(axis=0)
        with np.errstate(all="ignore"):  # a proposal that overflows is refused
            new_density, new_pull = self._state(self.u + move, eta + shift)
            odds = new_density - density + (noise**2 - (pull + noise + new_pull) ** 2).sum(axis=0) / 2
        accepted = odds > -generator.exponential(size=len(odds))
        self.u = self.u + move * accepted
        return eta + shift * accepted[self.codes]


def drawn_effects(fit: Fit, modes: Sequence[np.ndarray], generator: np.random.Generator) -> list[np.ndarray]:
    """For each grouping, one draw of its effects (levels, terms) given the data, by a chain from their modes."""
    design = fit.design
    eta = fit.linear_predictor + row_effects(design.groupings, modes)
    weights = design.family.curvature(design.y, eta, design.response.trials, fit.dispersion)[0]
    parts = zip(design.groupings, fit.random_covariances, modes, strict=True)
    chains = [_Chain(fit, *part, weights) for part in parts]
    for chain in chains * SWEEPS:
        eta = chain.step(eta, generator)
    return [(chain.root @ chain.u).T for chain in chains]


def quantile_residuals(fit: Fit, eta: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """On the normal scale. A value's quantile is drawn from the range that it covers."""
    family, y, trials = fit.design.family, fit.design.y, fit.design.response.trials
    below = np.where(y > 0, _BELOW[fit.family](y, family.mean(eta), trials, fit.dispersion), 0.0)
    quantiles = below + generator.random(fit.n) * np.exp(family.loglik(y, eta, trials, fit.dispersion))
    return special.ndtri(np.clip(quantiles, SMALLEST_TAIL, 1 - SMALLEST_TAIL))
