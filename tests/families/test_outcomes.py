"""A family from outside the package, and outcomes at the edge of what a family allows."""

import numpy as np
import pandas as pd
import pytest
from datasets import read
from scipy import optimize, special, stats

import mixladder
from mixladder import MixladderError, families, fit
from mixladder.families import Family


class Exponential(Family):
    name, needs = "exponential", "waiting times"

    def log_density(self, y, given):
        return -given.eta - y * np.exp(-given.eta)

    def log_above(self, y, given):
        return -y * np.exp(-given.eta)

    def variance(self, given):
        return np.exp(2 * given.eta)

    def draw(self, given, generator):
        return generator.exponential(np.exp(given.eta))

    def outside(self, y):
        yield y < 0, "negative"


@pytest.fixture
def exponential(monkeypatch):
    monkeypatch.setattr(families, "_REGISTRY", dict(families._REGISTRY))
    return families.register(Exponential)


def test_a_family_from_outside_is_simulated_fitted_and_censored(exponential):
    formula, options = "wait ~ x + (1 | id)", {"family": "exponential", "censored": {"above": 6}}
    design = {"groups": {"id": 400}, "rows": 6, "predictors": {"x": {"sd": 1, "per": "row"}}}
    truth = {"fixed": {"(Intercept)": 1, "x": 0.5}, "random": {"id": 0.7}}
    data = mixladder.simulate(formula, **design, **truth, **options)
    result = fit(formula, data, **options)
    assert (np.abs(result.coefficients - [1, 0.5]) < 3 * result.fixed["se"]).all()
    assert np.sqrt(result.random_covariances[0][0, 0]) == pytest.approx(0.7, abs=0.1)
    assert np.mean(result.simulate(20, seed=1) == 6) == pytest.approx(np.mean(data["wait"] == 6), abs=0.03)
    by_arm = fit("wait ~ I(x > 0)", data, family="exponential")
    means = data.groupby(data["x"] > 0)["wait"].mean()
    np.testing.assert_allclose(np.exp(by_arm.coefficients.cumsum()), means, rtol=1e-4)
    with pytest.raises(MixladderError, match="exponential family needs waiting times, but x is negative"):
        fit("x ~ 1", data, family="exponential")


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (
            [0, 1, 2, 3.5],
            {"family": "gamma"},
            "needs values above zero, but y is zero in 5 of the rows.*hurdle",
        ),
        ([-1, 0, 2, 3.5], {"family": "gamma", "hurdle": "~ 1"}, "y is negative"),
        ([0.2, 0.4, 1, 0.5], {"family": "beta"}, "y is 1 or more"),
        ([0, 1, 2, 3.5], {"family": "poisson"}, "not a whole number"),
        ([0, 1, 2, 3], {"family": "gamma", "zero_inflation": "~ 1"}, "cannot take zero_inflation"),
        ([0, 1, 2, 3], {"family": "poisson", "dispersion": "~ x"}, "cannot take dispersion"),
        ([0, 1, 2, 3], {"family": "poisson", "link": "probit"}, 'no link "probit"'),
        ([1, 1, 2, 3], {"family": "poisson", "hurdle": "~ 1"}, "never zero"),
        ([0, 0, 0, 0], {"family": "poisson", "zero_inflation": "~ 1"}, "same in every row"),
        ([0, 1, 2, 3], {"censored": {"below": 3}}, "Every value"),
    ],
)
def test_what_a_family_cannot_have_is_named(y, options, message):
    with pytest.raises(MixladderError, match=message):
        fit("y ~ x", pd.DataFrame({"y": y * 5, "x": np.arange(20) % 3}), **options)


def test_an_empty_category_changes_nothing():
    data = read("wine").query("rating != 3")
    rated = data.assign(rating=pd.Categorical(data["rating"], [1, 2, 3, 4, 5, 6], ordered=True))
    with_gap, without = (fit("rating ~ temp + (1 | judge)", each, family="ordinal") for each in (rated, data))
    assert [*with_gap.thresholds.index] == ["1|2", "2|4", "4|5"]
    assert with_gap.loglik == pytest.approx(without.loglik)


def floored(seed=2):
    rng, subject = np.random.default_rng(seed), np.arange(200) // 4
    y = 2 * rng.normal(size=50)[subject] + rng.normal(size=200)
    return pd.DataFrame({"y": np.maximum(y, 0), "id": subject, "arm": subject % 2})


def test_subjects_who_are_always_at_the_floor_count_by_their_probability():
    data, grid = floored(), np.linspace(-8, 8, 801)
    y = data["y"].to_numpy()[:, None]
    assert (data.groupby("id")["y"].max() == 0).sum() > 5

    def deviance(values):
        mean, sigma = values[0] + values[1] * grid, np.exp(values[2])
        rows = np.where(y > 0, stats.norm.logpdf(y, mean, sigma), special.log_ndtr(-mean / sigma))
        return (
            -2
            * special.logsumexp(
                rows.reshape(50, 4, -1).sum(axis=1) + special.log_softmax(-(grid**2) / 2), axis=1
            ).sum()
        )

    exact, result = (
        optimize.minimize(deviance, [0, 2, 0]),
        fit("y ~ 1 + (1 | id)", data, censored={"below": 0}),
    )
    assert result.deviance == pytest.approx(exact.fun, abs=0.02)
    assert result.coefficients[0] == pytest.approx(exact.x[0], abs=0.05 * result.fixed["se"].iloc[0])


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("y", {"censored": {"below": 0}}),
        ("y", {"family": "gamma", "hurdle": "~ arm"}),
        ("ceiling(y)", {"family": "ordinal"}),
        ("ceiling(y)", {"family": "ordinal", "link": "probit"}),
        ("ceiling(y)", {"family": "poisson", "zero_inflation": "~ 1"}),
    ],
)
def test_an_arm_that_is_all_at_the_floor_is_named_as_separation(outcome, options):
    data = floored().assign(y=lambda table: table["y"] * (1 - table["arm"]))
    result = fit(f"{outcome} ~ arm + (1 | id)", data, **options)
    assert not result.usable
    assert "separation" in result.explanation
    assert "arm" in result.explanation


def test_counts_with_no_extra_zeros_give_the_plain_fit():
    rng = np.random.default_rng(3)
    data = pd.DataFrame(
        {"y": rng.binomial(8, 0.3, 300), "x": rng.normal(size=300), "id": np.arange(300) // 5}
    )
    plain, inflated = (
        fit("y ~ x + (1 | id)", data, family="poisson", zero_inflation=zeros) for zeros in (None, "~ 1")
    )
    assert inflated.usable
    np.testing.assert_allclose(inflated.fixed[["estimate", "se"]], plain.fixed[["estimate", "se"]], rtol=1e-3)


def test_a_very_skewed_gamma_outcome_is_not_taken_for_separation():
    y = np.random.default_rng(4).gamma(0.05, 3, 500)
    result = fit("y ~ 1", pd.DataFrame({"y": y}), family="gamma")
    shape, _, scale = stats.gamma.fit(y, floc=0)
    assert result.status == "converged"
    assert [np.exp(result.coefficients[0]), result.dispersion] == pytest.approx(
        [shape * scale, shape], rel=1e-3
    )
