import dense
import numpy as np
import pandas as pd
import pytest
from datasets import read, reference
from numpy.testing import assert_allclose
from scipy import optimize, stats

import mixladder
from mixladder.inference.profile import profile_fixed_effects, profile_intervals

SLOPES, RISE = "Reaction ~ Days + (Days | Subject)", stats.chi2.ppf(0.95, 1)


def ends(fit):
    return profile_intervals(fit)[["lower", "upper"]].to_numpy()


def test_the_sleep_study_matches_lme4():
    fit = mixladder.fit(SLOPES, read("sleepstudy"), "ml")
    expected = [
        [row["2.5 %"], row["97.5 %"]] for row in reference("inference")["sleepstudy"]["profile_intervals_ml"]
    ]
    assert_allclose(ends(fit), expected[:4], rtol=1e-4)
    assert_allclose(profile_fixed_effects(fit)[["lower", "upper"]], expected[4:], rtol=1e-5)


@pytest.mark.parametrize(
    ("stem", "formula"),
    [
        ("Dyestuff2", "Yield ~ 1 + (1 | Batch)"),
        ("Pastes", "strength ~ 1 + (1 | batch / cask)"),
        ("Penicillin", "diameter ~ 1 + (1 | plate) + (1 | sample)"),
        ("cbpp", "cbind(incidence, size - incidence) ~ factor(period) + (1 | herd)"),
    ],
)
def test_boundaries_nesting_crossing_and_counts_match_lme4(stem, formula):
    options = {"quadrature_points": 1} if stem == "cbpp" else {}
    expected = reference("small_sample")[f"profile_{stem.lower()}"]
    assert_allclose(ends(mixladder.fit(formula, read(stem), "ml", **options)), expected, rtol=2e-3)


def rise(fit, covariance_of, start, bounds, held, value):
    """How far the dense deviance must rise when one of the natural parameters is held."""

    def deviance(rest):
        covariance = covariance_of(*np.insert(rest, held, value))
        return -2 * dense.loglik(fit.design.x, fit.design.y, covariance, fit.method == "reml")[0]

    others = [each for position, each in enumerate(bounds) if position != held]
    best = min(
        optimize.minimize(deviance, np.delete(each, held), bounds=others, tol=1e-11).fun for each in start
    )
    return best - fit.deviance


def assert_on_the_profile(fit, covariance_of, start, bounds):
    for held, interval in enumerate(ends(fit)):
        for value in interval:
            found = rise(fit, covariance_of, start, bounds, held, value)
            assert found < RISE if value in (0, -1, 1) else found == pytest.approx(RISE, abs=0.01)


@pytest.mark.parametrize(("seed", "method"), [(0, "ml"), (1, "reml"), (2, "ml"), (3, "reml"), (4, "reml")])
def test_each_end_is_on_the_dense_profile_or_on_a_boundary_below_it(seed, method):
    fit = mixladder.fit("y ~ t + (t | pupil)", dense.random_study(seed, pupils=14), method)

    def covariance_of(a, b, r, sigma):
        random = [[a * a, a * b * r], [a * b * r, b * b]]
        return dense.random_part(fit.design.groupings, [random]) + sigma**2 * np.eye(fit.n)

    start = [[1, 0.5, 0.7, 1.5], [1, 0.5, -0.7, 1.5]]
    assert_on_the_profile(fit, covariance_of, start, [(0, 20), (0, 20), (-1, 1), (0.1, 20)])


def test_a_residual_correlation_is_on_the_dense_profile():
    data = read("sleepstudy")[:60].assign(y=lambda d: d.Reaction / 30)
    fit = mixladder.fit("y ~ Days", data, residuals="ar1", subject="Subject", time="Days")
    days, subject = data.Days.to_numpy(), data.Subject.to_numpy()
    same, lag = subject[:, None] == subject, np.abs(days[:, None] - days)
    assert_on_the_profile(
        fit, lambda sigma, r: sigma**2 * same * r**lag, [[1.5, 0.5]], [(0.1, 20), (-0.99, 0.999)]
    )


def test_a_continuous_time_correlation_stops_at_zero_when_independence_fits_as_well():
    data = read("sleepstudy").assign(y=np.random.default_rng(2).normal(size=180))
    fit = mixladder.fit("y ~ Days", data, residuals="car1", subject="Subject", time="Days")
    assert mixladder.fit("y ~ Days", data).deviance - fit.deviance < RISE
    assert ends(fit)[1, 0] == 0
    assert 0.05 < ends(fit)[1, 1] < 0.4


def test_separate_variances_have_the_intervals_of_separate_samples():
    data = read("sleepstudy").query("Days < 3")
    found = ends(mixladder.fit("Reaction ~ factor(Days)", data, variance_by="Days"))
    ratios = found[1:] / data.groupby("Days").Reaction.std().to_numpy()[:, None]
    assert_allclose(17 * (ratios**-2 - 1 + 2 * np.log(ratios)), RISE, rtol=1e-3)


def test_intervals_follow_the_units_and_ignore_an_offset():
    data = read("sleepstudy")
    moved = data.assign(Days=(data.Days + 2000) * 1e3, Reaction=data.Reaction * 1e-4)
    expected = ends(mixladder.fit(SLOPES, data))[[1, 3]] * [[1e-7], [1e-4]]
    assert_allclose(ends(mixladder.fit(SLOPES, moved))[[1, 3]], expected, rtol=1e-4)


def test_an_end_that_cannot_be_found_is_missing_and_no_traceback():
    rows = np.arange(60)
    frame = pd.DataFrame({"id": rows // 4, "x": np.sin(rows), "y": np.isin(rows, (12, 13)).astype(int)})
    fit = mixladder.fit("y ~ x + (1 | id)", frame, quadrature_points=1)
    ends = profile_fixed_effects(fit)
    assert_allclose(ends["estimate"], fit.coefficients)
    assert not (ends["lower"] > ends["estimate"]).any() and not (ends["upper"] < ends["estimate"]).any()


@pytest.mark.parametrize("rows", [20, 20_000])
def test_a_regression_has_the_profile_interval_of_the_closed_form(rows):
    x, noise = np.random.default_rng(1).normal(size=(2, rows))
    fit = mixladder.fit("y ~ x", pd.DataFrame({"x": x, "y": x + noise}), "ml")
    margin = fit.fixed["se"] * np.sqrt(rows * np.expm1(RISE / rows))
    found = profile_fixed_effects(fit)
    assert_allclose(found["upper"] - found["estimate"], margin, rtol=1e-6)
    assert_allclose(found["estimate"] - found["lower"], margin, rtol=1e-6)
