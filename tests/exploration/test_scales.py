"""Scale scores, and their reliability against the analysis of variance."""

import numpy as np
import pandas as pd
import pytest

from mixladder import MixladderError, analyse

DESIGN = {"outcome": "mood", "subject": "id", "time": "day"}
ITEMS = ["calm", "glad", "not sad"]


def diary(seed=0, subjects=30, days=6):
    random, who = np.random.default_rng(seed), np.repeat(np.arange(subjects), days)
    shared = random.normal(size=subjects)[who] + random.normal(size=len(who))
    own = random.normal(size=(subjects, 3))[who] / 2 + random.normal(size=(len(who), 3))
    items = pd.DataFrame((shared[:, None] + own + 4).round().clip(1, 7), columns=ITEMS)
    return items.assign(id=who, day=np.tile(range(days), subjects), sad=8 - items["not sad"])


def scored(rows, mood):
    return analyse(rows, variables={"mood": mood}, design=DESIGN)


@pytest.mark.parametrize(
    ("mood", "least", "times"),
    [
        ({"scale": ITEMS}, 3, 1),
        ({"scale": ["calm", "glad", "sad"], "reverse": "sad", "range": [1, 7], "least": 2}, 2, 1),
        (
            {"scale": ["CALM", "glad", "SAD"], "reverse": "SAD", "range": [1, 7], "least": 2, "total": True},
            2,
            3,
        ),
        ("rowMeans(cbind(calm, glad, 8 - sad), na.rm = TRUE)", 1, 1),
        ("rowSums(cbind(calm, glad, `not sad`))", 3, 3),
    ],
)
def test_a_score_is_the_mean_of_the_items_answered(mood, least, times):
    rows = diary()
    rows[ITEMS] = rows[ITEMS].mask(np.random.default_rng(1).random((len(rows), 3)) < 0.25)
    rows["sad"] = 8 - rows["not sad"]
    expected = rows[ITEMS].dropna(thresh=least).mean(axis=1) * times
    np.testing.assert_allclose(scored(rows, mood).data["mood"], expected)


@pytest.mark.parametrize("seed", range(3))
def test_reliability_is_that_of_the_mean_squares(seed):
    """Hoyt's form of alpha, from the squares of subjects by days by items, with days nested in subjects."""
    rows = diary(seed)
    x = rows[ITEMS].to_numpy().reshape(30, 6, 3)
    x = x - x.mean(axis=(0, 1))
    person, day, person_item = (x.mean(axis=axes, keepdims=True) for axes in ((1, 2), 2, 1))
    effects = person, day - person, person_item - person, x - day - person_item + person
    p, d, pi, e = (
        np.square(each + 0 * x).sum() / df for each, df in zip(effects, (29, 150, 58, 300), strict=True)
    )
    cronbach = 1.5 * (1 - rows[ITEMS].var().sum() / rows[ITEMS].sum(axis=1).var())
    expected = {
        "rows": cronbach,
        "within": 1 - e / d,
        "between": 1 - (pi - e) / (p - d),
        "subject_mean": (p - d - pi + e) / p,
    }
    table = scored(rows, {"scale": ITEMS}).tables["reliability"]
    assert dict(table[["level", "reliability"]].to_numpy()) == pytest.approx(expected)


def test_reliability_is_near_its_true_value_with_unequal_rows():
    rows = diary(subjects=1500).sample(frac=0.6, random_state=0)
    random = np.random.default_rng(2)
    shared = random.normal(size=1500)[rows["id"]] + random.normal(size=len(rows))
    rows[ITEMS] = (
        shared[:, None] + random.normal(size=(1500, 3))[rows["id"]] / 2 + random.normal(size=(len(rows), 3))
    )
    alpha = scored(rows, {"scale": ITEMS}).tables["reliability"].set_index("level")["reliability"]
    assert (alpha["within"], alpha["between"]) == pytest.approx((3 / 4, 3 / 3.25), abs=0.02)


def test_an_item_that_was_not_reversed_is_the_weakest():
    row = scored(diary(), {"scale": ["calm", "glad", "sad"]}).tables["reliability"].iloc[0]
    assert row["weakest_item"] == "sad"
    assert row["item_rest_correlation"] == pytest.approx(diary().eval("calm + glad").corr(diary()["sad"]))


@pytest.mark.parametrize(
    ("mood", "message"),
    [
        ({"scale": "calm"}, "two items or more"),
        ({"scale": ["calm", "gald"]}, 'scale names "gald".*Did you mean "glad"'),
        ({"scale": ITEMS, "reverse": "calm"}, "range: "),
        ({"scale": ITEMS, "reverse": "sad", "range": [1, 7]}, "does not list"),
        ({"scale": ITEMS, "range": [1, 5]}, "outside that range"),
        ({"scale": ITEMS, "least": 4}, "only 3 items"),
        ({"centre": "calm", "least": 2}, 'goes with "scale"'),
    ],
)
def test_a_faulty_scale_is_refused_with_the_cause(mood, message):
    with pytest.raises(MixladderError, match=message):
        scored(diary(), mood)
