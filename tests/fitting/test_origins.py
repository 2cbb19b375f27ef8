"""A model that holds every lower power of a predictor is the same model from any origin."""

import dense
import numpy as np
import pandas as pd
import pytest
from datasets import read
from numpy.polynomial import Polynomial
from scipy import special

from mixladder import fit, load
from mixladder.fitting.profiles import CoefficientProfile, variance_intervals
from mixladder.fitting.storage import StoredModel, write_model

pytestmark = pytest.mark.filterwarnings("error")

QUADRATIC = "Reaction ~ t + I(t^2) + (t | Subject)"
FAR = [2015, 20240101]


def sleep(origin):
    frame = read("sleepstudy")
    return frame.assign(t=frame.Days + origin)


@pytest.mark.parametrize("origin", [0, *FAR])
def test_a_quadratic_in_years_or_dates_gives_the_mean_and_its_error(origin):
    result, t = fit(QUADRATIC, sleep(origin)), origin + 4.0
    new = pd.DataFrame({"t": [t]})
    for found in result.test([1, t, t * t]), result.centred.test(result.centred.fixed_matrix(new)):
        assert list(found.iloc[0, :3]) == pytest.approx([290.578, 8.808, 19.09], abs=5e-3)
    assert result.predict(new)[0] == pytest.approx(290.578, abs=1e-3)


@pytest.mark.parametrize("origin", FAR)
def test_its_estimates_are_reported_from_zero(origin):
    near, far = fit(QUADRATIC, sleep(0)), fit(QUADRATIC, sleep(origin))
    back = np.array([[1, -origin], [0, 1]])
    np.testing.assert_allclose(far.coefficients, Polynomial(near.coefficients)(Polynomial([-origin, 1])).coef)
    np.testing.assert_allclose(far.uncentring @ far.centred.coefficients, far.coefficients)
    np.testing.assert_allclose(
        far.random_covariances[0], back @ near.random_covariances[0] @ back.T, rtol=1e-4
    )
    np.testing.assert_allclose(far.conditional[0][0], near.conditional[0][0] @ back.T, rtol=1e-4)
    np.testing.assert_allclose(far.fixed.iloc[-1], near.fixed.iloc[-1], rtol=1e-5)
    np.testing.assert_allclose(
        far.joint_test(np.eye(3)[1:]).statistic, near.joint_test(np.eye(3)[1:]).statistic, rtol=1e-5
    )
    np.testing.assert_allclose(variance_intervals(far)[[1, 3]], variance_intervals(near)[[1, 3]], rtol=1e-3)
    np.testing.assert_allclose(
        CoefficientProfile(far, [0, 0, 1]).interval(),
        CoefficientProfile(near, [0, 0, 1]).interval(),
        rtol=1e-4,
    )


def study(origin):
    frame, rng = dense.random_study(2, pupils=90), np.random.default_rng(2)
    eta = (frame.y - frame.y.mean()) / 2
    return frame.assign(
        t=np.round(frame.t * 64) / 64 + origin,  # exact at any of these origins
        age=np.round(frame.t * 64) / 64 + origin + 7,
        late=np.where((frame.x > 0) & (frame.arm != "c"), "yes", "no"),
        k=rng.poisson(np.exp(eta)) * rng.binomial(1, 0.7, len(frame)),
        grade=rng.binomial(3, special.expit(eta)),
    )


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ t + I(t^2) + I(t^3) + (t | room)", {}),
        ("y ~ I(t * t) + t + x:t + x + (1 | pupil)", {"degrees_of_freedom": "kenward_roger"}),
        ("y ~ arm * poly(t, 2, raw = TRUE) + (1 | pupil)", {"variance_by": "arm"}),
        ("y ~ 0 + arm + arm:t + (1 | pupil)", {}),
        ("y ~ I(t / 8) + I(0.01 * t^2) + I((t / 10)^3) + (1 | pupil)", {}),
        ("y ~ arm / t + (1 | pupil)", {}),
        ("y ~ poly(t, 2) + (t | room)", {}),
        ("y ~ arm * late * t + (1 | pupil)", {}),
        ("y ~ age + t + I(t^2) + (1 | pupil)", {}),
        ("y ~ t + (1 | pupil)", {"dispersion": "~ t + I(t^2)"}),
        ("k ~ t + I(t^2) + (1 | room)", {"family": "poisson", "hurdle": "~ t"}),
        ("grade ~ arm * late + t + I(t^2) + (1 | pupil)", {"family": "ordinal"}),
    ],
)
def test_nothing_that_a_model_implies_depends_on_the_origin(formula, options, tmp_path):
    near, far = (fit(formula, study(origin), **options) for origin in (0, 20240101))
    assert far.from_middle and far.usable and far.terms == near.terms
    assert far.loglik == pytest.approx(near.loglik, abs=1e-5)
    assert far.fixed_variance == pytest.approx(near.fixed_variance, rel=1e-4)
    assert far.groupings[0].mean_variance == pytest.approx(near.groupings[0].mean_variance, rel=1e-3)
    np.testing.assert_allclose(far.residuals, near.residuals, atol=1e-3)
    write_model(tmp_path / "fit.json", StoredModel(name="far", method="ml", ml=far))
    rows = [study(origin).head(40).assign(late="yes") for origin in (0, 20240101)]
    expected = near.predict(rows[0], random=False)
    np.testing.assert_allclose(load(tmp_path).predict(rows[1], random=False), expected, atol=1e-3)
    np.testing.assert_array_equal(np.isnan(far.fixed_matrix(rows[1])), np.isnan(near.fixed_matrix(rows[0])))
    differences = [
        each.test(np.diff(each.fixed_matrix(new), axis=0)).iloc[:, :3]
        for each, new in zip((near, far.centred), rows, strict=True)
    ]
    np.testing.assert_allclose(*differences, rtol=2e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ arm * late * t + (t | room)", {}),
        ("y ~ age + t + I(t^2) + (1 | pupil)", {}),
        ("y ~ I(t / 8) + I(0.01 * t^2) + (I(2 * t) | room)", {}),
        ("y ~ t + age + I(age^2) + (1 | pupil)", {}),
        ("grade ~ arm * late + t + I(t^2) + (1 | pupil)", {"family": "ordinal"}),
    ],
)
def test_the_reported_coefficients_and_columns_belong_together(formula, options):
    result = fit(formula, study(5000), **options)
    design = result.design
    assert result.from_middle
    np.testing.assert_allclose(design.x @ result.coefficients, result.linear_predictor, atol=1e-5)
    effects = (design.groupings[0].z * result.conditional[0][0][design.groupings[0].codes]).sum(axis=1)
    given = result.values.given({"mean": design.x @ result.coefficients + effects})
    np.testing.assert_allclose(design.family.mean(given) + design.family.ordered, result.predict(), atol=1e-5)
    full = design.encoding.evaluated(design.formula.fixed, design.table).T
    np.testing.assert_allclose(result.estimable(full)[1], 0, atol=1e-5)


@pytest.mark.parametrize("fixed", ["0 + t", "I(t^2)", "t:arm + x:t", "t + t:arm"])
def test_a_model_that_depends_on_its_origin_is_left_as_written(fixed):
    frame = study(3000)
    result = fit(f"y ~ {fixed}", frame)
    columns = {"0 + t": [frame.t], "I(t^2)": [frame.t**0, frame.t**2]}.get(
        fixed,
        [frame.t**0, *(frame.t * (frame.arm == arm) for arm in "abc"), *[frame.t * frame.x] * ("x" in fixed)],
    )
    x = np.column_stack(columns)
    np.testing.assert_allclose(result.predict(), x @ np.linalg.lstsq(x, frame.y)[0], atol=1e-6)


def test_independent_slopes_keep_their_origin_while_the_fixed_part_moves():
    result = fit("Reaction ~ t + I(t^2) + (t || Subject)", frame := sleep(2015), "ml")
    expected = fit("Reaction ~ Days + I(Days^2) + (t || Subject)", frame, "ml")
    assert result.from_middle and result.loglik == pytest.approx(expected.loglik, abs=1e-6)
    np.testing.assert_allclose(result.random_covariances, expected.random_covariances, rtol=1e-3, atol=1e-6)


def test_a_refit_keeps_the_origin_so_that_coefficients_compare():
    whole = fit(QUADRATIC, frame := sleep(20240101)).centred
    early, expected = whole.refit(frame.query("Days < 6")), fit(QUADRATIC, sleep(0).query("Days < 6"))
    np.testing.assert_allclose(whole.design.x @ early.coefficients, expected.predict(sleep(0), random=False))
