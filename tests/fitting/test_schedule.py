"""One schedule orders the visits, and it is made before any row is dropped."""

import numpy as np
import pandas as pd
import pytest
from datasets import read

from mixladder import MixladderError, fit

AR1 = {"method": "ml", "residuals": "ar1", "subject": "Subject"}


@pytest.mark.parametrize("reference", [0, 9, 4])
@pytest.mark.parametrize("label", ["{}", "day {}"])
def test_a_reference_level_never_reorders_the_visits(reference, label):
    sleep = read("sleepstudy")
    levels = [label.format(day) for day in dict.fromkeys([reference, *range(10)])]
    frame = sleep.assign(v=pd.Categorical(sleep.Days.map(label.format), levels))
    assert fit("Reaction ~ v", frame, time="v", **AR1).loglik == pytest.approx(-870.6436, abs=1e-4)


def without_days_three_and_four():
    sleep = read("sleepstudy")
    return sleep.assign(Reaction=sleep.Reaction.mask(sleep.Days.isin([3, 4])))


def test_visits_that_nobody_has_still_count_and_a_refit_remembers_them():
    result = fit("Reaction ~ Days", without_days_three_and_four(), time="Days", **AR1)
    assert result.loglik == pytest.approx(-717.4051, abs=1e-4)
    assert result.refit(without_days_three_and_four().dropna()).loglik == pytest.approx(-717.4051, abs=1e-4)


def test_a_shared_schedule_stays_one_when_most_of_its_visits_have_no_outcome():
    sleep = read("sleepstudy")
    frame = sleep.assign(Reaction=sleep.Reaction.where(sleep.Days.isin([0, 3, 4, 9])))
    steps, elapsed = (
        fit("Reaction ~ Days", frame, time="Days", **AR1 | {"residuals": kind}) for kind in ("ar1", "car1")
    )
    assert not steps.notes and steps.loglik == pytest.approx(elapsed.loglik, abs=1e-6)


@pytest.mark.parametrize("kind", ["unstructured", "toeplitz"])
def test_a_matrix_over_visits_has_no_parameter_that_no_pair_of_rows_shows(kind):
    sleep = read("sleepstudy").query("Days < 6")
    frame = sleep.assign(Reaction=sleep.Reaction.where(sleep.Days.isin([0, 2, 4])))
    found, expected = (
        fit("Reaction ~ Days", each, time="Days", **AR1 | {"residuals": kind})
        for each in (frame, frame.dropna())
    )
    assert (found.status, found.parameters) == ("converged", expected.parameters)
    assert found.loglik == pytest.approx(expected.loglik, abs=1e-6)


@pytest.mark.parametrize("kind", ["ar1", "car1"])
def test_times_that_differ_in_their_last_digits_are_one_visit(kind):
    sleep = read("sleepstudy")
    frame = sleep.assign(t=np.where(sleep.Subject % 2, sleep.Days * 0.1, sleep.Days / 10))
    assert frame.t.nunique() > 10
    result = fit("Reaction ~ Days", frame, time="t", **AR1 | {"residuals": kind})
    assert result.loglik == pytest.approx(-874.0569, abs=1e-4)
    assert fit("Reaction ~ Days", frame, variance_by="t").parameters == 12


def test_an_infinite_time_is_named():
    sleep = read("sleepstudy")
    with pytest.raises(MixladderError, match="t is infinite in rows 0"):
        fit("Reaction ~ 1", sleep.assign(t=sleep.Days.mask(sleep.index == 0, np.inf)), time="t", **AR1)


@pytest.mark.parametrize("method", ["ml", "reml"])
def test_arms_with_their_own_means_and_unstructured_covariances_are_separate_fits(method):
    trial = read("BtheB_long")
    trial = trial[(trial.treatment == "TAU") | (trial.month != 3)]  # the arms' visits need not be the same
    options = {"residuals": "unstructured", "subject": "id", "time": "month"}
    both = fit("bdi ~ 0 + treatment + treatment:month", trial, method, variance_by="treatment", **options)
    arms = [fit("bdi ~ month", rows, method, **options) for _, rows in trial.groupby("treatment")]
    assert (both.status, both.parameters) == ("converged", sum(arm.parameters for arm in arms))
    assert both.loglik == pytest.approx(sum(arm.loglik for arm in arms), abs=1e-5)
    np.testing.assert_allclose(both.fixed.iloc[2:, :3], [arm.fixed.iloc[1, :3] for arm in arms], rtol=2e-3)
    correlations = both.variance_components.query("group == 'Residual correlation'").set_index("term")
    assert correlations.sd_or_correlation["TAU: 2 and 3"] == pytest.approx(
        arms[1].variance_components.set_index("term").sd_or_correlation["2 and 3"], abs=1e-4
    )


def test_kenward_and_rogers_errors_for_such_arms_are_those_of_separate_fits():
    trial = read("BtheB_long")
    options = {
        "residuals": "unstructured",
        "subject": "id",
        "time": "month",
        "degrees_of_freedom": "kenward_roger",
    }
    both = fit("bdi ~ 0 + treatment + treatment:month", trial, variance_by="treatment", **options)
    arms = [fit("bdi ~ month", rows, **options).fixed.iloc[1, :3] for _, rows in trial.groupby("treatment")]
    np.testing.assert_allclose(both.fixed.iloc[2:, :3], arms, rtol=1e-3)
