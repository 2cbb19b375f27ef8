import numpy as np
import pytest
from scipy import stats

from mixladder.exploration.bands import bands_of, bar_edges, waves_of
from mixladder.exploration.growth import individual_lines, mean_trajectories


@pytest.mark.parametrize("seed", range(3))
def test_each_line_is_that_subjects_least_squares_fit(seed):
    random = np.random.default_rng(seed)
    subject = random.permutation(np.repeat(np.arange(15), random.integers(2, 7, 15)))
    time, outcome = random.uniform(2000, 2005, len(subject)), random.normal(size=len(subject))
    lines = individual_lines(subject, time, outcome, origin=2001)
    expected = [np.polyfit(time[subject == each] - 2001, outcome[subject == each], 1) for each in range(15)]
    np.testing.assert_allclose(lines[["slope", "intercept"]], expected, rtol=1e-7)


def test_a_subject_seen_at_one_time_has_no_line():
    lines = individual_lines(np.array([0, 0, 0, 1]), np.array([0.1, 0.1, 0.1, 2]), np.arange(4.0), origin=0)
    assert lines.isna().all(axis=None)


def test_a_subject_counts_once_in_a_waves_mean():
    subject, time, outcome = np.array([0, 0, 1, 2]), np.zeros(4), np.array([1.0, 3, 5, 11])
    means = mean_trajectories(subject, time, outcome, waves_of(time), np.zeros(4, dtype=int)).iloc[0]
    assert means["mean"] == 6
    assert (means["lower"], means["upper"]) == pytest.approx(
        stats.ttest_1samp([2, 5, 11], 0).confidence_interval()
    )


def test_evenly_spread_whole_numbers_give_a_flat_histogram():
    values = np.repeat(np.arange(37.0), 50)
    np.testing.assert_allclose(np.histogram(values, bar_edges(values), density=True)[0], 1 / 37)


def test_many_values_are_pooled_evenly_and_ties_stay_together():
    assert np.bincount(bands_of(np.arange(90.0), 4, 3).codes).tolist() == [30, 30, 30]
    values = np.append(np.zeros(50), np.arange(1.0, 41))
    bands = bands_of(values, 4, 3)
    assert set(bands.codes[:50]) == {0}
    assert ((bands.lowest[bands.codes] <= values) & (values <= bands.highest[bands.codes])).all()
