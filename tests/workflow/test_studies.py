"""Whole studies, from the study file to the tables, against what lme4 gives."""

import hashlib
import html
import json

import pandas as pd
import pytest
from datasets import data_path, read, reference
from msgspec.structs import replace
from studies import TABLES, alcohol_study, default_study, run_study, saved, sleep_study, table

from mixladder.errors import MixladderError
from mixladder.loader import study_from
from mixladder.pipeline.messages import closing_message
from mixladder.pipeline.plan import Plan

ALCOHOL_DEVIANCES = dict(zip("ABCDEFG", [670.156, 636.611, 621.203, 588.691, *[588.703] * 3], strict=True))
JSP_DESIGN = {"outcome": "english_z", "subject": "id", "time": "year", "focal": "gender"}


def parts(term):
    """A term, whatever the order of an interaction and the name of the shifted time."""
    return frozenset(term.replace("age_14", "age_t0").split(":"))


def rows_of(layout, name, model):
    return table(layout, name).loc[[model]]


def assert_fixed_effects(layout, model, expected):
    ours = {parts(row.term): row for row in rows_of(layout, "fixed_effects", model).itertuples()}
    assert ours.keys() == {parts(effect["term"]) for effect in expected["fixed"]}
    for effect in expected["fixed"]:
        row = ours[parts(effect["term"])]
        assert row.estimate == pytest.approx(effect["estimate"], abs=1e-3 * effect["se"])
        if not expected["singular"]:
            assert row.se == pytest.approx(effect["se"], rel=1e-3)
            assert row.df == pytest.approx(effect["df"], rel=1e-2)


def assert_variances(layout, model, expected):
    def key(group, term, term2):
        return group, frozenset(parts(name) for name in (term, term2) if isinstance(name, str))

    rows = rows_of(layout, "variance_components", model).itertuples()
    ours = {key(row.group, row.term, row.term2): row.variance for row in rows}
    theirs = {key(row["group"], row["term"], row["term2"]): row["variance"] for row in expected["random"]}
    assert ours == pytest.approx(theirs, rel=1e-2, abs=1e-4 * theirs["Residual", frozenset()])


def assert_matches(layout, model, expected):
    row = table(layout, "models").loc[model]
    assert (row.n, row.parameters) == (expected["n"], expected["parameters"])
    assert row.loglik == pytest.approx(expected["loglik"], abs=1e-4)
    assert row.status == ("singular" if expected["singular"] else "converged")
    assert_fixed_effects(layout, model, expected)
    if not expected["singular"]:
        assert_variances(layout, model, expected)


def report_text(layout):
    return html.unescape(layout.report.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def alcohol(tmp_path_factory):
    return run_study(alcohol_study(), tmp_path_factory.mktemp("alcohol"), TABLES)


@pytest.fixture(scope="module")
def jsp(tmp_path_factory):
    return run_study(default_study(), tmp_path_factory.mktemp("jsp"), TABLES)


def test_the_alcohol_design_gives_the_deviances_of_singer_and_willett(alcohol):
    assert table(alcohol, "comparison").deviance.to_dict() == pytest.approx(ALCOHOL_DEVIANCES, abs=5e-4)


@pytest.mark.parametrize("rung", "ABCDEFG")
def test_the_alcohol_design_gives_the_estimates_of_lme4(alcohol, rung):
    assert_matches(alcohol, rung, reference("alcohol")["models"][rung])


@pytest.mark.parametrize("rung", "ABCDE")
def test_the_default_study_gives_the_estimates_of_lme4(jsp, rung):
    assert_matches(jsp, rung, reference("jsp_default")["models"][rung])


def test_classes_numbered_within_schools_must_be_declared_nested_or_crossed(tmp_path):
    with pytest.raises(MixladderError, match=r"(?s)school/class.*crossed: true"):
        run_study(default_study(design=JSP_DESIGN | {"clusters": ["school", "class"]}), tmp_path, TABLES)
    nested = default_study(design=JSP_DESIGN | {"clusters": ["school/class"]})
    layout = run_study(nested, tmp_path, ("ingest", "prepare", "fit_A"))
    loglik = json.loads(layout.fit("A").read_text())["ml"]["loglik"]
    assert loglik == pytest.approx(reference("jsp_default")["models"]["classes"]["loglik"], abs=1e-4)


def test_time_as_a_calendar_year_gives_the_same_ladder(tmp_path):
    data = saved(read("alcohol1_pp").assign(year=lambda rows: rows.age + 1986), tmp_path)
    design = {"outcome": "alcuse", "subject": "id", "time": "year", "focal": "coa", "controls": "peer"}
    layout = run_study(alcohol_study(data=data, design=design | {"time_origin": 0}), tmp_path, TABLES)
    assert table(layout, "comparison").deviance["D"] == pytest.approx(ALCOHOL_DEVIANCES["D"], abs=5e-4)


def test_an_added_model_on_a_column_with_gaps_leaves_the_ladder_alone(alcohol, tmp_path):
    frame = read("alcohol1_pp")
    data = saved(frame.assign(male=frame.male.mask(frame.id <= 10)), tmp_path)
    layout = run_study(alcohol_study(data=data, models={"sex": "alcuse ~ male + (1 | id)"}), tmp_path, TABLES)
    comparison = table(layout, "comparison")
    assert comparison.n["sex"] == 216
    assert comparison["set"]["sex"] != comparison["set"]["A"]
    pd.testing.assert_frame_equal(comparison.drop("sex"), table(alcohol, "comparison"), check_dtype=False)


def test_a_control_with_gaps_narrows_every_rung(tmp_path):
    frame = read("alcohol1_pp")
    data = saved(frame.assign(peer=frame.peer.mask(frame.id <= 10)), tmp_path)
    layout = run_study(alcohol_study(data=data), tmp_path, TABLES)
    models = table(layout, "models")
    assert set(models.n) == {216}
    assert models.loglik["A"] == pytest.approx(-290.5869, abs=1e-4)
    assert [line for line in layout.sample_flow.read_text().splitlines() if "peer" in line and "30" in line]


def test_outcomes_on_different_scales_are_not_ranked_together(tmp_path):
    models = {"raw": "alcuse ~ age + (1 | id)", "logged": "log(alcuse + 1) ~ age + (1 | id)"}
    layout = run_study(alcohol_study(design={}, models=models), tmp_path, TABLES)
    assert list(table(layout, "models").status) == ["converged", "converged"]
    assert table(layout, "comparison")["set"].nunique() == 2
    assert pd.read_csv(layout.table("likelihood_ratio_tests")).empty


def test_a_subject_seen_once_still_counts(tmp_path):
    data = {"path": str(data_path("sleepstudy.csv")), "keep": "Subject > 333 | Days == 0"}
    growth = table(run_study(sleep_study(data=data), tmp_path, TABLES), "models").loc["B"]
    assert (growth.n, growth.loglik) == (117, pytest.approx(-547.0599, abs=1e-4))


def test_two_waves_give_a_ladder_of_random_intercepts_and_stop_no_other_model(tmp_path):
    data = {"path": str(data_path("sleepstudy.csv")), "keep": "Days %in% c(0, 9)"}
    layout = run_study(
        sleep_study(data=data, models={"slope": "Reaction ~ Days + (Days | Subject)"}), tmp_path
    )
    models = table(layout, "models")
    assert models.loglik["B"] == pytest.approx(-191.0767, abs=1e-4)
    assert models.status["slope"] == "unidentifiable"
    assert "random intercepts only" in report_text(layout)
    assert models.explanation["slope"] in report_text(layout)


def test_an_empty_cell_is_named_as_not_estimable(tmp_path):
    data = {"path": str(data_path("alcohol1_pp.csv")), "keep": "!(coa == 1 & age == 16)"}
    models = {"cells": "alcuse ~ factor(coa) * factor(age) + (1 | id)"}
    layout = run_study(alcohol_study(data=data, design={}, models=models), tmp_path)
    cells = table(layout, "models").loc["cells"]
    assert (cells.n, cells.loglik) == (209, pytest.approx(-261.5190, abs=1e-4))
    assert "factor(coa)1:factor(age)16" in report_text(layout)


def test_a_variable_that_is_half_zeros_is_normalised_with_a_caution(tmp_path):
    changes = {
        "design": {},
        "variables": {"z": {"normalise": "alcuse"}},
        "models": {"m": "z ~ age + (1 | id)"},
    }
    layout = run_study(alcohol_study(**changes), tmp_path)
    scores = pd.read_parquet(layout.analysis).z
    assert (scores == scores.min()).sum() == (read("alcohol1_pp").alcuse == 0).sum()
    assert "cannot become normal" in report_text(layout)


def test_the_report_notes_that_the_origin_matters_to_independent_slopes(tmp_path):
    changes = {
        "design": {},
        "variables": {"t": "Days + 10"},
        "models": {"m": "Reaction ~ t + (t || Subject)"},
    }
    layout = run_study(sleep_study(**changes), tmp_path)
    assert table(layout, "models").loglik["m"] == pytest.approx(-884.21, abs=5e-3)
    assert "origin then matters" in report_text(layout)


def test_no_variance_between_groups_is_singular_and_the_provenance_covers_every_result(tmp_path):
    data = data_path("Dyestuff2.csv")
    study = study_from(
        {"data": {"path": str(data)}, "models": {"m": "Yield ~ (1 | Batch)"}, "seed": 7}, tmp_path
    )
    layout = run_study(study, tmp_path)
    intercept = table(layout, "fixed_effects").loc["m"]
    assert "Model m: singular." in closing_message(Plan(replace(study, output=str(layout.folder))))
    assert (intercept.estimate, intercept.se) == pytest.approx((5.6656, 0.678), abs=5e-4)
    assert "is singular" in report_text(layout)

    def digest(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()

    provenance = json.loads(layout.provenance.read_text())
    results = [
        path for path in layout.folder.rglob("*.*") if not {"settings", ".mixladder"} & set(path.parts)
    ]
    assert provenance["outputs"] == {
        str(path.relative_to(layout.folder)): digest(path) for path in results if path != layout.provenance
    }
    assert provenance["inputs"] == {str(data.resolve()): digest(data)}
    assert (provenance["seed"], provenance["study"]["method"]) == (7, "reml")
    assert provenance["versions"]["pandas"] == pd.__version__
