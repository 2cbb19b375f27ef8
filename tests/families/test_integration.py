"""The integrals against sums over fine grids, and their gradients against differences."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from mixladder import MixladderError, fit
from mixladder.engines.integrated import Predictor, Problem, Values, solve
from mixladder.engines.integrated.likelihood import Likelihood, Parametrisation
from mixladder.model.design import build_design
from mixladder.study.model_spec import model_spec
from mixladder.syntax.formula import parse_formula

GRID = np.linspace(-7, 7, 141)
LOG_WEIGHTS = special.log_softmax(-(GRID**2) / 2)


def study(rows=240, seed=0):
    """Pupils of three rows in classes in schools, crossed with raters."""
    rng, row = np.random.default_rng(seed), np.arange(rows)
    data = pd.DataFrame(
        {"pupil": row // 3, "class": row // 12, "school": row // 48, "rater": rng.integers(0, 6, rows)}
    )
    data["x"] = rng.normal(size=rows)
    sds = {"pupil": 1.5, "class": 0.8, "school": 0.6, "rater": 0.7}
    eta = 0.5 * data["x"] + sum(sd * rng.normal(size=rows)[data[name]] for name, sd in sds.items())
    return data.assign(
        event=(eta + rng.logistic(size=rows) > 0).astype(int),
        rating=np.digitize(eta + rng.logistic(size=rows), [-1, 0, 2]),
        count=rng.poisson(np.exp(eta / 2 + 1)) * (rng.random(rows) > 0.3),
        measure=1e5 * (eta + rng.normal(size=rows) * np.exp(0.4 * rng.normal(size=rows)[data["class"]])),
    )


def parametrised(formula, data, **options):
    design = build_design(parse_formula(formula), data, model_spec(**options))
    predictors = {
        name: Predictor(part.x, part.offset, part.groupings) for name, part in design.predictors.items()
    }
    response = design.response
    return Parametrisation(Problem(design.family, design.y, predictors, 1.0, response.below, response.above))


def loglik(model, points, coefficients, sds):
    values = Values(coefficients, {part: [np.array([[sd**2]]) for sd in own] for part, own in sds.items()})
    return -Likelihood(model, points).evaluate(model.parameters(values)).deviance / 2


def by_pupil(data, eta, sd):
    """The log integral of each pupil's yes/no outcomes, for each of the leading axes of eta."""
    rows = special.log_expit((2 * data["event"].to_numpy() - 1)[:, None] * (eta[..., None] + sd * GRID))
    return special.logsumexp(
        rows.reshape(*eta.shape[:-1], -1, 3, len(GRID)).sum(axis=-2) + LOG_WEIGHTS, axis=-1
    )


@pytest.mark.parametrize("points", [1, 3, 11])
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("event ~ x + (x | class)", {"link": "probit"}),
        ("event ~ x + (1 | pupil) + (1 | class) + (1 | school)", {}),
        ("rating ~ x + (1 | pupil) + (x | class)", {"family": "ordinal"}),
        ("count ~ x + (1 | class)", {"family": "negative_binomial", "zero_inflation": "~ x + (1 | class)"}),
        ("measure ~ x + (1 | pupil)", {"dispersion": "~ x + (1 | class)", "censored": {"below": -1e5}}),
        ("rating ~ x + (1 | pupil) + (x | rater)", {"family": "ordinal"}),
        ("count ~ x + (1 | pupil) + (1 | rater)", {"family": "poisson", "hurdle": "~ (1 | rater)"}),
    ],
)
def test_the_gradient_is_that_of_the_deviance(formula, options, points):
    model = parametrised(formula, study(96), **options)
    # With crossed groupings it is only as exact as the quadrature.
    likelihood = Likelihood(model, points * (3 if model.crossed and points > 1 else 1))
    start, rng = model.start(), np.random.default_rng(1)
    place, direction = start + rng.uniform(0, 0.1, len(start)), rng.normal(size=len(start))
    slope = likelihood.evaluate(place).gradient @ direction
    above, below = (likelihood.evaluate(place + step * direction).deviance for step in (1e-5, -1e-5))
    assert slope == pytest.approx((above - below) / 2e-5, rel=1e-3 if model.crossed else 1e-5)


def test_nested_quadrature_gives_the_integral():
    data = study()
    pupils = by_pupil(data, 0.2 + 0.5 * data["x"].to_numpy() + 1.2 * GRID[:, None], 2.5)
    expected = special.logsumexp(
        pupils.reshape(len(GRID), -1, 4).sum(axis=2) + LOG_WEIGHTS[:, None], axis=0
    ).sum()
    model = parametrised("event ~ x + (1 | pupil) + (1 | class)", data)
    assert loglik(model, 31, {"mean": [0.2, 0.5]}, {"mean": [2.5, 1.2]}) == pytest.approx(expected, abs=1e-4)


def test_crossed_groupings_get_laplace_s_approximation_to_the_small_groups_integral():
    data = study()

    def height(b):
        return (
            by_pupil(data, 0.2 + 0.5 * data["x"].to_numpy() + 0.8 * b[data["rater"]], 2.5).sum() - b @ b / 2
        )

    mode, steps = optimize.minimize(lambda b: -height(b), np.zeros(6)).x, 1e-3 * np.eye(6)
    curvature = [
        [
            height(mode + a - b) + height(mode - a + b) - height(mode + a + b) - height(mode - a - b)
            for a in steps
        ]
        for b in steps
    ]
    expected = height(mode) - np.linalg.slogdet(np.array(curvature) / 4e-6)[1] / 2
    model = parametrised("event ~ x + (1 | pupil) + (1 | rater)", data)
    assert loglik(model, 31, {"mean": [0.2, 0.5]}, {"mean": [2.5, 0.8]}) == pytest.approx(expected, abs=1e-3)


def test_a_location_scale_model_s_default_fit_has_the_exact_likelihood():
    data = study().assign(measure=lambda table: table["measure"] / 1e5)
    result = fit("measure ~ x + (1 | class)", data, dispersion="~ 1 + (1 | class)")
    part, fine = result.parts["dispersion"], np.linspace(-6, 6, 201)
    means = (
        result.linear_predictor[:, None, None] + np.sqrt(result.random_covariances[0][0, 0]) * fine[:, None]
    )
    sds = np.exp(part.coefficients[0] + np.sqrt(part.random_covariances[0][0, 0]) * GRID[::2])
    rows = stats.norm.logpdf(data["measure"].to_numpy()[:, None, None], means, sds)
    weights = special.log_softmax(-(fine[:, None] ** 2 + GRID[::2] ** 2) / 2, axis=None)
    expected = special.logsumexp(
        rows.reshape(-1, 12, *weights.shape).sum(axis=1) + weights, axis=(1, 2)
    ).sum()
    assert result.loglik == pytest.approx(expected, abs=0.01)


def test_laplace_s_approximation_keeps_the_curvature_of_rows_where_it_is_negative():
    data, coefficients = study(48), {"mean": [0.3, 0.1], "zero": [-0.5]}
    y, eta = data["count"].to_numpy(), 0.3 + 0.1 * data["x"].to_numpy()

    def rows(u):
        shift = 0.9 * u[:16][data["pupil"]] + 0.5 * u[16:][data["rater"]]
        usual = stats.poisson.logpmf(y, np.exp(eta + shift))
        return np.logaddexp(np.where(y == 0, -0.5, -np.inf), usual) + special.log_expit(0.5)

    def height(u):
        return rows(u).sum() - u @ u / 2

    mode, steps = optimize.minimize(lambda u: -height(u), np.zeros(22), tol=1e-9).x, 1e-3 * np.eye(22)
    assert (rows(mode + 0.01) + rows(mode - 0.01) > 2 * rows(mode)).any()
    curvature = [
        [
            height(mode + a - b) + height(mode - a + b) - height(mode + a + b) - height(mode - a - b)
            for a in steps
        ]
        for b in steps
    ]
    expected = height(mode) - np.linalg.slogdet(np.array(curvature) / 4e-6)[1] / 2
    model = parametrised(
        "count ~ x + (1 | pupil) + (1 | rater)", data, family="poisson", zero_inflation="~ 1"
    )
    assert loglik(model, 1, coefficients, {"mean": [0.9, 0.5]}) == pytest.approx(expected, abs=1e-4)


def test_the_units_of_a_measure_do_not_matter():
    data, options = (
        study(),
        {"dispersion": "~ (1 | school)", "censored": {"below": 0}, "quadrature_points": 1},
    )
    large, small = (
        fit("measure ~ x + (1 | pupil)", data.assign(measure=data["measure"] * unit), **options)
        for unit in (1e3, 1e-11)
    )
    np.testing.assert_allclose(
        large.fixed[["estimate", "se"]], 1e14 * small.fixed[["estimate", "se"]], rtol=1e-3
    )


def test_more_points_than_can_be_afforded_are_refused():
    with pytest.raises(MixladderError, match="too many for a model with so many random effects"):
        fit("event ~ x + (x + I(x^2) + I(x^3) | class)", study(), quadrature_points=60)


def test_extra_zeros_in_pairs_of_rows_get_the_exact_likelihood_where_laplace_s_has_spikes():
    rng, pair = np.random.default_rng(20), np.arange(240) // 2
    y = rng.poisson(np.exp(0.5 + 1.5 * rng.normal(size=120)[pair])) * (rng.random(240) > 0.4)
    result = fit(
        "y ~ 1 + (1 | pair)", pd.DataFrame({"y": y, "pair": pair}), family="poisson", zero_inflation="~ 1"
    )
    fine = np.linspace(-7, 7, 1401)

    def deviance(values):
        usual = stats.poisson.logpmf(y[:, None], np.exp(values[0] + values[1] * fine))
        rows = np.logaddexp(np.where(y[:, None] == 0, values[2], -np.inf), usual) + special.log_expit(
            -values[2]
        )
        return (
            -2 * special.logsumexp(rows[::2] + rows[1::2] + special.log_softmax(-(fine**2) / 2), axis=1).sum()
        )

    exact = optimize.minimize(deviance, [0.5, 1.5, -0.4], tol=1e-3)
    assert result.status == "converged"
    assert result.deviance == pytest.approx(exact.fun, abs=0.02)
    assert result.coefficients[0] == pytest.approx(exact.x[0], abs=0.05 * result.fixed["se"].iloc[0])


def test_the_error_of_a_variance_is_the_balanced_design_s():
    estimate = solve(parametrised("measure ~ 1 + (1 | class)", study(), dispersion="~ 1").problem)
    within, between = (
        np.exp(2 * estimate.coefficients["dispersion"][0]),
        estimate.covariances["mean"][0][0, 0],
    )
    expected = 2 / 12**2 * ((within + 12 * between) ** 2 / 20 + within**2 / (20 * 11))
    assert np.square(estimate.covariance_errors["mean"][0]).sum() == pytest.approx(expected, rel=1e-3)
