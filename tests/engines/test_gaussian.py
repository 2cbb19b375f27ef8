import dense
import numpy as np
import pytest

from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.model.design import build_design
from mixladder.syntax.formula import parse_formula

designs = pytest.mark.parametrize("random", dense.RANDOM_PARTS)
methods = pytest.mark.parametrize("reml", [False, True])


def problem(random, seed):
    design = build_design(parse_formula(f"y ~ t * arm + x + {random}"), dense.random_study(seed))
    likelihood = GaussianLikelihood(design.shared, design.upper, design.groupings)
    theta = np.random.default_rng(seed).normal(size=likelihood.system.factors.count)
    if seed % 2:
        theta[0] = 0.0  # on a boundary
    return design, likelihood, theta


@designs
@methods
@pytest.mark.parametrize("seed", [1, 2])
def test_the_fast_likelihood_equals_the_dense_one(random, reml, seed):
    design, likelihood, theta = problem(random, seed)
    point = likelihood.objective(reml)(theta)
    relative = dense.random_part(design.groupings, likelihood.system.covariances(theta)) + np.eye(
        len(design.y)
    )
    loglik, beta, covariance = dense.loglik(
        design.x, design.y, likelihood.sigma(point, reml) ** 2 * relative, reml
    )
    assert likelihood.loglik(point, reml) == pytest.approx(loglik, abs=1e-8)
    np.testing.assert_allclose(likelihood.coefficients(point), beta, atol=1e-9)
    np.testing.assert_allclose(likelihood.covariance(point, reml), covariance, atol=1e-9)


@designs
@methods
@pytest.mark.parametrize("seed", [3, 4])
def test_the_gradient_equals_the_numerical_one(random, reml, seed):
    _, likelihood, theta = problem(random, seed)
    objective = likelihood.objective(reml)
    steps = 1e-5 * np.eye(len(theta))
    numerical = [
        (objective(theta + step).deviance - objective(theta - step).deviance) / 2e-5 for step in steps
    ]
    np.testing.assert_allclose(objective(theta).gradient, numerical, atol=1e-5)


@designs
def test_another_outcome_gives_what_a_new_model_of_it_does(random):
    design, likelihood, theta = problem(random, 6)
    y = np.random.default_rng(0).normal(5, 2, len(design.y))
    twin = likelihood.with_outcome(y)
    point = twin.objective(True)(theta)
    relative = dense.random_part(design.groupings, twin.system.covariances(theta)) + np.eye(len(y))
    loglik, beta, _ = dense.loglik(design.x, y, twin.sigma(point, True) ** 2 * relative, True)
    assert twin.loglik(point, True) == pytest.approx(loglik, abs=1e-8)
    np.testing.assert_allclose(twin.coefficients(point), beta, atol=1e-9)
