"""`mixladder.sample` and `mixladder.pymc_model`: from a formula and a table to a posterior."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import msgspec
import pandas as pd
import pymc as pm
import xarray as xr

from mixladder.bayes.parameters import BayesianModel, build_model, require_used
from mixladder.bayes.sampling.named_model import named_model
from mixladder.bayes.sampling.sampler import run_sampler
from mixladder.bayes.validation.loo import add_log_likelihood
from mixladder.errors import MixladderError
from mixladder.model.design import build_design
from mixladder.seeds import generator
from mixladder.study.model_spec import model_spec
from mixladder.study.schema import conform
from mixladder.study.spec import Sampling
from mixladder.syntax.formula import parse_formula


def _model(
    formula: str, data: pd.DataFrame, priors: Mapping[str, str] | None, options: dict[str, Any]
) -> BayesianModel:
    if not isinstance(formula, str) or not isinstance(data, pd.DataFrame):
        raise MixladderError('Give a formula and then a pandas DataFrame: sample("y ~ x + (1 | id)", frame).')
    priors = {} if priors is None else priors
    if not isinstance(priors, Mapping) or not all(
        isinstance(each, str) for pair in priors.items() for each in pair
    ):
        raise MixladderError('priors must be a mapping of text, such as {"fixed": "normal(0, 2)"}.')
    spec = model_spec(**options)
    model = build_model(build_design(parse_formula(formula), data, spec), priors)
    require_used(priors, model.keys)
    return model


def sample(
    formula: str,
    data: pd.DataFrame,
    chains: int = 4,
    draws: int = 1000,
    seed: int = 1,
    *,
    priors: Mapping[str, str] | None = None,
    tune: int | None = None,
    target_accept: float | None = None,
    cores: int | None = None,
    progress: bool = True,
    **options: Any,
) -> xr.DataTree:
    """Sample a mixed model's posterior, as ArviZ's DataTree. It warns if the run has not converged.

    A fixed effect is under its term's name. Others are "sd(term | group)", "cor(term, term | group)", "sigma" or
    "overdispersion", "threshold(a|b)", "zero(term)", "dispersion(term)" and "effects(group)".

    priors: by class or by parameter, such as {"fixed": "normal(0, 2)", "sd": "exponential(1)"}.
    tune, target_accept: by default, as in a study's `bayes` block.
    cores: how many chains run at once. The draws do not depend on it.
    options: as for `fit`, such as family, link, zero_inflation, hurdle, dispersion and censored.
    """
    if cores is not None and not (isinstance(cores, Integral) and cores > 0):
        raise MixladderError(f"cores is {cores!r}, and must be a whole number above zero.")
    block = {"chains": chains, "draws": draws, "tune": tune, "target_accept": target_accept}
    # The study file's schema has the limits and the defaults.
    stated = conform({"data": {"path": "-"}, "bayes": block, "seed": seed})
    model, sampling = _model(formula, data, priors, options), msgspec.convert(stated["bayes"], Sampling)
    run = run_sampler(model, sampling, generator(stated["seed"]), cores=cores, progress=progress)
    if not run.convergence.converged:
        warnings.warn(f"{run.convergence.verdict} Try more draws, or firmer priors.", stacklevel=2)
    add_log_likelihood(tree := run.tree(), run.posterior)
    return tree


def pymc_model(
    formula: str, data: pd.DataFrame, *, priors: Mapping[str, str] | None = None, **options: Any
) -> pm.Model:
    """The posterior that `sample` draws from, as a PyMC model whose variables have the same names.

    A plain Gaussian model's random effects are integrated out, and its likelihood is a Potential.
    """
    return named_model(_model(formula, data, priors, options))
