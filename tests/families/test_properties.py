"""What must hold of every family, with every link and wrapper. A family is tested by being in the registry."""

import pickle
import subprocess
import sys
from contextlib import suppress
from itertools import combinations_with_replacement, pairwise, product

import numpy as np
import pytest
from scipy import integrate, special, stats

from mixladder.engines.integrated.scores import Scores
from mixladder.errors import MixladderError
from mixladder.families import LINK_NAMES, Given, family_names, family_of


def every_family():
    for name, link, zeros, censored in product(
        family_names(), LINK_NAMES, (None, "zero_inflation", "hurdle"), (False, True)
    ):
        with suppress(MixladderError):
            family = family_of(name, link, censored=censored, **({zeros: "~ 1"} if zeros else {}))
            if family.link is family.links[0] or not (zeros or censored):
                yield family


FAMILIES = list(every_family())
each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.title)
THRESHOLDS = np.array([-1.2, -0.1, 0.4, 1.7])


def some_given(family, generator, rows=None):
    given = Given(
        eta=generator.uniform(-0.6, 1.0, rows),
        dispersion=generator.uniform(1.6, 2.2, rows) - 2 * family.normal,
        zero=generator.uniform(-1.5, 0.5, rows),
        trials=7.0 if family.has_trials else 1.0,
        thresholds=THRESHOLDS if family.ordered else None,
    )
    limits = (1.0, 3.0) if family.discrete else (0.3, 0.8)
    return given._replace(below=limits[0], above=limits[1]) if family.censored else given


def in_support(family, y):
    return not any(wrong.any() for wrong, _ in family.outside(np.array([y])))


def expectation(family, given, function, up_to=np.inf):
    """Sums over the values that have a mass of their own, and integrates over the rest."""

    def term(y):
        return function(y) * np.exp(family.log_density(y, given)) if in_support(family, y) else 0.0

    if family.discrete:
        most = 4 if family.ordered else 7 if family.has_trials else 200
        return sum(term(y) for y in np.arange(max(given.below, 0.0), min(most, given.above, up_to) + 1))
    atoms = [given.below, given.above] if family.censored else [0.0] * bool(family.zero_part)
    ends = np.clip([-30, -3, 0, 1, 5, 60], given.below, min(given.above, up_to))
    spread = sum(integrate.quad(term, a, b)[0] for a, b in pairwise(ends) if a < b)
    return spread + sum(term(y) for y in atoms if y <= up_to)


@each_family
def test_the_density_sums_to_one_and_to_the_distribution_function(family):
    given = some_given(family, np.random.default_rng(1))
    assert expectation(family, given, lambda y: 1.0) == pytest.approx(1, abs=1e-7)
    y = 2.0 if family.discrete else 0.6
    assert expectation(family, given, lambda y: 1.0, y) == pytest.approx(family.cdf(y, given), abs=1e-7)


@pytest.mark.parametrize("family", [f for f in FAMILIES if not f.censored], ids=lambda family: family.title)
def test_the_mean_and_variance_are_those_of_the_density(family):
    given = some_given(family, np.random.default_rng(2))
    mean = expectation(family, given, lambda y: y)
    assert family.mean(given) * given.trials == pytest.approx(mean, rel=1e-6)
    assert family.variance(given) == pytest.approx(
        expectation(family, given, lambda y: (y - mean) ** 2), rel=1e-6
    )


@each_family
def test_the_averaged_mean_is_that_over_normal_effects(family):
    given = some_given(family, np.random.default_rng(3))
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    means = family.mean(given._replace(eta=given.eta + 0.8 * nodes[:, None], zero=given.zero + 0.5 * nodes))
    expected = weights @ np.broadcast_to(means, (60, 60)) @ weights / (2 * np.pi)
    assert family.averaged_mean(given, 0.64, 0.25) == pytest.approx(expected, rel=1e-6)


@each_family
def test_derivatives_to_the_third_match_differences(family):
    generator = np.random.default_rng(4)
    given = some_given(family, generator, 60)
    inputs = family.inputs(family.draw(given, generator), given)
    names = (*family.parts, *("lower", "upper") * family.ordered)
    for order in 1, 2, 3:
        for by in combinations_with_replacement(names, order):
            with np.errstate(all="ignore"):
                [exact] = family.program(by)(inputs)
                above, below = (
                    family.program(by[:-1])(inputs | {by[-1]: inputs[by[-1]] + step})[0]
                    for step in (1e-4, -1e-4)
                )
            np.testing.assert_allclose(exact, (above - below) / 2e-4, rtol=2e-5, atol=2e-5, err_msg=str(by))


@each_family
def test_draws_follow_the_distribution_function(family):
    generator = np.random.default_rng(5)
    given = some_given(family, generator, 20_000)
    y = family.checked(family.draw(given, generator), "y")
    quantiles = generator.uniform(family.cdf_below(y, given), family.cdf(y, given))
    assert stats.kstest(quantiles, "uniform").pvalue > 1e-4


@each_family
def test_pytensor_has_the_same_density(family):
    import pytensor
    import pytensor.tensor as pt

    generator = np.random.default_rng(6)
    given = some_given(family, generator, 40)
    y = family.draw(given, generator)
    tensors = Given(*(None if field is None else pt.as_tensor(np.float64(field)) for field in given))
    with np.errstate(all="ignore"):
        found = pytensor.function([], family.tensor_log_density(y, tensors), mode=pytensor.Mode("py", None))()
    np.testing.assert_allclose(found, family.log_density(y, given), rtol=1e-9, atol=1e-9)


def test_densities_are_scipy_s():
    given, p, mean, k = Given(0.4, 1.1, trials=9.0), special.expit(0.4), np.exp(0.4), np.exp(1.1)
    expected = {
        "gaussian": (0.3, stats.norm(0.4, k).logpdf),
        "binomial": (3.0, stats.binom(9, p).logpmf),
        "beta_binomial": (3.0, stats.betabinom(9, p * k, (1 - p) * k).logpmf),
        "poisson": (3.0, stats.poisson(mean).logpmf),
        "negative_binomial": (30.0, stats.nbinom(k, k / (k + mean)).logpmf),
        "gamma": (0.3, stats.gamma(k, scale=mean / k).logpdf),
        "beta": (0.3, stats.beta(p * k, (1 - p) * k).logpdf),
    }
    for name, (y, density) in expected.items():
        assert family_of(name).log_density(y, given) == pytest.approx(density(y), rel=1e-11)


@pytest.mark.parametrize("name", [name for name in family_names() if family_of(name).limit])
def test_a_vast_dispersion_gives_the_limit_without_rounding_error(name):
    family, given, y = family_of(name), Given(0.4, np.log(1e12), trials=9.0), np.arange(10.0)
    np.testing.assert_allclose(
        family.log_density(y, given), family_of(family.limit).log_density(y, given), atol=1e-9
    )
    np.testing.assert_allclose(family.score(y, given, "dispersion"), 0, atol=1e-9)


def test_a_hurdle_draws_counts_when_nearly_all_of_the_base_is_zero():
    given = Given(np.full(1000, -25.0), zero=-50.0)
    assert (family_of("poisson", hurdle="~ 1").draw(given, np.random.default_rng(7)) == 1).all()


def test_the_registry_imports_no_heavy_library():
    code = (
        "import sys; from mixladder.families import family_of; family_of('ordinal', 'probit').title;"
        "sys.exit(bool({'scipy', 'numba', 'pandas', 'pymc'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@each_family
@pytest.mark.parametrize("constant", [False, True])
def test_the_compiled_scores_are_the_density_s(family, constant):
    generator = np.random.default_rng(8)
    given = some_given(family, generator, 50)
    if constant:
        given = given._replace(dispersion=np.full(50, given.dispersion[0]), zero=np.full(50, given.zero[0]))
    y, parts = family.draw(given, generator), ("mean", "dispersion", "zero")
    scores = Scores(family, y, given, parts[:1] if constant else parts)
    total, by_predictors, by_thresholds = scores(np.array(given[:3]), given.thresholds)
    for by_part, part in zip(by_predictors, parts, strict=True):
        assert by_part.sum() == pytest.approx(family.score(y, given, part).sum(), abs=1e-8)
    np.testing.assert_allclose(by_predictors[0], family.score(y, given), atol=1e-9)
    moved = Given(*(np.array(given[:3]) + 0.1), *given[3:])
    change = (family.log_density(y, moved) - family.log_density(y, given)).sum()
    assert scores(np.array(moved[:3]), given.thresholds)[0] - total == pytest.approx(change, abs=1e-8)
    for slope, step in zip(by_thresholds, np.eye(4) * 1e-5, strict=False):
        above, below = (
            family.log_density(y, given._replace(thresholds=THRESHOLDS + h)) for h in (step, -step)
        )
        assert slope == pytest.approx((above - below).sum() / 2e-5, abs=1e-6)


@each_family
def test_a_family_can_be_pickled(family):
    copy = pickle.loads(pickle.dumps(family))
    assert (copy.title, copy.parts, copy.link.name) == (family.title, family.parts, family.link.name)


@pytest.mark.parametrize(
    "family",
    [family_of("ordinal", "probit"), family_of("gamma", hurdle="~ 1"), family_of("gaussian", censored=True)],
    ids=lambda family: family.title,
)
def test_the_pymc_variable_has_the_density_its_gradient_and_its_draws(family):
    import pymc as pm
    import pytensor

    generator = np.random.default_rng(9)
    given = some_given(family, generator, 400)
    y = family.draw(given, generator)
    with pm.Model() as model, pytensor.config.change_flags(mode="FAST_COMPILE"), np.errstate(all="ignore"):
        family.observed("y", y, given._replace(eta=given.eta + pm.Flat("shift")))
        assert model.compile_logp()({"shift": 0.0}) == pytest.approx(family.log_density(y, given).sum())
        assert model.compile_dlogp()({"shift": 0.0})[0] == pytest.approx(family.score(y, given).sum())
    with pm.Model():
        observed = family.observed("y", y, given)
    assert stats.ks_2samp(pm.draw(observed, random_seed=1, mode="FAST_COMPILE"), y).pvalue > 1e-3


def test_a_hurdle_draws_counts_beyond_the_precision_of_whole_numbers():
    given = Given(np.full(200, 50.0), np.log(0.01), zero=-50.0)
    assert (family_of("negative_binomial", hurdle="~ 1").draw(given, np.random.default_rng(10)) >= 1).all()
