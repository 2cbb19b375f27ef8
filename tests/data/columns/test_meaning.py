"""Checks on what the data mean, and the codebook."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from datasets import read

from mixladder import analyse
from mixladder.data.columns.missing import Missing, check_codes
from mixladder.data.columns.spellings import check_spellings
from mixladder.errors import MixladderError

DESIGN = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}


@pytest.fixture
def sleep():
    table = read("sleepstudy")
    return table.assign(sex=np.where(table.Subject % 2, "Male", "Female"), age=table.Subject / 10)


def concerns(result):
    return [note for note in result.sample.notes if note.kind == "concern"]


def verdict(values):
    try:
        return (
            "doubt" if check_codes("x", pd.Series(values, dtype=float), Missing(), is_time=False) else "real"
        )
    except MixladderError:
        return "stop"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, 5, 99], "stop"),
        ([18, 40, 65, 998, 999], "stop"),
        ([0, 20_000, 90_000, -99], "stop"),
        ([-2.5, 0.1, 2.2, -999, 999.9], "stop"),
        ([0, 1, 1, -9], "stop"),
        ([1, 2, 3, 4, 5, 9, 9], "doubt"),
        ([18, 40, 80, 99, 99], "doubt"),
        ([-1, 0, 1, -1], "real"),
        ([0, 9, 0, 9], "real"),
        ([60, 80, 95, 97, 99, 99], "real"),
        ([*range(-9, 10)] * 2, "real"),
        ([-99, -80, 0, 90], "real"),
    ],
)
def test_a_code_is_known_by_its_digits_and_its_distance(values, expected):
    assert verdict(values) == expected


def test_rounded_measurements_are_seldom_taken_for_codes():
    random = np.random.default_rng(1)
    samples = (
        random.normal(random.uniform(-20, 120), random.uniform(1, 40), 50).round() for _ in range(1000)
    )
    assert sum(verdict(sample) == "stop" for sample in samples) <= 2


def test_one_declared_code_does_not_vouch_for_another(prepared, sleep):
    sleep.loc[:1, "Reaction"] = -99, 9999
    with pytest.raises(MixladderError, match=r"missing: \[-99, 9999\]"):
        prepared(sleep, {"missing": [-99]}, design=DESIGN)


def test_labels_that_differ_in_case_stop_the_run_until_the_study_decides(prepared, sleep):
    sleep.loc[sleep.Subject == 309, "sex"] = "male "
    design = DESIGN | {"focal": "sex"}
    with pytest.raises(MixladderError, match=r"recode: sex, to: \{male: Male\}"):
        prepared(sleep, design=design)
    with pytest.raises(MixladderError, match="differ only in case"):
        prepared(sleep, {"keep": "sex == 'Male'"}, design=DESIGN)
    merged = prepared(sleep, variables={"sex": {"recode": "sex", "to": {"male": "Male"}}}, design=design)
    assert merged.sample.columns["sex"].levels == ("Female", "Male")
    apart = prepared(sleep, {"categorical": {"sex": ["Male", "male"]}}, design=design)
    assert apart.sample.columns["sex"].levels == ("Male", "male", "Female")


@pytest.mark.parametrize("spelling", ["0308", "308.0"])
def test_identifiers_that_look_alike_stay_apart_with_a_concern(prepared, sleep, spelling):
    sleep = sleep.astype({"Subject": str})
    sleep.loc[3, "Subject"] = spelling
    result = prepared(sleep, design=DESIGN)
    assert result.sample.subject.count == 19
    assert "in row 4" in concerns(result)[0].text


def test_a_comparison_with_a_label_that_nobody_has_is_a_concern(prepared, sleep):
    assert (
        'Did you mean "Male"' in concerns(prepared(sleep, {"keep": "sex != 'male'"}, design=DESIGN))[0].text
    )


def test_repeated_visits_stop_the_run_unless_they_are_meant(prepared, sleep):
    twice = pd.concat([sleep, sleep[:2]])
    with pytest.raises(MixladderError, match=r"in rows 181 and 182\). They are copies"):
        prepared(twice, design=DESIGN)
    assert len(prepared(twice, design=DESIGN | {"repeats": True}).table) == 182


def test_numbers_with_units_never_become_labels(prepared, sleep):
    with pytest.raises(MixladderError, match=r'"age" should hold numbers, but has "30\.8%"'):
        prepared(sleep.assign(age=sleep.age.astype(str) + "%"), design=DESIGN | {"focal": "age"})


def test_an_identifier_is_refused_as_a_predictor(prepared, sleep):
    named = sleep.assign(name="Person " + sleep.Subject.astype(str))
    with pytest.raises(MixladderError, match="identifies the subjects"):
        prepared(named, design=DESIGN | {"focal": "name"})


def test_few_groups_are_noted(prepared, sleep):
    assert "only 3 groups" in prepared(sleep[:30], design=DESIGN).sample.notes[0].text


def test_the_codebook_gives_type_level_range_and_share_missing(sleep):
    sleep.loc[:17, "Reaction"] = None
    rows = analyse(sleep, design=DESIGN | {"focal": "sex"}).tables["codebook"].set_index("variable")
    assert rows.loc["Subject"].dropna().tolist() == ["identifier", "Subject", 17, 0]
    assert rows.loc["Days"].dropna().tolist() == ["number", "row", 0, 9, 0]
    assert rows.loc["sex"].dropna().tolist() == ["labels", "Subject", 2, "Female and Male", 0]
    assert rows.loc["Reaction", "missing"] == pytest.approx(0.1)


def test_digits_of_full_width_are_numbers_and_a_power_is_not(prepared):
    text, models = "y,t\n－２．５,0\n1.25,1\n{},2\n", {"m": "y ~ t"}
    assert prepared(text.format("１０"), models=models).table["y"].tolist() == [-2.5, 1.25, 10]
    with pytest.raises(MixladderError, match="10²"):
        prepared(text.format("10²"), models=models)


def test_years_in_two_digits_are_no_codes():
    assert verdict([95, 95, 96, 96, 97, 97]) == "real"


@pytest.mark.parametrize(
    "twin", ["Control ", "control.", "ｃｏｎｔｒｏｌ", "con trol", "'control'", "con\u200btrol", "con-trol"]
)
def test_near_twin_labels_are_named_and_never_extra_arms(prepared, sleep, twin):
    sleep["arm"] = np.where(sleep.Subject % 2, "control", "treated")
    sleep.loc[sleep.Subject == 309, "arm"] = twin
    shown = twin.strip().replace("\u200b", r"\u200b")
    with pytest.raises(MixladderError, match=re.escape(f'"control" and "{shown}"')) as caught:
        prepared(sleep, design=DESIGN | {"focal": "arm"})
    recode = yaml.safe_load(str(caught.value).splitlines()[1])
    mended = prepared(sleep, design=DESIGN | {"focal": "arm"}, variables=recode)
    assert mended.sample.columns["arm"].levels == ("control", "treated")


@pytest.mark.parametrize(
    "pair", [("A+", "A-"), ("<5 mg", "5 mg"), ("1.5 mg", "15 mg"), (".5 mg", "5 mg"), ("1-2", "12")]
)
def test_labels_that_differ_by_a_sign_with_a_meaning_stay_apart(pair):
    assert check_spellings("arm", pd.Series(pair, dtype="category"), (), identifies=False) == []


def test_any_text_as_an_expression_or_a_condition_gives_a_sample_or_a_clear_error(prepared, sleep, as_file):
    random, path = np.random.default_rng(3), Path(as_file(sleep[:30]))
    atoms = [
        "Days",
        "sex",
        "AGE",
        "Subject",
        "0",
        "NA",
        "'Male'",
        "c(1, 'a')",
        "c()",
        "1:3",
        "`",
        "__import__('os')",
    ]
    forms = [
        "{} == {}",
        "{} %in% {}",
        "{} / {}",
        "ifelse({}, {}, 1)",
        "log({}) > {}",
        "`==`({}){}",
        "!{} | {}",
    ]
    for number in range(60):
        text = str(random.choice(forms)).format(*random.choice(atoms, 2))
        data, variables = ({"keep": text}, {"x": "Days"}) if number % 2 else ({}, {"x": text})
        try:
            assert len(prepared(path, data, variables=variables, models={"m": "Reaction ~ x"}).table)
        except MixladderError as error:
            assert str(error).endswith((".", "?"))
