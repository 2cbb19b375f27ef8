"""Parallel growth, against nlme and a dense likelihood."""

import re

import numpy as np
import pandas as pd
import pytest
from datasets import read, reference
from scipy.optimize import minimize
from scipy.stats import chi2, multivariate_normal

import mixladder
from mixladder.errors import MixladderError

DESIGN = {"outcome": "a", "subject": "id", "time": "t"}
EFFECTS = np.array([[1, 0.1, 0.3, 0], [0.1, 0.25, 0, 0.15], [0.3, 0, 1, 0], [0, 0.15, 0, 0.25]])


def drawn(seed, subjects=60, gaps=0.0):
    rng = np.random.default_rng(seed)
    own, t = np.arange(subjects).repeat(4), np.tile(np.arange(4.0), subjects)
    effects = rng.multivariate_normal(np.zeros(4), EFFECTS, subjects)[own]
    y = (
        effects[:, ::2]
        + effects[:, 1::2] * t[:, None]
        + rng.multivariate_normal([0, 0], [[0.5, 0.2], [0.2, 0.5]], len(t))
    )
    y[rng.random(y.shape) < gaps] = np.nan
    return pd.DataFrame({"id": own, "t": t, "a": y[:, 0], "b": y[:, 1]})


def tables(frame, outcomes=("a", "b"), design=DESIGN, **keys):
    return mixladder.analyse(frame, design=design, parallel=list(outcomes), **keys).tables


def test_the_fit_is_that_of_nlme():
    expected, design = (
        reference("growth")["parallel_growth"],
        {"outcome": "log_bili", "subject": "id", "time": "year"},
    )
    found = tables(
        read("pbcseq"), expected["outcomes"], design, variables={"log_bili": {"expression": "log(bili)"}}
    )
    assert found["parallel_fit"].loglik[0] == pytest.approx(expected["loglik"], abs=1e-4)
    effects, fixed = found["parallel_effects"].iloc[[0, 2, 1, 3]], pd.DataFrame(expected["fixed"])
    assert (np.abs(effects.estimate.to_numpy() - fixed.estimate) < 0.001 * fixed.se).all()
    assert effects.se.to_numpy() == pytest.approx(fixed.se, rel=1e-3)
    place = list(zip(effects.outcome, effects.term, strict=True)).index
    *random, residual = found["parallel_correlations"].itertuples()
    assert len(random) == 6
    for row in random:
        theirs = expected["random_correlation"][place((row.outcome, row.term))][
            place((row.outcome2, row.term2))
        ]
        assert row.estimate == pytest.approx(theirs, abs=1e-4)
    assert residual.estimate == pytest.approx(expected["residual_correlation"], abs=1e-4)
    assert (random[0].term, random[0].term2, random[0].conclusion) == ("year", "year", "negative")


def dense_deviance(frame, means, effects, residuals):
    """Effects are in the order a's slope, b's slope, a's intercept, b's intercept."""
    z = np.hstack([np.kron(np.eye(2), np.arange(4.0)[:, None]), np.kron(np.eye(2), np.ones((4, 1)))])
    covariance = z @ effects @ z.T + np.kron(residuals, np.eye(4))
    y = frame[["a", "b"]].to_numpy().reshape(-1, 4, 2).mT.reshape(-1, 8) - z @ means
    seen = ~np.isnan(y)
    return -2 * sum(
        multivariate_normal.logpdf(y[(seen == own).all(axis=1)][:, own], cov=covariance[own][:, own]).sum()
        for own in np.unique(seen, axis=0)
    )


def lowest_dense_deviance(frame, rho=None):
    def deviance(theta):
        factor, residual = np.zeros((4, 4)), np.zeros((2, 2))
        factor[np.tril_indices(4)], residual[np.tril_indices(2)] = theta[4:14], theta[14:]
        if rho is not None:
            factor[0, 0], factor[1, :2] = (
                abs(factor[0, 0]),
                abs(factor[1, 1]) * np.array([rho, np.sqrt(1 - rho**2)]),
            )
        return dense_deviance(frame, theta[:4], factor @ factor.T, residual @ residual.T)

    start = np.concatenate([np.zeros(4), 0.6 * np.eye(4)[np.tril_indices(4)], [0.7, 0, 0.7]])
    return minimize(deviance, start, method="SLSQP", options={"ftol": 1e-8}).fun


@pytest.mark.slow
def test_visits_with_one_outcome_are_kept_and_the_interval_is_the_dense_profile():
    frame = drawn(1)
    frame.loc[(frame.id < 20) & (frame.t == 1), "a"] = np.nan  # the design's own outcome
    frame.loc[(frame.id >= 45) & (frame.t > 1), "b"] = np.nan
    found, best = tables(frame), lowest_dense_deviance(frame)
    fit, slopes = found["parallel_fit"].iloc[0], found["parallel_correlations"].iloc[0]
    assert (fit.visits, fit.incomplete_visits) == (240, 50)
    assert -2 * fit.loglik == pytest.approx(best, abs=1e-4)
    for end in slopes.lower, slopes.upper:
        assert lowest_dense_deviance(frame, end) - best == pytest.approx(chi2.ppf(0.95, 1), abs=0.01)
    assert slopes.p == pytest.approx(chi2.sf(lowest_dense_deviance(frame, 0) - best, 1), rel=0.01)


def test_units_order_and_the_designs_outcome_change_no_correlation_of_slopes():
    frame, numbers = drawn(2, gaps=0.2), ["estimate", "lower", "upper"]
    moved = frame.assign(t=2015 + frame.t / 12, a=1e6 + 1e4 * frame.a).sample(frac=1, random_state=1)
    other = tables(moved, ("z", "a"), DESIGN | {"outcome": "b"}, variables={"z": {"standardise": "b"}})
    expected = tables(frame)["parallel_correlations"].loc[0, numbers].tolist()
    assert other["parallel_correlations"].loc[0, numbers].tolist() == pytest.approx(expected, abs=1e-3)


def test_three_outcomes_take_the_designs_shape_of_time_and_its_keep():
    frame = drawn(3, gaps=0.1).assign(c=drawn(4).a)
    found = tables(frame, "abc", DESIGN | {"time_as": "categorical"}, data={"keep": "id < 50"})
    assert found["parallel_correlations"].interval.tolist()[:4] == ["profile"] * 3 + ["wald"]
    assert len(found["parallel_correlations"]) == 15 + 3
    assert found["parallel_fit"].loc[0, ["subjects", "parameters"]].tolist() == [50, 12 + 21 + 6]


def test_outcomes_never_measured_together_have_no_residual_correlation():
    first, second = drawn(5).assign(b=np.nan), drawn(5).assign(a=np.nan, t=lambda rows: rows.t + 0.5)
    found = tables(pd.concat([first, second]))["parallel_correlations"]
    assert found.estimate.isna().tolist() == [False] * 6 + [True]


def test_slopes_that_do_not_differ_give_no_conclusion():
    frame = drawn(6)
    noise = np.random.default_rng(1).normal(size=(60, 1)) * [1, -1, -1, 1]  # no part of any line
    row = tables(frame.assign(b=frame.id % 7 + noise.ravel()))["parallel_correlations"].iloc[0]
    assert (row.lower, row.upper, row.conclusion) == (-1, 1, "unclear")


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda rows: np.where(rows.a > 0, "high", "low"), "holds labels"),
        (lambda rows: 1.0 * (rows.a > 0), "fewer than three values"),
        (lambda rows: rows.id * 1.5, "constant or a straight line"),
        (lambda rows: rows.b.where(rows.t < 2), "no subject has at three or more times"),
        (lambda rows: rows.b.where(rows.id < 3), 'needs 5 subjects with both "a" and "b", and there are 3'),
        (lambda rows: 2 * rows.a + 1, "follows exactly from the others"),
    ],
)
def test_bad_outcomes_are_refused(column, message):
    with pytest.raises(MixladderError, match=re.escape(message)):
        tables(drawn(7).assign(b=column))["parallel_correlations"]
