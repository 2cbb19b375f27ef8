"""Studies with `bayes`, from the study file to the report."""

import html
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from datasets import ROOT, data_path, read, reference
from posteriors import SITES, assert_matches_reference
from studies import POSTERIOR_TABLES, default_study, merged, run_study, saved, sleep_study, table

import mixladder
from mixladder.bayes.steps import FIGURES
from mixladder.errors import MixladderError
from mixladder.loader import load_study, study_from
from mixladder.pipeline.plan import Plan
from mixladder.report.chapters import bayes as chapter

EXPECTED = reference("posteriors")
WITH_FIGURES = ("compare_bayes", "draw_bayes")
BRIEF = {"chains": 2, "draws": 100, "tune": 100, "refits": 0}
SLEEP = sleep_study()["design"]


def assert_is_reference(layout, model, name):
    summary = table(layout, "posterior_summary").loc[model].query("kind != 'derived'").set_index("parameter")
    assert summary.converged.all()
    assert_matches_reference(name, summary["mean"], summary["sd"])
    loo = table(layout, "loo").loc[model].set_index("unit")
    assert loo.elpd["row"] == pytest.approx(EXPECTED[name]["elpd_loo"], abs=1)
    assert loo.unreliable.sum() == 0


def chapter_text(analysis):
    hooks = chapter.sections, chapter.methods, chapter.findings
    return str([list(hook(analysis.study, analysis)) for hook in hooks])


@pytest.mark.slow
def test_the_value_added_example_gives_the_answers_of_brms(tmp_path):
    study = load_study(ROOT / "config/examples/value_added.yaml", {"bayes": {"models": ["m2"]}})
    layout, expected = run_study(study, tmp_path, (*POSTERIOR_TABLES, "answer_bayes")), EXPECTED["jsp_m2"]
    assert_is_reference(layout, "m2", "jsp_m2")
    schools, girls = table(layout, "hypotheses").probability
    assert schools == pytest.approx(expected["p_school_6_above_29"], abs=0.007)
    assert girls == pytest.approx(expected["p_girls_above_boys"], abs=0.02)
    ranking = table(layout, "posterior_rankings").iloc[0]
    assert (ranking.pairs, ranking.resolved) == (1128, pytest.approx(0.45, abs=0.015))


@pytest.mark.slow
def test_the_penguin_example_gives_the_posterior_of_brms(tmp_path):
    data = {"path": str(data_path("Data_Sum_HPP_Multi_Site_Share.csv")), "keep": f"Site %in% c{tuple(SITES)}"}
    study = load_study(
        ROOT / "config/examples/penguin.yaml", {"data": data, "bayes": {"models": ["pooled", "intercepts"]}}
    )
    layout = run_study(study, tmp_path, POSTERIOR_TABLES)
    assert_is_reference(layout, "intercepts", "penguin")
    prior = table(layout, "sampler_checks").set_index("check", append=True).loc["intercepts", "prior"]
    assert "SD, Site: Intercept”. The data say little" in prior.text


def patients():
    return read("sleepstudy").assign(Subject=lambda rows: "patient" + rows.Subject.astype(str))


def shown(analysis):
    checks = analysis.tables["sampler_checks"].to_string()
    return chapter_text(analysis) + checks + "".join(analysis.output(f"{name}.svg") for name in FIGURES)


def test_groups_that_may_be_people_are_not_named():
    text = shown(
        mixladder.analyse(patients(), models={"own": "Reaction ~ Days + (1 | Subject)"}, bayes=BRIEF)
    )
    assert "no. 18" in text and "patient3" not in text


def test_a_subject_that_is_a_term_is_not_named():
    model = "Reaction ~ Days + Subject"
    keys = {"models": {"own": model}, "primary": "own", "hypotheses": ["Subjectpatient309 > 0"]}
    frame = patients().query("Subject < 'patient332'")
    text = shown(mixladder.analyse(frame, design=SLEEP, bayes=BRIEF | {"models": "own"}, **keys))
    assert "a subject's term" in text and "patient3" not in text


@pytest.fixture(scope="module")
def sleep(tmp_path_factory):
    """Rung D repeats B here, and the subjects have identifiers that must not be shown."""
    folder = tmp_path_factory.mktemp("sleep")
    data = saved(patients(), folder)
    hypotheses = ["Days > 0", "Subject[patient308, Days] > Subject[patient309, Days]"]
    return run_study(
        sleep_study(data=data, bayes={"models": ["A", "C", "D"], "folds": 3}, hypotheses=hypotheses), folder
    )


def test_a_rung_that_repeats_an_unsampled_one_is_sampled_once(sleep):
    assert set(table(sleep, "posterior_summary").index) == {"A", "C"}
    assert "Model D was not sampled. It is the same as model C." in sleep.report.read_text()
    assert xr.load_datatree(sleep.fit("C").with_name("posterior.nc")).posterior["Days"].shape == (4, 1000)


def test_the_report_names_both_questions_and_no_subject(sleep):
    text = html.unescape(sleep.report.read_text(encoding="utf-8"))
    assert "a new observation of a known subject" in text and "a new subject" in text
    assert "subject[no. " in text and "patient3" not in text


def test_k_fold_scores_every_subject_once_as_a_fit_without_its_fold_does(sleep):
    loo = table(sleep, "loo").query("unit == 'subject'")
    assert set(loo.points) == {18} and loo["rank"]["C"].tolist() == [1, 1]
    fold, frame = pd.read_parquet(sleep.fit("A").with_name("folds") / "1.parquet"), read("sleepstudy")
    held = np.unique(frame.Subject)[fold.point]
    priors = dict(table(sleep, "posterior_summary").loc["A", ["parameter", "prior"]].dropna().to_numpy())
    draws = mixladder.sample(
        "Reaction ~ (1 | Subject)", frame[~frame.Subject.isin(held)], priors=priors
    ).posterior
    mean, sd, sigma = (draws[name].values.ravel()[:, None] for name in priors)
    covariances = sd[:, :, None] ** 2 + sigma[:, :, None] ** 2 * np.eye(10)
    for subject, elpd in zip(held, fold.elpd, strict=True):
        residuals = (frame.Reaction[frame.Subject == subject].to_numpy() - mean)[:, :, None]
        squares = (residuals.mT @ np.linalg.solve(covariances, residuals)).ravel()
        densities = np.exp(-squares / 2) / np.sqrt(np.linalg.det(2 * np.pi * covariances))
        assert elpd == pytest.approx(np.log(densities.mean()), abs=0.1)


def test_predictions_and_variances_are_close_to_the_likelihood_fits(sleep):
    last = table(sleep, "posterior_predictions").query("value == 9")
    average, new = (last[last.kind == kind].iloc[0] for kind in ("average", "new"))
    assert average.expected == pytest.approx(251.405 + 9 * 10.467, abs=1)
    assert new.row_lower < new.lower < average.lower
    # lme4's line for this subject by REML.
    assert last.set_index("level").expected["patient308"] == pytest.approx(253.66 + 9 * 19.67, abs=4)
    summary = table(sleep, "posterior_summary").loc["A"].set_index("parameter")["mean"]
    assert summary["icc(Subject)"] == pytest.approx(1278.3 / (1278.3 + 1958.9), abs=0.03)


def test_a_run_that_has_not_converged_is_marked_and_not_ranked():
    analysis = mixladder.analyse(
        read("sleepstudy"), design=SLEEP, bayes={"models": "B", "draws": 50}, hypotheses="Days > 0"
    )
    assert analysis.tables["loo"]["rank"].isna().all()
    for name in ("posterior_summary", "loo", "hypotheses", "posterior_groups", "posterior_predictions"):
        assert not analysis.tables[name].converged.any()
    assert "B (not converged)" in chapter_text(analysis) and "probability was" not in chapter_text(analysis)
    short = analysis.tables["sampler_checks"].set_index("check").loc["ess"]
    assert not short.passed and short.remedy == "bayes: {draws: 200, tune: 1000}"


def test_a_prior_at_odds_with_the_data_gets_the_lines_that_try_a_wider_one():
    keys = {"models": {"m": "Reaction ~ Days"}, "bayes": {}, "priors": {"Days": "normal(0, 1)"}}
    prior = (
        mixladder.analyse(read("sleepstudy"), **keys).tables["sampler_checks"].set_index("check").loc["prior"]
    )
    assert not prior.passed and "“Days”" in prior.text
    assert merged({}, prior.remedy) == {"sensitivity": {"other_prior": {"priors": {"Days": "normal(0, 3)"}}}}


def test_a_binomial_study_gets_the_same_checks(tmp_path):
    models = {"m": "cbind(incidence, size - incidence) ~ factor(period) + (1 | herd)"}
    layout = run_study(
        {"data": {"path": str(data_path("cbpp.csv"))}, "models": models, "bayes": {}}, tmp_path, WITH_FIGURES
    )
    summary = table(layout, "posterior_summary").query("kind == 'fixed'")
    # glmer's estimates
    assert (np.abs(summary["mean"] - [-1.398, -0.992, -1.128, -1.580]) < 0.25 * summary["sd"]).all()
    assert table(layout, "loo").unreliable.tolist() == [0, 0]
    assert "share of zeros" in set(table(layout, "predictive_checks").statistic)
    assert table(layout, "posterior_predictions").expected.between(0, 1).all()


@pytest.mark.parametrize(
    ("stem", "model", "statistic", "label"),
    [
        (
            "wine",
            {"formula": "rating ~ temp + (1 | judge)", "family": "ordinal"},
            "share at the floor",
            "Threshold 1|2",
        ),
        (
            "Salamanders",
            {"formula": "count ~ mined + (1 | site)", "family": "poisson", "hurdle": "~ cover + (1 | site)"},
            "share of zeros",
            "SD, site (zero): Intercept",
        ),
        (
            "sleepstudy",
            {
                "formula": "Reaction ~ Days + (1 | Subject)",
                "dispersion": "~ Days",
                "censored": {"above": 380},
            },
            "share at the ceiling",
            "Log dispersion: Days",
        ),
        (
            "BtheB_long",
            {"formula": "bdi ~ month", "residuals": "unstructured"},
            "standard deviation",
            "Correlation, Residual: 2 with 3",
        ),
    ],
)
def test_each_kind_of_model_reproduces_its_data_and_predicts_as_its_fit_does(stem, model, statistic, label):
    design = {"design": {"outcome": "bdi", "subject": "id", "time": "month"}} if "residuals" in model else {}
    analysis = mixladder.analyse(read(stem), **design, models={"m": model}, bayes=BRIEF | {"models": "m"})
    checks = analysis.tables["predictive_checks"].query("source == 'posterior'").set_index("statistic")
    assert checks.reproduced[["mean", statistic]].all() and checks.lower["mean"] < checks.upper["mean"] - 0.01
    average = analysis.tables["posterior_predictions"].query("kind == 'average'")
    rows = pd.DataFrame({average.predictor.iloc[0]: average.value, "cover": read("Salamanders").cover.mean()})
    fitted = analysis.fits["m"].predict(rows, random=False)
    assert ((fitted - average.expected).abs() < (average.upper - average.lower) / 4).all()
    assert np.isfinite(analysis.tables["loo"].elpd).all() and label in shown(analysis)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"priors": {"Days:Reaction": "normal(0, 1)"}}, "no class or parameter"),
        ({"priors": {"sd(Days | Subject)": "lkj(1)"}}, "class sd"),
        ({"hypotheses": ["Dayz > 0"]}, 'Did you mean "Days"'),
        ({"hypotheses": ["Subject[1] > 0"]}, "not a level"),
        ({"bayes": {"models": "B", "folds": 19}}, "only 18 levels"),
    ],
)
def test_what_no_posterior_could_answer_is_refused_before_any_fit(keys, message, tmp_path):
    with pytest.raises(MixladderError, match=message):
        run_study(sleep_study(**{"bayes": {"models": "B"}} | keys), tmp_path, ("fit_A",))
    assert not list(tmp_path.rglob("fit.json"))


SERIAL = {"serial": {"formula": "Reaction ~ Days + (1 | Subject)", "residuals": "ar1"}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"bayes": {}, "models": SERIAL},
            r"cannot sample serial.*bayes: \{models: \[A, B, C, D, E, F, G\]\}",
        ),
        ({"bayes": {}, "design": sleep_study()["design"] | {"variance_by": "Days"}}, "residual structure"),
        ({"bayes": {"models": ["H"]}}, "not a model"),
        ({"bayes": {}, "priors": {"fixd": "normal(0, 1)"}}, 'Did you mean "fixed"'),
        ({"bayes": {}, "priors": {"correlation": "normal(0, 1)"}}, "takes lkj"),
        ({"bayes": {}, "hypotheses": ["Days"]}, "which side"),
        ({"priors": {"fixed": "normal(0, 1)"}}, "no effect without sampling"),
    ],
)
def test_a_study_that_cannot_be_sampled_is_refused_before_it_runs(changes, message, tmp_path):
    with pytest.raises(MixladderError, match=message):
        study_from(sleep_study(**changes), tmp_path)


def test_a_hypothesis_reaches_no_sampling_job_and_a_prior_no_fit(tmp_path):
    def changed(**changes):
        studies = (study_from(sleep_study(bayes={"models": "B"}, **each), tmp_path) for each in ({}, changes))
        pairs = zip(*(Plan(study).jobs for study in studies), strict=True)
        return {old.name for old, new in pairs if old.made.identity != new.made.identity}

    drawn = {"sample_B", "check_bayes", "answer_bayes", "draw_bayes"}
    assert changed(hypotheses=["Days > 0"]) & {"compare_bayes", "fit_B", *drawn} == {"compare_bayes"}
    assert changed(priors={"Days": "normal(0, 9)"}) & {"fit_B", *drawn} == drawn


def test_the_default_study_samples_two_rungs():
    jobs = Plan(load_study(ROOT / "config/config.yaml")).jobs
    assert [job.name for job in jobs if job.step.name == "sample"] == ["sample_B", "sample_D"]
    assert not [job for job in Plan(default_study()).jobs if "bayes" in job.name]


@pytest.mark.slow
def test_a_study_without_bayes_never_imports_pymc(tmp_path):
    program = (
        "import sys, pathlib, studies; "
        "studies.run_study(studies.sleep_study(), pathlib.Path(sys.argv[1])); "
        "sys.exit(sorted({'pymc', 'pytensor', 'nutpie', 'arviz'} & set(sys.modules)) or None)"
    )
    run = subprocess.run(
        [sys.executable, "-c", program, tmp_path], cwd=ROOT / "tests", capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
