"""Small models for the sampler's tests, and the reference posteriors, each sampled once."""

from functools import cache

import numpy as np
import pandas as pd
from datasets import read, reference
from scipy.special import expit

from mixladder.bayes.parameters import build_model
from mixladder.bayes.sampling.sampler import run_sampler
from mixladder.model.design import build_design
from mixladder.study.model_spec import model_spec
from mixladder.study.spec import Sampling
from mixladder.syntax.formula import parse_formula

SAMPLING = Sampling(chains=4, draws=1000, tune=300, target_accept=0.85)
WEAK = {"fixed": "normal(0, 2)", "sd": "exponential(1)", "correlation": "lkj(1)", "sigma": "exponential(1)"}
PRIORS = {"t": "normal(1, 0.3)", "sd": "gamma(2, 3)", "correlation": "lkj(2)", "sigma": "student_t(4, 1, 2)"}
SITES = ["Southampton", "Portugal", "Kassel", "Tsinghua", "UCSB"]
CASES = {
    "alcohol_E": ("alcohol1_pp", WEAK, None),
    "jsp_m2": ("jsp_scores", WEAK | {"sigma": "half_cauchy(0.8)"}, None),
    "penguin": (
        "Data_Sum_HPP_Multi_Site_Share",
        WEAK | {"Intercept": "normal(40, 20)", "stress": "normal(0, 5)"},
        None,
    ),
    "epil_poisson": ("epil", WEAK, "poisson"),
}


def model_of(formula, frame, priors=None, family=None, **options):
    return build_model(
        build_design(parse_formula(formula), frame, model_spec(family=family, **options)), priors or {}
    )


def small_study(rows=60):
    rng = np.random.default_rng(3)
    g = np.arange(rows) % 12
    frame = pd.DataFrame(
        {"g": g, "top": g % 3, "other": rng.integers(0, 5, rows), "t": rng.uniform(0, 2, rows)}
    )
    eta = rng.normal(size=12)[g] + 0.5 * frame.t
    counts = rng.poisson(np.exp(eta + 1)) + 40 * (np.arange(rows) == 0)
    frame = frame.assign(x=rng.normal(size=rows), y=eta + rng.normal(size=rows), k=counts, b=(counts > 4) * 1)
    few = rng.poisson(np.exp(eta + 1)) * (rng.random(rows) > 0.3)
    return frame.assign(rating=np.digitize(frame.y, [-0.5, 0.5, 1.5]), share=expit(frame.y), few=few)


def jacobian(function, at):
    return np.array([(function(at + step) - function(at - step)) / 2e-6 for step in 1e-6 * np.eye(len(at))])


@cache
def reference_run(name):
    stem, priors, family = CASES[name]
    frame = read(stem)
    frame = frame[frame.Site.isin(SITES)] if name == "penguin" else frame
    formula = reference("posteriors")[name]["formula"].replace("0 + Intercept", "1")
    return run_sampler(model_of(formula, frame, priors, family), SAMPLING, np.random.default_rng(1))


def brms_name(name):
    """As brms spells one of our parameters."""
    name = name.replace("(Intercept)", "Intercept")
    if " | " not in name:
        return name if name == "sigma" else f"b_{name}"
    kind, _, inside = name.removesuffix(")").partition("(")
    terms, group = inside.split(" | ")
    return f"{kind}_{group}__{terms.replace(', ', '__')}"


def assert_matches_reference(name, means, sds):
    """`means` and `sds` are by our names."""
    expected = {row["variable"]: row for row in reference("posteriors")[name]["parameters"]}
    assert {brms_name(each) for each in means.index} == set(expected)
    for each in means.index:
        theirs = expected[brms_name(each)]
        assert abs(means[each] - theirs["mean"]) < 0.1 * theirs["sd"], each
        assert abs(sds[each] / theirs["sd"] - 1) < 0.1, each
