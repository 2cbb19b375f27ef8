import pandas as pd
import pytest
from datasets import data_path, reference
from numpy.testing import assert_allclose
from studies import TABLES, run_study, sleep_study, table

import mixladder
from mixladder.errors import MixladderError
from mixladder.fitting import profiles
from mixladder.fitting.storage import load
from mixladder.loader import study_from

STEPS = (*TABLES, "infer", "robust", "resample", "bootstrap")
SLEEP_PROFILE = pd.DataFrame(reference("inference")["sleepstudy"]["profile_intervals_ml"])[
    ["2.5 %", "97.5 %"]
][:4]


def words(layout, job):
    return layout.sections(job).read_text(encoding="utf-8")


def test_profile_intervals_and_term_tests_come_by_default(tmp_path):
    layout = run_study(sleep_study(), tmp_path, STEPS)
    assert_allclose(
        table(layout, "variance_components").loc["B", ["lower", "upper"]], SLEEP_PROFILE, rtol=1e-4
    )
    slope = table(layout, "fixed_effects").loc["B"].iloc[1]
    assert table(layout, "term_tests").loc["B", "statistic"] == pytest.approx(slope["statistic"] ** 2)
    assert "14.4 to 37.7" in words(layout, "infer")
    assert not layout.table("robust_effects").exists()


def test_a_large_model_has_intervals_only_on_request(tmp_path, monkeypatch):
    monkeypatch.setattr(profiles, "MOST_WORK", 0)
    layout = run_study(sleep_study(), tmp_path, STEPS)
    assert table(layout, "variance_components")["lower"].isna().all()
    assert "inference: {profile: true}" in words(layout, "infer")
    layout = run_study(sleep_study(inference={"profile": True}), tmp_path, STEPS)
    assert_allclose(
        table(layout, "variance_components").loc["B", ["lower", "upper"]], SLEEP_PROFILE, rtol=1e-4
    )
    assert "14.4 to 37.7" in words(layout, "infer")
    assert "profile: true" not in words(layout, "infer")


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
    assert "Kenward" in words(layout, "infer")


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
    assert "Model B fits better than model A" in words(layout, "bootstrap")


def test_robust_errors_follow_the_study_s_subjects_or_say_why_not(tmp_path):
    models = {"plain": "Reaction ~ Days", "crossed": "Reaction ~ 1 + (1 | Subject) + (1 | Days)"}
    layout = run_study(sleep_study(models=models, inference={"robust": True}), tmp_path, STEPS)
    found = table(layout, "robust_effects")
    # In a balanced design, CR2 gives the t test of the subjects' own lines, and so does REML.
    expected = pd.DataFrame(reference("sleepstudy")["models"]["correlated"]["kenward_roger"])[["se", "df"]]
    for name in ("B", "plain"):
        assert_allclose(found.loc[name, ["se", "df"]], expected, rtol=1e-5)
    assert "crossed" in found.loc["crossed", "note"]
    assert "no conclusion at the 5% level changes" in words(layout, "robust")


def test_a_count_outcome_gets_wald_tests_and_a_bootstrap_but_no_robust_errors(tmp_path):
    study = {
        "data": {"path": str(data_path("epil.csv"))},
        "models": {"M": {"formula": "y ~ factor(period) + (1 | subject)", "family": "poisson"}},
        "inference": {"robust": True, "bootstrap": {"replicates": 40, "jobs": 1}},
    }
    layout = run_study(study, tmp_path, STEPS)
    assert "Wald tests" in words(layout, "infer")
    assert "has no robust standard errors" in words(layout, "robust")
    assert "ICC" in words(layout, "bootstrap")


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
