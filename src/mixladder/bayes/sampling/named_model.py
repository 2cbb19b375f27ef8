"""The same posterior as a PyMC model with named variables, for a user to sample or to build on."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from mixladder.bayes.parameters import COEFFICIENTS, DISPERSION_POWERS, BayesianModel, Parameter
from mixladder.bayes.sampling.gaussian import GaussianTarget
from mixladder.bayes.sampling.operation import Density
from mixladder.bayes.tree import effects_name, level_dimensions, variable_name
from mixladder.families import Given


def _variable(parameter: Parameter, name: str = "", **options: Any) -> Any:
    name, prior = name or variable_name(parameter.name), parameter.prior
    if prior.student is None:
        return pm.Gamma(name, *prior.gamma)
    df, location, scale = prior.student
    shape = {"sigma": scale} if np.isinf(df) else {"nu": df, "sigma": scale}
    whole, half = (pm.Normal, pm.HalfNormal) if np.isinf(df) else (pm.StudentT, pm.HalfStudentT)
    if not parameter.positive:
        return whole(name, mu=location, **shape, **options)
    return pm.Truncated(name, whole.dist(mu=location, **shape), lower=0) if location else half(name, **shape)


def _thresholds(parameters: list[Parameter]) -> Any:
    start, ordered = np.linspace(-1, 1, len(parameters)), pm.distributions.transforms.ordered
    thresholds = _variable(
        parameters[0], "ordered_thresholds", shape=len(start), transform=ordered, initval=start
    )
    for at, parameter in enumerate(parameters):
        pm.Deterministic(variable_name(parameter.name), thresholds[at])
    return thresholds


def _factor(parameters: list[Parameter], size: int) -> Any:
    """A grouping's Cholesky factor. LKJ is written through partial correlations, each a beta on (0, 1)."""
    entries: list[list[Any]] = [[pt.constant(0.0, dtype="float64")] * size for _ in range(size)]
    sds = {each.positions[0]: _variable(each) for each in parameters if each.kind == "sd"}
    pairs = [each for each in parameters if each.kind == "correlation"]
    for a, sd in sds.items():
        entries[a][a] = sd
    for pair in pairs:
        a, b = pair.positions
        partial = 2 * pm.Beta(variable_name(f"partial_{pair.name}"), pair.beta_shape, pair.beta_shape) - 1
        entries[b][a], entries[b][b] = entries[b][b] * partial, entries[b][b] * pt.sqrt(1 - partial**2)
    factor = pt.stack([pt.stack(row) for row in entries])
    for pair in pairs:
        a, b = pair.positions
        pm.Deterministic(variable_name(pair.name), (factor[a] * factor[b]).sum() / (sds[a] * sds[b]))
    return factor


def _collapsed(model: BayesianModel, factors: list[Any]) -> None:
    target = GaussianTarget(model, np.ones(len(model.design.y), bool))
    fixed = [-_variable(model.parameters[at]) for at in model.places("fixed")]
    weights = target.residual_weights() @ pt.stack([*fixed, np.float64(1)])
    sigma = (
        pt.as_tensor(np.float64(model.fixed_sigma)) if model.fixed_sigma else _variable(model.parameters[-1])
    )
    position = [*(factor.ravel() for factor in factors), weights, sigma[None]]
    pm.Potential("likelihood", Density(target.likelihood).value(pt.concatenate(position)))


def _with_effects(model: BayesianModel, factors: list[Any]) -> None:
    design, response, parameters, etas = model.design, model.design.response, model.parameters, {}
    for name, part in design.predictors.items():
        coefficients = [_variable(parameters[at]) for at in model.places(COEFFICIENTS[name])]
        etas[name] = part.offset + part.x @ pt.stack(coefficients) if coefficients else part.offset
    for at in model.places(*DISPERSION_POWERS):
        etas["dispersion"] = DISPERSION_POWERS[parameters[at].kind] * pt.log(_variable(parameters[at]))
    for grouping, owner, factor in zip(model.groupings, model.parts, factors, strict=True):
        name, dimensions = effects_name(grouping.name), level_dimensions(grouping.name)
        pm.modelcontext(None).add_coords(
            dict(zip(dimensions, (grouping.levels, grouping.terms), strict=True))
        )
        effects = pm.Deterministic(
            name, pm.Normal(f"standard_{name}", dims=dimensions) @ factor.T, dims=dimensions
        )
        etas[owner] = etas[owner] + (effects[grouping.codes] * grouping.z).sum(axis=1)
    cuts = [parameters[at] for at in model.places("threshold")]
    known = {"trials": response.trials, "below": response.below, "above": response.above}
    given = Given(etas.pop("mean"), thresholds=_thresholds(cuts) if cuts else None, **etas, **known)
    design.family.observed("observed(y)", design.y, given)


def named_model(model: BayesianModel) -> pm.Model:
    with pm.Model() as named:
        factors = [
            _factor([each for each in model.parameters if each.grouping == k], len(grouping.terms))
            for k, grouping in enumerate(model.groupings)
        ]
        (_collapsed if model.design.family.exact else _with_effects)(model, factors)
    return named
