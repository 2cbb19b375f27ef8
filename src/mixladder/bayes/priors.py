"""The priors as distributions: draws from them, their density, and how much the posterior leans on them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import stats

from mixladder.bayes.parameters import Parameter
from mixladder.bayes.posterior import Posterior
from mixladder.model.design import Design

SENSITIVE = 0.05  # the threshold of Kallioinen, Paananen, Bürkner and Vehtari (2024)
_POWERS = (0.99, 1 / 0.99)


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
    return 1.0 if parameter.kind in ("fixed", "correlation") else float(_uncut(parameter).sf(0))


def prior_density(parameter: Parameter, values: np.ndarray) -> np.ndarray:
    return _uncut(parameter).pdf(values) / _mass(parameter)


def draw_prior(
    design: Design, parameters: tuple[Parameter, ...], draws: int, generator: np.random.Generator
) -> Posterior:
    """Draws of the parameters alone. Correlations are built from their partial correlations."""
    values = np.empty((draws, len(parameters)))
    factors = [np.tile(np.eye(len(grouping.terms)), (draws, 1, 1)) for grouping in design.groupings]
    for parameter, column in zip(parameters, values.T, strict=True):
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
    return Posterior(design, parameters, values)


def with_new_groups(draws: Posterior, generator: np.random.Generator) -> Posterior:
    """The same parameters, with effects drawn afresh for every level."""
    effects = tuple(
        generator.standard_normal((len(draws), grouping.count, root.shape[1])) @ root.mT
        for grouping, root in zip(draws.design.groupings, draws.roots, strict=True)
    )
    return replace(draws, effects=effects, strides=(1,) * len(effects))


def log_prior(posterior: Posterior) -> np.ndarray:
    """At each draw, but for a constant. LKJ's density is a power of the correlation matrix's determinant."""
    total = np.zeros(len(posterior))
    for parameter, draws in zip(posterior.parameters, posterior.values.T, strict=True):
        if parameter.kind != "correlation" or parameter.grouping is None:
            total += _uncut(parameter).logpdf(draws)
        elif parameter.positions == parameter.block[:2] and parameter.prior.arguments[0] != 1:
            root = posterior.roots[parameter.grouping][:, list(parameter.block)]
            root = root / np.linalg.norm(root, axis=2, keepdims=True)
            total += (parameter.prior.arguments[0] - 1) * np.linalg.slogdet(root @ root.mT)[1]
    return total


def sensitivity(posterior: Posterior) -> pd.Series:
    """By parameter, how fast its posterior moves (in Jensen-Shannon distance) as the prior is raised to a power."""
    logs = log_prior(posterior)
    lower, upper = [np.exp((power - 1) * (logs - logs.mean()))[None] for power in _POWERS]
    return posterior.table.apply(
        lambda draws: float(array_stats.power_scale_sense(draws.to_numpy()[None], lower, upper, *_POWERS))
    )
