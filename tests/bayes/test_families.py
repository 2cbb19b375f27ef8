"""The posteriors of the further families and parts, against their likelihood fits and PyMC's own density."""

import numpy as np
import pandas as pd
import pytest
from datasets import read
from posteriors import PRIORS, jacobian, model_of, small_study
from scipy import stats

import mixladder
from mixladder import families
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.priors import log_prior
from mixladder.bayes.sampling.sampler import build_target, run_sampler
from mixladder.bayes.validation.densities import densities, subject_units
from mixladder.study.spec import Sampling

BRIEF = Sampling(chains=1, draws=300, tune=150, target_accept=0.85)
SIMULATED = {
    "ordinal": {"family": "ordinal", "link": "probit"},
    "gamma": {"family": "gamma"},
    "beta": {"family": "beta"},
    "beta_binomial": {"family": "beta_binomial"},
    "cloglog": {"link": "cloglog"},
    "inflated": {"family": "poisson", "zero_inflation": "~ x"},
    "hurdle": {"family": "gamma", "hurdle": "~ x + (1 | id)"},
    "location_scale": {"dispersion": "~ x + (1 | id)"},
    "censored": {"censored": {"below": 0}},
}
TRIAL = {"residuals": "unstructured", "variance_by": "treatment", "subject": "id", "time": "month"}


def simulated(kind, subjects=40, rows=8):
    rng, ids = np.random.default_rng(5), np.arange(subjects * rows) // rows
    x, (own, other) = rng.normal(size=len(ids)), rng.normal(0, 0.7, (2, subjects))[:, ids]
    eta = 0.3 + 0.5 * x + own
    mean, kept = (
        1 / (1 + np.exp(-eta)),
        rng.logistic(size=len(ids)) > -1 + 0.5 * x + 2 * other * (kind == "hurdle"),
    )
    y = {
        "ordinal": np.digitize(rng.normal(eta), [-1, 0, 1.2]),
        "gamma": rng.gamma(3, np.exp(eta) / 3),
        "beta": rng.beta(8 * mean, 8 * (1 - mean)),
        "beta_binomial": rng.binomial(10, rng.beta(5 * mean, 5 * (1 - mean))),
        "cloglog": rng.binomial(10, -np.expm1(-np.exp(eta - 1))),
        "inflated": rng.poisson(np.exp(eta + 1)) * kept,
        "hurdle": rng.gamma(3, np.exp(eta) / 3) * kept,
        "location_scale": rng.normal(eta, np.exp(0.3 * x + other / 1.5)),
        "censored": np.maximum(rng.normal(eta), 0),
    }[kind]
    outcome = "cbind(y, 10 - y)" if kind in ("beta_binomial", "cloglog") else "y"
    return f"{outcome} ~ x + (1 | id)", pd.DataFrame({"y": y, "x": x, "id": ids})


def assert_is_near_the_fit(posterior, fit):
    """With this much data the posterior is close to normal, about the estimates and with their errors."""
    model, values = posterior.model, posterior.values
    assert (np.abs(values.mean(axis=0) - model.estimates(fit)) < 0.75 * values.std(axis=0)).all()
    assert posterior.of_kind("fixed").mean(axis=0) == pytest.approx(
        fit.coefficients, abs=0.4 * fit.fixed["se"].max()
    )
    assert posterior.of_kind("fixed").std(axis=0) == pytest.approx(fit.fixed["se"].to_numpy(), rel=0.25)


@pytest.mark.parametrize("kind", SIMULATED)
def test_the_posterior_under_default_priors_is_near_the_likelihood_fit(kind):
    formula, frame = simulated(kind)
    run = run_sampler(model_of(formula, frame, **SIMULATED[kind]), BRIEF, np.random.default_rng(1))
    assert_is_near_the_fit(run.posterior, mixladder.fit(formula, frame, **SIMULATED[kind]))
    assert not run.convergence.divergences and run.convergence.ess_bulk > 60


class Laplace(families.Family):
    name, links = "double_exponential", families.gaussian.Gaussian.links

    def log_density(self, y, given):
        return -np.absolute(y - given.eta) - np.log(2)

    def log_cdf(self, y, given):
        return stats.laplace.logcdf(y, given.eta)

    def variance(self, given):
        return np.full_like(given.eta, 2.0)

    def draw(self, given, generator):
        return generator.laplace(given.eta)

    def start(self, y, trials):
        return families.Given(y)


def test_a_family_from_outside_gives_the_posterior_of_a_grid(monkeypatch):
    monkeypatch.setattr(families, "_REGISTRY", dict(families._REGISTRY))
    families.register(Laplace)
    y, grid = np.array([3.1, 4.9, 2.2, 9.5, 3.8]), np.linspace(-5, 12, 2000)
    options = {"family": "double_exponential", "priors": {"fixed": "normal(0, 2)"}}
    draws = mixladder.sample("y ~ 1", pd.DataFrame({"y": y}), **options).posterior["(Intercept)"]
    density = stats.laplace.pdf(y[:, None], grid).prod(axis=0) * stats.norm.pdf(grid, 0, 2)
    mean = np.average(grid, weights=density)
    assert float(draws.mean()) == pytest.approx(mean, abs=0.1 * float(draws.std()))
    assert float(draws.std()) == pytest.approx(
        np.average((grid - mean) ** 2, weights=density) ** 0.5, rel=0.1
    )


@pytest.mark.parametrize("kind", ["ordinal", "beta_binomial", "hurdle", "location_scale", "censored"])
def test_the_pymc_model_has_the_samplers_priors_and_likelihood(kind):
    (formula, frame), gaps = simulated(kind, subjects=8), []
    model, named = (
        model_of(formula, frame, **SIMULATED[kind]),
        mixladder.pymc_model(formula, frame, **SIMULATED[kind]),
    )
    target, rng = build_target(model), np.random.default_rng(0)
    density = named.compile_fn(named.logp(jacobian=False), mode="FAST_COMPILE")
    for at in rng.normal(0, 0.3, (3, target.dimensions)):
        draws = target.posterior(at[None], rng)
        point = {
            f"{each.name}_log__" if each.positive else each.name: np.log(value) if each.positive else value
            for each, value in zip(model.parameters, draws.values[0], strict=True)
            if each.kind != "threshold"
        }
        if len(cuts := draws.of_kind("threshold")[0]):
            point["ordered_thresholds_ordered__"] = np.append(cuts[0], np.log(np.diff(cuts)))
        standard = [effects[0] / root[0] for effects, root in zip(draws.effects, draws.roots, strict=True)]
        point |= {
            f"standard_effects({each.name})": u for each, u in zip(model.groupings, standard, strict=True)
        }
        ours = model.design.family.log_density(
            model.design.y[:, None], draws.given(np.arange(len(frame)))
        ).sum()
        gaps.append(density(point) - ours - log_prior(draws)[0] - stats.norm.logpdf(standard).sum())
    assert np.ptp(gaps) < 1e-7


def test_default_priors_follow_the_units_of_a_positive_outcome_and_of_its_spread():
    frame = small_study().assign(size=lambda rows: np.exp(rows.y))
    for options, name in (
        ({"family": "gamma"}, "(Intercept)"),
        ({"dispersion": "~ t"}, "dispersion((Intercept))"),
    ):
        models = (
            model_of("size ~ t", frame.assign(size=frame["size"] * unit), **options) for unit in (1, 1e-6)
        )
        plain, tiny = (next(each.prior for each in model.parameters if each.name == name) for model in models)
        assert np.subtract(tiny.arguments, plain.arguments) == pytest.approx([np.log(1e-6), 0])


def test_unstructured_residuals_by_arm_have_the_dense_likelihood_and_predictive_density():
    frame = read("BtheB_long").dropna().query("id <= 40")
    model, rng, gaps = model_of("bdi ~ month", frame, PRIORS, **TRIAL), np.random.default_rng(0), []
    design, target = model.design, build_target(model)
    cells, (means, sds) = (
        model.groupings[0].z,
        np.transpose([each.prior.arguments for each in model.parameters[:2]]),
    )
    assert [len(block) for block in model.groupings[0].blocks] == [4, 4]
    assert len(set(zip(cells.argmax(axis=1), frame.treatment, frame.month, strict=True))) == 8
    for at in rng.normal(0, 0.3, (3, target.dimensions)):
        draws = Posterior(
            model, np.column_stack([means[None], target.unwhitened(at[None])[2]]), (np.empty(0),), (1,)
        )
        own = (
            cells
            @ draws.roots[0][0]
            @ draws.roots[0][0].T
            @ cells.T
            * np.equal.outer(*[frame.id.to_numpy()] * 2)
        )
        loglik = stats.multivariate_normal(design.x @ means, own + design.x * sds**2 @ design.x.T).logpdf(
            design.y
        )
        volume = np.linalg.slogdet(jacobian(lambda position: target.unwhitened(position[None])[2][0], at))[1]
        gaps.append(target.density(at)[0] - loglik - log_prior(draws)[0] - volume)
    assert np.ptp(gaps) < 0.01  # the sampler adds a millionth of the outcome's variance to each row's
    by_subject = next(densities(draws, subject_units(model, ("id",))))[3]
    assert by_subject.sum() == pytest.approx(
        stats.multivariate_normal(design.x @ means, own).logpdf(design.y), abs=0.01
    )


def test_the_posterior_of_a_model_for_repeated_measures_is_near_its_fit():
    rng, arm = np.random.default_rng(0), np.arange(160) % 2
    noise = rng.multivariate_normal(np.zeros(3), [[1, 0.6, 0.3], [0.6, 2, 0.9], [0.3, 0.9, 3]], 160)
    noise[arm == 1] *= [2, -1, 0.5]
    frame = pd.DataFrame({"y": noise.ravel(), "id": np.arange(480) // 3, "month": np.arange(480) % 3})
    frame, formula = (
        frame.assign(treatment=arm[frame.id]).sample(frac=0.9, random_state=0),
        "y ~ treatment * month",
    )
    run = run_sampler(model_of(formula, frame, **TRIAL), BRIEF, rng)
    assert_is_near_the_fit(run.posterior, mixladder.fit(formula, frame, **TRIAL))
