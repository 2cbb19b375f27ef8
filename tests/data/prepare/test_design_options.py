"""Families, residual structures, shapes of time, lags and baselines, from the study file to the ladder."""

import numpy as np
import pandas as pd
import pytest
from datasets import read, reference
from numpy.testing import assert_array_equal

from mixladder.errors import MixladderError
from mixladder.fitting.models import fit_model
from mixladder.model.ladders import resolve_rung
from mixladder.study.plan import FitSettings

GROWTH = {"outcome": "y", "subject": "id", "time": "t", "focal": ["arm"]}


def growth(waves=4, subjects=60):
    rng = np.random.default_rng(1)
    subject, t = np.divmod(np.arange(subjects * waves), waves)
    y = rng.normal(size=subjects)[subject] + rng.normal(size=len(t))
    return pd.DataFrame({"id": subject, "t": t, "arm": subject % 2, "y": y, "x": rng.normal(size=len(t))})


def rung(result, name):
    return fit_model(
        FitSettings(name, "reml", None), result.sample, lambda names: result.table[[*names]], {}
    )[1]


@pytest.mark.parametrize("waves", [2, 3, 4])
@pytest.mark.parametrize("variance_by", [{}, {"variance_by": "t"}])
@pytest.mark.parametrize("residuals", ["ar1", "car1", "compound", "toeplitz", "unstructured"])
def test_a_ladder_with_correlated_residuals_is_identifiable(prepared, residuals, variance_by, waves):
    result = prepared(growth(waves), design=GROWTH | {"residuals": residuals} | variance_by)
    for name in "AC":
        fit = rung(result, name)
        assert fit.structure
        assert fit.status != "unidentifiable"


def test_a_structure_leaves_subjects_the_slopes_that_it_cannot_express(prepared):
    result = prepared(growth(), design=GROWTH | {"focal": ["x"], "residuals": "unstructured"})
    assert rung(result, "C").formula == "y ~ x_within + x_between + t + (0 + x_within | id)"


def test_the_second_of_two_labels_is_the_event(prepared):
    frame = growth().assign(y=lambda frame: np.where(frame["y"] > 0, "yes", "no"))
    result = prepared(frame, design=GROWTH)
    assert (result.sample.family, result.sample.event) == ("binomial", "yes")


def test_trials_give_the_binomial_model_of_lme4(prepared):
    design = {"outcome": "incidence", "trials": "size", "clusters": ["herd"], "focal": ["period"]}
    fit = rung(
        prepared(read("cbpp"), {"categorical": ["period"]}, design=design | {"quadrature_points": 1}), "B"
    )
    laplace = next(each for each in reference("cbpp")["models"].values() if each["quadrature_points"] == 1)
    assert fit.loglik == pytest.approx(laplace["loglik"], abs=1e-2)


def test_a_constant_exposure_only_moves_the_intercept(prepared):
    design = {"outcome": "y", "subject": "subject", "time": "period", "family": "poisson"}
    frame = read("epil").assign(weeks=2)
    plain, rate = (
        rung(prepared(frame, design=design | more), "A") for more in ({}, {"offset": "log(weeks)"})
    )
    assert rate.coefficients[0] == pytest.approx(plain.coefficients[0] - np.log(2), abs=1e-4)


def test_time_may_be_a_curve_or_a_mean_for_each_wave(prepared):
    curve = prepared(growth(), design=GROWTH | {"time_as": "quadratic"}).sample
    assert resolve_rung("C", curve, {}).formula == "y ~ arm * (t + I(t^2)) + (t | id)"
    assert (
        resolve_rung("E", curve, {"arm:t": 0.9, "arm:I(t^2)": 0.5}).formula
        == "y ~ arm * t + I(t^2) + (t | id)"
    )
    waves = prepared(growth(), design=GROWTH | {"time_as": "categorical"})
    cells = waves.table.groupby(["arm", "t"])["y"].transform("mean")
    assert rung(waves, "C").predict(random=False).to_numpy() == pytest.approx(cells.to_numpy())
    label = rung(waves, "C").anova.index[-1]
    assert resolve_rung("E", waves.sample, {label: 0.5}).formula == "y ~ arm + factor(t) + (t | id)"


def test_an_unsplit_predictor_enters_as_it_is_with_a_concern(prepared):
    sample = prepared(growth(), design=GROWTH | {"focal": ["x"], "split": False}).sample
    assert resolve_rung("C", sample, {}).formula == "y ~ x + t + (t | id)"
    assert [note.kind for note in sample.notes] == ["concern"]


def test_a_lag_is_missing_across_a_gap_and_sees_rows_that_are_not_kept(prepared):
    frame = growth().drop(index=[2, 5]).sample(frac=1, random_state=1)
    variables = {"before": {"lag": "x"}, "first": {"baseline": "x"}}
    found = prepared(frame, {"keep": "t > 0"}, design=GROWTH, variables=variables).table
    x = frame.set_index(["id", "t"])["x"]
    ids = found["id"].astype(int)
    assert found["before"].to_numpy() == pytest.approx(
        x.reindex(zip(ids, found["t"] - 1, strict=True)).to_numpy(), nan_ok=True
    )
    assert_array_equal(found["before"].isna().sum(), 2)
    assert found["first"].to_numpy() == pytest.approx(x.xs(0, level="t")[ids].to_numpy())


@pytest.mark.parametrize(
    "study",
    [
        {"variables": {"pre": {"baseline": "y"}}, "design": GROWTH | {"controls": ["pre"]}},
        {"variables": {"pre": {"baseline": "y"}}, "design": GROWTH, "models": {"m": "y ~ pre + (1 | id)"}},
        {"design": GROWTH | {"controls": ["given"]}},
    ],
)
def test_the_outcomes_baseline_cannot_predict_its_own_row(prepared, study):
    frame = growth().assign(given=lambda frame: frame.groupby("id")["y"].transform("first") - 3)
    with pytest.raises(MixladderError, match='keep: "t > 0"'):
        prepared(frame, **study)
    assert prepared(frame, {"keep": "t > 0"}, **study).sample.rows == 180


def test_a_study_of_own_models_knows_that_its_outcome_is_relative(prepared):
    variables = {"z": {"normalise": "y", "within": "t"}}
    assert prepared(
        growth(), variables=variables, models={"m": "z ~ t + x + (1 | id)"}
    ).sample.relative_within == ("t",)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"context": ["x"]}, "design without time"),
        ({"family": "poisson", "residuals": "ar1"}, "for Gaussian outcomes"),
        ({"family": "poisson", "link": "probit"}, 'no link "probit"'),
        ({"zero_inflation": "~ 1"}, "make it gaussian.*cannot take zero_inflation"),
        ({"dispersion": "t"}, "nothing before its ~"),
        ({"dispersion": "~ tt"}, "design.dispersion names .tt."),
        ({"dispersion": "~ t", "residuals": "ar1"}, "residuals cannot go with dispersion"),
        ({"censored": {"below": 2, "above": 1}}, "no value between"),
        ({"censored": {"below": "limit"}}, "not a column"),
        ({"time_as": "categorical", "time_origin": 2}, "describes the first time"),
        ({"offset": "log(weks)"}, "not a column"),
    ],
)
def test_options_that_cannot_work_are_refused(prepared, design, message):
    with pytest.raises(MixladderError, match=message):
        prepared(growth(), design=GROWTH | design)


def test_a_subject_who_missed_the_first_visit_has_no_baseline(prepared):
    found = prepared(growth().drop(index=4), design=GROWTH, variables={"first": {"baseline": "x"}}).table
    assert set(found["id"][found["first"].isna()]) == {"1"}
