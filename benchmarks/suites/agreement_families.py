"""Agreement with glmmTMB and nlme on random designs.

The designs of `agreement`, with yes/no, count and overdispersed count outcomes (Laplace's approximation,
against `glmmTMB`), and series of 3 to 8 waves with missed visits and each residual structure (against `gls` and `lme`).
Designs with separation, and those that the peer fails to fit, are not compared.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import mixladder
from benchmarks.harness import Peers, Result
from benchmarks.suites.agreement import random_design, shortfalls

DESIGNS = 150
_CORRELATIONS = {
    "ar1": "corAR1(form = ~ wave | g)",
    "car1": "corCAR1(form = ~ t | g)",
    "compound": "corCompSymm(form = ~ 1 | g)",
    "unstructured": "corSymm(form = ~ wave | g)",
}

type Case = tuple[str, pd.DataFrame, dict[str, Any], str]


def family_case(seed: int) -> Case:
    """A formula, its data, our options and the peer's call."""
    formula, frame, _ = random_design(seed)
    rng = np.random.default_rng([seed, 1])
    eta = (frame.y - frame.y.mean()) / frame.y.std() * rng.choice([0.3, 1, 2]) + rng.choice([-1.5, 0, 0, 3])
    family = ("binomial", "poisson", "negative_binomial")[seed % 3]
    if family == "binomial":
        y = rng.binomial(1, special.expit(eta - eta.mean() / 2))
    else:
        y = rng.poisson(np.exp(eta) * (rng.gamma(2, 0.5, len(eta)) if seed % 2 else 1))
    # glmmTMB seldom converges on badly scaled predictors.
    frame = frame.assign(
        y=y, **{name: (frame[name] - frame[name].min()) / frame[name].std() for name in "tx"}
    )
    call = f"glmmTMB({formula}, data, {family.replace('negative_binomial', 'nbinom2')})"
    return formula, frame, {"family": family, "quadrature_points": 1}, call


def structure_case(seed: int) -> Case:
    rng = np.random.default_rng([seed, 2])
    subjects, waves, kind = rng.choice([25, 60, 150]), rng.integers(3, 9), list(_CORRELATIONS)[seed % 4]
    waves = min(waves, 5) if kind == "unstructured" else waves
    steps = np.arange(waves)
    spread = rng.lognormal(0, rng.choice([0, 0.7]), waves)
    covariance = rng.choice([-0.4, 0, 0.5, 0.95]) ** np.abs(steps - steps[:, None]) * np.outer(spread, spread)
    y = rng.multivariate_normal(0.3 * steps, covariance + rng.choice([0, 0.3, 5]), subjects).ravel()
    frame = pd.DataFrame(
        {"g": np.repeat(range(subjects), waves), "wave": np.tile(steps + 1, subjects), "y": y}
    )
    frame = frame.assign(t=frame.wave + rng.uniform(-0.4, 0.4, len(y)))[
        rng.random(len(y)) > rng.choice([0, 0.25])
    ]
    by_wave = kind == "unstructured" or rng.random() < 0.3
    options = {
        "residuals": kind,
        "subject": "g",
        "time": "t" if kind == "car1" else "wave",
        "variance_by": "wave" if by_wave else None,
    }
    rest = f"correlation = {_CORRELATIONS[kind]}" + ", weights = varIdent(form = ~ 1 | wave)" * by_wave
    if kind.endswith("ar1") and rng.random() < 0.6:
        return "y ~ t + (1 | g)", frame, options, f"lme(y ~ t, data, ~ 1 | g, {rest})"
    return "y ~ t", frame, options, f"gls(y ~ t, data, {rest})"


def _loglik(formula: str, frame: pd.DataFrame, options: dict[str, Any], call: str) -> float:
    try:
        fit = mixladder.fit(formula, frame, **options)
    except mixladder.MixladderError:  # such as an outcome that is zero throughout
        return np.nan
    return np.nan if "separation" in fit.explanation else fit.loglik


def run(peers: Peers) -> Iterator[Result]:
    for package, make, tolerance in ("glmmTMB", family_case, 1e-2), ("nlme", structure_case, 1e-4):
        cases = [make(seed) for seed in range(DESIGNS)]
        asked = [
            {"data": peers.save(case[1], str(i)), "call": case[3], "repeats": 0}
            for i, case in enumerate(cases)
        ]
        answer = peers.ask("fit.R", package=package, cases=asked)
        theirs = np.array([case["loglik"] for case in answer["cases"]], float)
        yield from shortfalls(
            np.array([_loglik(*case) for case in cases]) - theirs, answer["version"], tolerance
        )
