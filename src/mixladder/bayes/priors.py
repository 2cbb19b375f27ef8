"""The priors as distributions: draws from them, and their density."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from mixladder.bayes.parameters import BayesianModel, Parameter
from mixladder.bayes.posterior import Posterior


def _uncut(parameter: Parameter) -> Any:
    """A parameter's own distribution, before any cut at zero."""
    prior = parameter.prior
    if parameter.kind == "correlation":
        shape = prior.arguments[0] + len(parameter.block) / 2 - 1
        return stats.beta(shape, shape, -1, 2)
    if prior.student is None:
        return stats.gamma(prior.gamma[0], scale=1 / prior.gamma[1])
    return stats.t(*prior.student)


def _mass(parameter: Parameter) -> float:
    return float(_uncut(parameter).sf(0)) if parameter.positive else 1.0


def prior_density(parameter: Parameter, values: np.ndarray) -> np.ndarray:
    """A threshold's is that of one on its own, before they are put in order."""
    return _uncut(parameter).pdf(values) / _mass(parameter)


def draw_prior(model: BayesianModel, draws: int, generator: np.random.Generator) -> Posterior:
    """Draws of the parameters alone. Correlations are built from their partial correlations."""
    values = np.empty((draws, len(model.parameters)))
    factors = [np.tile(np.eye(len(grouping.terms)), (draws, 1, 1)) for grouping in model.groupings]
    for parameter, column in zip(model.parameters, values.T, strict=True):
        if parameter.kind != "correlation" or parameter.grouping is None:
            column[:] = _uncut(parameter).isf(generator.uniform(0, _mass(parameter), draws))
            continue
        (a, b), factor = parameter.positions, factors[parameter.grouping]
        partial = 2 * generator.beta(parameter.beta_shape, parameter.beta_shape, draws) - 1
        factor[:, b, a], factor[:, b, b] = (
            factor[:, b, b] * partial,
            factor[:, b, b] * np.sqrt(1 - partial**2),
        )
        column[:] = (factor[:, a] * factor[:, b]).sum(axis=1)
    values[:, model.places("threshold")] = np.sort(values[:, model.places("threshold")])
    return Posterior(model, values)


def with_new_groups(draws: Posterior, generator: np.random.Generator) -> Posterior:
    """The same parameters, with effects drawn afresh for every level."""
    effects = tuple(
        generator.standard_normal((len(draws), grouping.count, root.shape[1])) @ root.mT
        for grouping, root in zip(draws.model.groupings, draws.roots, strict=True)
    )
    return replace(draws, effects=effects, strides=(1,) * len(effects))


def log_prior(posterior: Posterior) -> np.ndarray:
    """At each draw, but for a constant. LKJ's density is a power of the correlation matrix's determinant."""
    total = np.zeros(len(posterior))
    for parameter, draws in zip(posterior.model.parameters, posterior.values.T, strict=True):
        if parameter.kind != "correlation" or parameter.grouping is None:
            total += _uncut(parameter).logpdf(draws)
        elif parameter.positions == parameter.block[:2] and parameter.prior.arguments[0] != 1:
            root = posterior.roots[parameter.grouping][:, list(parameter.block)]
            root = root / np.linalg.norm(root, axis=2, keepdims=True)
            total += (parameter.prior.arguments[0] - 1) * np.linalg.slogdet(root @ root.mT)[1]
    return total
