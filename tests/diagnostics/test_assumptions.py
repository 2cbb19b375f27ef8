"""The shape of time, the raw outcome and dropout."""

import numpy as np
import pandas as pd
import pytest
from datasets import read
from scipy import stats

import mixladder
from mixladder.assumptions.dropout import dropout
from mixladder.assumptions.raw_outcome import on_raw_outcome
from mixladder.assumptions.refitting import thinned
from mixladder.assumptions.time_shape import time_curvature, time_lack_of_fit

DESIGN = {"outcome": "y", "subject": "id", "time": "t", "focal": ["arm"]}


def trial(effect, subjects=80):
    rng = np.random.default_rng(2)
    subject, t = np.divmod(np.arange(4 * subjects), 4)
    y = rng.normal(size=subjects)[subject] + subject % 2 * np.array(effect)[t] + rng.normal(size=len(t))
    return pd.DataFrame({"id": subject, "t": t, "arm": subject % 2, "y": y})


def test_lack_of_fit_in_a_balanced_trial_is_the_classical_f():
    frame = trial([0, 1, 0.5, 0])
    found = time_lack_of_fit(
        mixladder.fit(
            "y ~ arm * t + (1 | id)", frame.astype({"arm": "str"}).replace({"arm": {"0": "usual"}})
        ),
        "t",
    )
    subjects, arm, t = np.eye(80)[frame["id"]], frame[["arm"]].to_numpy(), frame[["t"]].to_numpy()
    squares = []
    for time in t, np.eye(4)[t[:, 0]]:
        x = np.hstack([subjects, time, arm * time])
        squares.append(((frame["y"] - x @ np.linalg.lstsq(x, frame["y"])[0]) ** 2).sum())
    expected = (squares[0] - squares[1]) / 4 / (squares[1] / 234)
    assert found.test[:3] == pytest.approx((expected, 4, 234), rel=1e-3)


def test_there_is_no_test_with_many_times_or_a_mean_for_each():
    assert not time_lack_of_fit(mixladder.fit("Reaction ~ Days + (1 | Subject)", read("sleepstudy")), "Days")
    assert not time_lack_of_fit(mixladder.fit("y ~ poly(t, 3) + (1 | id)", trial([0] * 4)), "t")


def test_only_a_real_change_of_scale_changes_a_conclusion():
    frame = trial([1] * 4).assign(twice=lambda frame: 2 * frame["y"], flipped=lambda frame: -frame["y"])
    fit = mixladder.fit("y ~ arm + t + (t || id)", frame)
    same = on_raw_outcome(fit, "twice").terms
    assert same["estimate_raw"].to_numpy() == pytest.approx(2 * same["estimate"].to_numpy(), rel=1e-4)
    assert not same["differs"].any()
    assert on_raw_outcome(fit, "flipped", within=["t"]).terms["differs"].to_dict() == {"arm": True}


def test_those_who_left_are_compared_by_welchs_test():
    frame = trial([0] * 4)
    first = frame[frame["t"] == 0].set_index("id")["y"]
    leaves = first > 0.5
    seen = frame[(frame["t"] < 2) | ~frame["id"].map(leaves)].sample(frac=1, random_state=1)
    found = dropout(seen, "id", "t", ["y", "arm"])
    assert (found.subjects, found.left, found.last_time) == (80, leaves.sum(), 3)
    expected = stats.ttest_ind(first[leaves], first[~leaves], equal_var=False).pvalue
    assert np.log(found.baseline["p_holm"][0]) == pytest.approx(np.log(2 * expected))


def test_a_large_study_is_thinned_by_whole_subjects():
    smaller = thinned(mixladder.fit("y ~ t + (1 | id)", trial([0] * 4, 60_000)), np.random.default_rng(1))
    assert smaller.n == 4 * smaller.groupings[0].count == pytest.approx(100_000, rel=0.03)


def test_with_many_times_a_curve_is_tested_by_its_next_power():
    sleep = read("sleepstudy")
    line, curve = (
        mixladder.fit(f"Reaction ~ Days {more} + (Days | Subject)", sleep) for more in ("", "+ I(Days^2)")
    )
    found = time_curvature(line, "Days", "Days")
    assert (found.shape, found.test.p) == (
        "quadratic",
        pytest.approx(curve.fixed.loc["I(Days^2)", "p"], rel=1e-3),
    )
    assert time_curvature(curve, "Days", "Days").shape == "cubic"


def test_an_ordinal_outcomes_lack_of_fit_does_not_depend_on_the_origin_of_time():
    frame = trial([0, 1, 0.5, 0]).assign(y=lambda frame: np.digitize(frame["y"], [-1, 0, 1]))
    found = [
        time_lack_of_fit(mixladder.fit("y ~ arm * t + (1 | id)", frame.assign(t=t), family="ordinal"), "t")
        for t in (frame["t"], frame["t"] + 5)
    ]
    assert found[0].test.df == 4
    assert found[1].test.statistic == pytest.approx(found[0].test.statistic, rel=0.01)
    assert found[1].largest_gap == pytest.approx(found[0].largest_gap, rel=0.01)


def cohorts():
    """Subjects enter at 0, 1 or 2 and are due four visits. The outcome grows, and late entrants leave more often."""
    frame = trial([0] * 4, 600).assign(entry=lambda frame: frame["id"] // 2 % 3)
    leaves = np.random.default_rng(1).random(600)[frame["id"]] < 0.1 + 0.2 * frame["entry"]
    frame = frame[~leaves | (frame["t"] < 2)].assign(t=lambda frame: frame["t"] + frame["entry"])
    return frame.assign(y=frame["y"] + 3 * frame["t"]), int(leaves.sum()) // 4


def test_subjects_who_enter_late_are_all_compared_and_with_each_other():
    frame, left = cohorts()
    found = dropout(frame, "id", "t", ["y"])
    assert (found.left, found.compared) == (left, 600)
    first = frame.groupby("id").agg(y=("y", "first"), entry=("entry", "first"), rows=("y", "size"))
    slope = np.linalg.lstsq(np.column_stack([first["rows"] < 4, np.eye(3)[first["entry"]]]), first["y"])[0][0]
    [row] = found.baseline.itertuples()
    assert row.left - row.stayed == pytest.approx(slope)
    assert row.p > 0.05


def test_nearly_every_child_of_a_study_with_staggered_entry_is_compared():
    children = read("egsingle")
    assert dropout(children, "childid", "year", ["math"]).compared == children["childid"].nunique() == 1721


def test_dropout_compares_a_split_predictor_as_it_was_at_the_first_visit():
    frame = trial([0] * 4).assign(x=np.random.default_rng(3).normal(size=320)).query("t < 3 or id > 20")
    table = mixladder.analyse(frame, design=DESIGN | {"focal": ["x"]}).tables["dropout_comparison"]
    assert table["variable"].tolist() == ["y", "x"]
    assert table["left"][1] == pytest.approx(frame.query("t == 0 and id <= 20")["x"].mean())


def test_dropout_follows_visits_that_are_labels():
    frame = (
        trial([0] * 4)
        .query("t < 3 or id > 20")
        .assign(visit=lambda frame: "week " + (frame["t"] * 4).astype(str))
    )
    design = {"outcome": "y", "subject": "id", "visit": "visit", "focal": ["arm"]}
    [row] = mixladder.analyse(frame, design=design).tables["dropout"].itertuples()
    assert (row.left, row.last_time) == (21, "week 12")
