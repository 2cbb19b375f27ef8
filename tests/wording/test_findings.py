from types import SimpleNamespace

import numpy as np
import pytest

from mixladder.data.sample import Column, Grouping, Sample
from mixladder.wording.findings import finding_label, finding_sentence, group_names

COLUMNS = (
    Column("age", "age (years)", "row"),
    Column("sex", "sex", "id", levels=("boy", "girl")),
    Column("stress", "daily stress", "row"),
    Column("asthma", "asthma", "id"),
)
BY_NAME = {each.name: each for each in COLUMNS}
SAMPLE = Sample(9, "y", "age", "age", Grouping("id", ("id",), 3), (), (), (), BY_NAME, (), ())
PLAIN = dict.fromkeys(("group", "given", "moderates", "ratio_name", "non_inferior", "moderator_value"), "")
PLAIN |= {"kind": "difference", "predictor": "sex", "value": "girl", "reference": "boy", "any_time": False}
PLAIN |= {"since": np.nan, "at": 16.0, "scale": "outcome", "adjustment": "none", "level": 0.95}
PLAIN |= {"estimate": 0.212, "lower": 0.1, "upper": 0.324, "p": 0.0031, "conclusion": "higher"}
NUMBER = {"predictor": "stress", "value": "", "reference": "", "group": "id", "any_time": True}
ODDS = {
    "ratio_name": "odds ratio",
    "ratio": 0.5,
    "ratio_lower": 0.11,
    "ratio_upper": 2.27,
    "conclusion": "unclear",
}


@pytest.mark.parametrize(
    ("cells", "quantity", "words"),
    [
        (
            {},
            "mean score",
            "At age 16 years, mean score was 0.21 higher in girls than in boys (95% CI 0.10 to 0.32; p = 0.003).",
        ),
        (
            {"kind": "difference_in_change", "since": 14.0, "conclusion": "lower"}
            | {"estimate": -0.212, "lower": -0.324, "upper": -0.1},
            "mean score",
            "From age 14 years to age 16 years, mean score fell by 0.21 in girls relative to boys "
            "(difference in change −0.21, 95% CI −0.32 to",
        ),
        (
            ODDS | {"adjustment": "dunnett", "level": 0.9},
            "the odds of relapse",
            "At age 16 years, the odds of relapse did not clearly differ between girls and boys (odds ratio 0.50, "
            "adjusted 90% CI 0.11 to 2.27; adjusted p = 0.003).",
        ),
        (
            NUMBER | {"kind": "within"} | ODDS | {"conclusion": "lower"},
            "the odds of relapse",
            "Within the same subject, the odds of relapse were lower when daily stress was higher than usual "
            "(odds ratio 0.50 per unit,",
        ),
        (
            NUMBER | {"kind": "between", "conclusion": "unclear"},
            "mean mood",
            "From one subject to another, mean mood was not clearly associated with average daily stress (",
        ),
        (
            NUMBER
            | {"kind": "moderation", "moderates": "within", "moderator": "sex"}
            | {"moderator_value": "girl", "moderator_reference": "boy"},
            "mean mood",
            "Within the same subject, the slope of mean mood on daily stress was higher in girls "
            "than in boys (difference 0.21,",
        ),
    ],
)
def test_a_finding_is_said_as_a_paper_would_say_it(cells, quantity, words):
    assert finding_sentence(SimpleNamespace(**PLAIN | cells), quantity, SAMPLE).startswith(words)


def test_a_further_arm_does_not_repeat_the_sentence():
    arms = PLAIN | {"predictor": "asthma", "reference": "none"}
    first, second = (SimpleNamespace(**arms | {"value": value}) for value in ("mild", "severe"))
    assert finding_sentence(second, "mean score", SAMPLE, after=first) == (
        "For the severe group, the difference was 0.21 (95% CI 0.10 to 0.32; p = 0.003)."
    )


@pytest.mark.parametrize("label", ["black", "male", "married"])
def test_an_adjective_is_not_read_as_something_that_people_have(label):
    assert group_names(label, ["1", "0"], SAMPLE) == [
        f"those who were {label}",
        f"those who were not {label}",
    ]


def test_codes_of_sex_are_not_read_as_no_and_yes():
    assert group_names("sex", ["1", "0"], SAMPLE) == ["those with sex 1", "those with sex 0"]


def test_a_finding_has_a_label_for_a_table():
    row = SimpleNamespace(**PLAIN | {"given": "stress = 2"})
    assert finding_label(row, SAMPLE) == "sex, girl vs boy: at age 16 years, with daily stress 2"


@pytest.mark.parametrize(
    ("levels", "names"),
    [
        (["Female", "Male"], ["females", "males"]),
        (["0", "1"], ["those without asthma", "those with asthma"]),
        (["mild", "severe"], ["the mild group", "the severe group"]),
        (["1", "2"], ["those with asthma 1", "those with asthma 2"]),
    ],
)
def test_groups_go_by_their_names(levels, names):
    assert group_names("asthma", levels, SAMPLE) == names
