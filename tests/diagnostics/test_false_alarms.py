import faults
import numpy as np
import pytest
from scipy import stats

import mixladder
from mixladder.diagnostics.diagnosis import diagnose
from mixladder.diagnostics.drawn import draw_given_data, quantile_residuals
from mixladder.diagnostics.replicates import simulation_check


@pytest.mark.parametrize("name", faults.TRUE)
def test_a_true_model_seldom_raises_a_concern(name):
    assert sum(bool(faults.findings(faults.TRUE[name](seed), 100 + seed)) for seed in range(5)) <= 1


@pytest.mark.parametrize("name", faults.PLANTED)
def test_a_planted_fault_is_found(name):
    study, finding = faults.PLANTED[name]
    assert all(finding in faults.findings(study(seed)) for seed in range(3))


def test_the_implied_autocorrelation_about_a_subjects_mean_is_minus_one_over_the_other_rows():
    fit = faults.counts(0)
    data = fit.design.table.assign(y=np.random.default_rng(0).normal(size=fit.n))
    lags = diagnose(mixladder.fit("y ~ 1 + (1 | id)", data), time="time").autocorrelation.lags
    assert lags["implied"].tolist() == pytest.approx([-1 / 3] * 3, abs=0.02)


@pytest.mark.parametrize("name", ["poisson", "negative binomial", "proportions"])
def test_a_quantile_lies_in_the_range_that_its_value_covers(name):
    fit = faults.TRUE[name](0)
    y, size, mean = fit.design.y, fit.dispersion, fit.predict().to_numpy()
    laws = {
        "poisson": stats.poisson(mean),
        "negative binomial": stats.nbinom(size, size / (size + mean)),
        "proportions": stats.binom(fit.design.response.trials, mean),
    }
    quantiles = stats.norm.cdf(quantile_residuals(fit, fit.given(), np.random.default_rng(0)))
    places = (quantiles - laws[name].cdf(y - 1)) / laws[name].pmf(y)
    assert 0 < places.min() < places.max() < 1
    assert stats.kstest(places, "uniform").pvalue > 0.01


def test_drawn_effects_follow_their_distribution_given_the_data():
    fit, generator = faults.counts(0, base=-1), np.random.default_rng(0)
    draws = np.array([draw_given_data(fit, generator).effects[0][:, 0] for _ in range(200)])
    grid = np.linspace(-5, 5, 401)
    rows = stats.poisson.logpmf(fit.design.y[:, None], np.exp(fit.linear_predictor[:, None] + grid))
    density = np.exp(rows.reshape(150, 4, -1).sum(axis=1) - grid**2 / 2 / fit.random_covariances[0][0, 0])
    density /= density.sum(axis=1, keepdims=True)
    mean = density @ grid
    scores = (draws - mean) / np.sqrt(density @ grid**2 - mean**2)
    assert [scores.mean(), scores.std()] == pytest.approx([0, 1], abs=0.02)


def test_a_gaussian_models_drawn_effects_have_their_conditional_means_and_variances():
    fit, generator = faults.leaving(0, subjects=100, rho=0.5, residuals="ar1"), np.random.default_rng(0)
    draws = np.array([draw_given_data(fit, generator).effects[0] for _ in range(200)])
    [(modes, covariances)] = fit.conditional
    scores = (draws - modes) / np.sqrt(covariances.diagonal(axis1=1, axis2=2))
    assert [scores.mean(), scores.std()] == pytest.approx([0, 1], abs=0.02)


@pytest.mark.parametrize("name", faults.LEAVING)
def test_simulations_match_the_data_of_subjects_who_leave_because_of_their_past(name):
    checks = [simulation_check(faults.LEAVING[name](seed), seed=100 + seed).features for seed in range(3)]
    assert "concern" not in {verdict for each in checks for verdict in each["verdict"]}


def test_the_spreads_within_and_between_groups_are_the_usual_ones():
    fit = faults.leaving(0)
    y = fit.design.table["y"]
    means = y.groupby(fit.design.table["id"]).transform("mean")
    observed = simulation_check(fit).features.loc[["sd_within", "sd_between"], "observed"]
    assert observed.tolist() == pytest.approx([(y - means).std(ddof=0), means.std(ddof=0)])


@pytest.mark.parametrize(
    "name", ["random slopes", "unstructured", "negative binomial", "yes/no", "proportions", *faults.FAMILIES]
)
def test_a_true_model_could_have_produced_its_data(name):
    assert "concern" not in set(simulation_check(faults.TRUE[name](0)).features["verdict"])


def test_simulations_show_what_a_wrong_model_cannot_produce():
    assert simulation_check(faults.counts(0, zeros=0.3)).features.loc["zeros", "verdict"] == "concern"
    heavy = simulation_check(faults.gaussian(0, power=3)).features
    assert "concern" in set(heavy.loc[["lowest", "highest"], "verdict"])
