from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from datasets import data_path
from scipy import stats

import mixladder
from mixladder.loader import study_from
from mixladder.simulation.api import power, simulate
from mixladder.simulation.populations import Fitted
from mixladder.simulation.power import summarise
from mixladder.simulation.stated import draw_study
from mixladder.simulation.truth import truth_table
from mixladder.study.spec import Power

ARMS = {
    "formula": "y ~ arm + (1 | id)",
    "groups": {"id": 20},
    "rows": 4,
    "predictors": {"arm": {"values": [0, 1], "per": "id"}},
    "fixed": {"(Intercept)": 0, "arm": 1},
    "random": {"id": 1},
    "sigma": 1,
}


def t_power(shift, df):
    critical = stats.t.ppf(0.975, df)
    return stats.nct.sf(critical, df, shift) + stats.nct.sf(critical, df, -shift)


def fitted_population(fit, **keys):
    return Fitted(fit, Power((2,), {}, (), 10, 0.05, 0.8, **keys))


def test_stated_power_is_that_of_the_t_test_on_subject_means():
    row = power(ARMS, 24, replicates=500, terms="arm").iloc[0]
    se = np.sqrt(1.25 * 4 / 24)
    assert row.power_lower < t_power(1 / se, 22) < row.power_upper
    assert abs(row.bias) < 3 * se / 500**0.5
    assert [row.empirical_se, row.mean_se] == pytest.approx([se, se], rel=0.08)
    assert row.coverage == pytest.approx(0.95, abs=0.03)
    assert [row.truth, row.rows, row.failed] == pytest.approx([1, 96, 0])


def test_power_from_a_fit_is_that_of_the_t_test_on_subject_slopes():
    fit = mixladder.fit("Reaction ~ Days + (Days | Subject)", pd.read_csv(data_path("sleepstudy.csv")))
    row = power(fit, 40, replicates=400, fixed={"Days": 2}, terms=["Days"]).iloc[0]
    se = np.sqrt((35.07 + 654.94 / 82.5) / 40)  # lme4's variances, and the sum of squares of days 0 to 9
    assert row.power == pytest.approx(t_power(2 / se, 39), abs=0.07)
    assert [row.truth, row.rows, row.mean_se] == pytest.approx([2, 400, se], rel=0.02)


def test_ignoring_the_groups_shows_as_false_detections():
    row = power(ARMS, 20, replicates=200, fixed={"arm": 0}, formula="y ~ arm", terms="arm").iloc[0]
    assert row.truth == 0
    assert row.power == pytest.approx(2 * stats.norm.sf(1.96 / 2.5**0.5), abs=0.09)  # a design effect of 2.5
    assert row.coverage == pytest.approx(1 - row.power)


def test_a_variance_of_zero_is_singular_about_half_of_the_time():
    table = power(ARMS | {"random": {"id": 0}}, 20, replicates=200)
    assert table.singular.iloc[0] == pytest.approx(stats.f.cdf(1, 18, 60), abs=0.1)


def test_failed_fits_detect_nothing_and_stay_out_of_the_recovery():
    estimates = np.array([2, 4, 0.5, np.nan])
    replicates = pd.DataFrame(
        {
            "size": 9,
            "replicate": range(4),
            "term": "x",
            "rows": 9,
            "truth": 1.0,
            "estimate": estimates,
            "se": 1.0,
        }
    ).assign(
        status=["converged", "singular", "converged", "refused"],
        p=[0.04, 0.001, 0.6, np.nan],
        lower=estimates - 2,
        upper=estimates + 2,
    )
    row, interval = summarise(replicates, 0.05).iloc[0], stats.binomtest(2, 4).proportion_ci(method="wilson")
    found = row[["power", "power_lower", "power_upper", "bias", "coverage", "singular", "failed"]]
    assert [*found] == pytest.approx([0.5, *interval, 3.5 / 3, 2 / 3, 0.25, 0.25])


def test_studies_too_small_to_fit_count_as_failed():
    rare = ARMS | {"family": "binomial", "sigma": None, "fixed": {"(Intercept)": -3, "arm": 0}}
    table = power(rare, [2, 300], replicates=10, terms="arm")
    assert table.failed.iloc[0] > 0.7 and table.failed.iloc[1] == 0


@pytest.mark.parametrize(("unit", "counts"), [(None, [9, 27, 4]), ("pupil", [5, 9, 4]), ("item", [5, 15, 9])])
def test_resizing_one_grouping_of_a_fit_multiplies_only_those_inside_it(unit, counts):
    formula = "y ~ (1 | school) + (1 | pupil) + (1 | item)"
    random = {"school": 1, "pupil": 1, "item": 1}
    keys = {"groups": {"school": 5, "pupil": 3}, "crossed": {"item": 4}, "random": random, "sigma": 1}
    fit = mixladder.fit(formula, simulate(formula, fixed={"(Intercept)": 0}, **keys))
    table = fitted_population(fit, of=unit).draw(9, np.random.default_rng(2)).table
    found = [*table[["school", "pupil", "item"]].nunique()]
    assert found[1:] == counts[1:]
    assert found[0] == counts[0] or (unit == "pupil" and found[0] < 5)


@pytest.mark.parametrize(
    ("formula", "file", "keys"),
    [
        (
            "log(Reaction) ~ poly(Days, 2)",
            "sleepstudy",
            {"residuals": "car1", "subject": "Subject", "time": "Days"},
        ),
        ("cbind(incidence, size - incidence) ~ period + (1 | herd)", "cbpp", {}),
        ("y ~ trt + offset(log(base)) + (1 | subject)", "epil", {"family": "negative_binomial"}),
        ("Reaction ~ Days", "sleepstudy", {}),
    ],
)
def test_large_replicates_of_any_fit_recover_its_estimates(formula, file, keys):
    fit = mixladder.fit(formula, pd.read_csv(data_path(f"{file}.csv")), **keys)
    table = power(fit, 300, replicates=20)
    assert (table.failed == 0).all()
    assert (table.bias.abs() < table.mean_se).all()
    if "poly" not in formula:  # whose columns are scaled anew in each study
        assert table.truth.to_numpy() == pytest.approx(fit.coefficients)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"terms": "arms"}, 'Did you mean "arm"'),
        ({"fixed": {"age": 1}}, 'fixed names "age"'),
        ({"of": "school"}, "must be id or rows"),
        ({"formula": "z ~ arm"}, "true model's outcome"),
        ({"formula": "y ~ age"}, "formula uses age"),
        ({"sizes": [4_000_000]}, "the limit is"),
        ({"replicates": 0}, "at least 10"),
    ],
)
def test_a_wrong_plan_is_refused_by_name(keys, message):
    with pytest.raises(mixladder.MixladderError, match=message):
        power(ARMS, **{"sizes": [10]} | keys)


def test_subjects_who_had_no_events_in_the_pilot_can_make_up_a_replicate():
    frame = pd.DataFrame({"id": np.arange(120) // 4, "y": 0})
    frame.loc[:3, "y"] = [5, 9, 7, 8]
    fit = mixladder.fit("y ~ 1 + (1 | id)", frame, family="poisson")
    population = fitted_population(fit)
    assert all(len(population.draw(3, np.random.default_rng(seed)).y) == 12 for seed in range(10))


ZEROS = {"formula": "~ x + (1 | id)", "fixed": {"(Intercept)": -1, "x": 0.5}, "random": {"id": 0.8}}
SPREAD = {"formula": "~ x + (1 | id)", "fixed": {"(Intercept)": 0.2, "x": -0.3}, "random": {"id": 0.4}}


@pytest.mark.parametrize(
    "keys",
    [
        {"family": "ordinal", "link": "probit", "thresholds": [-1, 0.2, 1.5], "fixed": {"x": 0.4}},
        {"family": "gamma", "dispersion": 3, "hurdle": ZEROS},
        {"family": "beta", "dispersion": 12},
        {"family": "beta_binomial", "dispersion": 5, "trials": 10, "formula": "cbind(y, n) ~ x + (1 | id)"},
        {"family": "poisson", "zero_inflation": 0.3},
        {"dispersion": SPREAD},
        {"sigma": 1, "censored": {"below": "x"}},
    ],
    ids=lambda keys: " ".join(map(str, [keys.get("family", "gaussian"), *keys])),
)
def test_every_kind_of_outcome_recovers_its_truth_when_stated_and_when_fitted(keys):
    stated = {"formula": "y ~ x + (1 | id)", "groups": {"id": 150}, "rows": 5, "random": {"id": 0.6}}
    stated |= {"predictors": {"x": {"sd": 1, "per": "row"}}, "fixed": {"(Intercept)": 0.5, "x": 0.4}} | keys
    options = {key: keys[key] for key in ("family", "link", "censored") if key in keys}
    options |= {key: "~ 1" for key in ("zero_inflation",) if key in keys}
    options |= {key: part["formula"] for key, part in keys.items() if part in (ZEROS, SPREAD)}
    study = {"data": {"simulate": stated}, "models": {"own": {"formula": stated["formula"]} | options}}
    true = draw_study(study_from(study, Path()).data.simulate, 1)
    fit = mixladder.fit(stated["formula"], true.table, **options)
    table = truth_table(fit, fit.variance_components, true, np.arange(fit.n))
    assert len(table) == fit.parameters
    np.testing.assert_allclose(table["estimate"], table["truth"], rtol=0.3, atol=0.25)
    for truth in stated, fit:
        found = power(truth, 40, replicates=10)
        assert (found["bias"].abs() < found["mean_se"]).all()
