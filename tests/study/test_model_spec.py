"""A model's options, as arguments and as keys, and what a study may not list."""

import pytest
from studies import sleep_study

from mixladder.errors import MixladderError
from mixladder.loader import study_from, study_of_frame
from mixladder.study.model_spec import Censoring, ModelSpec, model_spec
from mixladder.study.plan import prepare_settings

COLUMNS = ["y", "z", "id", "t", "arm", "site", "limit"]
DESIGN = {"outcome": "y", "subject": "id", "time": "t", "focal": ["arm"]}


def study(design=(), **keys):
    return study_of_frame(COLUMNS, {"design": DESIGN | dict(design), **keys})


def test_arguments_and_keys_give_the_same_spec():
    options = {"family": "Poisson", "hurdle": "~ arm + (1 | site)", "quadrature_points": 5}
    assert study(options).design.spec == model_spec(**options, subject="id", time="t", link=None)


def test_a_limit_is_a_number_or_a_column():
    spec = study({"censored": {"below": "0", "above": "limit"}}).design
    assert (spec.censored, spec.columns) == (Censoring(0.0, "limit"), ("limit",))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"famly": "poisson"}, 'Did you mean "family"'),
        ({"family": "poison"}, 'Did you mean "poisson"'),
        ({"censored": 0}, '"below", "above" or both'),
        ({"censored": {"below": float("nan")}}, "a number or a column"),
        ({"hurdle": True, "family": "poisson"}, "must be a formula"),
        ({"dispersion": "~ x + 1 | id"}, 'In the formula "~ x'),
        ({"quadrature_points": 2.5}, "whole number"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(MixladderError, match=message):
        model_spec(**options)


def test_a_model_has_the_designs_family_only_for_the_same_outcome_and_family():
    models = {
        "same": "y ~ t + (1 | id)",
        "hurdle": {"formula": "y ~ t + (1 | id)", "hurdle": "~ t"},
        "family": {"formula": "y ~ t + (1 | id)", "family": "gaussian"},
        "outcome": "z ~ t + (1 | id)",
    }
    found = study({"family": "poisson", "zero_inflation": "~ 1"}, models=models).models
    shared = {"subject": ("id",), "time": "t"}
    assert [model.spec for model in found] == [
        ModelSpec(family="poisson", zero_inflation="~ 1", **shared),
        ModelSpec(family="poisson", hurdle="~ t", **shared),
        ModelSpec(family="gaussian", **shared),
        ModelSpec(**shared),
    ]


def test_the_columns_of_further_parts_reach_the_sample():
    model = {"formula": "y ~ t + (1 | id)", "dispersion": "~ z + (1 | site)", "censored": {"below": "limit"}}
    settings = prepare_settings(study({"ladder": False}, models={"m": model}), {})
    assert {"z", "site", "limit"} < set(settings.required)
    assert "site" in settings.groups


def test_dunnetts_adjustment_compares_with_the_reference():
    entry = {"compare": "arm", "adjust": "dunnett"}
    assert study(means={"m": entry}).means.entries[0].question.pairs == "reference"
    with pytest.raises(MixladderError, match="with the reference"):
        study(means={"m": entry | {"pairs": "consecutive"}})


@pytest.mark.parametrize(
    "keys",
    [
        {"means": {"m": {"compare": "id"}}},
        {"means": {"m": {"compare": "arm", "by": "ID"}}},
        {"means": {"m": {"at": {"id": [7]}}}},
        {"design": {"variance_by": "id"}},
        {"design": {"visit": "id"}},
        {"design": {"dispersion": "~ factor(id)"}},
        {"models": {"m": {"formula": "y ~ t + (1 | id)", "variance_by": "id"}}},
        {"design": {"subject": ["site", "id"], "clusters": ["site"]}, "means": {"m": {"by": "id"}}},
        {"sensitivity": {"s": {"means": {"m": {"by": "id"}}}}},
    ],
)
def test_nothing_may_list_the_subjects(keys):
    with pytest.raises(MixladderError, match="identifiers"):
        study(**keys)


def test_a_part_of_a_subjects_key_may_be_listed():
    assert study({"subject": ["site", "id"]}, means={"m": {"by": "site"}}).means.entries


def test_a_frames_columns_are_checked():
    with pytest.raises(MixladderError, match=r'"amr", which is not a column of the data'):
        study({"focal": ["amr"]})


@pytest.mark.parametrize(
    ("source", "stated", "method"), [("y", {}, "ml"), ("y", {"method": "reml"}, "reml"), ("z", {}, "reml")]
)
def test_the_outcomes_own_lag_is_fitted_by_ml(source, stated, method):
    assert study({"controls": ["before"]}, variables={"before": {"lag": source}}, **stated).method == method


@pytest.mark.parametrize(
    "keys",
    [
        {"method": "reml"},
        {"level": 0.9},
        {"models": {"m": "Reaction ~ I(Days^2) + (1 | Subject)"}},
        {"inference": {"robust": True}},
        {"models": {"m": {"formula": "Reaction ~ factor(Days) + (1 | Subject)", "residuals": "ar1"}}},
    ],
)
def test_more_analyses_of_the_same_columns_leave_the_sample_alone(keys, tmp_path):
    before, after = (prepare_settings(study_from(sleep_study(**each), tmp_path), {}) for each in ({}, keys))
    assert before == after


def test_the_columns_for_gaps_are_carried_along_and_not_required():
    found = study(impute={"auxiliary": "z"}, dropout={"by": "site", "delta": 2})
    assert (len(found.dropout.assume), found.dropout.delta, found.impute.datasets) == (4, (2.0,), None)
    assert prepare_settings(found, {}).optional == ("site", "z")
    assert study(impute={}).impute.auxiliary == ()
    with pytest.raises(MixladderError, match='the arm as "focal"'):
        study({"focal": []}, dropout={})
