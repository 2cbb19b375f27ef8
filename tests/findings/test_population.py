"""Population-average effects against closed forms, and against a likelihood that is written out here."""

import numpy as np
import pandas as pd
import pytest
from datasets import read
from scipy import special, stats

from benchmarks.further_truths import risk_difference
from mixladder import analyse, fit, marginal_means
from mixladder.findings import population
from mixladder.fitting.pooling import pool

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(60)
WEIGHTS /= WEIGHTS.sum()
DESIGN = {"outcome": "ill", "subject": "id", "time": "t", "focal": ["arm"]}


@pytest.fixture(scope="module")
def trial():
    return risk_difference(np.random.default_rng(0), 120)


def effects(frame, formula, design=DESIGN, **spec):
    study = {"design": design | {"ladder": False}, "models": {"own": {"formula": formula, **spec}}}
    analysis = analyse(frame, **study)
    return analysis.tables["population_effects"], analysis.fits["own"]


def slopes(function, at):
    return np.array([function(at + step) - function(at - step) for step in 1e-4 * np.eye(len(at))]) / 2e-4


def test_two_plain_groups_give_the_textbook_errors(trial):
    row = effects(trial, "ill ~ arm")[0].iloc[0]
    (p0, p1), n = trial.groupby("arm")["ill"].mean(), len(trial) / 2
    assert (row["estimate"], row["ratio"]) == pytest.approx((p1 - p0, p1 / p0), rel=1e-5)
    assert row["se"] == pytest.approx(np.sqrt((p0 * (1 - p0) + p1 * (1 - p1)) / n), rel=1e-4)
    margin = stats.norm.ppf(0.975) * np.sqrt(((1 - p0) / p0 + (1 - p1) / p1) / n)
    assert row["ratio_upper"] == pytest.approx(p1 / p0 * np.exp(margin), rel=1e-4)


def test_risks_and_their_errors_allow_for_the_uncertain_variance(trial):
    table, model = effects(trial, "ill ~ arm + age + (1 | id)", quadrature_points=31)
    people = trial.groupby("id").agg(ill=("ill", "sum"), arm=("arm", "first"), age=("age", "first"))
    treated, age, ill = (
        (people["arm"] == "treated").to_numpy(),
        people["age"].to_numpy(),
        people[["ill"]].to_numpy(),
    )

    def risks(theta, arm, age):
        return special.expit((theta[0] + theta[1] * arm + theta[2] * age)[:, None] + theta[3] * NODES)

    def loglik(theta):
        return np.log(stats.binom.pmf(ill, 5, risks(theta, treated, age)) @ WEIGHTS).sum()

    def difference(theta):
        return ((risks(theta, 1, age) - risks(theta, 0, age)) @ WEIGHTS).mean()

    def logit_at_two(theta):
        return special.logit(risks(theta, 0, np.array([2.0])) @ WEIGHTS)[0]

    theta = np.array([*model.coefficients, model.groupings[0].covariance[0][0] ** 0.5])
    covariance = np.linalg.inv(-slopes(lambda at: slopes(loglik, at), theta))
    se = [np.sqrt(slopes(f, theta) @ covariance @ slopes(f, theta)) for f in (difference, logit_at_two)]
    assert table["estimate"][0] == pytest.approx(difference(theta), rel=1e-5)
    assert table["se"][0] == pytest.approx(se[0], rel=2e-3)
    mean = marginal_means(model, at={"arm": "control", "age": 2}).means.iloc[0]
    margin = special.logit(mean["averaged_upper"]) - special.logit(mean["averaged"])
    assert margin == pytest.approx(stats.t.ppf(0.975, mean["df"]) * se[1], rel=2e-3)


def test_a_counts_ratio_is_its_rate_ratio_at_the_mean_exposure(trial):
    frame = trial.assign(ill=trial["ill"] * (1 + trial["id"] % 4), weeks=1 + trial["t"])
    table, model = effects(frame, "ill ~ arm + offset(log(weeks)) + (1 | id)", family="poisson")
    row, (intercept, arm) = table.iloc[0], model.fixed.itertuples()
    assert row[["ratio", "ratio_lower"]].tolist() == pytest.approx(
        np.exp([arm.estimate, arm.lower]), rel=1e-4
    )
    assert row["reference_mean"] == pytest.approx(
        3 * np.exp(intercept.estimate + model.groupings[0].mean_variance / 2)
    )


def test_an_ordered_outcome_gives_the_risk_of_reaching_each_category():
    design = {"outcome": "rating", "clusters": ["judge"], "focal": ["temp"]}
    table, model = effects(read("wine"), "rating ~ temp + (1 | judge)", design, family="ordinal")
    effects_ = model.groupings[0].mean_variance ** 0.5 * NODES - np.array(model.threshold_values)[:, None]
    assert list(table["at_least"]) == ["2", "3", "4", "5"]
    np.testing.assert_allclose(
        table["mean"], special.expit(model.coefficients[0] + effects_) @ WEIGHTS, rtol=1e-5
    )


@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"]])
def test_a_split_yes_or_no_predictor_is_set_and_not_raised(trial, labels):
    on = 1 * (np.random.default_rng(1).random(len(trial)) < 0.2 + trial["id"] / 200)
    name = "on" if labels[0] == 0 else "onyes"
    own = {"own": f"ill ~ {name}_within + {name}_between"}
    analysis = analyse(
        trial.assign(on=np.array(labels)[on]), design=DESIGN | {"focal": ["on"]}, models=own, primary="own"
    )
    model, row = analysis.fits["own"], analysis.tables["population_effects"].iloc[0]
    risks = [
        special.expit(model.linear_predictor + model.coefficients[1] * (each - on)).mean() for each in (1, 0)
    ]
    assert row[["mean", "reference_mean"]].tolist() == pytest.approx(risks)


def test_a_number_is_raised_by_a_unit_and_many_rows_are_thinned_with_little_loss():
    rng = np.random.default_rng(2)
    x = rng.normal(size=5 * population.MOST_ROWS)
    frame = pd.DataFrame({"id": np.arange(len(x)) // 5, "x": x, "ill": 1 * (rng.logistic(size=len(x)) < x)})
    table, model = effects(frame, "ill ~ x", {"outcome": "ill", "subject": "id", "focal": ["x"]})
    expected = (model.predict(frame.assign(x=x + 1)) - model.predict()).mean()
    assert table.loc[0, ["step", "estimate"]].tolist() == pytest.approx([1, expected], rel=1e-3)


def test_the_errors_of_a_variance_are_pooled_by_rubins_rule(trial):
    fits = [
        fit("ill ~ arm + (1 | id)", rows, family="binomial") for _, rows in trial.groupby(trial["id"] < 60)
    ]
    values = np.array([[*each.coefficients, each.groupings[0].covariance[0][0]] for each in fits])
    gap, within = values[0] - values[1], (fits[0].variance_errors + fits[1].variance_errors) / 2
    np.testing.assert_allclose(pool(fits, fits[0].design).variance_errors, within + 1.5 * gap[-1] * gap / 2)
