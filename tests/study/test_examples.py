"""The shipped studies of clusters, counts and correlated residuals, against R."""

import pytest
from datasets import ROOT, data_path, reference
from studies import run_study, table

import mixladder
from mixladder.study.loader import load_study

FITS = ("ingest", "prepare", "fit")
ELSEWHERE = {"unemployment": "unemployment_pp.csv", "opposites": "opposites_pp.csv"}


def example(name):
    local = {"data": {"path": str(data_path(ELSEWHERE[name]))}} if name in ELSEWHERE else {}
    return load_study(ROOT / f"config/examples/{name}.yaml", local)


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
    layout = run_study(example(name), tmp_path, FITS)
    for model, expected in reference(stem)["models"].items():
        assert_agrees(layout, model, expected)


def test_the_ladder_of_seven_schools_agrees_with_r(tmp_path):
    layout, models = run_study(example("hsb7"), tmp_path, FITS), reference("hsb7")["models"]
    for rung, model in {"A": "ranova", "B": "ses", "C": "minority", "D": "slope", "F": "contextual"}.items():
        assert_agrees(layout, rung, models[model])


def test_all_schools_get_one_copy_of_mean_ses(tmp_path):
    layout = run_study(example("hsb"), tmp_path, FITS)
    assert mixladder.load(layout.fit("G")).formula == (
        "MathAch ~ SES + MEANSES + Sector + SES:MEANSES + SES:Sector + (SES | School)"
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hsb7", "hsb", "epilepsy", "unemployment", "opposites"])
def test_each_example_runs_to_its_report(name, tmp_path):
    study = example(name)
    layout = run_study(study, tmp_path)
    assert study.title in layout.report.read_text()
    assert set(table(layout, "models")["status"]) <= {"converged", "singular"}
