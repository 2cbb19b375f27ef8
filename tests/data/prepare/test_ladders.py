"""The ladders that prepared samples generate."""

import numpy as np
import pytest
from datasets import data_path, read, reference
from numpy.testing import assert_allclose

import mixladder
from mixladder.model.ladders import resolve_rung
from mixladder.study.plan import RUNGS
from mixladder.syntax.formula import parse_formula

ALCOHOL = {"outcome": "alcuse", "subject": "id", "time": "age", "focal": ["coa"], "controls": ["peer"]}
JSP = {"outcome": "english", "subject": "id", "time": "year", "clusters": ["school"], "focal": ["gender"]}
SLEEP = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}


def formulas(sample, term_p=None):
    return {name: resolve_rung(name, sample, term_p or {}).formula for name in RUNGS}


def loglik(result, rung):
    return mixladder.fit(formulas(result.sample)[rung], result.table, method="ml").loglik


def test_the_alcohol_ladder_is_singer_and_willetts(prepared):
    result = prepared(data_path("alcohol1_pp.csv"), design=ALCOHOL)
    models = reference("alcohol")["models"]
    found = formulas(result.sample, {"coa:age_t0": 0.9, "age_t0:peer": 0.08})
    assert found == {name: model["formula"].replace("age_14", "age_t0") for name, model in models.items()}
    fit = mixladder.fit(found["G"], result.table, method="ml")
    assert_allclose(fit.fixed["estimate"], [term["estimate"] for term in models["G"]["fixed"]], atol=5e-5)


def test_the_default_ladder_is_that_of_the_reference(prepared):
    variables = {"english_z": {"normalise": "english", "within": "year"}, "raven_z": {"normalise": "raven"}}
    design = JSP | {"outcome": "english_z", "controls": ["raven_z"]}
    models = reference("jsp_default")["models"]
    result = prepared(data_path("jsp.csv"), variables=variables, design=design)
    found = formulas(result.sample, {"gender:year": 0.01, "year:raven_z": 0.67})
    assert [found[name] for name in "ABCDE"] == [models[name]["formula"] for name in "ABCDE"]
    assert found["G"] == "english_z ~ gendergirl_c * year + raven_z_c + (year | id) + (year | school)"
    assert loglik(result, "D") == pytest.approx(models["D"]["loglik"], abs=1e-4)
    classes = prepared(
        data_path("jsp.csv"), variables=variables, design=design | {"clusters": ["school/class"]}
    )
    assert formulas(classes.sample)["A"] == models["classes"]["formula"]
    assert loglik(classes, "A") == pytest.approx(models["classes"]["loglik"], abs=1e-4)


def test_every_rung_uses_the_rows_that_have_every_predictor(prepared):
    alcohol = read("alcohol1_pp")
    result = prepared(alcohol.assign(peer=alcohol["peer"].mask(alcohol["id"] <= 10)), design=ALCOHOL)
    assert loglik(result, "A") == pytest.approx(-290.5869, abs=1e-4)


def test_a_repeat_names_the_first_rung_with_its_formula(prepared):
    sample = prepared(data_path("jsp.csv"), design=JSP).sample
    repeats = [resolve_rung(name, sample, {"gender:year": 0.1}).same_as for name in RUNGS]
    assert repeats == [None, None, None, "C", "C", "C", None]
    assert formulas(sample, {"gender:year": 0.11})["E"].startswith("english ~ gender + year + (")


def test_the_chosen_rungs_are_left_out_when_d_has_no_fit(prepared):
    sample = prepared(data_path("jsp.csv"), design=JSP).sample
    assert [name for name in RUNGS if resolve_rung(name, sample, None).left_out] == ["E", "F", "G"]


def test_two_waves_give_random_intercepts_and_say_so(prepared):
    result = prepared(data_path("sleepstudy.csv"), {"keep": "Days %in% c(0, 9)"}, design=SLEEP)
    assert loglik(result, "B") == pytest.approx(-191.0767, abs=1e-4)
    assert "random intercepts" in result.sample.notes[0].text


def test_a_predictor_that_varies_within_subjects_is_split_and_never_meets_time(prepared):
    sample = prepared(read("jsp"), design=JSP | {"focal": ["math"], "controls": ["raven"]}).sample
    found, random = formulas(sample), "(year + math_within | id) + (year | school)"
    assert found["D"] == f"english ~ math_within + math_between + math_cluster + raven * year + {random}"
    assert (
        found["G"] == f"english ~ math_within + math_between_c + math_cluster_c + raven_c * year + {random}"
    )
    control = prepared(read("jsp"), design=JSP | {"controls": ["math"]}).sample
    assert formulas(control)["D"] == (
        "english ~ gender * year + math_within + math_between + math_cluster + (year | id) + (year | school)"
    )


def test_a_balanced_condition_has_no_between_part(prepared):
    sleep = read("sleepstudy")
    sleep["shift"] = np.where(sleep["Days"] % 2, "night", "day")
    found = formulas(prepared(sleep, design=SLEEP | {"focal": ["shift"]}).sample)
    assert found["G"] == "Reaction ~ shiftnight_within + Days + (Days + shiftnight_within | Subject)"


def test_centring_labels_and_odd_names_leaves_the_model_the_same(prepared):
    jsp = read("jsp").rename(columns={"year": "school year", "id": "pupil #"})
    jsp["home `life`"] = jsp["social"].map(lambda code: ['a "b"', "c + d", "e\\"][code % 3])
    design = {"outcome": "english", "subject": "pupil #", "time": "school year", "focal": ["home `life`"]}
    result = prepared(jsp, design=design)
    assert len(parse_formula(formulas(result.sample)["G"]).fixed.terms) == 5
    assert loglik(result, "G") == pytest.approx(loglik(result, "C"), abs=1e-5)


def test_without_time_slopes_and_means_are_for_predictors_that_vary_within_clusters(prepared):
    design = {"outcome": "MathAch", "clusters": ["School"], "focal": ["SES", "MEANSES"], "controls": ["Sex"]}
    found = formulas(prepared(data_path("MathAchieve.csv"), design=design).sample)
    assert found["B"] == "MathAch ~ SES + MEANSES + (1 | School)"
    assert found["D"] == "MathAch ~ SES + MEANSES + Sex + (SES | School)"
    assert found["E"] == "MathAch ~ SES + MEANSES + Sex + (SES | School)"


def test_groups_with_too_few_rows_get_no_random_slope(prepared):
    design = {"outcome": "immun", "clusters": ["comm", "mom"], "focal": ["kid2p"]}
    found = formulas(prepared(read("guImmun"), design=design).sample)
    assert found["D"] == "immun ~ kid2p + (1 | mom) + (kid2p | comm)"
