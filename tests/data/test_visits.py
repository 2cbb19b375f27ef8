import numpy as np
import pandas as pd
import pytest

from mixladder.data.visits import known_order, merge_rounding, positions, schedule_of
from mixladder.errors import MixladderError


@pytest.mark.parametrize(
    "order",
    [
        ["0", "2", "10"],
        ["-7", "-1", "3"],
        ["T1", "T2", "T10"],
        ["Screening", "Baseline", "Day 3", "Week 2", "Week 12", "Month 6", "Follow-up"],
        ["Week -2", "Week 0", "Week 4"],
        ["Cycle 1 Day 1", "Cycle 1 Day 15", "Cycle 2 Day 1"],
        ["visit-1", "visit-2", "visit-10"],
        ["pre", "mid", "post"],
        ["pre", "post"],
    ],
)
def test_labels_that_say_their_order_keep_it_whatever_the_reference(order):
    for first in order:
        levels = [first, *sorted(set(order) - {first})]
        if levels != order[::-1] or len(order) == 2:
            assert known_order(pd.DataFrame({"v": pd.Categorical(order, levels)}), "v") == tuple(order)


def test_a_column_of_numbers_orders_labels_that_say_nothing():
    frame = pd.DataFrame({"AVISIT": ["b", "c", "a"], "AVISITN": [1, 2, 3], "day": [9.0, 5.0, 1.0]})
    assert schedule_of(frame, "AVISIT") == ("b", "c", "a")
    assert schedule_of(frame, "AVISIT", "day") == ("a", "c", "b")
    with pytest.raises(MixladderError, match="order of the visits"):
        schedule_of(frame[["AVISIT"]], "AVISIT")


@pytest.mark.parametrize("origin", [0, 2015, 20240101])
def test_times_that_differ_only_by_rounding_are_one_visit(origin):
    steps = np.arange(10)
    times = pd.Series(np.r_[origin + steps * 0.1, np.nextafter(origin + steps / 10, np.inf), np.nan])
    schedule = schedule_of(times.to_frame("t"), "t")
    assert positions(times, schedule).tolist() == [*steps, *steps, -1]
    assert merge_rounding(times).nunique() == 10


def test_a_merged_time_has_its_plainest_spelling_and_others_have_no_place():
    schedule = schedule_of(pd.DataFrame({"t": [0.1 * 3, 0.3, 1.0]}), "t")
    assert schedule == ("0.3", "1")
    assert positions(pd.Series([0.5, 1.0, 7.0]), schedule).tolist() == [-1, 1, -1]
