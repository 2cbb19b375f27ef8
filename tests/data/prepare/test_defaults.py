"""What the ladder makes of predictors, entry, repeats and the outcome's values when nothing is stated."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mixladder.errors import MixladderError
from mixladder.model.ladders import resolve_rung
from mixladder.study.plan import RUNGS, FitSettings
from mixladder.study.spec import Model
from mixladder.syntax.formula import parse_formula

DESIGN = {"outcome": "y", "subject": "id", "time": "t"}


def panel(subjects=120, waves=5, gaps=0.0, seed=0):
    rng = np.random.default_rng(seed)
    subject, t = np.divmod(np.arange(subjects * waves), waves)
    x = np.sin(t) + rng.normal(size=subjects)[subject] + rng.normal(size=len(t))
    frame = pd.DataFrame({"id": subject, "ward": subject // 8, "arm": subject % 2, "t": t, "x": x})
    return frame.assign(y=rng.normal(size=len(t)))[rng.random(len(t)) >= gaps * t / waves]


def formula(result, rung="D"):
    return resolve_rung(rung, result.sample, {}).formula


@pytest.mark.parametrize("seed", range(3))
def test_the_between_part_is_the_subjects_effect_beside_a_mean_for_each_visit(prepared, seed):
    frame = panel(gaps=0.7, seed=seed)
    table = prepared(frame, design=DESIGN | {"focal": ["x"]}).table
    dummies = np.c_[pd.get_dummies(frame["id"]), pd.get_dummies(frame["t"], drop_first=True)].astype(float)
    effects = np.linalg.lstsq(dummies, frame["x"])[0][frame["id"]]
    assert np.ptp(table["x_between"] - effects) < 1e-3
    assert_allclose(table["x_within"] + table["x_between"], frame["x"])


def test_the_between_part_ignores_a_drift_that_everyone_shares(prepared):
    frame = panel(gaps=0.7).assign(t=lambda frame: frame["t"] + np.linspace(0, 0.9, len(frame)))
    plain, drifting = (
        prepared(frame.assign(x=frame["x"] + drift * frame["t"]), design=DESIGN | {"focal": ["x"]}).table
        for drift in (0, 5)
    )
    assert np.ptp(plain["x_between"] - drifting["x_between"]) < 1e-8


def test_each_level_has_its_part(prepared):
    frame = panel()
    result = prepared(frame, design=DESIGN | {"focal": ["x"], "clusters": ["ward"]})
    own, ward = (frame.groupby(name)["x"].transform("mean") for name in ("id", "ward"))
    parts = result.sample.predictors["x"].parts
    assert [(part.kind, part.group) for part in parts] == [
        ("within", "id"),
        ("between", "id"),
        ("between_clusters", "ward"),
    ]
    expected = np.c_[frame["x"] - own, own - ward, ward]
    assert_allclose(result.table[[part.column for part in parts]], expected, atol=1e-10)


def test_a_few_clusters_keep_their_degrees_of_freedom(prepared):
    frame = panel().assign(ward=lambda frame: frame["id"] % 3)
    assert "x_cluster" not in formula(prepared(frame, design=DESIGN | {"focal": ["x"], "clusters": ["ward"]}))


def test_a_crossover_has_no_between_part_although_some_leave(prepared):
    frame = panel(waves=2, gaps=0.4).assign(x=lambda frame: (frame["t"] + frame["arm"]) % 2)
    assert formula(prepared(frame, design=DESIGN | {"focal": ["x"]})) == "y ~ x_within + t + (1 | id)"


def test_a_subject_gets_no_more_random_effects_than_rows(prepared):
    frame = panel(waves=3).assign(x=lambda frame: np.array([*"ABC"])[(frame["t"] + frame["id"]) % 3])
    assert (
        formula(prepared(frame, design=DESIGN | {"focal": ["x"]}))
        == "y ~ xB_within + xC_within + t + (t | id)"
    )


def test_age_beside_time_enters_as_a_difference_between_subjects(prepared):
    frame = panel(gaps=0.3).assign(age=lambda frame: np.floor(20 + frame["id"] / 7 + frame["t"] * 1.05))
    result = prepared(frame, design=DESIGN | {"controls": ["age"]})
    assert formula(result) == "y ~ age_between + t + (t | id)"


def test_a_mean_that_the_study_already_has_is_not_added_again(prepared):
    variables = {"usual": {"mean": "x", "within": "id"}}
    result = prepared(panel(), variables=variables, design=DESIGN | {"controls": ["x", "usual"]})
    assert formula(result) == "y ~ x + usual * t + (t | id)"


def test_a_lag_is_centred_on_its_sources_mean(prepared):
    design = DESIGN | {"focal": ["before"], "controls": ["x"]}
    result = prepared(panel(), variables={"before": {"lag": "x"}}, design=design)
    assert formula(result).startswith("y ~ before_within + x_within + x_between + t_t0 +")
    assert_allclose(result.table["before_within"], result.table.eval("before - x_between"))


@pytest.mark.parametrize(
    "variables", [{"before": {"lag": "y"}}, {"raw": {"lag": "y"}, "before": {"expression": "raw + 0"}}]
)
def test_the_outcomes_lag_stays_whole_beside_the_first_outcome(prepared, variables):
    frame = panel().sample(frac=1, random_state=1)
    result = prepared(frame, variables=variables, design=DESIGN | {"focal": ["before"]})
    assert formula(result) == "y ~ before + y_first + t_t0 + (t_t0 | id)"
    first = frame[frame["t"] == 0].set_index("id")["y"]
    assert_allclose(result.table["y_first"], first[result.table["id"].astype(int)])


def test_a_baseline_stands_for_the_first_outcome(prepared):
    variables = {"before": {"lag": "y"}, "start": {"baseline": "y"}}
    result = prepared(
        panel(), variables=variables, design=DESIGN | {"focal": ["before"], "controls": ["start"]}
    )
    assert result.sample.first_outcome is None


def cohorts():
    return panel(waves=3).assign(
        born=lambda frame: frame["id"] % 3, t=lambda frame: frame.eval("t + 2 * (id % 3)")
    )


def test_entry_is_the_first_row_before_any_is_dropped(prepared):
    frame = cohorts()
    frame.loc[[0, 3, 6], "y"] = np.nan
    result = prepared(frame, design=DESIGN)
    assert formula(result, "B") == "y ~ t_entry + t + (t | id)"
    assert_allclose(result.table["t_entry"], 2 * (result.table["id"].astype(int) % 3))


@pytest.mark.parametrize(
    ("frame", "design", "added"),
    [
        (cohorts(), {"cohort": False}, False),
        (cohorts(), {"controls": ["born"]}, False),
        (panel().query("t > 0 or id % 3 > 0"), {}, False),
        (panel().query("t > 0 or id % 3 > 0"), {"cohort": True}, True),
        (panel(), {"cohort": True}, False),
    ],
)
def test_entry_is_added_only_where_it_is_wanted_and_new(prepared, frame, design, added):
    assert ("t_entry" in formula(prepared(frame, design=DESIGN | design))) == added


def test_new_rows_get_their_subjects_values_or_else_the_average(prepared):
    result = prepared(cohorts(), design=DESIGN | {"focal": ["x"]})
    new = pd.DataFrame({"id": [1, 999], "t": [3, 3], "x": [0.5, 0.5]})
    for name, transform in result.transforms.items():
        new[name] = transform.apply(new)
    usual = result.table.drop_duplicates("id")["x_between"]
    assert_allclose(new["t_entry"], [2, 2])
    assert_allclose(new["x_within"], [0.5 - usual.iloc[1], 0.5 - usual.mean()])


def test_repeats_get_an_intercept_for_each_occasion(prepared):
    design = DESIGN | {"repeats": True}
    assert (
        formula(prepared(pd.concat([panel(), panel(seed=1)]), design=design))
        == "y ~ t + (t | id) + (1 | id:t)"
    )
    assert formula(prepared(panel(), design=design)) == "y ~ t + (t | id)"
    compound = prepared(pd.concat([panel(), panel(seed=1)]), design=design | {"residuals": "compound"})
    assert formula(compound) == "y ~ t"
    two = pd.concat([panel(waves=2), panel(waves=2, seed=1)])
    assert formula(prepared(two, design=design)) == "y ~ t + (1 | id) + (1 | id:t)"


def test_a_stepped_wedge_has_a_mean_for_each_period_and_an_intercept_for_each_clusters(prepared):
    frame = panel().assign(x=lambda frame: (frame["t"] > frame["ward"] % 4).astype(int))
    design = DESIGN | {"focal": ["x"], "clusters": ["ward"]}
    assert formula(prepared(frame, design=design)) == (
        "y ~ x_within + x_cluster + factor(t) + (t | id) + (1 | ward:t) + (t | ward)"
    )
    assert "factor" not in formula(prepared(frame, design=design | {"time_as": "linear"}))


def valued(values):
    return panel().assign(y=lambda frame: np.resize(values, len(frame)), weeks=2)


@pytest.mark.parametrize(
    ("values", "design", "keys", "family"),
    [
        ([1, 2, 3], {}, {}, "ordinal"),
        ([0, 2, 5, 9], {}, {}, "ordinal"),
        ([1, 2, 3, 4, 5, 5], {}, {}, "gaussian"),
        ([1, 1.5, 2], {}, {}, "gaussian"),
        ([0, 1], {}, {}, "binomial"),
        ([0, 1, 2], {"offset": "log(weeks)"}, {}, "negative_binomial"),
        ([0, 1.5, 2], {"offset": "log(weeks)"}, {}, "gaussian"),
        ([1, 2, 3], {"family": "gaussian"}, {}, "gaussian"),
        ([1, 2, 3], {"residuals": "ar1"}, {}, "gaussian"),
        ([1, 2, 3], {}, {"degrees_of_freedom": "kenward_roger"}, "gaussian"),
        ([1, 2, 3], {}, {"method": "reml"}, "gaussian"),
        ([1, 2, 3], {}, {"method": "ml"}, "ordinal"),
    ],
)
def test_the_outcomes_values_choose_its_family(prepared, values, design, keys, family):
    assert prepared(valued(values), design=DESIGN | design, **keys).sample.family == family


def test_labels_are_ordinal_once_their_order_is_given(prepared):
    order = ["mild", "moderate", "bad"]
    result = prepared(valued(order), {"categorical": {"y": order}}, design=DESIGN)
    assert (result.sample.family, list(result.table["y"].cat.categories)) == ("ordinal", order)
    for design in DESIGN, DESIGN | {"family": "ordinal"}:
        with pytest.raises(MixladderError, match="list them all"):
            prepared(valued(order), design=design)


@pytest.mark.parametrize(
    ("text", "family"),
    [("y ~ t + (1 | id)", "ordinal"), ("y ~ offset(log(weeks)) + (1 | id)", "negative_binomial")],
)
def test_own_models_choose_by_the_same_rule(prepared, text, family):
    sample = prepared(valued([1, 2, 3]), models={"m": text}).sample
    settings = FitSettings("m", "ml", Model(name="m", formula=text, method="ml"))
    assert sample.spec_of(settings).family == sample.family == family


@pytest.mark.parametrize("design", [DESIGN, {"outcome": "y", "clusters": ["ward"]}])
def test_predictors_of_many_levels_give_formulas_that_can_be_read(prepared, design):
    frame = panel(subjects=400, waves=3).assign(a=lambda f: f["id"] % 150, b=lambda f: f.index % 160)
    result = prepared(frame, {"categorical": ["a", "b"]}, design=design | {"focal": ["a"], "controls": ["b"]})
    for rung in RUNGS:
        parsed = parse_formula(formula(result, rung))
        assert len(parsed.fixed.terms) <= 4
        assert all(set(term.effects.columns) <= {"t"} for term in parsed.random)


@pytest.mark.parametrize(
    "keys",
    [
        {"design": DESIGN | {"controls": ["name"]}},
        {"design": DESIGN | {"variance_by": "name"}},
        {"design": DESIGN, "models": {"m": "y ~ t + name"}},
        {"design": DESIGN, "models": {"m": "y ~ t + factor(number)"}},
    ],
)
def test_another_column_that_names_the_subjects_is_refused(prepared, keys):
    frame = panel().assign(
        name=lambda f: "P" + f["id"].clip(upper=115).astype(str), number=lambda f: f["id"] * 3
    )
    with pytest.raises(MixladderError, match="identifies the subjects"):
        prepared(frame, **keys)
    assert prepared(frame, design=DESIGN, models={"m": "y ~ t + (1 | name)"}).sample.identifying == ("name",)
