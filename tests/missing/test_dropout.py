"""Assumptions about those who left, against rbmi and against the textbook's formulas."""

import re

import numpy as np
import pandas as pd
import pytest
from datasets import read, reference

import mixladder
from mixladder.errors import MixladderError
from mixladder.pipeline.gate import problems
from mixladder.pipeline.plan import Plan

EXPECTED = reference("dropout")
DESIGN = {"outcome": "y", "subject": "id", "time": "visit", "focal": "arm", "controls": "baseline"}
MMRM = {"formula": "y ~ baseline * factor(visit) + arm * factor(visit)", "residuals": "unstructured"}


def blues():
    wide = read("BtheB").rename(columns={"bdi.pre": "baseline"})
    long = wide.melt(["id", "treatment", "baseline"], [f"bdi.{n}m" for n in (2, 3, 5, 8)], "visit", "y")
    return long.assign(
        visit=long.visit.str[4].astype(int), arm=pd.Categorical(long.treatment, ["TAU", "BtheB"])
    )


def antidepressant():
    rows = read("antidepressant").rename(
        columns={"PATIENT": "id", "VISIT": "visit", "CHANGE": "y", "BASVAL": "baseline"}
    )
    return rows.assign(arm=pd.Categorical(rows.THERAPY, ["PLACEBO", "DRUG"]))


def table(frame, name="dropout_assumptions", design=DESIGN, **keys):
    return mixladder.analyse(frame, design=design, **{"dropout": {}} | keys).tables[name]


@pytest.mark.parametrize(
    "primary",
    [
        {},
        {"models": {"m": MMRM}, "primary": "m"},
        {"design": DESIGN | {"time_as": "categorical", "residuals": "unstructured"}},
    ],
    ids=["growth", "own", "ladder"],
)
@pytest.mark.parametrize(("name", "trial"), [("BtheB", blues), ("antidepressant", antidepressant)])
def test_every_assumption_and_delta_gives_the_answers_of_rbmi(name, trial, primary):
    expected = EXPECTED[name]
    found = table(trial(), dropout={"delta": [float(each) for each in expected["mar_with_delta"]]}, **primary)
    cases = {(each, 0.0): rows for each, rows in expected["assumptions"].items()}
    cases |= {("mar", float(delta)): rows for delta, rows in expected["mar_with_delta"].items()}
    assert len(found) == 4 * len(cases)
    for (assumption, delta), rows in cases.items():
        ours = found[(found.assumption == assumption) & (found.delta == delta)]
        theirs = pd.DataFrame(rows).astype(float)
        np.testing.assert_allclose(ours[["at", "estimate", "se", "p"]], theirs, atol=1e-3)


def test_a_subject_with_no_outcome_is_still_analysed():
    counts = table(blues(), "dropout_subjects")
    assert (counts.subjects.sum(), counts.left.sum()) == (
        EXPECTED["BtheB"]["subjects"],
        EXPECTED["BtheB"]["left"],
    )


@pytest.mark.parametrize("margin", [None, 4.0])
def test_at_the_tipping_point_the_interval_ends_at_no_difference_or_at_the_margin(margin):
    design = DESIGN | ({"margin": margin} if margin else {})
    [delta] = table(blues(), "tipping_points", design).delta
    last = table(blues(), design=design, dropout={"assume": ["mar"], "delta": [delta]}).iloc[-1]
    assert last.upper == pytest.approx(margin or 0, abs=1e-8)


def simulated(seed, n=36):
    """Three arms, gaps before the last visit, and subjects who are still seen after their event."""
    random, visits = np.random.default_rng(seed), np.arange(3)
    arm, baseline = np.arange(n)[:, None] % 3, random.normal(size=(n, 1))
    noise = (random.normal(size=(n, 1)) + random.normal(size=(n, 3))) * (1 + arm / 2)
    y = np.where(random.random((n, 3)) < [0.05, 0.1, 0.2], np.nan, baseline + arm * (1 + visits) + noise)
    how = random.choice(["mar", "jump_to_reference", "copy_reference", "copy_increments"], (n, 1))
    since = np.where(random.random((n, 1)) < 0.3, random.integers(1, 3, (n, 1)), 3)
    columns = {"id": np.arange(n)[:, None], "visit": visits, "arm": np.array(list("abc"))[arm], "y": y}
    columns |= {"baseline": baseline, "how": how, "since": since}
    return pd.DataFrame({name: np.broadcast_to(values, y.shape).ravel() for name, values in columns.items()})


def one_subject_at_a_time(frame, own_covariances):
    """Carpenter, Roger and Kenward's (2013) means and covariances, from the MMRM as `fit` finds it."""
    used = frame[(frame.visit < frame.since) | (frame.how == "mar")].dropna()
    options = {"subject": "id", "time": "visit", "residuals": "unstructured"} | own_covariances
    fit = mixladder.fit(MMRM["formula"], used, **options)
    filled, covariance = frame.y.copy(), {}
    for (arm, _), own in fit.design.table.assign(arm=used.arm).reset_index().groupby(["arm", "id"]):
        if len(own) == 3:
            one, other = (each.ravel() for each in np.meshgrid(own.index, own.index))
            pairs = np.minimum(one, other), np.maximum(one, other)
            covariance[arm] = fit.design.structure.covariance(fit.values.residual_values, *pairs).reshape(
                3, 3
            )
    for _, rows in frame.groupby("id"):
        (how,), (start,), (arm,) = rows.how.unique(), rows.since.unique(), rows.arm.unique()
        mean, theirs = (fit.predict(each).to_numpy().copy() for each in (rows, rows.assign(arm="a")))
        joint, other, pre, post = covariance[arm].copy(), covariance["a"], slice(0, start), slice(start, 3)
        if how == "copy_reference" and start < 3:
            mean, joint = theirs, other
        elif how != "mar" and start < 3:
            mean[post] = theirs[post] + (how == "copy_increments") * (mean - theirs)[start - 1]
            slopes = other[post, pre] @ np.linalg.inv(other[pre, pre])
            joint[post, post] = other[post, post] - slopes @ (other[pre, pre] - joint[pre, pre]) @ slopes.T
            joint[post, pre] = slopes @ joint[pre, pre]
            joint[pre, post] = joint[post, pre].T
        seen = rows.y.notna().to_numpy()
        weights = np.linalg.solve(joint[np.ix_(seen, seen)], (rows.y - mean)[seen])
        filled[rows.index] = mean + joint[:, seen] @ weights
    last = frame[frame.visit == 2]
    x = np.column_stack([last.arm == "b", last.arm == "c", np.ones(len(last)), last.baseline])
    return np.linalg.lstsq(x, filled[last.index])[0][:2]


@pytest.mark.parametrize("own_covariances", [{}, {"variance_by": "arm"}], ids=["shared", "by_arm"])
def test_each_subjects_own_assumption_and_visit_follow_the_textbook(own_covariances):
    frame = simulated(1, 60)
    keys = {"models": {"m": MMRM | own_covariances}, "primary": "m"}
    found = table(frame, dropout={"assume": ["mar"], "by": "how", "since": "since"}, **keys)
    ours = found.query("assumption == 'each_subjects_own' and at == 2")
    np.testing.assert_allclose(ours.estimate, one_subject_at_a_time(frame, own_covariances), atol=1e-4)


def test_the_standard_error_is_the_jackknifes():
    frame, keys = simulated(2, 24), {"dropout": {"assume": ["copy_increments"], "since": "since"}}
    keys |= {"design": DESIGN | {"ladder": False}, "models": {"m": "y ~ arm"}}
    each = np.array([table(frame[frame.id != id], **keys).estimate for id in frame.id.unique()])
    np.testing.assert_allclose(
        table(frame, **keys).se, np.sqrt((len(each) - 1) * each.var(axis=0)), rtol=1e-5
    )


@pytest.mark.parametrize(
    ("change", "keys", "cause"),
    [
        (
            lambda rows: rows.assign(y=rows.y.mask((rows.arm == "b") & (rows.visit == 2))),
            {},
            '"b", nobody.*visit 2',
        ),
        (lambda rows: rows.assign(baseline=rows.baseline + rows.y), {}, '"baseline".*changes within'),
        (lambda rows: rows.assign(visit=rows.visit + rows.id / 100), {}, "planned visits"),
        (
            lambda rows: rows.assign(y=(rows.y > 1).where(rows.y.notna()).astype(float)),
            {},
            "Gaussian outcome",
        ),
        (lambda rows: rows.assign(arm=np.where(rows.arm == "a", "Placebo", "Drug")), {}, 'not "Placebo"'),
        (lambda rows: rows.assign(how="locf"), {"by": "how"}, 'holds "locf"'),
    ],
)
def test_a_trial_that_cannot_be_analysed_is_refused_before_any_fit(change, keys, cause):
    analysis = mixladder.analyse(change(simulated(3)), design=DESIGN, dropout=keys)
    [found] = problems(analysis, Plan(analysis.study).jobs)
    assert re.search(cause, found)


@pytest.mark.parametrize("without", ["focal", "time"])
def test_dropout_needs_arms_and_visits(without):
    design = {key: value for key, value in DESIGN.items() if key != without}
    with pytest.raises(MixladderError, match="dropout"):
        table(simulated(3), design=design)
