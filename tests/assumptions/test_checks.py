"""The shape of time, the raw outcome and dropout."""

import numpy as np
import pandas as pd
import pytest
from datasets import read
from scipy import stats
from studies import run_study, saved

import mixladder
from mixladder.assumptions.dropout import dropout
from mixladder.assumptions.raw_outcome import on_raw_outcome
from mixladder.assumptions.refitting import thinned
from mixladder.assumptions.time_shape import time_lack_of_fit
from mixladder.data.stored import read_analysis, read_sample
from mixladder.exploration.growth import group_means
from mixladder.exploration.outcome import observed_outcome, within_range
from mixladder.files import read_json
from mixladder.report.blocks import Concern, Section

DESIGN = {"outcome": "y", "subject": "id", "time": "t", "focal": ["arm"]}
STEPS = ("ingest", "prepare", "fit", "assumptions")


def trial(effect, subjects=80):
    rng = np.random.default_rng(2)
    subject, t = np.divmod(np.arange(4 * subjects), 4)
    y = rng.normal(size=subjects)[subject] + subject % 2 * np.array(effect)[t] + rng.normal(size=len(t))
    return pd.DataFrame({"id": subject, "t": t, "arm": subject % 2, "y": y})


def concerns(layout):
    sections = read_json(layout.sections("assumptions"), list[Section])
    return [
        block
        for section in sections
        if section.chapter == "assumptions"
        for block in section.blocks
        if isinstance(block, Concern)
    ]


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


def test_an_effect_that_fades_is_a_concern_which_its_remedy_removes(tmp_path):
    data = saved(trial([0, 2, 1, 0]), tmp_path)
    [concern] = concerns(run_study({"data": data, "design": DESIGN}, tmp_path, STEPS))
    assert concern.remedy == "design: {time_as: categorical}"
    assert not concerns(
        run_study({"data": data, "design": DESIGN | {"time_as": "categorical"}}, tmp_path, STEPS)
    )


def test_a_lack_of_fit_that_is_clear_but_slight_is_reported_and_is_no_concern(tmp_path):
    frame = pd.DataFrame({"id": np.arange(60_000) // 4, "t": np.arange(60_000) % 4})
    noise = np.random.default_rng(1).normal(size=(2, len(frame)))
    frame["y"] = noise[0, frame["id"]] + noise[1] + 0.1 * (frame["t"] == 1)
    design = {"outcome": "y", "subject": "id", "time": "t", "ladder": False}
    study = {"data": saved(frame, tmp_path), "design": design, "models": {"line": "y ~ t + (1 | id)"}}
    layout = run_study(study, tmp_path, STEPS)
    assert "only slightly" in layout.sections("assumptions").read_text()
    assert not concerns(layout)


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


def test_yes_or_no_is_explored_as_a_proportion_with_wilsons_interval(tmp_path):
    frame = trial([0] * 4).assign(y=lambda frame: np.where(frame["y"] > 2, "yes", "no"))
    layout = run_study({"data": saved(frame, tmp_path), "design": DESIGN}, tmp_path, (*STEPS, "explore"))
    sample = read_sample(layout)
    outcome = observed_outcome(read_analysis(layout), sample).to_numpy()
    means = within_range(group_means(outcome, np.zeros(320)), sample).iloc[0]
    expected = stats.binomtest((frame["y"] == "yes").sum(), 320).proportion_ci(method="wilson")
    assert (means["lower"], means["upper"]) == pytest.approx(tuple(expected))
    assert "Proportion with y = yes" in layout.sections("explore").read_text()


def test_dropout_compares_a_split_predictor_as_it_was_at_the_first_visit(tmp_path):
    frame = trial([0] * 4).assign(x=np.random.default_rng(3).normal(size=320)).query("t < 3 or id > 20")
    layout = run_study({"data": saved(frame, tmp_path), "design": DESIGN | {"focal": ["x"]}}, tmp_path, STEPS)
    table = read_json(layout.sections("assumptions"), list[Section])[-1].blocks[-1]
    assert [row.cells[0] for row in table.rows] == ["y", "x"]
