import dense
import numpy as np
import pandas as pd
import pytest
from datasets import read
from numpy.testing import assert_allclose
from scipy import stats

import mixladder
from mixladder.errors import MixladderError
from mixladder.inference.bootstrap import resampling
from mixladder.inference.bootstrap.api import bootstrap, bootstrap_test
from mixladder.inference.bootstrap.percentiles import ratio_test
from mixladder.inference.bootstrap.refits import refitter
from mixladder.inference.comparison.explained import icc, r_squared

SLOPES = "Reaction ~ Days + (Days | Subject)"


@pytest.mark.parametrize("method", ["ml", "reml"])
@pytest.mark.parametrize("random", dense.RANDOM_PARTS[:7])
def test_quick_refits_reach_the_optimum_of_a_full_fit(random, method):
    formula, data = f"y ~ t + offset(x) + {random}", dense.random_study(5, pupils=30)
    fit = mixladder.fit(formula, data, method)
    refit = refitter(fit)
    for y in resampling.simulations(fit, range(12), 1, ()):
        quick, full = refit(y), mixladder.fit(formula, data.assign(y=y), method)
        assert quick.loglik == pytest.approx(full.loglik, abs=1e-6)
        assert_allclose(quick.coefficients, full.coefficients, atol=1e-3)
        assert_allclose(quick.random_covariances[0], full.random_covariances[0], atol=1e-3)


def test_a_balanced_design_gives_the_known_sampling_distributions():
    fit = mixladder.fit("Reaction ~ 1 + (1 | Subject)", read("sleepstudy"))
    draws = bootstrap(fit, 1500).draws.sort_index(axis=1)
    sigma, mean = draws["sd", "Residual", "", ""], draws["fixed", "", "(Intercept)", ""]
    outcomes = np.reshape(list(resampling.simulations(fit, range(1, 1501), 1, ())), (-1, 18, 10))
    assert_allclose(sigma**2, outcomes.var(axis=2, ddof=1).mean(axis=1), rtol=1e-5)
    assert_allclose(mean, outcomes.mean(axis=(1, 2)))
    assert sigma.std() == pytest.approx(fit.sigma * stats.chi(162).std() / 162**0.5, rel=0.06)
    assert stats.kstest(mean, stats.norm(*fit.fixed.iloc[0][["estimate", "se"]]).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("formula", "stem", "options"),
    [
        (SLOPES, "sleepstudy", {}),
        ("Reaction ~ Days + (1 | Subject)", "sleepstudy", {"residuals": "ar1", "time": "Days"}),
        ("log(y + 1) ~ trt + (1 | subject)", "epil", {"variance_by": "period"}),
        ("y ~ trt + (1 | subject)", "epil", {"family": "negative_binomial"}),
        ("cbind(incidence, size - incidence) ~ period + (1 | herd)", "cbpp", {}),
    ],
)
def test_the_usual_quantities_equal_those_of_whole_refits(formula, stem, options):
    def everything(fit):
        size = [fit.dispersion] * (fit.family == "negative_binomial")
        return [
            *fit.coefficients,
            *fit.variance_components["sd_or_correlation"],
            *size,
            *icc(fit),
            *r_squared(fit),
        ]

    fit = mixladder.fit(formula, read(stem), **options)
    usual, own = bootstrap(fit, 5), bootstrap(fit, 5, statistic=everything)
    assert usual.intervals["replicates"].min() == 5
    assert_allclose(usual.draws, own.draws, rtol=1e-4, atol=1e-4)
    assert_allclose(usual.intervals["estimate"], everything(fit))


def test_replicates_do_not_depend_on_their_batch():
    fit = mixladder.fit(SLOPES, read("sleepstudy"))
    whole = resampling.draw_quantities(fit, range(30), 4)
    parts = [resampling.draw_quantities(fit, part, 4) for part in (range(1), range(1, 8), range(8, 30))]
    assert np.array_equal(whole, pd.concat(parts))
    assert not np.array_equal(whole, resampling.draw_quantities(fit, range(30), 5))


def test_failed_refits_are_counted_and_left_out():
    data = pd.DataFrame({"x": np.repeat([0, 1], 6), "y": [1, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0]})
    result = bootstrap(mixladder.fit("y ~ x", data), 40)
    assert 15 < result.intervals["replicates"].max() < 35  # a third of the outcomes are separated
    assert result.draws.abs().max(axis=None) < 10


def test_the_test_of_a_cluster_effect_agrees_with_the_exact_f_test():
    random, group = np.random.default_rng(3), np.repeat(np.arange(8), 5)
    data = pd.DataFrame({"g": group, "y": random.normal(size=40) + random.normal(0, 1.0, 8)[group]})
    exact = stats.f_oneway(*data.y.to_numpy().reshape(8, 5)).pvalue
    found = bootstrap_test(mixladder.fit("y ~ 1", data), mixladder.fit("y ~ 1 + (1 | g)", data), 1000)
    assert 0.005 < exact < 0.3
    assert (found.failed, found.p) == (0, pytest.approx(exact, abs=3 * found.p_error))


def test_p_counts_the_data_and_is_one_when_nothing_is_gained():
    assert ratio_test(9.0, np.array([0, 1, 10, np.nan]))[1::2] == (0.5, 3)
    assert ratio_test(1e-9, np.array([-1e-9, 0, 2.0])).p == 1


def test_bad_requests_are_refused():
    data = read("sleepstudy")
    small, large = mixladder.fit("Reaction ~ Days + (1 | Subject)", data), mixladder.fit(SLOPES, data)
    for pair in (large, small), (small, mixladder.fit(SLOPES, data[1:])):
        with pytest.raises(MixladderError, match="special case"):
            bootstrap_test(*pair)
    with pytest.raises(MixladderError, match="whole number"):
        bootstrap(small, 0)


@pytest.mark.parametrize(
    ("stem", "formula", "options", "kind", "table"),
    [
        ("arthritis", "y ~ factor(trt) + time", {"family": "ordinal"}, "threshold", "thresholds"),
        ("Salamanders", "count ~ mined", {"family": "poisson", "hurdle": "~ mined"}, "zero", "other_effects"),
        ("sleepstudy", "Reaction ~ Days", {"dispersion": "~ Days"}, "dispersion", "other_effects"),
    ],
)
def test_every_part_of_a_model_has_about_the_error_that_its_likelihood_gives(
    stem, formula, options, kind, table
):
    fit = mixladder.fit(formula, read(stem), **options)
    found = bootstrap(fit, 100).intervals
    for own, expected in ((found.loc["fixed"], fit.fixed), (found.loc[kind], getattr(fit, table))):
        assert_allclose(own["estimate"], expected["estimate"])
        assert_allclose(own["se"], expected["se"], rtol=0.25)
