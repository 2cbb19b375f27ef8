"""The step `explore`, against pandas' own summaries of the same data."""

import numpy as np
import pandas as pd
import pytest
from datasets import read
from scipy import stats
from studies import example_mapping, run_study, saved, sleep_study

from mixladder import analyse
from mixladder.report.chapters import data as data_chapter
from mixladder.report.chapters import exploration as time_chapter

MONTHS = {"bdi.2m": 2, "bdi.3m": 3, "bdi.5m": 5, "bdi.8m": 8}
TRIAL = {"outcome": "bdi", "subject": "id", "time": "month", "focal": ["treatment"]}


def blues(with_baseline=False):
    months = MONTHS | {"bdi.pre": 0} if with_baseline else MONTHS
    wide = read("BtheB").assign(pre=lambda rows: rows["bdi.pre"])
    long = wide.melt(["id", "treatment", "drug", "pre"], list(months), "month", "bdi")
    return long.assign(month=long["month"].map(months))


def words(analysis):
    chapters = (data_chapter, time_chapter)
    sections = [list(chapter.sections(analysis.study, analysis)) for chapter in chapters]
    return str([data_chapter.baseline_table(analysis), *sections])


@pytest.fixture(scope="module")
def trial():
    stated = example_mapping("trial")
    del stated["data"]["path"]
    return analyse(read("BtheB"), **stated)


def test_the_baseline_is_that_of_everyone_randomised_and_has_no_later_outcome(trial):
    table, arms = trial.tables["baseline"], read("BtheB").groupby("treatment")["bdi.pre"]
    own = table[table["variable"] == "bdi.pre"].set_index("group").loc[["TAU", "BtheB"]]
    assert own["n"].tolist() == [48, 52] and own["mean"].round(1).tolist() == [24.2, 22.5]
    np.testing.assert_allclose(own["sd"], arms.std()[own.index])
    assert "bdi" not in set(table["variable"]) and "24.2 (9.8)" in words(trial)


@pytest.mark.parametrize("keep", [None, "month > 0"])
def test_the_outcome_at_time_zero_is_a_baseline_even_if_its_rows_are_not_analysed(keep):
    found = analyse(blues(with_baseline=True), data={"keep": keep} if keep else {}, design=TRIAL)
    own = found.tables["baseline"].query("variable == 'bdi'").set_index("group")
    assert own.loc[["TAU", "BtheB"], "mean"].round(1).tolist() == [24.2, 22.5]
    assert found.tables["attendance"]["seen"].tolist()[:2] == [100, 97]


@pytest.mark.parametrize("randomised", [False, True])
def test_the_outcome_at_a_stated_origin_is_a_baseline_except_in_a_trial(randomised):
    design = TRIAL | {"controls": [], "time_origin": 2, "randomised": randomised}
    assert ("bdi" in set(analyse(blues(), design=design).tables["baseline"]["variable"])) != randomised


def test_no_later_outcome_passes_for_a_baseline_by_another_route():
    rows = blues().assign(month=lambda rows: rows["month"] - 2)  # so that time 0 follows treatment
    variables = {"usual": {"mean": "bdi", "within": "id"}}
    design = TRIAL | {"controls": ["pre", "usual"], "ladder": False}
    found = analyse(rows, variables=variables, design=design, models={"m": "bdi ~ month + (1 | id)"})
    assert set(found.tables["baseline"]["variable"]) == {"", "pre"}


def test_those_outside_the_population_are_not_counted_and_gaps_in_a_predictor_remove_nobody():
    rows = blues().assign(pre=lambda rows: rows["pre"].mask(rows["id"] <= 10))
    found = analyse(rows, data={"keep": 'drug == "No"'}, design=TRIAL | {"controls": ["pre"]})
    eligible = read("BtheB").query("drug == 'No'")
    table = found.tables["baseline"].query("group == ''").set_index("statistic")
    assert table.loc["units", "n"] == len(eligible)
    assert table.loc["missing", "count"] == (eligible["id"] <= 10).sum()
    assert found.tables["attendance"]["seen"].tolist()[:4] == eligible[list(MONTHS)].count().tolist()


def test_attendance_counts_a_subject_with_no_outcome_as_randomised(trial):
    table, wide = trial.tables["attendance"].set_index("group"), read("BtheB")
    for arm, own in wide.groupby("treatment"):
        assert table.loc[arm, "seen"].tolist() == own[list(MONTHS)].count().tolist()
        assert set(table.loc[arm, "enrolled"]) == {len(own)}
        assert table.loc[arm, "left"].tolist() == own[list(MONTHS)].isna().sum().tolist()
    kinds = trial.tables["attendance_patterns"].query("group == '' and pattern == ''")
    assert dict(kinds[["kind", "subjects"]].query("subjects > 0").to_numpy()) == {
        "complete": 52,
        "never": 3,
        "dropout": 45,
    }


def test_leavers_are_set_against_those_seen_then_and_later(trial):
    arm = read("BtheB").query("treatment == 'BtheB'").dropna(subset="bdi.3m")
    left, stayed = (arm.loc[arm["bdi.5m"].isna() == gone, "bdi.3m"] for gone in (True, False))
    row, test = (
        trial.tables["leavers"].query("group == 'BtheB' and time == 3").iloc[0],
        stats.ttest_ind(left, stayed),
    )
    assert (row["left"], row["stayed"]) == (len(left), len(stayed))
    assert (row["lower"], row["upper"], row["p"]) == pytest.approx((*test.confidence_interval(), test.pvalue))


@pytest.mark.parametrize("seed", range(3))
def test_gaps_count_alike_as_blank_outcomes_and_as_absent_rows(seed):
    random, sleep = np.random.default_rng(seed), read("sleepstudy").query("Days < 4")
    rows = sleep.assign(Reaction=sleep["Reaction"].mask(random.random(len(sleep)) < 0.25))
    seen = rows.pivot(index="Subject", columns="Days", values="Reaction").notna()
    expected = seen.astype(int).astype(str).sum(axis=1).value_counts()
    present = rows[rows["Reaction"].notna() | (rows["Days"] == 0)].sample(frac=1, random_state=seed)
    for frame in rows, present:
        table = analyse(frame, design=sleep_study()["design"]).tables["attendance_patterns"]
        listed = table[table["pattern"] != ""]
        assert listed["subjects"].tolist() == expected[listed["pattern"]].tolist() == expected.tolist()[:12]
        assert table.loc[table["pattern"] == "", "subjects"].sum() == 18


def test_visits_with_labels_go_in_the_order_of_time():
    rows = read("trial_adam")
    found = analyse(
        rows, design={"outcome": "CHG", "subject": "USUBJID", "visit": "AVISIT", "focal": ["TRT01P"]}
    )
    expected = (
        rows[rows["TRT01P"] == "Placebo"].groupby(["AVISITN", "AVISIT"])["CHG"].agg(["mean", "std", "count"])
    )
    means = found.tables["trajectories"].query("group == 'Placebo'")
    assert means["visit"].tolist() == expected.index.get_level_values(1).tolist()
    np.testing.assert_allclose(means[["mean", "sd", "n"]], expected)
    assert "Week 24" in found.output("mean_trajectories.svg") and "Week 24" in words(found)


@pytest.mark.parametrize("family", ["binomial", "poisson", "ordinal", "gamma", "beta"])
def test_the_intervals_of_the_means_stay_where_the_family_can_be(family):
    rows, random = read("sleepstudy").query("Subject < 333"), np.random.default_rng(0)
    skewed = random.beta(0.3, 2, len(rows)).clip(0.001, 0.99)
    outcomes = {"binomial": skewed > 0.1, "poisson": (10 * skewed).round(), "ordinal": pd.cut(skewed, 3)}
    found = analyse(
        rows.assign(Reaction=outcomes.get(family, skewed)),
        design=sleep_study()["design"] | {"family": family},
    )
    means = found.tables["trajectories"]
    assert len(means) == 10 and "at its lowest" in words(found)
    assert family == "ordinal" or not (means["lower"] < 0).any()
    assert family not in ("binomial", "beta") or not (means["upper"] > 1).any()


def test_the_levels_say_what_contains_what():
    design = {"outcome": "math", "subject": "id", "time": "year", "clusters": ["school"], "focal": ["gender"]}
    levels = analyse(read("jsp"), design=design).tables["levels"].set_index("grouping")
    assert levels["units"].to_dict() == {"": 3236, "id": 1192, "school": 49}
    assert levels.loc["school", "contains"] == "id" and levels.loc["id", "variables"] == "gender"


def test_identifiers_reach_the_key_as_text_and_nothing_else(tmp_path):
    sleep = read("sleepstudy").assign(Subject=lambda rows: "=NHS" + rows["Subject"].astype(str))
    design = sleep_study()["design"] | {"ladder": False}
    study = {"data": saved(sleep, tmp_path), "design": design, "models": {"m": "Reaction ~ Days + Subject"}}
    folder = run_study(study, tmp_path, ["draw_exploration"]).folder
    assert set(pd.read_csv(folder / "data/subject_key.csv")["Subject"]) == set("'" + sleep["Subject"])
    shown = [*folder.glob("figures/*.svg"), *folder.glob("tables/*.csv")]
    assert len(shown) > 10 and not [path for path in shown if "NHS" in path.read_text(encoding="utf-8")]


def test_running_numbers_cannot_be_undone_without_the_outcomes_and_outlast_a_further_model():
    def key(frame, **more):
        return (
            analyse(frame, design=sleep_study()["design"], **more).output("subject_key")["Subject"].tolist()
        )

    sleep = read("sleepstudy")
    assert key(sleep, variables={"late": "Days > 4"}, models={"m": "Reaction ~ late"}) == key(sleep)
    assert key(sleep.assign(Reaction=sleep["Reaction"] + (sleep.index == 0))) != key(sleep)


def test_a_normalised_variable_is_drawn_beside_its_source_through_the_files(tmp_path):
    study = sleep_study(variables={"z": {"normalise": "Reaction"}})
    study["design"]["outcome"] = "z"
    picture = run_study(study, tmp_path, ["draw_exploration"]).folder / "figures/normalised.svg"
    assert ">Reaction<" in (text := picture.read_text(encoding="utf-8")) and ">z<" in text


def test_a_rate_takes_no_notice_of_the_exposure_in_rows_that_are_left_out():
    rows = read("epil").assign(weeks=lambda rows: np.where(rows.index == 3, 0, 2))
    design = {"outcome": "y", "subject": "subject", "time": "period", "offset": "log(weeks)"}
    tables = analyse(rows, data={"keep": "weeks > 0"}, design=design).tables
    assert tables["attendance"]["seen"].tolist() == [59, 59, 59, 58]
    assert tables["leavers"]["mean_left"].tolist() == [rows["y"][2] / 2]


def test_losses_are_counted_where_only_a_formula_names_the_outcome():
    design = {"subject": "id", "time": "month", "ladder": False}
    found = analyse(blues(), design=design, models={"m": "log(bdi + 1) ~ month + (1 | id)"})
    assert found.tables["attendance"]["seen"].tolist() == [97, 73, 58, 52]
    assert "bdi" not in set(found.tables["baseline"]["variable"]) and "Never seen" in words(found)
