import numpy as np
import pytest
from datasets import read
from mixladder.inference.prediction.trajectories import profiles
from studies import alcohol_study, run_study, saved, sleep_study

from mixladder.data.stored import read_analysis, read_sample
from mixladder.data.transforms import read_transforms
from mixladder.fitting.storage import read_model
from mixladder.inference.prediction.prototypes import Prototypes

FITS = ("ingest", "prepare", "fit")
ENDS = ["value", "time", "estimate", "lower", "upper"]


def profiled(layout, name):
    data, model = read_analysis(layout), read_model(layout.fit(name))
    fit = model.fit(data=data)
    return fit, profiles(fit, Prototypes(fit, data, read_sample(layout), read_transforms(layout)))


def contrast(profile, kind, **where):
    (found,) = [
        each
        for each in profile.contrasts
        if each.kind == kind and all(getattr(each, key) == value for key, value in where.items())
    ]
    return found


@pytest.fixture(scope="module")
def alcohol(tmp_path_factory):
    models = {
        "own_time": "alcuse ~ coa * age_14 + (age_14 | id)",
        "cells": {"formula": "alcuse ~ factor(coa) * factor(age) + (1 | id)", "keep": "coa == 0 | age < 16"},
    }
    return run_study(alcohol_study(models=models), tmp_path_factory.mktemp("alcohol"), FITS)


def test_trajectories_are_those_of_singer_and_willetts_model_c(alcohol):
    _, (profile,) = profiled(alcohol, "C")
    curves = profile.curves.set_index(["value", "time"])["estimate"]
    expected = [
        start + rate * years for start, rate in ((0.316, 0.293), (1.059, 0.244)) for years in range(3)
    ]
    assert curves.index.tolist() == [(coa, age) for coa in (0, 1) for age in (14, 15, 16)]
    assert curves.tolist() == pytest.approx(expected, abs=2e-3)


def test_differences_are_the_coefficients_that_describe_them(alcohol):
    fit, (profile,) = profiled(alcohol, "D")
    start, change = contrast(profile, "difference", at=14), contrast(profile, "difference in change")
    columns = ["estimate", "lower", "upper"]
    assert [start.estimate, start.lower, start.upper] == pytest.approx(fit.fixed.loc["coa", columns].tolist())
    assert change.upper == pytest.approx(2 * fit.fixed.loc["coa:age_t0", "upper"])
    assert profile.held == {"peer": pytest.approx(read("alcohol1_pp").groupby("id")["peer"].first().mean())}


@pytest.mark.parametrize(("one", "other"), [("E", "G"), ("C", "own_time")])
def test_one_model_written_two_ways_has_one_set_of_trajectories(alcohol, one, other):
    first, second = (profiled(alcohol, name)[1][0].curves[ENDS] for name in (one, other))
    np.testing.assert_allclose(first, second, atol=1e-4)


def test_without_an_interaction_there_is_one_difference_and_one_change(alcohol):
    _, (profile,) = profiled(alcohol, "E")
    assert [(each.kind, each.at) for each in profile.contrasts] == [("difference", None), ("change", None)]


def test_nothing_is_predicted_for_a_cell_that_the_data_left_empty(alcohol):
    _, (profile,) = profiled(alcohol, "cells")
    assert profile.curves["estimate"].isna().tolist() == [False] * 5 + [True]
    found = [(each.kind, each.value, each.at) for each in profile.contrasts]
    assert found == [("difference", 1, 14), ("difference", 1, 15), ("change", 0, None)]


def test_a_model_without_a_design_is_drawn_along_its_predictor_with_its_offset(tmp_path):
    sleep = read("sleepstudy").assign(extra=100.0)
    models = {"m": "Reaction ~ Days + offset(extra) + (Days | Subject)"}
    study = sleep_study(data=saved(sleep, tmp_path), models=models)
    del study["design"]
    _, (profile,) = profiled(run_study(study, tmp_path, FITS), "m")
    # In a balanced design the fixed effects are those of least squares.
    line = np.polyfit(sleep["Days"], sleep["Reaction"], 1)
    np.testing.assert_allclose(profile.curves["estimate"], np.polyval(line, range(10)), rtol=1e-6)
