"""The densities against dense algebra and numerical integration."""

import numpy as np
import pytest
from posteriors import PRIORS, jacobian, model_of, small_study
from scipy import linalg, stats
from scipy.special import logsumexp

from mixladder.bayes.posterior import Posterior
from mixladder.bayes.priors import draw_prior, log_prior, with_new_groups
from mixladder.bayes.sampling.sampler import build_target
from mixladder.bayes.validation import densities

RANDOM_PARTS = ["", "+ (t + x | g)", "+ (t || g) + (t | top)", "+ (t | g) + (x | other) + (1 | top)"]
OUTCOMES = {
    "binary": ("b", {}),
    "probit": ("cbind(k, top + 1)", {"link": "probit"}),
    "poisson": ("k", {"family": "poisson"}),
    "negative_binomial": ("k", {"family": "negative_binomial"}),
    "ordinal": ("rating", {"family": "ordinal"}),
    "gamma": ("exp(y)", {"family": "gamma"}),
    "beta": ("share", {"family": "beta"}),
    "beta_binomial": ("cbind(k, top + 1)", {"family": "beta_binomial"}),
    "censored": ("y", {"censored": {"below": 0}}),
    "inflated": ("few", {"family": "poisson", "zero_inflation": "~ x + (1 | g)"}),
    "hurdle": ("few", {"family": "negative_binomial", "hurdle": "~ (1 | g)"}),
    "location_scale": ("y", {"dispersion": "~ t + (1 | g)"}),
}


def model_for(kind, right, priors=PRIORS):
    outcome, options = OUTCOMES[kind]
    return model_of(f"{outcome} ~ {right}", small_study(), priors, **options)


def dense_parts(draws, draw):
    """Z, and the covariance of all effects."""
    groupings = draws.model.groupings
    z = [(np.eye(g.count)[g.codes][:, :, None] * g.z[:, None]).reshape(len(g.z), -1) for g in groupings]
    blocks = [
        np.kron(np.eye(g.count), r[draw] @ r[draw].T) for g, r in zip(groupings, draws.roots, strict=True)
    ]
    rows = len(draws.model.design.y)
    return np.hstack([np.empty((rows, 0)), *z]), linalg.block_diag(np.empty((0, 0)), *blocks)


def row_covariance(draws, draw):
    z, covariance = dense_parts(draws, draw)
    return z @ covariance @ z.T + draws.table["sigma"][draw] ** 2 * np.eye(len(z))


def assert_has_its_gradient(model):
    target = build_target(model, np.arange(60) % 7 > 0)
    at = np.random.default_rng(0).normal(0, 0.3, target.dimensions)
    expected = jacobian(lambda position: target.density(position)[0], at)
    assert target.density(at)[1] == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("random", RANDOM_PARTS)
@pytest.mark.parametrize(
    ("outcome", "family"), [("y", None), ("k", "negative_binomial"), ("rating", "ordinal")]
)
def test_the_gradient_is_that_of_the_density(random, outcome, family):
    assert_has_its_gradient(
        model_of(f"{outcome} ~ t + x {random}", small_study(), PRIORS | {"x": "cauchy(0, 1)"}, family)
    )


@pytest.mark.parametrize("random", RANDOM_PARTS)
def test_the_collapsed_density_is_the_dense_marginal_likelihood_times_the_stated_priors(random):
    model, kept = model_of(f"y ~ t + x {random}", small_study(), PRIORS), np.arange(60) % 7 > 0
    design, target, rng, gaps = model.design, build_target(model, kept), np.random.default_rng(1), []
    means, sds = np.transpose([each.prior.arguments for each in model.parameters[:3]])
    for at in rng.normal(0, 0.5, (3, target.dimensions)):
        draws = Posterior(model, np.column_stack([means[None], target.unwhitened(at[None])[2]]))
        covariance = (row_covariance(draws, 0) + design.x * sds**2 @ design.x.T)[kept][:, kept]
        loglik = stats.multivariate_normal((design.x @ means)[kept], covariance).logpdf(design.y[kept])
        volume = np.linalg.slogdet(jacobian(lambda position: target.unwhitened(position[None])[2][0], at))[1]
        gaps.append(target.density(at)[0] - loglik - log_prior(draws)[0] - volume)
    assert np.ptp(gaps) < 1e-6


@pytest.mark.parametrize("kind", OUTCOMES)
def test_the_latent_density_is_the_joint_density_of_the_counted_rows_after_a_change_of_variables(kind):
    model, rows = model_for(kind, "t + offset(x / 9) + (t | g) + (1 | other)"), np.arange(60) % 7 > 0
    assert_has_its_gradient(model)
    design, target, rng, gaps = model.design, build_target(model, rows), np.random.default_rng(1), []

    def flat(position):
        draws = target.posterior(position[None].copy(), rng)
        return np.concatenate([draws.values[0], *(each.ravel() for each in draws.effects)])

    for at in rng.normal(0, 0.4, (3, target.dimensions)):
        draws = target.posterior(at[None].copy(), rng)
        joint = design.family.log_density(design.y[rows, None], draws.given(np.flatnonzero(rows))).sum()
        joint += stats.multivariate_normal(cov=dense_parts(draws, 0)[1]).logpdf(
            flat(at)[len(model.parameters) :]
        )
        gaps.append(
            target.density(at)[0] - joint - log_prior(draws)[0] - np.linalg.slogdet(jacobian(flat, at))[1]
        )
    assert np.ptp(gaps) < 1e-5


@pytest.mark.parametrize("random", RANDOM_PARTS[1:])
def test_effects_are_drawn_from_their_exact_joint_distribution(random):
    model = model_of(f"y ~ t + x {random}", small_study(), PRIORS)
    design, target, rng, count = model.design, build_target(model), np.random.default_rng(1), 4000
    draws = target.posterior(np.tile(rng.normal(0, 0.5, target.dimensions), (count, 1)), rng)
    (z, covariance), sigma = dense_parts(draws, 0), draws.table["sigma"][0]
    means, sds = np.transpose([each.prior.arguments for each in model.parameters[:3]])
    columns = np.hstack([design.x, z])
    precision = columns.T @ columns / sigma**2 + linalg.block_diag(
        np.diag(sds**-2), np.linalg.inv(covariance)
    )
    mean = np.linalg.solve(
        precision, columns.T @ design.y / sigma**2 + np.pad(means / sds**2, (0, z.shape[1]))
    )
    drawn = np.hstack([draws.of_kind("fixed"), *(each.reshape(count, -1) for each in draws.effects)])
    white = (drawn - mean) @ np.linalg.cholesky(precision)
    assert np.abs(white.mean(axis=0)).max() < 4.5 / count**0.5
    assert np.abs(np.cov(white.T) - np.eye(len(mean))).max() < 6 / count**0.5


def gathered(draws, units):
    parts = list(densities.densities(draws, units))
    rows, by_row, _, by_unit = (np.concatenate(each) for each in zip(*parts, strict=True))
    return by_row[rows.argsort()], by_unit


def from_prior(model, draws):
    rng = np.random.default_rng(0)
    return with_new_groups(draw_prior(model, draws, rng), rng)


def test_gaussian_predictive_densities_are_the_dense_conditionals_in_any_batches(monkeypatch):
    monkeypatch.setattr(densities, "_CELLS_AT_ONCE", 25)
    model = model_of("y ~ t + (t | g)", small_study(), PRIORS)
    design, draws = model.design, from_prior(model, 2)
    by_row, by_unit = gathered(draws, densities.row_units(model))
    covariance, residual = row_covariance(draws, 1), design.y - design.x @ draws.of_kind("fixed")[1]
    precision = np.linalg.inv(covariance)
    own = precision.diagonal()
    assert by_row[:, 1] == pytest.approx(stats.norm.logpdf(precision @ residual / own, 0, own**-0.5))
    assert by_unit[:, 1].sum() == pytest.approx(stats.multivariate_normal(cov=covariance).logpdf(residual))


@pytest.mark.parametrize("kind", OUTCOMES)
def test_other_predictive_densities_are_the_integrals_on_a_fine_grid(kind):
    """Each unit has two effects: an intercept and a slope, or an intercept in each of two predictors."""
    two_parts = "(1 | g)" in str(OUTCOMES[kind])
    model = model_for(kind, "t + (1 | g)" if two_parts else "t + (t | g)")
    usual = {
        "fixed": [0.5, 0.4],
        "sd": [1.0, 0.5],
        "threshold": [-1, 0, 1.5],
        "zero": [-1, 0.3],
        "sigma": [1.0],
    }
    left = {name: iter(each) for name, each in (usual | {"correlation": [-0.3]}).items()}
    values = np.array([[next(left[each.kind]) if each.kind in left else 0.4 for each in model.parameters]])
    draws = with_new_groups(Posterior(model, values), np.random.default_rng(0))
    by_row, by_unit = gathered(draws, densities.row_units(model))
    u = np.reshape(np.meshgrid(*[np.linspace(-8, 8, 161)] * 2), (2, -1))
    weights, effects = (
        stats.norm.logpdf(u).sum(axis=0) + 2 * np.log(0.1),
        linalg.block_diag(*(each[0] for each in draws.roots)) @ u,
    )
    for unit in range(3):
        rows = np.flatnonzero(model.groupings[0].codes == unit)
        given = draws.given(rows, without=(0, 1))
        if two_parts:
            given = given._replace(
                eta=given.eta + effects[0], **{model.parts[1]: getattr(given, model.parts[1]) + effects[1]}
            )
        else:
            given = given._replace(eta=given.eta + model.groupings[0].z[rows] @ effects)
        logs = model.design.family.log_density(model.design.y[rows, None], given)
        whole = logsumexp(weights + logs.sum(axis=0))
        assert by_unit[unit, 0] == pytest.approx(whole, abs=2e-3)
        assert by_row[rows, 0] == pytest.approx(
            whole - logsumexp(weights + logs.sum(axis=0) - logs, axis=1), abs=5e-3
        )


def test_a_new_subject_is_new_in_the_groupings_nested_in_it_too():
    model = model_of("y ~ t + (t | top) + (1 | g)", small_study(50).query("g != 4"), PRIORS)
    draws = from_prior(model, 1)
    residual = model.design.y - model.design.x @ draws.of_kind("fixed")[0]
    by_unit = gathered(draws, densities.subject_units(model, ("top",)))[1]
    assert by_unit.sum() == pytest.approx(
        stats.multivariate_normal(cov=row_covariance(draws, 0)).logpdf(residual)
    )


@pytest.mark.parametrize("options", [{}, {"censored": {"below": -99}}])
def test_a_subject_that_is_no_grouping_of_the_model_is_predicted_as_the_sum_of_its_rows(options):
    model = model_of("y ~ t", small_study(), **options)
    design, draws = model.design, from_prior(model, 1)
    logs = stats.norm.logpdf(design.y, design.x @ draws.of_kind("fixed")[0], draws.table["sigma"][0])
    by_unit = gathered(draws, densities.subject_units(model, ("g",)))[1]
    assert by_unit[:, 0] == pytest.approx(np.bincount(design.table.g, logs))
