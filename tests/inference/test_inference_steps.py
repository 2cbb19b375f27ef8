import pandas as pd
import pytest
from chapters import words
from datasets import data_path, read, reference
from numpy.testing import assert_allclose
from studies import alcohol_study, run_study, sleep_study, table

import mixladder
from mixladder.errors import MixladderError
from mixladder.fitting import profiles
from mixladder.fitting.storage import load
from mixladder.loader import study_from
from mixladder.report.chapters import comparison, inference

STEPS = ("compare", "infer", "robust", "bootstrap")
SLEEP_PROFILE = pd.DataFrame(reference("inference")["sleepstudy"]["profile_intervals_ml"])[
    ["2.5 %", "97.5 %"]
][:4]


def sleep(**keys):
    return mixladder.analyse(
        read("sleepstudy"), **{key: each for key, each in sleep_study(**keys).items() if key != "data"}
    )


def test_the_files_start_with_their_promised_columns_and_hold_the_reference_values(tmp_path):
    layout = run_study(alcohol_study(), tmp_path, ("compare",))
    for name, columns in {
        "models": "model,formula,family,method,n,parameters,loglik,status,",
        "comparison": "model,n,parameters,loglik,deviance,aic,bic,",
        "fixed_effects": "model,term,estimate,se,df,statistic,p,lower,upper,",
        "variance_components": "model,group,term,term2,variance,sd_or_correlation,",
    }.items():
        assert layout.table(name).read_text().startswith(columns)
    models = reference("alcohol")["models"]
    expected = {name: pytest.approx(model["loglik"], abs=1e-4) for name, model in models.items()}
    assert table(layout, "comparison")["loglik"].to_dict() == expected
    assert table(layout, "models")["loglik"].to_dict() == expected


def test_a_repeated_rung_is_in_no_table_and_the_chapter_names_the_best_model():
    analysis = sleep()
    for name in ("models", "comparison", "fixed_effects", "variance_components"):
        assert set(analysis.tables[name]["model"]) == {"A", "B"}
    text = words(comparison, analysis)
    assert "Every criterion favours model B" in text
    assert "38% is at the level of the subject" in text  # 1196.4 of 3155.3, by lme4


def test_terms_that_spell_a_subject_are_flagged_and_left_out_of_the_chapter():
    asked = {"robust": True, "bootstrap": {"replicates": 40, "jobs": 1}}
    analysis = sleep(models={"own": "Reaction ~ factor(Subject) + Days"}, primary="own", inference=asked)
    fixed = analysis.tables["fixed_effects"].query("model == 'own'")
    assert fixed.loc[~fixed["private"], "term"].tolist() == ["(Intercept)", "Days"]
    text = words(inference, analysis)
    assert "robust standard errors" in text and "Bootstrap intervals" in text
    assert "Subject: " not in text and "Subject 3" not in text and "Subject)3" not in text


def test_profile_intervals_and_term_tests_come_by_default():
    analysis = sleep()
    variances, fixed, terms = (
        analysis.tables[name].query("model == 'B'")
        for name in ("variance_components", "fixed_effects", "term_tests")
    )
    assert_allclose(variances[["lower", "upper"]], SLEEP_PROFILE, rtol=1e-4)
    assert terms["statistic"].item() == pytest.approx(fixed["statistic"].iloc[1] ** 2)
    assert "14.4 to 37.7" in words(inference, analysis)
    assert "robust_effects" not in analysis.tables


def test_a_large_model_has_intervals_only_on_request(monkeypatch):
    monkeypatch.setattr(profiles, "MOST_WORK", 0)
    assert "inference: {profile: true}" in words(inference, sleep())
    assert "14.4 to 37.7" in words(inference, sleep(inference={"profile": True}))


def test_every_interval_is_at_the_studys_level():
    asked = {"robust": True, "bootstrap": {"replicates": 60, "jobs": 1}}
    wide, narrow = (sleep(inference=asked, level=level, means={"a": {"by": "Days"}}) for level in (0.95, 0.5))
    for name in (
        "fixed_effects",
        "variance_components",
        "robust_effects",
        "bootstrap_intervals",
        "means",
        "predictions",
    ):
        widths = [each.tables[name].eval("upper - lower") for each in (narrow, wide)]
        assert (widths[0] < 0.7 * widths[1]).all(), name


def test_kenward_roger_survives_storage(tmp_path):
    data = {"path": str(data_path("epil.csv")), "keep": "subject %in% c(1, 2, 3, 30, 31, 32) | period < 3"}
    models = {"M": "log(y + 1) ~ trt * factor(period) + (1 | subject)"}
    layout = run_study(
        {"data": data, "models": models, "degrees_of_freedom": "kenward_roger"}, tmp_path, STEPS
    )
    stored = load(layout.fit("M"))
    direct = mixladder.fit(models["M"], stored.source, degrees_of_freedom="kenward_roger")
    assert_allclose(table(layout, "fixed_effects")[["se", "df"]], direct.fixed[["se", "df"]], rtol=1e-4)
    assert_allclose(table(layout, "term_tests")["p"], direct.anova["p"], rtol=1e-4)
    assert set(table(layout, "term_tests")["test"]) == {"kenward_roger"}


def test_the_bootstrap_is_the_same_however_it_is_split(tmp_path):
    def run(jobs):
        asked = {"replicates": 41, "jobs": jobs, "tests": [["A", "B"], ["B", "A"]]}
        layout = run_study(sleep_study(inference={"bootstrap": asked}), tmp_path / str(jobs), STEPS)
        return layout, [layout.table(f"bootstrap_{name}").read_bytes() for name in ("intervals", "tests")]

    (layout, whole), (_, split) = run(1), run(3)
    assert whole == split
    assert set(table(layout, "bootstrap_intervals").loc["B", "replicates"]) == {41}  # D repeats B
    tests = pd.read_csv(layout.table("bootstrap_tests"))
    assert tests["p"][0] == pytest.approx(1 / 42)
    assert "special case" in tests["note"][1]


def test_robust_errors_follow_the_study_s_subjects_or_say_why_not(tmp_path):
    models = {"plain": "Reaction ~ Days", "crossed": "Reaction ~ 1 + (1 | Subject) + (1 | Days)"}
    layout = run_study(sleep_study(models=models, inference={"robust": True}), tmp_path, STEPS)
    found = table(layout, "robust_effects")
    # In a balanced design, CR2 gives the t test of the subjects' own lines, and so does REML.
    expected = pd.DataFrame(reference("sleepstudy")["models"]["correlated"]["kenward_roger"])[["se", "df"]]
    for name in ("B", "plain"):
        assert_allclose(found.loc[name, ["se", "df"]], expected, rtol=1e-5)
    assert "crossed" in found.loc["crossed", "note"]
    assert not found["changes_conclusion"].any()


def test_a_count_outcome_gets_a_bootstrap_and_robust_errors_or_the_reason():
    models = {
        "mixed": {"formula": "y ~ factor(period) + (1 | subject)", "family": "poisson"},
        "plain": {"formula": "y ~ trt + lbase", "family": "poisson"},
    }
    asked = {"robust": True, "bootstrap": {"replicates": 40, "jobs": 1, "tests": [["plain", "mixed"]]}}
    design = {"subject": "subject", "ladder": False}
    analysis = mixladder.analyse(read("epil"), design=design, models=models, inference=asked)
    text = words(inference, analysis)
    assert all(
        each in text for each in ("has no robust standard errors", "ICC", "There is no bootstrap test")
    )
    arm = analysis.tables["robust_effects"].set_index("term").loc["trtprogabide"]
    assert arm["clusters"] == 59 and arm["se"] > 3 * arm["se_model"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"models": "Z"}, "not a model"),
        ({"tests": [["A"]]}, "pairs"),
        ({"tests": ["A", "B"]}, "tests"),
        ({"replicates": 5}, "replicates"),
    ],
)
def test_a_faulty_request_is_refused(asked, message, tmp_path):
    with pytest.raises(MixladderError, match=message):
        study_from(sleep_study(inference={"bootstrap": asked}), tmp_path)
