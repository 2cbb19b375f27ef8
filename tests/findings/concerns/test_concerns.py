"""What is said to be doubtful, and what is not."""

import faults
import numpy as np
import pandas as pd
import pytest
from datasets import read
from studies import example_mapping, merged

import mixladder
from mixladder import analyse
from mixladder.findings.concerns import fits
from mixladder.report.chapters import diagnostics

GROWTH = {"outcome": "y", "subject": "id", "time": "time", "focal": "x"}
SLEEP = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}


def only(analysis, check, table="concerns"):
    [row] = analysis.tables[table].query("check == @check").itertuples()
    return row


def trial(y, clusters=20, size=15, seed=0):
    """Half of each cluster is treated. `y` gets the arm, a normal value for each row, and the cluster."""
    rng = np.random.default_rng(seed)
    site, arm = np.arange(clusters * size) // size, np.arange(clusters * size) % 2
    noise = 0.5 * rng.normal(size=clusters)[site] + rng.normal(size=len(site))
    frame = pd.DataFrame({"site": site, "arm": arm, "y": y(arm, noise, site)})
    return frame, {"design": {"outcome": "y", "clusters": "site", "focal": "arm"}}


def test_subjects_who_leave_because_of_their_past_are_no_misfit():
    analyses = [analyse(faults.leaving(seed, subjects=200).design.table, design=GROWTH) for seed in range(4)]
    assert sum("misfit" in set(each.concerns["kind"]) for each in analyses) <= 1
    row = only(analyses[0], "dropout")
    assert (row.kind, row.remedy) == ("sample", "")
    assert row.text.startswith("Of 200 subjects") and "compared" not in row.text  # all of them were


def test_a_change_that_starts_after_the_baseline_is_not_passed_off_as_the_whole_effect():
    design = {
        "outcome": "CHG",
        "subject": "USUBJID",
        "time": "AVISITN",
        "focal": "TRT01P",
        "controls": "BASE",
    }
    rows, study = read("trial_adam"), {"design": design}
    row = only(analyse(rows, **study), "question")
    mended = analyse(rows, **merged(study, row.remedy))
    assert row.changes_answer and "question" not in set(mended.concerns["check"])
    assert mended.findings.loc[0, ["kind", "at", "reference"]].tolist() == ["difference", 24, "Placebo"]


def test_a_focal_predictor_that_the_primary_model_lacks_is_not_passed_over():
    design = {"outcome": "CHG", "subject": "USUBJID", "time": "AVISITN", "focal": "TRT01P"}
    assert "lacked TRT01P" in only(analyse(read("trial_adam"), design=design, primary="B"), "question").text


def test_the_concerns_need_no_other_model(monkeypatch):
    analysis, asked = analyse(faults.gaussian(0).design.table, design=GROWTH), set()
    model = analysis.model
    monkeypatch.setattr(analysis, "model", lambda name: asked.add(name) or model(name))
    assert list(analysis.concerns.columns[:3]) == ["kind", "check", "text"]
    assert asked <= {"C", "D"}


def test_the_default_study_is_said_to_hinge_on_one_school():
    study = {key: example_mapping("jsp")[key] for key in ("variables", "design", "method")}
    analysis = analyse(read("jsp"), **study)
    first = analysis.concerns.iloc[0]
    assert first[["kind", "check", "changes_answer"]].tolist() == ["fragile", "influence", True]
    assert first["text"].startswith("Without school ")
    others = analyse(read("jsp"), **merged(study, first["remedy"])).variation("sensitivity/left_out")
    assert others.findings["conclusion"].tolist() != analysis.findings["conclusion"].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_a_cluster_is_blamed_just_when_leaving_out_some_cluster_changes_the_conclusion(seed):
    frame, study = trial(lambda arm, noise, site: 0.25 * arm + noise, clusters=35, size=8, seed=seed)
    study = {"design": study["design"] | {"ladder": False}, "models": {"m": "y ~ arm + (1 | site)"}}
    refits = [mixladder.fit("y ~ arm + (1 | site)", frame[frame["site"] != site]) for site in range(-1, 35)]
    flips = len({fit.fixed.loc["arm", "p"] < 0.05 for fit in refits}) > 1
    assert ("fragile" in set(analyse(frame, **study).concerns["kind"])) == flips


def test_an_influential_subject_is_never_named():
    sleep = read("sleepstudy")
    sleep["Subject"] = "person" + sleep["Subject"].astype(str)
    sleep["peer"] = np.where(sleep["Subject"] == "person330", 40, sleep.index // 10 % 3)
    sleep.loc[sleep["Subject"] == "person330", "Reaction"] += 300
    analysis = analyse(sleep, design=SLEEP | {"focal": "peer"})
    worst = analysis.tables["influence"].iloc[0]
    assert worst[["model", "level", "method"]].tolist() == ["C", "person330", "refit"]
    assert "one subject (rank 1)" in only(analysis, "influence").text
    shown = [analysis.tables[name].to_csv() for name in ("concerns", "checks", "fragility")]
    assert "person" not in str([*shown, *diagnostics.sections(analysis.study, analysis)])


@pytest.mark.parametrize(
    ("design", "model"),
    [
        ({}, "Reaction ~ Days + (Days | Subject)"),
        (SLEEP | {"ladder": False}, "Reaction ~ Subject + Days + (0 + Days | Subject)"),
        (SLEEP | {"ladder": False}, "I(Reaction > 300) ~ Subject + Days"),
    ],
)
def test_nor_is_a_group_that_the_design_does_not_declare_or_a_subject_that_is_a_fixed_effect(design, model):
    sleep = read("sleepstudy").assign(Subject=lambda frame: "person" + frame["Subject"].astype(str))
    sleep.loc[sleep["Subject"] == "person330", "Reaction"] += 2000
    analysis = analyse(sleep, design=design, models={"own": model})
    assert len(analysis.concerns)
    assert "person" not in str([analysis.concerns.to_csv(), *diagnostics.sections(analysis.study, analysis)])


def test_the_points_that_are_drawn_do_not_keep_the_order_of_the_subjects():
    marks = analyse(read("sleepstudy"), design=SLEEP).output("residual_marks", "B")
    points = marks[marks["mark"].isin(["point", "quantile"])].groupby(
        ["group", "term", "against"], dropna=False
    )
    assert points["y"].is_monotonic_increasing.all()


@pytest.mark.parametrize("recipe", [{"normalise": "y"}, "log(y)"])
def test_a_conclusion_that_needs_the_transform_is_fragile(recipe):
    frame, study = trial(lambda arm, noise, site: np.exp(3 * (0.4 * arm + noise)))
    study = merged(study, "design: {outcome: z}") | {"variables": {"z": recipe}}
    analysis = analyse(frame, **study)
    row = only(analysis, "transform")
    assert (row.kind, row.changes_answer) == ("fragile", True)
    raw = analyse(frame, **merged(study, row.remedy)).variation("sensitivity/raw")
    assert (analysis.findings["conclusion"][0], raw.findings["conclusion"][0]) == ("higher", "unclear")


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (lambda arm, noise, site: np.digitize(arm + noise, np.arange(-1, 2, 0.5)), "an ordinal model"),
        (lambda arm, noise, site: np.floor(np.exp(1 + arm + noise)), "a negative binomial model"),
        (lambda arm, noise, site: (arm + noise).clip(0), "a censored model"),
        (lambda arm, noise, site: (arm + noise).clip(None, 1), "a censored model"),
    ],
)
def test_a_rating_a_count_or_a_floor_is_refitted_in_its_own_family(y, words):
    frame, study = trial(y, size=16)
    row = only(analyse(frame, **study), "family", "checks")
    assert (row.outcome, row.text) == ("passed", f"No conclusion changed in {words}.")


def test_a_measure_or_a_test_score_is_not_refitted():
    frame, study = trial(lambda arm, noise, site: np.round(50 + 10 * noise))
    assert "family" not in set(analyse(frame, **study).tables["checks"]["check"])


def test_a_conclusion_that_differs_in_the_suited_family_is_fragile_and_its_remedy_adopts_that():
    frame, study = trial(lambda arm, noise, site: np.floor(np.exp(1.8 * (0.35 * arm + noise))), seed=1)
    analysis = analyse(frame, **study)
    row = only(analysis, "family")
    mended = analyse(frame, **merged(study, row.remedy))
    assert (row.kind, row.remedy) == ("fragile", "design: {family: negative_binomial}")
    assert mended.findings["conclusion"][0] != analysis.findings["conclusion"][0]


def test_a_variation_that_disagrees_is_fragile():
    frame, study = trial(lambda arm, noise, site: 2 * arm * (site < 8) + noise)
    study |= {
        "sensitivity": {"late": {"data": {"keep": "site >= 8"}}, "early": {"data": {"keep": "site < 8"}}}
    }
    row = only(analyse(frame, **study), "sensitivity")
    assert row.kind == "fragile"
    assert "“late”" in row.text
    assert "early" not in row.text


def test_a_lack_of_fit_that_is_clear_but_slight_is_no_concern():
    frame = pd.DataFrame({"id": np.arange(60_000) // 4, "time": np.arange(60_000) % 4})
    noise = np.random.default_rng(1).normal(size=(2, len(frame)))
    frame["y"] = noise[0, frame["id"]] + noise[1] + 0.1 * (frame["time"] == 1) + frame["time"]
    design = {"outcome": "y", "subject": "id", "time": "time", "ladder": False}
    row = only(analyse(frame, design=design, models={"line": "y ~ time + (1 | id)"}), "time_shape", "checks")
    assert row.outcome == "passed"
    assert "only slightly" in row.text


def test_a_refit_that_is_too_large_says_so_and_the_other_checks_go_on():
    rng, rows = np.random.default_rng(0), np.arange(2400)
    frame = pd.DataFrame({"id": rows // 8, "time": rows % 8, "x": [f"g{each}" for each in rows // 8 % 40]})
    frame["y"] = rng.normal(size=300)[frame["id"]] + rng.normal(size=len(rows))
    study = {"design": GROWTH | {"ladder": False}, "models": {"m": "y ~ x * time + (1 | id)"}}
    analysis = analyse(frame, **study)
    row = only(analysis, "time_shape", "checks")
    assert (row.outcome, only(analysis, "simulation", "checks").outcome) == ("not_possible", "passed")
    assert "too many" in row.text


def test_schools_that_gaps_remove_are_counted():
    pupils = read("brandsma")
    design = {"outcome": "lpo", "clusters": "sch", "focal": "iqv", "controls": ["ssi"]}
    lost = 216 - pupils.dropna(subset=["lpo", "iqv", "ssi"])["sch"].nunique()
    row = only(analyse(pupils, design=design), "clusters_lost")
    assert row.kind == "sample"
    assert f"removed {lost} of 216" in row.text
    more = analyse(pupils, **merged({"design": design}, row.remedy)).variation("sensitivity/more_groups")
    assert more.sample.clusters[0].count > 216 - lost


def test_a_model_that_cannot_be_fitted_is_the_first_concern_or_else_is_listed_as_not_done():
    models = {"sound": "Reaction ~ Days + (1 | Subject)", "greedy": "Reaction ~ Days + (Days | Subject)"}
    two_days = read("sleepstudy").query("Days < 2")
    first = analyse(two_days, models=models, primary="greedy").concerns.iloc[0]
    assert first[["kind", "check", "changes_answer"]].tolist() == ["fit", "convergence", True]
    assert analyse(two_days, models=models).tables["not_done"]["analysis"].tolist() == ["Model greedy"]


def test_the_samplers_failures_are_one_concern_for_each_model_and_many_failed_bootstrap_refits_are_one():
    failed = {"passed": False, "text": "Not converged.", "advice": None, "remedy": "bayes: {draws: 4000}"}
    rows = [{"model": "B", "check": check} | failed for check in ("rhat", "ess")]
    found = fits.sampler(pd.DataFrame([*rows, {"model": "B", "check": "prior", "passed": True}]))
    assert [(each.check, each.outcome, each.remedy) for each in found] == [
        ("sampler", "concern", "bayes: {draws: 4000}"),
        ("prior", "passed", ""),
    ]
    refits = pd.DataFrame({"model": ["A", "B", "B"], "replicates": 1000, "failed": [5, 50, 50]})
    assert [each.model for each in fits.bootstrap(refits)] == ["B"]


def test_every_level_is_drawn_and_heavy_tails_are_named():
    analysis = analyse(read("sleepstudy"), design=SLEEP)
    figure = analysis.output("residuals.svg")
    assert all(words in figure for words in ("Subject intercepts", "Subject slopes", "fitted values", "Days"))
    assert "A: Residuals" in analysis.output("other_residuals.svg")
    assert "The residuals were heavy-tailed" in only(analysis, "residual_shape").text


def test_a_rung_written_another_way_is_not_checked_again():
    study = {key: example_mapping("alcohol")[key] for key in ("design", "method")}
    models = set(analyse(read("alcohol1_pp"), **study).tables["residual_checks"]["model"])
    assert "E" in models
    assert "G" not in models
