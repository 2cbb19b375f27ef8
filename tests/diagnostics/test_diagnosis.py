import numpy as np
import pandas as pd
import pytest
from datasets import read
from scipy import signal, stats

import mixladder
from mixladder.diagnostics.checks import Level
from mixladder.diagnostics.covariates import covariate
from mixladder.diagnostics.departures import shape, spread
from mixladder.diagnostics.diagnosis import diagnose

GROWTH = "y ~ x * time + (time | id)"


def study(seed, subjects=300, waves=3, seen=1.0, noise=None, intercepts=None):
    """A growth study for which `GROWTH` is true, unless `noise` or `intercepts` distorts its normal draws."""
    generator = np.random.default_rng(seed)
    ids, time = np.divmod(np.arange(subjects * waves), waves)
    data = pd.DataFrame({"id": ids, "school": ids // 5, "time": time, "x": ids % 2})
    level, slope = generator.normal(size=(2, subjects))[:, ids]
    error = generator.normal(size=len(data))
    level, error = intercepts(level, data) if intercepts else level, noise(error, data) if noise else error
    data["y"] = data["x"] + 3 * level + (1 + slope) * time + error
    return data[generator.random(len(data)) < seen]


def concerns(data, formula=GROWTH):
    checks = diagnose(mixladder.fit(formula, data), ["time", "x"]).checks.fillna({"against": ""})
    found = checks[checks["verdict"] == "concern"]
    return set(zip(found["group"], found["finding"], found["against"], strict=True))


@pytest.mark.parametrize("size", [25, 400])
def test_independent_values_get_scipys_tests(size):
    values, bands = np.random.default_rng(size).gamma(5, size=size), np.arange(size) % 3
    level = Level("id", "x", values, size, (covariate("band", bands),))
    skew, tails, unequal = *shape(level), *spread(level)
    assert [skew.size, skew.p] == pytest.approx([stats.skew(values), stats.skewtest(values).pvalue])
    assert [tails.size, tails.p] == pytest.approx([stats.kurtosis(values), stats.kurtosistest(values).pvalue])
    assert unequal.p == pytest.approx(
        stats.levene(*(values[bands == band] for band in range(3)), center="mean").pvalue
    )


def dense_parts(fit):
    """Each grouping's Z and G as dense matrices, and the outcome's precision."""
    parts = []
    for fitted, grouping in zip(fit.groupings, fit.design.groupings, strict=True):
        z = (np.eye(fitted.count)[grouping.codes][:, :, None] * grouping.z[:, None, :]).reshape(fit.n, -1)
        parts.append((z, np.kron(np.eye(fitted.count), fitted.covariance)))
    return parts, np.linalg.inv(fit.sigma**2 * np.eye(fit.n) + sum(z @ g @ z.T for z, g in parts))


@pytest.mark.parametrize("random", ["(time | id)", "(time | id) + (time | school) + (1 | town)"])
def test_standardised_values_equal_the_dense_ones(random):
    data = study(1, subjects=80, waves=4, seen=0.7).sample(frac=1, random_state=1)
    data = data.assign(town=data["school"] // 2)
    data["y"] += 4 * np.sin(data["school"]) + np.cos(3 * data["school"]) * data["time"] + data["town"]
    fit = mixladder.fit(f"y ~ time + {random}", data)
    [(z, g), *_], precision = dense_parts(fit)
    weighted = precision @ (fit.design.y - fit.design.x @ fit.coefficients)
    rows, intercepts, slopes, *_ = diagnose(fit).levels
    assert rows.values == pytest.approx(weighted / np.sqrt(np.diag(precision)), abs=1e-6)
    assert rows.covariates[0].values == pytest.approx(fit.design.y - weighted / np.diag(precision), abs=1e-6)
    effects = g @ z.T @ weighted / np.sqrt(np.diag(g @ z.T @ precision @ z @ g))
    assert np.column_stack([intercepts.values, slopes.values]).ravel() == pytest.approx(effects, abs=1e-6)


def test_crossed_residuals_are_close_to_the_dense_ones():
    fit = mixladder.fit("diameter ~ 1 + (1 | plate) + (1 | sample)", read("Penicillin"))
    _, precision = dense_parts(fit)
    exact = precision @ (fit.design.y - fit.coefficients[0]) / np.sqrt(np.diag(precision))
    assert diagnose(fit).levels[0].values == pytest.approx(exact, rel=0.01, abs=1e-6)


@pytest.mark.parametrize(("subjects", "waves", "seen"), [(20, 4, 1), (400, 3, 1), (400, 5, 0.45)])
def test_true_models_seldom_raise_a_concern(subjects, waves, seen):
    # At the stated rate of 1%, three or more alarms in 40 have a chance of under 1%.
    assert sum(bool(concerns(study(seed, subjects, waves, seen))) for seed in range(40)) <= 2


def test_a_large_study_with_a_trivial_departure_raises_no_concern():
    data = study(2, subjects=20_000, waves=5, noise=lambda error, data: error * (1 + 0.1 * data["x"]))
    checks = diagnose(mixladder.fit(GROWTH, data), "x").checks
    assert checks.loc[checks["against"] == "x", "verdict"].iloc[0] == "slight"
    assert "concern" not in set(checks["verdict"])


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"noise": lambda error, data: np.exp(error)}, ("Residual", "skewed to the right", "")),
        ({"noise": lambda error, data: error**3}, ("Residual", "heavy-tailed", "")),
        ({"noise": lambda error, data: error * (1 + data["x"])}, ("Residual", "unequally spread", "x")),
        ({"noise": lambda error, data: error * (1 + data["time"])}, ("Residual", "unequally spread", "time")),
        ({"intercepts": lambda level, data: -np.exp(level)}, ("id", "skewed to the left", "")),
        ({"intercepts": lambda level, data: np.sign(level)}, ("id", "light-tailed", "")),
        ({"intercepts": lambda level, data: level * (1 + 2 * data["x"])}, ("id", "unequally spread", "x")),
    ],
)
def test_a_planted_fault_is_found(fault, expected):
    assert expected in concerns(study(3, waves=6, **fault))


def test_spread_that_grows_with_the_level_is_found_without_any_predictor():
    data = study(4, waves=6)
    data["y"] = np.exp(data["y"] / 8)
    assert ("Residual", "unequally spread", "(Fitted)") in concerns(data, "y ~ 1 + (1 | id)")


def test_an_effect_without_variance_is_not_checked():
    checks = diagnose(mixladder.fit("Yield ~ 1 + (1 | Batch)", read("Dyestuff2"))).checks
    assert set(checks["group"]) == {"Residual"}


def test_fitted_values_that_differ_by_rounding_alone_are_not_a_covariate():
    assert diagnose(mixladder.fit("y ~ 1", study(6))).levels[0].covariates == ()


def test_six_groups_are_too_few_to_judge():
    checks = diagnose(mixladder.fit("diameter ~ 1 + (1 | plate) + (1 | sample)", read("Penicillin"))).checks
    assert set(checks.loc[checks["group"] == "sample", "verdict"]) == {"too few"}


def test_a_covariate_with_gaps_is_refused():
    data = study(5).assign(z=lambda data: data["x"].shift())
    with pytest.raises(mixladder.MixladderError, match='"z" is missing'):
        diagnose(mixladder.fit(GROWTH, data), ["z"])


@pytest.mark.parametrize("subjects", [3, 12])
def test_series_too_long_to_take_whole_show_their_autocorrelation(subjects):
    ids, time = np.divmod(np.arange(subjects * 8000), 8000)
    noise = signal.lfilter([1], [1, -0.5], np.random.default_rng(1).normal(size=len(ids)))
    data = pd.DataFrame({"id": ids, "time": time, "y": ids + noise}).sample(frac=1, random_state=1)
    found = diagnose(mixladder.fit("y ~ time + (1 | id)", data), time="time").autocorrelation
    assert found.lags["observed"].iloc[:2].tolist() == pytest.approx([0.5, 0.25], abs=0.04)
    assert found.regular


def test_an_autocorrelation_is_one_that_could_be_and_is_not_judged_where_the_times_settle_it():
    rng, rows = np.random.default_rng(1), np.arange(600)
    frame = pd.DataFrame({"id": rows // 3, "t": rows % 3 + rng.uniform(-0.1, 0.1, 600)})
    frame["y"] = rng.normal(size=600) + (2 + frame["t"]) * rng.normal(size=200)[frame["id"]] * 3
    frame.loc[frame["id"] >= 60, "id"] = rows[180:]  # seen once, so nothing is left of their residuals
    lags = diagnose(mixladder.fit("y ~ 1 + (1 | id)", frame), time="t").autocorrelation.lags
    assert lags[["observed", "implied"]].abs().max(axis=None) <= 1
    assert diagnose(mixladder.fit("y ~ t + (t | id)", frame.head(180)), time="t").autocorrelation is None
