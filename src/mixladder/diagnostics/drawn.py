"""One draw of the random effects from their distribution given the data, and the residuals that follow.

If the model is true, that draw is as good as the real effects (Waagepetersen 2006). The rows' randomised quantiles
given it (Dunn and Smyth 1996) are then independent and uniform, and the drawn effects are normal. Predicted effects
would give neither. It stays so when subjects leave because of their earlier rows, since whether a row is seen
says nothing of its own error.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from mixladder.diagnostics.leverage import group_products, whiten
from mixladder.families import Given
from mixladder.fitting.fit import Fit
from mixladder.model.drawing import covariance_root, draw_effects, draw_given_predictor, row_effects
from mixladder.model.groupings import Grouping

SWEEPS = 6
SMALLEST_TAIL = 1e-15


class Draw(NamedTuple):
    effects: list[np.ndarray]  # (levels, terms) for each grouping of the mean
    given: Given  # the rows' distributions at those effects, and at any of the model's other parts


class _Chain:
    """Metropolis steps for one grouping's spherical effects u, all groups at once, proposed by Newton's method."""

    def __init__(
        self, fit: Fit, given: Given, part: str, grouping: Grouping, covariance: np.ndarray, modes: np.ndarray
    ) -> None:
        self.family, self.y, self.part = fit.design.family, fit.design.y, part
        self.codes, self.root = grouping.codes, covariance_root(covariance)
        self.z, self.u = self.root.T @ grouping.z.T, np.linalg.pinv(self.root) @ modes.T
        weights = np.maximum(self.family.curvature(self.y, given, part), 0)  # they only shape the proposal
        precision = np.eye(len(self.z)) + group_products(self.codes, self.z * weights, self.z)
        self.spread = np.linalg.inv(np.linalg.cholesky(precision)).transpose(1, 2, 0).copy()

    def _state(self, u: np.ndarray, given: Given) -> tuple[np.ndarray, np.ndarray]:
        """Each group's log density, and its gradient in the coordinates in which the proposal is standard."""
        score = self.family.score(self.y, given, self.part)
        gradient = np.array([np.bincount(self.codes, z * score) for z in self.z]) - u
        density = np.bincount(self.codes, self.family.log_density(self.y, given)) - (u * u).sum(axis=0) / 2
        return density, np.einsum("abg,bg->ag", self.spread, gradient)

    def _shifted(self, given: Given, shift: np.ndarray) -> Given:
        field = "eta" if self.part == "mean" else self.part
        return given._replace(**{field: getattr(given, field) + shift})

    def step(self, given: Given, generator: np.random.Generator) -> Given:
        density, pull = self._state(self.u, given)
        noise = generator.standard_normal(pull.shape)
        move = np.einsum("abg,ag->bg", self.spread, pull + noise)
        shift = (self.z * move.take(self.codes, axis=1)).sum(axis=0)
        with np.errstate(all="ignore"):  # a proposal that overflows is refused
            new_density, new_pull = self._state(self.u + move, self._shifted(given, shift))
            odds = new_density - density + (noise**2 - (pull + noise + new_pull) ** 2).sum(axis=0) / 2
        accepted = odds > -generator.exponential(size=len(odds))
        self.u = self.u + move * accepted
        return self._shifted(given, shift * accepted[self.codes])


def _by_chains(fit: Fit, generator: np.random.Generator) -> Draw:
    given, chains = fit.given(), []
    for part, predictor in fit.design.predictors.items():
        covariances = fit.values.predictors[part].random_covariances
        own = zip(predictor.groupings, covariances, fit.conditionals[part], strict=True)
        chains += [_Chain(fit, given, part, each, covariance, modes) for each, covariance, (modes, _) in own]
    for chain in chains * SWEEPS:
        given = chain.step(given, generator)
    return Draw([(chain.root @ chain.u).T for chain in chains if chain.part == "mean"], given)


def _exactly(fit: Fit, generator: np.random.Generator) -> Draw:
    """Simulated effects, plus those predicted from what the data have beyond the simulated outcomes."""
    design, given = fit.design, fit.given(random=False)
    if not design.groupings:
        return Draw([], given)
    effects = draw_effects(design.groupings, fit.random_covariances, generator)
    eta = np.asarray(row_effects(design.groupings, effects))
    simulated = draw_given_predictor(design, eta, fit.values, generator)
    beyond = replace(fit, source=design.with_outcome(design.y - simulated)).conditional
    effects = [own + modes for own, (modes, _) in zip(effects, beyond, strict=True)]
    return Draw(effects, given._replace(eta=given.eta + row_effects(design.groupings, effects)))


def draw_given_data(fit: Fit, generator: np.random.Generator) -> Draw:
    return _exactly(fit, generator) if fit.is_linear else _by_chains(fit, generator)


def quantile_residuals(fit: Fit, given: Given, generator: np.random.Generator) -> np.ndarray:
    """On the normal scale. A value that is discrete or censored has its quantile drawn from the range it covers."""
    family, y = fit.design.family, fit.design.y
    if family.exact:
        return whiten(fit, (y - given.eta)[None])[0] / fit.sigma
    below = family.cdf_below(y, given)
    quantiles = below + generator.random(len(y)) * (family.cdf(y, given) - below)
    return special.ndtri(np.clip(quantiles, SMALLEST_TAIL, 1 - SMALLEST_TAIL))
