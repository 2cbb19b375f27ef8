import dense
import faults
import numpy as np
import pandas as pd
import pytest
from datasets import read, reference

import mixladder
from mixladder.diagnostics.collinearity import variance_inflation
from mixladder.diagnostics.influence import influence

SLEEP = "Reaction ~ Days + (Days | Subject)"


def test_cooks_distances_are_those_of_lme4s_refits():
    found = influence(mixladder.fit(SLEEP, read("sleepstudy")))["Subject"]
    assert found.exact
    expected = reference("inference")["sleepstudy"]["cooks_distance"]
    assert found.groups["cooks_distance"].to_dict() == pytest.approx(expected, rel=1e-3)


def dense_changes(fit, codes, residual):
    x, y = fit.design.x, fit.design.y
    v = dense.random_part(fit.design.groupings, fit.random_covariances) + residual
    kept = [codes != level for level in range(codes.max() + 1)]
    return np.array([dense.loglik(x[k], y[k], v[np.ix_(k, k)], False)[1] for k in kept]) - fit.coefficients


@pytest.mark.parametrize(
    ("random", "tolerance"),
    [
        ("(t | pupil)", 1e-3),
        ("(t | pupil) + (t | room)", 1e-3),
        ("(1 | pupil) + (1 | room) + (1 | school)", 0.1),
        ("(t | pupil) + (1 | rater)", 0.1),
    ],
)
def test_with_fixed_variances_the_changes_are_those_of_generalised_least_squares(random, tolerance):
    fit = mixladder.fit(f"y ~ t + x + arm + {random}", dense.random_study(1, pupils=60))
    se = fit.fixed["se"].to_numpy()
    for found in influence(fit, exact=False).values():
        expected = dense_changes(fit, found.grouping.codes, fit.sigma**2 * np.eye(fit.n)) / se
        assert np.linalg.norm(found.changes / se - expected) < tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("random", ["", "+ (1 | Subject)"])
def test_correlated_residuals_are_allowed_for(random):
    sleep, options = (
        read("sleepstudy").drop([3, 17, 40]),
        {"residuals": "ar1", "subject": "Subject", "time": "Days"},
    )
    fit = mixladder.fit(f"Reaction ~ Days {random}", sleep, **options)
    subject, day = pd.factorize(sleep["Subject"], sort=True)[0], sleep["Days"].to_numpy()
    errors = (subject[:, None] == subject) * fit.structure.correlations[0] ** np.abs(day[:, None] - day)
    held = influence(fit, exact=False)["Subject"].changes.to_numpy()
    assert held == pytest.approx(dense_changes(fit, subject, fit.sigma**2 * errors), abs=1e-6)
    without = mixladder.fit(fit.formula, sleep[sleep["Subject"] != 309], **options)
    refitted = influence(fit)["Subject"].changes.loc["309"].to_numpy()
    assert refitted == pytest.approx(without.coefficients - fit.coefficients, abs=1e-3)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_for_counts_the_approximation_follows_the_refits(family):
    epil = read("epil")
    fit = mixladder.fit("y ~ lbase + trt + period + (1 | subject)", epil, family=family)
    exact, held = (influence(fit, way)["subject"].changes / fit.fixed["se"] for way in (True, False))
    without = mixladder.fit(fit.formula, epil[epil["subject"] != 49], family=family)
    assert exact.loc["49"].tolist() == pytest.approx(
        list((without.coefficients - fit.coefficients) / fit.fixed["se"]), abs=1e-3
    )
    assert np.linalg.norm(held - exact) < 0.2 * np.linalg.norm(exact)


@pytest.mark.parametrize("name", ["ordinal", "gamma", "censored", "zero-inflated"])
def test_in_every_family_the_approximation_follows_a_refit(name):
    fit = faults.in_family(0, name)
    found = influence(fit, exact=False)["id"]
    worst, rows = found.groups["cooks_distance"].idxmax(), fit.design.table
    exact = (fit.refit(rows[rows["id"] != int(worst)]).coefficients - fit.coefficients) / fit.fixed["se"]
    assert np.linalg.norm(found.changes.loc[worst] / fit.fixed["se"] - exact) < 0.25 * np.linalg.norm(exact)


def test_influence_does_not_depend_on_the_origin_of_time():
    sleep, formula = read("sleepstudy"), "Reaction ~ Days + I(Days^2) + (Days | Subject)"
    near, far = (
        influence(mixladder.fit(formula, sleep.assign(Days=sleep["Days"] + origin)), exact=False)["Subject"]
        for origin in (0, 20240101)
    )
    assert far.groups["cooks_distance"].tolist() == pytest.approx(
        near.groups["cooks_distance"].tolist(), rel=1e-3
    )


@pytest.mark.parametrize("exact", [True, False])
def test_a_group_on_which_a_term_rests_alone_is_marked(exact):
    sleep = read("sleepstudy").assign(odd=lambda frame: frame["Subject"] == 330)
    groups = influence(mixladder.fit(SLEEP + " + odd", sleep), exact)["Subject"].groups
    assert groups.index[groups["cooks_distance"].isna()].tolist() == ["330"]
    assert groups.loc["330", "matters"]


def test_among_many_groups_only_a_planted_one_matters_and_nothing_is_refitted():
    generator, (ids, time) = np.random.default_rng(0), np.divmod(np.arange(8000), 4)
    y = generator.normal(size=2000)[ids] + generator.normal(size=8000) + 20 * time * (ids == 7)
    found = influence(mixladder.fit("y ~ time + (1 | id)", pd.DataFrame({"id": ids, "time": time, "y": y})))[
        "id"
    ]
    assert not found.exact
    assert found.groups.index[found.groups["matters"]].tolist() == ["7"]


def test_many_residual_parameters_count_against_refits():
    ids, time = np.divmod(np.arange(1500), 10)
    data = pd.DataFrame({"id": ids, "time": time, "y": np.random.default_rng(1).normal(size=1500)})
    fit = mixladder.fit("y ~ time", data, residuals="unstructured", subject="id", time="time")
    assert not influence(fit)["id"].exact


def test_a_model_without_groups_is_refused():
    with pytest.raises(mixladder.MixladderError, match="subjects or clusters"):
        influence(mixladder.fit("Reaction ~ Days", read("sleepstudy")))


def test_inflation_is_fox_and_monettes_ratio_of_determinants():
    data = dense.random_study(2).assign(w=lambda frame: frame["x"] + (frame["arm"] == "b") + frame["t"] ** 2)
    found = variance_inflation(mixladder.fit("y ~ x + w + arm", data))
    columns = np.corrcoef([data["x"], data["w"], data["arm"] == "b", data["arm"] == "c"])
    assert found["vif"].iloc[:2].tolist() == pytest.approx(np.linalg.inv(columns).diagonal()[:2])
    general = np.linalg.det(columns[:2, :2]) * np.linalg.det(columns[2:, 2:]) / np.linalg.det(columns)
    assert found.loc["arm"].tolist() == pytest.approx([2, general, general**0.25, general**0.25])
    with_products = variance_inflation(mixladder.fit("y ~ x * w + I(x^2) + arm", data))
    assert with_products["main_se_factor"].dropna().to_dict() == pytest.approx(found["se_factor"].to_dict())
