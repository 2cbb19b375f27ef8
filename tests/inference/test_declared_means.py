"""A study's `means`, from the study file to the tables and their chapter."""

import numpy as np
import pandas as pd
import pytest
from chapters import words
from datasets import ROOT, read, reference
from studies import alcohol_study, run_study, sleep_study, table

from mixladder import MixladderError, analyse
from mixladder.loader import load_study, study_from
from mixladder.report.chapters import means as chapter

SLEEP = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}


def test_the_trial_gives_the_difference_between_the_arms_at_each_visit(tmp_path):
    layout = run_study(
        load_study(ROOT / "config/examples/trial.yaml"), tmp_path, ("means", "findings", "interpret")
    )
    for name, model in reference("trial")["models"].items():
        found, expected = table(layout, "contrasts").loc[name], pd.DataFrame(model["arm_difference"])
        assert found["at_month"].tolist() == [2, 3, 5, 8]
        np.testing.assert_allclose(found["estimate"], expected["estimate"], atol=1e-3 * expected["SE"].min())
        np.testing.assert_allclose(found["se"], expected["SE"], rtol=1e-3)
        np.testing.assert_allclose(found[["df", "p_adjusted"]], expected[["df", "p.value"]], rtol=1e-2)
    first = table(layout, "findings").reset_index().iloc[0]
    assert first[["model", "kind", "at"]].tolist() == ["unstructured", "difference", 8]


def test_means_and_slopes_are_asked_for_in_the_users_columns_whatever_the_rung_centres(tmp_path):
    peer, expected = {"peer": [0.655, 1.381]}, reference("inference")["alcohol_E"]
    means = {model: {"model": model, "by": ["age", "peer", "coa"], "at": peer} for model in "EG"}
    slopes = {f"slope{model}": {"model": model, "slope": "age", "at": peer} for model in "EG"}
    layout = run_study(alcohol_study(means=means | slopes), tmp_path, ("means", "findings"))
    found = table(layout, "means").set_index("name")
    for names, rows, estimate in ((means, "marginal_means", "emmean"), (slopes, "slopes", "age_14.trend")):
        wanted = pd.DataFrame(expected[rows])
        for name in names:
            own = found.loc[name]
            ends = wanted[[estimate, "lower.CL", "upper.CL"]]
            np.testing.assert_allclose(own[["estimate", "lower", "upper"]], ends, atol=6e-5)
            np.testing.assert_allclose(own[["se", "df"]], wanted[["SE", "df"]], rtol=1e-3)


def test_a_column_that_is_computed_from_time_follows_it():
    sleep = read("sleepstudy")  # balanced, so the fixed effects are those of least squares
    analysis = analyse(
        sleep,
        design=SLEEP,
        variables={"late": "(Days > 4) * (Days - 4)"},
        models={"bent": "Reaction ~ Days + late + (1 | Subject)"},
        primary="bent",
        means={"pace": {"slope": "Days", "at": {"Days": [1.5, 6.5]}}},
    )
    x = np.column_stack([np.ones(180), sleep["Days"], (sleep["Days"] - 4).clip(0)])
    slopes = np.linalg.lstsq(x, sleep["Reaction"])[0][1:].cumsum()
    np.testing.assert_allclose(analysis.tables["means"]["estimate"], slopes, rtol=1e-6)
    np.testing.assert_allclose(analysis.findings["estimate"], [*slopes[::-1], slopes @ [4, 5]], rtol=1e-6)
    assert "Slopes along Days" in words(chapter, analysis)


def test_normal_scores_go_back_to_each_waves_own_median():
    analysis = analyse(
        read("sleepstudy"),
        design=SLEEP | {"outcome": "z"},
        variables={"z": {"normalise": "Reaction", "within": "Days"}},
        means={"waves": {"by": "Days"}, "overall": {}},
    )
    # Each wave's scores average zero, which is the score of its median.
    medians = read("sleepstudy").groupby("Days")["Reaction"].median()
    np.testing.assert_allclose(analysis.tables["predictions"]["median"], medians, rtol=1e-6)
    np.testing.assert_allclose(analysis.tables["means"]["median"], [*medians, np.nan], rtol=1e-6)
    assert words(chapter, analysis).count("Median, in the original units") == 1


def test_a_count_is_given_in_rate_ratios_that_leave_out_the_exposure():
    design = {"outcome": "y", "subject": "subject", "time": "period", "focal": ["trt"]}
    analysis = analyse(
        read("epil"),
        variables={"weeks": "2 + 6 * (period == 1)"},
        design=design | {"family": "poisson", "offset": "log(weeks)"},
        means={"arms": {"by": "trt", "change_from": {"period": 1}, "at": {"period": 4}}},
    )
    ratios = analysis.tables["ratios"].set_index("term")["ratio"]
    curve = analysis.tables["predictions"].query("value == 'placebo'")["typical"]
    np.testing.assert_allclose(curve, 3.5 * ratios["(Intercept)"] * ratios["period_t0"] ** np.arange(4))
    assert analysis.findings["ratio"][0] == pytest.approx(ratios["period_t0"] ** 3)
    assert all(each in words(chapter, analysis) for each in ("Rate ratio (95% CI)", "weeks at 3.5"))


def test_an_effect_that_comes_and_goes_is_not_read_off_the_ends():
    sleep = read("sleepstudy").query("Days < 3")
    twins = sleep.assign(
        Subject=sleep["Subject"] + 1000, Reaction=sleep["Reaction"] + 80 * (sleep["Days"] == 1)
    )
    frame = pd.concat([sleep.assign(arm="a"), twins.assign(arm="b")])
    analysis = analyse(frame, design=SLEEP | {"focal": ["arm"], "time_as": "categorical"})
    assert analysis.tables["visits"]["estimate"].dropna().tolist() == pytest.approx([0, 80, 0], abs=1e-6)
    assert analysis.tables["finding_tests"].query("predictor == 'arm'")["p"].max() < 1e-6


@pytest.mark.parametrize("role", ["focal", "controls"])
def test_a_split_predictor_is_asked_for_by_its_name_or_by_its_parts(role):
    frame = read("sleepstudy").assign(tea=np.random.default_rng(0).integers(0, 2, 180))
    means = {"part": {"slope": "tea_within"}, "whole": {"compare": "tea"}, "usual": {"slope": "tea_between"}}
    analysis = analyse(frame, design=SLEEP | {role: ["tea"]}, means=means)
    found, terms = analysis.findings.head(3), analysis.fits["D"].fixed["estimate"]
    assert found[["kind", "predictor"]].values.tolist() == [["within", "tea"]] * 2 + [["between", "tea"]]
    np.testing.assert_allclose(
        found["estimate"], terms[["tea_within", "tea_within", "tea_between"]], rtol=1e-6
    )


def test_a_slope_that_depends_on_context_is_averaged_over_it_and_then_moderated():
    pupils = read("MathAchieve").merge(read("MathAchSchool")[["School", "Sector"]])
    design = {"outcome": "MathAch", "clusters": ["School"], "focal": ["SES"], "context": ["Sector"]}
    analysis = analyse(pupils, design=design)
    terms, found = analysis.fits["G"].fixed["estimate"], analysis.findings
    assert found["kind"].tolist() == ["within", "between_clusters", "moderation", "difference"]
    within = terms["SES"] + terms["SES:SectorPublic"] * (pupils["Sector"] == "Public").mean()
    sector = terms["SectorPublic"] + terms["SES:SectorPublic"] * pupils["SES"].mean()
    np.testing.assert_allclose(
        found["estimate"], [within, within + terms["SES_mean"], terms["SES:SectorPublic"], sector]
    )


def test_adjusted_intervals_are_headed_as_such():
    frame = read("sleepstudy").assign(arm=lambda rows: "arm" + (rows["Subject"] % 3).astype(str))
    means = {"arms": {"compare": "arm", "adjust": "dunnett"}}
    text = words(chapter, analyse(frame, design=SLEEP | {"focal": ["arm"]}, means=means, level=0.9))
    assert all(each in text for each in ("Estimate (adjusted 90% CI)", "Dunnett's method", "Mean (90% CI)"))


def test_an_ordered_outcome_shows_the_chance_of_each_category():
    models = {"m": {"formula": "y ~ factor(trt)", "family": "ordinal"}}
    analysis = analyse(read("arthritis"), models=models, means={"arms": {"compare": "trt"}})
    assert "Probability of 5 (95% CI)" in words(chapter, analysis)
    assert analysis.findings["ratio"][0] == pytest.approx(np.exp(analysis.fits["m"].coefficients[0]))
    assert analysis.tables["thresholds"]["term"].tolist() == ["1|2", "2|3", "3|4", "4|5"]


def test_a_model_without_a_usable_fit_gives_its_reason_and_no_numbers():
    models, means = {"m": "Reaction ~ Days + (Days | Subject)"}, {"a": {"model": "m", "compare": "Days"}}
    analysis = analyse(read("sleepstudy").query("Days in (0, 9)"), design=SLEEP, models=models, means=means)
    assert "Model m gives no means" in words(chapter, analysis)
    assert analysis.findings["estimate"].isna().tolist() == [True, False]
    assert "no fit that can be trusted" in analysis.findings["note"][0]


@pytest.mark.parametrize("column", ["Subject", "name"])
def test_no_entry_may_list_the_subjects(column):
    frame = read("sleepstudy").assign(name=lambda rows: "patient" + rows["Subject"].astype(str))
    models, means = {"m": f"Reaction ~ Days + factor({column})"}, {"a": {"model": "m", "compare": column}}
    with pytest.raises(MixladderError, match="identifie") as refusal:
        analyse(frame, design=SLEEP, models=models, means=means).findings  # noqa: B018
    assert "308" not in str(refusal.value)


@pytest.mark.parametrize(
    "entry",
    [
        {"model": "A", "by": "Days"},
        {"model": "m", "at": {"Days": -1}},
        {"change_from": {"Days": 0}, "margin": 0},
    ],
)
def test_what_cannot_be_asked_is_refused_before_any_fit(tmp_path, entry):
    study = sleep_study(models={"m": "Reaction ~ sqrt(Days)"}, means={"a": entry})
    with pytest.raises(MixladderError, match=r"means\.a"):
        run_study(study, tmp_path, ("fit_A",))
    assert not list(tmp_path.rglob("fit.json"))


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"by": "Dayz"}, 'Did you mean "Days"'),
        ({"model": "Z"}, "not a model"),
        ({"at": {"Days": []}}, "at least 1"),
    ],
)
def test_a_mistaken_entry_is_refused_before_the_run(tmp_path, entry, message):
    with pytest.raises(MixladderError, match=message):
        study_from(sleep_study(means={"a": entry}), tmp_path)
