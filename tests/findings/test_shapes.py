"""Knots and events, against least squares in balanced data and against columns made by hand."""

import numpy as np
import pytest
from datasets import read
from scipy.interpolate import CubicSpline

from benchmarks.further_truths import own_event
from mixladder import MixladderError, analyse, fit

SLEEP = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}
EVENT = {"outcome": "y", "subject": "id", "time": "t", "event": "onset"}


@pytest.fixture(scope="module")
def sleep():
    frame = read("sleepstudy")
    return frame.assign(arm=np.array(["a", "b"])[frame["Subject"].factorize()[0] % 2])


@pytest.mark.parametrize("start", [0, 2000, -4])
def test_each_pieces_slope_is_tested_as_the_mean_of_the_subjects_own(sleep, start):
    design = SLEEP | {"time_as": "piecewise", "knots": [start + 3]}
    found = analyse(sleep.assign(Days=sleep["Days"] + start), design=design).findings.query("kind == 'slope'")
    days, y = np.arange(10), sleep["Reaction"].to_numpy().reshape(18, 10)
    own = np.linalg.lstsq(np.column_stack([days**0, days.clip(max=3), (days - 3).clip(0)]), y.T)[0][1:]
    assert (found[["since", "at"]] - start).to_numpy().tolist() == [[0, 3], [3, 9]]
    np.testing.assert_allclose(found["estimate"], own.mean(axis=1), rtol=1e-6)
    np.testing.assert_allclose(found["se"], own.std(axis=1, ddof=1) / 18**0.5, rtol=1e-3)


def test_a_spline_gives_changes_between_its_default_knots_and_their_differences(sleep):
    found = analyse(sleep, design=SLEEP | {"time_as": "spline", "focal": ["arm"]}).findings
    knots = [0, 3, 6, 9]
    basis = CubicSpline(knots, np.eye(4), bc_type="natural")(np.arange(10))
    a, b = np.linalg.lstsq(basis, sleep.pivot_table("Reaction", "Days", "arm"))[0].T
    for kind, heights in ("change", (a + b) / 2), ("difference_in_change", b - a):
        own = found[found["kind"] == kind]
        assert own[["since", "at"]].to_numpy().tolist() == [[0, 9], [0, 3], [3, 6], [6, 9]]
        np.testing.assert_allclose(own["estimate"], [heights[-1] - heights[0], *np.diff(heights)], rtol=1e-6)


def test_an_event_gives_the_jump_and_new_slope_of_columns_made_by_hand():
    frame = own_event(np.random.default_rng(0))
    analysis = analyse(frame, design=EVENT)
    made = frame.assign(
        on=1.0 * (frame["t"] >= frame["onset"]), since=(frame["t"] - frame["onset"]).clip(0).fillna(0)
    )
    expected = fit("y ~ t + on + since + (t + on + since | id)", made).fixed
    found = analysis.findings.set_index("kind")
    assert list(found.index) == ["change", "jump", "change_in_slope"]
    for name in "estimate", "se":
        np.testing.assert_allclose(found[name], expected[name][1:] * [7, 1, 1], rtol=1e-3)
    curves = analysis.output("shape").dropna(subset="event_at").set_index("time")
    at = curves["event_at"].iloc[0]
    assert curves["estimate"].diff()[at] == pytest.approx(found.loc["jump", "estimate"])
    assert list(analyse(frame, design=EVENT | {"event_as": "jump"}).findings["kind"]) == ["change", "jump"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"time_as": "spline", "knots": [2, 12]}, "has 12, but .* runs from 0 to 9"),
        ({"time_as": "piecewise", "knots": [0]}, "runs from 0 to 9"),
        ({"time_as": "piecewise", "knots": [2.2, 2.4, 2.6]}, "Use fewer knots"),
        ({"knots": [2]}, "needs time_as"),
        ({"event_as": "jump"}, 'needs "event"'),
        ({"event": "Days"}, "needs another column"),
        ({"event": "lat"}, "design.event names .* Did you mean"),
        ({"event": "late"}, "one number for each subject"),
        ({"event": "arm"}, "one number for each subject"),
        ({"event": "never"}, "both before and after"),
        ({"event": "common"}, "so it is a knot"),
    ],
)
def test_a_shape_that_cannot_be_fitted_is_refused(sleep, keys, message):
    frame = sleep.assign(late=1 * (sleep["Days"] > 4), never=99, common=4)
    with pytest.raises(MixladderError, match=message):
        _ = analyse(frame, design=SLEEP | keys).findings
