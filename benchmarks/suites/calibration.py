"""Simulation-based calibration of the sampler.

Parameters and random effects are drawn from the priors, outcomes from them, and each true value is ranked among 99
thinned draws of its posterior (Talts, Betancourt, Simpson, Vehtari and Gelman, 2018). A right sampler gives uniform
ranks. Each parameter, and one effect of each grouping, gets a chi-square test over ten bins; the smallest p-value is
multiplied by the number of tests.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.harness import Peers, Result
from mixladder.bayes.parameters import build_model
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.priors import draw_prior, with_new_groups
from mixladder.bayes.sampling.sampler import run_sampler
from mixladder.model.design import build_design
from mixladder.seeds import generator
from mixladder.study.model_spec import model_spec
from mixladder.study.spec import Sampling
from mixladder.syntax.formula import parse_formula

REPLICATES, LEVEL = 250, 0.01
SAMPLING, STEP = Sampling(chains=1, draws=396, tune=150, target_accept=0.9), 4
PRIORS = {
    "fixed": "normal(0.3, 0.5)",
    "t": "student_t(6, 0, 0.3)",
    "sd": "half_normal(0.5)",
    "correlation": "lkj(2)",
    "sigma": "gamma(4, 4)",
}
MODELS = {
    "gaussian": "y ~ t + (t | id) + (1 | rater)",
    "binomial": "cbind(y, 8 - y) ~ t + (t | id)",
    "poisson": "y ~ t + (1 | id) + (1 | rater)",
    "negative_binomial": "y ~ t + (1 | id)",
}


def _quantities(draws: Posterior) -> np.ndarray:
    return np.column_stack([draws.values, *(effects[:, 0, -1] for effects in draws.effects)])


def _ranks(family: str, replicate: int) -> np.ndarray:
    rng, rows = generator(1, family, replicate), np.arange(60)
    frame = pd.DataFrame({"id": rows // 4, "t": rows % 4 - 1.5, "rater": rows % 5, "y": rows % 7 * 1.0})
    design = build_design(parse_formula(MODELS[family]), frame, model_spec(family=family))
    model = build_model(design, PRIORS)
    truth = with_new_groups(draw_prior(model, 1, rng), rng)
    y = design.family.draw(truth.given(rows), rng)[:, 0]
    drawn = run_sampler(
        replace(model, design=design.with_outcome(y)), SAMPLING, rng, progress=False
    ).posterior
    return (_quantities(drawn)[::STEP] < _quantities(truth)).sum(axis=0)


def run(peers: Peers) -> Iterator[Result]:
    for family, formula in MODELS.items():
        ranks = np.array([_ranks(family, replicate) for replicate in range(REPLICATES)])
        tests = [stats.chisquare(np.bincount(own // 10, minlength=10)).pvalue for own in ranks.T]
        adjusted = min(1.0, min(tests) * len(tests))
        measured = f"p = {adjusted:.2f} over {len(tests)} quantities and {REPLICATES} replicates"
        yield Result(f"Uniform ranks, {family}: `{formula}`", measured, f"p above {LEVEL}", adjusted > LEVEL)
