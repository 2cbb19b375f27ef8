import dense
import numpy as np
import pandas as pd
import pytest
from datasets import read, reference
from scipy.linalg import toeplitz

from mixladder import MixladderError, fit
from mixladder.engines.likelihoods import gaussian_likelihood
from mixladder.study.model_spec import RESIDUAL_STRUCTURES


def assert_agrees(result, expected):
    assert (result.status, result.n) == ("converged", expected["n"])
    assert result.loglik == pytest.approx(expected["loglik"], abs=1e-4)
    for row in expected["fixed"]:
        term = row["term"] if row["term"] in result.terms else ":".join(row["term"].split(":")[::-1])
        assert result.fixed.estimate[term] == pytest.approx(row["estimate"], abs=1e-3 * row["se"])
        assert result.fixed.se[term] == pytest.approx(row["se"], rel=1e-3)
        assert result.fixed.df[term] == pytest.approx(row.get("df", result.fixed.df[term]), rel=0.01)


@pytest.mark.parametrize(("name", "expected"), reference("opposites")["models"].items())
def test_six_structures_agree_with_nlme(name, expected):
    kind, by_wave, _ = name.partition("_by_wave")
    options = {"residuals": kind, "variance_by": "wave" if by_wave else None, "subject": "id", "time": "wave"}
    result = fit("opp ~ time * ccog", read("opposites_pp"), **options)
    assert_agrees(result, expected)
    assert result.parameters == expected["parameters"]
    assert result.sigma == pytest.approx(expected["sigma"], rel=1e-3)
    assert result.structure.correlations[0] == pytest.approx(
        expected["first_subject_correlations"][0], abs=1e-3
    )


@pytest.mark.parametrize("unit", [1, 2.6e6])
def test_continuous_time_agrees_with_nlme_in_any_unit(unit):
    frame = read("unemployment_pp").assign(clock=lambda frame: frame.months * unit)
    result = fit("cesd ~ months + unemp + (1 | id)", frame, method="ml", residuals="car1", time="clock")
    assert_agrees(result, reference("unemployment")["models"]["car1"])


@pytest.mark.parametrize(("kind", "expected"), reference("trial")["models"].items())
def test_the_trial_agrees_with_mmrm(kind, expected):
    long = read("BtheB").melt(
        ["id", "treatment", "bdi.pre"], [f"bdi.{m}m" for m in (2, 3, 5, 8)], "visit", "bdi"
    )
    long = long.assign(visit=long.visit.str[4], treatment=pd.Categorical(long.treatment, ["TAU", "BtheB"]))
    assert_agrees(
        fit(
            expected["formula"],
            long.sample(frac=1, random_state=1),
            residuals=kind,
            subject="id",
            time="visit",
        ),
        expected,
    )


def visits(seed, pupils=80):
    """Up to five visits a pupil, some missed, in no order."""
    frame, rng = dense.random_study(seed, pupils), np.random.default_rng(seed)
    wave = frame.groupby("pupil").t.transform(lambda rows: rng.permutation(5)[: len(rows)])
    return frame.assign(wave=wave, t=wave + rng.uniform(-0.3, 0.3, len(frame)))


def dense_residual_covariance(result, frame):
    kind, values, wave = result.spec.residuals, result.structure.correlations, frame.wave.to_numpy(int)
    arm, sd = pd.factorize(frame.arm, sort=True)[0], np.full(len(frame), result.sigma)
    if kind == "unstructured":
        tables = np.zeros((3, 5, 5))
        tables[:, *np.tril_indices(5, -1)] = np.reshape(values, (3, 10))
        correlation = (tables + tables.mT + np.eye(5))[arm[:, None], wave[:, None], wave]
        sd *= np.reshape(result.structure.scales[0].ratios, (3, 5))[arm, wave]
    elif kind == "car1":
        unit = frame.sort_values("t").groupby("pupil").t.diff().median()
        correlation = values[0] ** (np.abs(np.subtract.outer(*[frame.t.to_numpy()] * 2)) / unit)
    else:
        table = np.eye(5)
        if kind:
            table = toeplitz(
                [1, *{"ar1": values[0] ** np.arange(1, 5), "compound": values * 4, "toeplitz": values}[kind]]
            )
        correlation = table[np.ix_(wave, wave)]
    if kind != "unstructured":
        sd *= np.array(result.structure.scales[0].ratios)[arm]
    return np.equal.outer(*[frame.pupil.to_numpy()] * 2) * correlation * np.outer(sd, sd)


@pytest.mark.parametrize("kind", [*RESIDUAL_STRUCTURES, None])
@pytest.mark.parametrize(("random", "method"), [("", "reml"), (" + (t | room) + (1 | school)", "ml")])
def test_the_likelihood_gradient_and_whitening_equal_the_dense_ones(kind, random, method):
    frame = visits(1, 400 if kind == "unstructured" else 80)
    result = fit(
        f"y ~ t + x{random}",
        frame,
        method,
        residuals=kind,
        variance_by="arm",
        subject="pupil",
        time="t",
        visit="wave",
    )
    design, residual = result.design, dense_residual_covariance(result, frame)
    covariance = residual + dense.random_part(design.groupings, result.random_covariances)
    assert result.usable
    assert result.loglik == pytest.approx(
        dense.loglik(design.x, design.y, covariance, method == "reml")[0], abs=1e-7
    )
    errors = residual @ np.linalg.solve(covariance, design.y - result.linear_predictor)
    np.testing.assert_allclose(result.residuals.residual, errors, atol=1e-7)
    assert (result.residuals.standardised**2).sum() == pytest.approx(
        errors @ np.linalg.solve(residual, errors)
    )
    root = result.sigma * design.structure.colour(result.values.residual_values, np.eye(result.n))
    np.testing.assert_allclose(root.T @ root, residual, atol=1e-9)
    objective = gaussian_likelihood(design).objective(method == "reml")
    at = np.array(result.optimiser.parameters) + 0.1
    numerical = [
        (objective(at + step).deviance - objective(at - step).deviance) / 2e-5
        for step in 1e-5 * np.eye(len(at))
    ]
    np.testing.assert_allclose(objective(at).gradient, numerical, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "waves", "status"),
    [
        ("compound", 5, "unidentifiable"),
        ("toeplitz", 5, "unidentifiable"),
        ("unstructured", 5, "unidentifiable"),
        ("ar1", 2, "unidentifiable"),
        ("ar1", 5, "converged"),
    ],
)
def test_a_structure_that_repeats_the_random_intercept_is_unidentifiable(kind, waves, status):
    assert (
        fit("y ~ t + (1 | pupil)", visits(2).query(f"wave < {waves}"), residuals=kind, time="wave").status
        == status
    )


def test_labelled_visits_are_put_in_the_order_of_their_numbers():
    sleep = read("sleepstudy")
    labelled = sleep.assign(visit="T" + (sleep.Days + 1).astype(str))
    by_label, by_day = (
        fit("Reaction ~ Days + (1 | Subject)", labelled, residuals="ar1", time=time)
        for time in ("visit", "Days")
    )
    assert by_label.loglik == pytest.approx(by_day.loglik)


def test_ar1_without_a_shared_schedule_counts_each_subjects_rows():
    frame = visits(3)
    result = fit("y ~ x", frame, residuals="ar1", subject="pupil", time="t")
    counted = frame.assign(count=frame.groupby("pupil").t.rank())
    assert result.loglik == pytest.approx(
        fit("y ~ x", counted, residuals="ar1", subject="pupil", time="count").loglik
    )
    assert "no schedule" in result.notes[0]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ t", {"residuals": "ar1", "time": "wave"}, "need a subject"),
        ("y ~ (1 | pupil)", {"residuals": "ar1"}, "need a time"),
        ("y ~ (1 | room)", {"residuals": "ar1", "time": "wave"}, "at the same wave"),
        ("y ~ t", {"residuals": "unstructured", "subject": "pupil", "time": "t"}, "irregular"),
        ("y ~ (1 | pupil) + (1 | rater)", {"residuals": "ar1", "time": "wave"}, "rater changes within"),
        ("y ~ (1 | pupil)", {"residuals": "ar1", "time": "word"}, "order of the visits"),
        ("y ~ t", {"variance_by": "x"}, "limit"),
    ],
)
def test_a_structure_that_the_data_cannot_have_is_refused(formula, options, message):
    frame = visits(4)
    with pytest.raises(MixladderError, match=message):
        fit(
            formula,
            frame.assign(word=np.array(["pre", "mid", "post", "late", "end"])[frame.wave.astype(int)]),
            **options,
        )
