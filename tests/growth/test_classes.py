"""Latent classes, against lcmm, a dense likelihood and known truths."""

import re

import numpy as np
import pandas as pd
import pytest
from datasets import read, reference
from msgspec.json import encode
from scipy.special import expit, logsumexp
from scipy.stats import multivariate_normal
from studies import run_study

import mixladder
from mixladder.engines.mixture import Mixture
from mixladder.errors import MixladderError
from mixladder.report.chapters import classes as chapter

DESIGN = {"outcome": "y", "subject": "id", "time": "t"}


def liver():
    rows = read("pbcseq")
    return rows.assign(y=np.log(rows.bili), t=rows.year)


def drawn(seed, subjects=120, apart=0.0, effect=0.0):
    """The second class is the smaller, and is steeper by `apart`. Its log odds rise with x by `effect`."""
    rng = np.random.default_rng(seed)
    x, own, t = rng.normal(size=subjects), np.arange(subjects).repeat(5), np.tile(np.arange(5.0), subjects)
    second = rng.random(subjects) < expit(effect * x - 0.8)
    slopes = 0.3 * rng.normal(size=subjects) + apart * second
    y = rng.normal(size=subjects)[own] + slopes[own] * t + 0.7 * rng.normal(size=len(t))
    return pd.DataFrame(
        {"id": [f"who{each:04}" for each in own], "t": t, "y": y, "x": x[own], "second": second[own]}
    )


def analysed(frame, design=None, keys=None, **asked):
    asked = {"up_to": 2, "replicates": 0} | asked
    return mixladder.analyse(frame, design=DESIGN | (design or {}), classes=asked, **(keys or {}))


def said(analysis):
    return encode(list(chapter.findings(analysis.study, analysis))).decode()


def test_the_fits_are_those_of_lcmm_or_better():
    tables, expected = analysed(liver(), up_to=4).tables, reference("growth")["latent_classes"]["fits"]
    fits = tables["classes"]
    assert fits.parameters.tolist() == [each["parameters"] for each in expected]
    assert fits.loglik[3] > expected[3]["loglik"]  # lcmm left its fourth class empty
    for row, each in zip(fits.itertuples(), expected[:3], strict=False):
        assert row.loglik == pytest.approx(each["loglik"], abs=1e-3)
        assert row.bic_subjects == pytest.approx(each["bic_subjects"], abs=2e-3)
        members = tables["class_profiles"].query("classes == @row.classes").subjects
        assert members.tolist() == np.ravel(each["members"]).tolist()
    assert fits.chosen.tolist() == [False, False, True, False]


@pytest.mark.parametrize("separate", [False, True])
def test_the_likelihood_is_the_dense_one(separate):
    rows = liver()
    x, y, codes = np.column_stack([np.ones(len(rows)), rows.t]), rows.y.to_numpy(), pd.factorize(rows.id)[0]
    mixture, solution, rng = Mixture(x, y, x, [(0, 1)], codes, separate), None, np.random.default_rng(1)
    for _ in range(4):
        solution = mixture.solve(solution, 15, rng)
    values, sigma = (
        (found := mixture.values(solution.optimum.point.parameters, 4)),
        mixture.scale * np.exp(found.log_sigma),
    )
    logs = np.tile(values.log_shares, (mixture.subjects, 1))
    for subject, k in np.ndindex(logs.shape):
        own = codes == subject
        root = x[own] @ mixture.z_basis @ values.factors[0, k * separate]
        mean = x[own] @ (mixture.origin + mixture.basis @ values.coefficients[0, k])
        logs[subject, k] += multivariate_normal.logpdf(
            y[own], mean, sigma**2 * (np.eye(own.sum()) + root @ root.T)
        )
    assert solution.optimum.converged
    assert mixture.loglik(solution) == pytest.approx(logsumexp(logs, axis=1).sum(), abs=1e-6)


@pytest.mark.parametrize(
    "formula", ["y ~ t + (1 | id)", "y ~ t + I(t^2) + x + (t || id)", "y ~ factor(t) + offset(x) + (t | id)"]
)
def test_one_class_is_the_model_itself(formula):
    frame = drawn(1, apart=1.5).sample(frac=0.8, random_state=1)
    analysis = analysed(frame, keys={"models": {"m": {"formula": formula}}}, model="m")
    fit, effects = mixladder.fit(formula, frame, method="ml"), analysis.tables["class_effects"]
    assert analysis.tables["classes"].loglik[0] == pytest.approx(fit.loglik, abs=1e-5)
    assert effects.query("classes == 1").estimate.to_numpy() == pytest.approx(fit.coefficients, abs=1e-4)
    assert effects.query("classes == 1").se.to_numpy() == pytest.approx(fit.fixed.se.to_numpy(), rel=0.03)


def test_units_and_origins_change_nothing():
    frame = drawn(2, apart=1.5)
    plain, moved = (
        analysed(each).tables for each in (frame, frame.assign(y=1e6 + 1e3 * frame.y, t=frame.t + 2015))
    )
    assert moved["classes"].loglik.to_numpy() == pytest.approx(
        plain["classes"].loglik - len(frame) * np.log(1e3)
    )
    for column in "estimate", "se":
        expected = 1e3 * plain["class_profiles"][column].to_numpy()
        assert moved["class_profiles"][column].to_numpy() == pytest.approx(expected, rel=1e-3, abs=0.1)


def test_classes_far_apart_are_found_and_predicted_as_if_they_were_seen():
    frame = drawn(3, apart=5, effect=0.7)
    tables = analysed(frame, {"focal": ["x"]}, up_to=3, replicates=24).tables
    people = frame.groupby("id").first()
    assert tables["classes"].p[1] == 1 / 25
    assert tables["classes"].chosen[1]
    assert tables["classes"].passes.tolist() == [True, True, False]
    assert tables["classes"].entropy[1] == pytest.approx(1)
    chances = tables["class_probabilities"].query("classes == 2 and `class` == 2").set_index("subject")
    assert chances.most_likely[people.index].tolist() == people.second.tolist()
    seen = mixladder.fit("second ~ x", people, family="binomial").fixed.loc["x"]
    row = tables["class_predictors"].iloc[0]
    assert [row.estimate, row.se] == pytest.approx([seen.estimate, seen.se], rel=1e-3)


def test_uncertain_classes_do_not_weaken_their_predictor():
    frame = drawn(4, subjects=6000, apart=0.8, effect=1.0)
    tables = analysed(frame, predictors=["x"], starts=3).tables
    row = tables["class_predictors"].iloc[0]
    assigned = tables["class_probabilities"].query("classes == 2 and `class` == 2").most_likely.to_numpy()
    naive = mixladder.fit("second ~ x", frame[::5].assign(second=assigned), family="binomial").fixed.loc["x"]
    assert naive.upper < 0.8
    assert abs(row.estimate - 1) < 2.5 * row.se < 0.3


def test_one_class_is_said_plainly_and_its_test_ends_early():
    analysis = analysed(drawn(5), replicates=99)
    assert "The data support one class" in said(analysis)
    assert analysis.tables["classes"].replicates[1] < 99


def test_a_tiny_class_is_kept_and_named():
    frame = drawn(6)
    analysis = analysed(frame.assign(y=frame.y + 12 * (frame.id == "who0007")))
    assert analysis.tables["classes"].smallest_subjects[1] == 1
    assert "Class 2 is tiny, with 1 subject" in said(analysis)
    assert "A skewed outcome alone" in said(analysis)


def test_clusters_are_said_to_be_left_out():
    frame = drawn(7)
    assert "grouping by site is not allowed for" in said(
        analysed(frame.assign(site=frame.id.str[-1]), {"clusters": ["site"]})
    )


@pytest.mark.parametrize(
    ("design", "asked", "message"),
    [
        ({}, {"up_to": 4}, "needs 20 subjects (5 for each class), and there are 19. Lower it to 3."),
        ({}, {"predictors": ["t"]}, '"t", which varies within subjects'),
        ({}, {"predictors": ["id"]}, "names the subject"),
        ({}, {"predictors": ["z"]}, "not a column"),
        ({}, {"model": "H"}, "not a model"),
        ({}, {"model": "A"}, "no term for time"),
        ({}, {"replicates": 10}, "0 or at least 20"),
        ({"residuals": "ar1"}, {}, "plain Gaussian model"),
        ({"outcome": "high"}, {}, "plain Gaussian model"),
    ],
)
def test_bad_input_is_refused(design, asked, message):
    frame = drawn(8, subjects=19)
    with pytest.raises(MixladderError, match=re.escape(message)):
        analysed(frame.assign(high=frame.y > 0), design, **asked).tables["classes"]


@pytest.mark.slow
def test_a_run_reports_both_analyses_at_labelled_visits_and_names_nobody(tmp_path):
    frame = drawn(9, apart=2, effect=1).assign(
        w=drawn(10).y, visit=lambda rows: "Week " + rows.t.astype(int).astype(str)
    )
    frame.assign(y=frame.y.mask(frame.index % 11 == 0)).to_csv(tmp_path / "data.csv", index=False)
    design = {"outcome": "y", "subject": "id", "visit": "visit", "focal": ["x"]}
    asked = {"classes": {"up_to": 2, "replicates": 24}, "parallel": ["y", "w"]}
    layout = run_study({"data": {"path": "data.csv"}, "design": design} | asked, tmp_path)
    page = (tmp_path / "results/report.html").read_text()
    for words in "2 classes of trajectory", "Bakk, Z.", "correlation of slopes", "Class 2 against class 1":
        assert words in page
    assert not re.search("who0|Not written|is not allowed for", page)
    assert pd.read_csv(layout.table("parallel_fit")).visits[0] == len(frame)
