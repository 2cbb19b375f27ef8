"""A posterior in a few numbers: each parameter's summary, what follows from them, and whether the run converged."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from msgspec.structs import replace

from mixladder.bayes.parameters import RESIDUAL
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.priors import log_prior
from mixladder.bayes.record import Convergence, Summary
from mixladder.fitting.estimates import Estimates, in_part

_POWERS = (0.99, 1.01)  # as in `az.psense`


def derived(posterior: Posterior) -> pd.DataFrame:
    """Draws of the variances between and within groups, the ICC and R², defined as for a likelihood fit.

    With a zero part or a dispersion formula, rows have no one variance, so there are only those between groups.
    """
    design = posterior.model.design
    rows, beta = len(design.y), posterior.of_kind("fixed")
    between = {
        grouping.name: np.einsum("sab,ac,scb->s", root, grouping.z.T @ grouping.z / rows, root, optimize=True)
        for grouping, root in zip(posterior.model.groupings, posterior.roots, strict=True)
    }
    structured = between.pop(RESIDUAL) if design.structure else 0.0
    draws = {f"variance({name})": variance for name, variance in between.items()}
    if not design.parts:
        mean = float(np.mean(design.y / np.maximum(design.response.trials, 1)))
        distinct, places = np.unique(np.exp(posterior.log_dispersions), return_inverse=True)
        within = (
            np.array([design.family.latent_variance(mean, each) for each in distinct])[places] + structured
        )
        centred = design.x - design.x.mean(axis=0)
        fixed, random = (beta @ (centred.T @ centred / (rows - 1)) * beta).sum(axis=1), sum(between.values())
        draws |= {"variance(Residual)": within}
        draws |= {f"icc({name})": variance / (random + within) for name, variance in between.items()}
        draws |= {"r2(marginal)": fixed / (fixed + random + within)}
        draws |= {"r2(conditional)": (fixed + random) / (fixed + random + within)} if between else {}
    return pd.DataFrame({name: each for name, each in draws.items() if np.ptp(each) > 0})


def sensitivity(posterior: Posterior) -> np.ndarray:
    """How fast each parameter's posterior moves, in Jensen-Shannon distance, as the prior is raised to a power."""
    logs = log_prior(posterior).reshape(posterior.chains, -1)
    lower, upper = [np.exp(array_stats.power_scale_lw(logs, power, axis=(0, 1))) for power in _POWERS]
    by_parameter = posterior.values.T.reshape(-1, *logs.shape)
    return np.array([array_stats.power_scale_sense(draws, lower, upper, *_POWERS) for draws in by_parameter])


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _summary(name: str, kind: str, draws: np.ndarray, chains: int) -> Summary:
    spread = float(draws.std(ddof=1))
    # Standardised, since ArviZ takes tiny draws for constant.
    by_chain = ((draws - draws.mean()) / (spread or 1.0)).reshape(chains, -1)
    halves = by_chain if chains > 1 else by_chain[0, : len(draws) // 2 * 2].reshape(2, -1)
    rhat, (lower, upper) = _finite(array_stats.rhat(halves)), np.quantile(draws, [0.025, 0.975]).tolist()
    bulk, tail = array_stats.ess(by_chain), array_stats.ess(by_chain, method="tail", prob=(0.05, 0.95))
    return Summary(name, kind, float(draws.mean()), spread, lower, upper, rhat, float(bulk), float(tail))


def summarise(posterior: Posterior) -> list[Summary]:
    return [
        _summary(parameter.name, parameter.kind, draws, posterior.chains)
        for parameter, draws in zip(posterior.model.parameters, posterior.values.T, strict=True)
    ]


def in_full(summary: list[Summary], posterior: Posterior, fit: Estimates) -> tuple[Summary, ...]:
    """With each parameter's prior, its sensitivity and its likelihood estimate, and then what is derived."""
    model, rows = posterior.model, []
    pairs = zip(model.groupings, model.parts, strict=True)
    owners = [{"group": each.name.removesuffix(in_part("", part)), "part": part} for each, part in pairs]
    estimates = model.estimates(fit) if fit.usable else np.full(len(summary), np.nan)
    for row, each, estimate, move in zip(
        summary, model.parameters, estimates, sensitivity(posterior), strict=True
    ):
        owner = {} if each.grouping is None else owners[each.grouping]
        figures = {"likelihood": _finite(estimate), "sensitivity": _finite(move)}
        rows.append(
            replace(row, prior=str(each.prior), source=each.source, terms=each.terms, **owner, **figures)
        )
    others = derived(posterior).items()
    return *rows, *(
        _summary(str(name), "derived", draws.to_numpy(), posterior.chains) for name, draws in others
    )


def judge(summary: list[Summary], diverging: np.ndarray, tune: int, target_accept: float) -> Convergence:
    rhats = [row.rhat for row in summary if row.rhat]
    return Convergence(
        chains=diverging.shape[0],
        draws=diverging.shape[1],
        tune=tune,
        target_accept=target_accept,
        divergences=int(diverging.sum()),
        rhat=max(rhats) if len(rhats) == len(summary) else None,
        ess_bulk=min(row.ess_bulk for row in summary),
        ess_tail=min(row.ess_tail for row in summary),
    )
