"""The shipped studies of clusters, counts and correlated residuals, against R."""

import html

import pytest
from datasets import read, reference
from studies import example_mapping, example_study, run_study, saved, table

import mixladder

FITS = ("ingest", "prepare", "fit")


def assert_agrees(layout, name, expected):
    fit = mixladder.load(layout.fit(name), expected.get("method"))
    gaussian = fit.family == "gaussian"
    assert (fit.n, fit.parameters) == (expected["n"], expected["parameters"])
    assert fit.loglik == pytest.approx(expected["loglik"], abs=1e-4 if gaussian else 1e-2)
    for term in expected["fixed"]:
        margin = term["se"] * (0.001 if gaussian else 0.01)
        assert fit.fixed["estimate"][term["term"]] == pytest.approx(term["estimate"], abs=margin)


@pytest.mark.parametrize(
    ("name", "stem"),
    [("hsb", "hsb"), ("epilepsy", "epil"), ("unemployment", "unemployment"), ("opposites", "opposites")],
)
def test_own_models_agree_with_r(name, stem, tmp_path):
    layout = run_study(example_study(name), tmp_path, FITS)
    for model, expected in reference(stem)["models"].items():
        assert_agrees(layout, model, expected)


def test_the_ladder_of_seven_schools_agrees_with_r(tmp_path):
    layout, models = run_study(example_study("hsb7"), tmp_path, FITS), reference("hsb7")["models"]
    for rung, model in {"A": "ranova", "B": "ses", "C": "minority", "D": "slope", "F": "contextual"}.items():
        assert_agrees(layout, rung, models[model])


def test_the_salamanders_models_agree_with_glmmtmb(tmp_path):
    models = {
        name: entry | {"quadrature_points": 1}
        for name, entry in example_mapping("salamanders")["models"].items()
    }
    layout = run_study(example_study("salamanders", models=models), tmp_path, FITS)
    for model, loglik in {"zero_inflated": -822.41835, "hurdle": -845.50654}.items():
        assert mixladder.load(layout.fit(model)).loglik == pytest.approx(loglik, abs=1e-2)


def test_the_arthritis_trial_agrees_with_ordinal(tmp_path):
    models = {"m": {"formula": "y ~ treatment * time + baseline + (time | id)", "quadrature_points": 1}}
    fit = mixladder.load(run_study(example_study("arthritis", models=models), tmp_path, ["fit_m"]).fit("m"))
    assert fit.loglik == pytest.approx(-1045.48848, abs=1e-2)
    assert fit.fixed["estimate"]["treatmentdrug:time"] == pytest.approx(0.16321, abs=0.01 * 0.0852)


def test_a_reopened_fit_derives_the_ladders_columns_for_new_rows(tmp_path):
    frame = read("jsp").assign(age=lambda frame: frame["year"] + frame["id"] % 4)
    design = {"outcome": "english", "subject": "id", "time": "age", "clusters": ["school"], "focal": ["math"]}
    fit = mixladder.load(
        run_study({"data": saved(frame, tmp_path), "design": design}, tmp_path, ["fit_C"]).fit("C")
    )
    assert {"age_entry", "math_within", "math_between", "math_cluster"} < set(fit.fixed.index)
    assert fit.predict(frame[:50]).to_numpy() == pytest.approx(fit.predict().to_numpy()[:50])
    assert fit.predict(frame[:5][["age", "math"]], random=False).notna().all()


def test_all_schools_get_one_copy_of_mean_ses(tmp_path):
    layout = run_study(example_study("hsb"), tmp_path, FITS)
    assert mixladder.load(layout.fit("G")).formula == (
        "MathAch ~ SES + MEANSES + Sector + SES:MEANSES + SES:Sector + (SES | School)"
    )


@pytest.mark.slow
def test_each_example_runs_to_its_report(example_name, example_results):
    assert example_study(example_name).title in html.unescape(example_results.report.read_text())
    assert set(table(example_results, "models")["status"]) <= {"converged", "singular"}
