"""Moderators: the ladder's terms, simple slopes by recentring, and boundaries where p is 0.05."""

import numpy as np
import pandas as pd
import pytest
from studies import run_study

from benchmarks.further_truths import cross_level_moderator
from mixladder import MixladderError, analyse, fit
from mixladder.cli.example import examples
from mixladder.loader import load_study

DESIGN = {"outcome": "mood", "subject": "id", "time": "day", "focal": ["stress"], "moderators": ["worry"]}


@pytest.fixture(scope="module")
def diary():
    frame = cross_level_moderator(np.random.default_rng(0), 60)
    return frame.assign(
        arm=np.array(["a", "b"])[frame["id"] % 2], site=frame["id"] // 4, size=frame["id"] // 4 % 5
    )


@pytest.fixture(scope="module")
def analysis(diary):
    return analyse(diary, design=DESIGN)


def within_at(analysis, value):
    """The effect of stress is its own coefficient once worry is counted from this value."""
    model = analysis.fits["D"]
    table = model.design.table
    return fit(model.formula, table.assign(worry=table["worry"] - value)).fixed.loc["stress_within"]


def test_a_simple_slope_is_the_coefficient_once_the_moderator_is_counted_from_there(analysis, diary):
    slopes, worry = analysis.tables["simple_slopes"], diary.groupby("id")["worry"].first()
    np.testing.assert_allclose(slopes["moderator_at"], worry.mean() + worry.std() * np.array([-1, 0, 1]))
    for _, row in slopes.iterrows():
        names = ["estimate", "se", "df"]
        np.testing.assert_allclose(
            row[names].astype(float), within_at(analysis, row["moderator_at"])[names], rtol=1e-3
        )
    found = analysis.findings.query("kind == 'moderation'").iloc[0]
    assert (found["moderator"], found["moderates"]) == ("worry", "within")
    assert found["estimate"] == pytest.approx(slopes["estimate"].diff().iloc[1] / worry.std())


def test_at_a_boundary_of_the_region_p_is_five_per_cent(analysis, diary):
    regions, worry = analysis.tables["johnson_neyman"], diary.groupby("id")["worry"].first()
    assert list(regions["conclusion"][-2:]) == ["unclear", "higher"]
    for boundary in regions["start"][1:]:
        assert within_at(analysis, boundary)["p"] == pytest.approx(0.05, rel=1e-3)
    assert regions["share"].iloc[-1] == pytest.approx((worry > regions["start"].iloc[-1]).mean())


def test_a_model_that_curves_in_the_moderator_has_no_region(diary):
    own = {"curved": "mood ~ stress * (worry + I(worry^2)) + (1 | id)"}
    tables = analyse(diary, design=DESIGN, models=own, primary="curved").tables
    assert (len(tables["simple_slopes"]), len(tables["johnson_neyman"])) == (3, 0)


@pytest.mark.parametrize(
    ("keys", "rung", "parts", "levels"),
    [
        ({}, "G", ["stress_within:worry_c", "stress_between_c:worry_c", "(day + stress_within | id)"], 3),
        ({"split": False}, "D", ["stress:worry", "(day + stress | id)"], 3),
        ({"moderators": ["arm"]}, "D", ["stress_within:arm"], 2),
        ({"moderators": ["size"], "clusters": ["site"]}, "D", ["stress_within:size", "| site)"], 3),
        ({"focal": ["arm"]}, "E", ["arm * day", "worry * day", "arm:worry + arm:worry:day"], 3),
        ({"focal": ["arm"], "moderators": ["stress"]}, "D", ["(day + stress_within | id)"], 6),
        ({"time": None, "subject": None, "clusters": ["id"]}, "G", ["stress:worry", "stress_mean:worry"], 3),
    ],
)
def test_interactions_are_at_each_level_with_the_slopes_that_they_need(diary, keys, rung, parts, levels):
    analysis = analyse(
        diary, design={key: value for key, value in (DESIGN | keys).items() if value is not None}
    )
    formula = analysis.fits[rung].formula
    assert all(part in formula for part in parts), formula
    assert "| site)" not in formula or "stress_within" in formula.split("| id)")[1]
    assert analysis.tables["simple_slopes"]["se"].notna().sum() == levels


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"moderators": ["wory"]}, 'design.moderators names "wory"'),
        ({"moderators": ["day"]}, "another role"),
        ({"moderators": ["stress"]}, 'needs "focal"'),
    ],
)
def test_a_moderator_that_cannot_be_one_is_refused(diary, keys, message):
    with pytest.raises(MixladderError, match=message):
        analyse(diary, design=DESIGN | keys)


def test_the_shipped_example_writes_its_tables_and_figures(tmp_path):
    run_study(load_study(examples()["moderators"]), tmp_path, ("draw_probe",))
    slopes, findings = (
        pd.read_csv(next(tmp_path.rglob(f"{name}.csv"))) for name in ("simple_slopes", "findings")
    )
    assert slopes["estimate"][1] == pytest.approx(findings["estimate"][0])  # at the mean age
    assert "albumin" in next(tmp_path.rglob("shape_of_change.svg")).read_text()
