"""What is kept from before rows are dropped: the flow, the enrolled rows and the schedule of visits."""

import numpy as np
import pandas as pd
import pytest
from datasets import read

import mixladder
from mixladder.errors import MixladderError
from mixladder.model.ladders import resolve_rung

VISITS = ["Baseline", "Week 2", "Week 4", "Week 12"]
TRIAL = {"outcome": "AVAL", "subject": "USUBJID", "visit": "AVISIT", "focal": ["ARM"]}
SLEEP = {"outcome": "Reaction", "subject": "Subject", "time": "Days", "ladder": False}


def trial(visits=VISITS):
    """Of 40 patients, 4 are not in the ITT set, and two in the drug arm have no outcome after baseline."""
    subject, visit = np.divmod(np.arange(160), 4)
    values = np.random.default_rng(0).normal(size=160)
    return pd.DataFrame(
        {
            "USUBJID": subject,
            "ITTFL": np.where(subject < 36, "Y", "N"),
            "ARM": np.where(subject % 2, "drug", "placebo"),
            "SITEID": 100 + subject // 10,
            "AVISIT": np.array(visits)[visit],
            "AVISITN": visit,
            "BASE": values[::4][subject],
            "AVAL": np.where(np.isin(subject, [1, 3]) & (visit > 0), np.nan, values),
        }
    )


def test_the_flow_counts_each_arm_and_the_enrolled_keep_their_baselines(prepared):
    result = prepared(trial(), {"keep": 'ITTFL == "Y" & AVISITN > 0'}, design=TRIAL)
    people = result.level_flow.query("level == 'USUBJID'").pivot(index="order", columns="arm")
    assert people["remaining"][["", "drug", "placebo"]].to_numpy().tolist() == [
        [40, 20, 20],
        [36, 18, 18],
        [34, 16, 18],
        [34, 16, 18],
    ]
    assert people["removed"]["drug"].tolist() == [0, 2, 2, 0]
    assert (len(result.enrolled), result.enrolled[".kept"].sum()) == (144, 108)


def test_the_flow_counts_the_schools_that_gaps_remove(prepared):
    frame = read("brandsma")
    design = {"outcome": "lpo", "clusters": ["sch"], "focal": ["iqv"], "controls": ["ses", "ssi", "den"]}
    schools = prepared(frame, design=design).level_flow.query("level == 'sch' and arm == ''")
    left = frame.dropna(subset=["lpo", "iqv", "ses", "ssi", "den"])["sch"].nunique()
    assert (schools["remaining"].iloc[0], schools["removed"].sum()) == (216, 216 - left)
    assert left < 216


@pytest.mark.parametrize("visits", [VISITS, ["start", "early", "late", "final"]])
def test_visits_without_time_are_labels_in_their_own_order(prepared, visits):
    result = prepared(trial(visits).sample(frac=1, random_state=1), design=TRIAL)
    assert list(result.sample.visits) == list(result.table["AVISIT"].cat.categories) == visits
    assert resolve_rung("C", result.sample, {}).formula == "AVAL ~ ARM * AVISIT + (AVISIT_number | USUBJID)"


def test_visits_alone_make_a_ladder_and_may_stand_beside_a_time(prepared):
    for design in {"focal": []}, {"time": "AVISITN"}:
        sample = prepared(trial(), design=TRIAL | design).sample
        assert (list(sample.visits), sample.entry) == (VISITS, None)
        assert "AVISIT" in resolve_rung("B", sample, {}).formula


def test_a_reference_visit_leaves_the_schedule_alone(prepared):
    result = prepared(trial().drop(columns="AVISITN"), {"categorical": {"AVISIT": ["Week 12"]}}, design=TRIAL)
    assert list(result.sample.visits) == VISITS
    assert list(result.table["AVISIT"].cat.categories) == ["Week 12", *VISITS[:3]]


def test_visits_that_only_the_alphabet_orders_must_be_listed(prepared):
    visits = ["start", "early", "late", "final"]
    frame = trial(visits).drop(columns="AVISITN")
    with pytest.raises(MixladderError, match=r"(?s)order of the visits.*categorical"):
        prepared(frame, design=TRIAL)
    assert list(prepared(frame, {"categorical": {"AVISIT": visits}}, design=TRIAL).sample.visits) == visits


def test_visits_that_are_numbers_are_a_categorical_time(prepared):
    sample = prepared(trial(), design=TRIAL | {"visit": "AVISITN", "residuals": "unstructured"}).sample
    assert resolve_rung("C", sample, {}).formula == "AVAL ~ ARM * factor(AVISITN)"


def test_the_baseline_cannot_predict_its_own_visit(prepared):
    with pytest.raises(MixladderError, match="AVISIT != 'Baseline'"):
        prepared(trial(), design=TRIAL | {"controls": ["BASE"]})


def test_site_codes_are_labels_unless_they_are_said_to_be_numbers(prepared):
    design = TRIAL | {"controls": ["SITEID"]}
    assert prepared(trial(), design=design).sample.columns["SITEID"].levels == ("100", "101", "102", "103")
    assert not prepared(trial(), {"numeric": ["SITEID"]}, design=design).sample.columns["SITEID"].levels


def test_a_rare_visit_that_is_not_kept_is_no_part_of_the_schedule(prepared):
    sleep = read("sleepstudy")
    extra = pd.concat([sleep, sleep[:1].assign(Days=2.5)])
    models = {"m": "Reaction ~ Days + (1 | Subject)"}
    sample = prepared(extra, {"keep": "Days != 2.5 & Days != 4"}, design=SLEEP, models=models).sample
    assert sample.visits == tuple(map(str, range(10)))


def ar1_loglik(frame, formula="Reaction ~ Days", design=SLEEP, **keys):
    models = {"m": {"formula": formula, "residuals": "ar1"}}
    return mixladder.analyse(frame, design=design, models=models, method="ml", **keys).fits["m"].loglik


def test_visits_that_everyone_missed_still_count():
    sleep = read("sleepstudy")
    gaps = sleep.assign(Reaction=sleep["Reaction"].mask(sleep["Days"].isin([3, 4])))
    assert ar1_loglik(gaps) == pytest.approx(-717.4051, abs=1e-4)


def test_times_that_differ_in_their_last_digits_are_one_visit():
    sleep = read("sleepstudy")
    sleep["t"] = np.where(sleep["Subject"] % 2, sleep["Days"] * 0.1, sleep["Days"] / 10)
    assert ar1_loglik(sleep, design=SLEEP | {"time": "t"}) == pytest.approx(-874.0569, abs=1e-4)


def test_a_reference_level_never_reorders_the_visits():
    design = {"subject": "Subject", "visit": "Days"}
    found = ar1_loglik(read("sleepstudy"), design=design, data={"categorical": {"Days": [9]}})
    assert found == pytest.approx(-870.6436, abs=1e-4)


def test_a_placebo_is_the_reference_of_several_arms_unless_another_is_stated():
    frame = trial().assign(ARM=lambda frame: np.array(["high", "low", "placebo"])[frame["USUBJID"] % 3])
    sample = mixladder.analyse(frame, design=TRIAL).sample
    assert (sample.notes, sample.columns["ARM"].levels) == ((), ("placebo", "high", "low"))
    stated = mixladder.analyse(frame, design=TRIAL, data={"categorical": {"ARM": ["low"]}}).sample
    assert stated.columns["ARM"].levels == ("low", "high", "placebo")
