"""`mixladder init` against the designs that the data sets are known to have."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from datasets import data_path, read

from mixladder.cli.main import main
from mixladder.errors import MixladderError
from mixladder.loader import load_study


def initialised(data, folder):
    path = folder / "study.yaml"
    assert main(["init", str(data), "--output", str(path)]) == 0
    assert main(["check", str(path)]) == 0
    return path, load_study(path)


@pytest.mark.parametrize(
    ("file", "subject", "clock", "clusters", "outcome"),
    [
        ("sleepstudy.csv", ("Subject",), "Days", (), "Reaction"),
        ("sleep_coded.sav", ("Subject",), "Days", (), "Reaction"),
        ("sleep_reused_ids.csv", ("Ward", "Subject"), "Days", (), "Reaction"),
        ("sleep_wide.csv", ("Subject",), "time", (), "Reaction"),
        ("epil.csv", ("subject",), "period", (), "y"),
        ("BtheB_long.csv", ("id",), "month", (), "bdi"),
        ("BtheB.csv", ("id",), "time", (), "bdi"),
        ("alcohol1_pp.csv", ("id",), "age", (), "alcuse"),
        ("wages_pp.csv", ("id",), "exper", (), "lnw"),
        ("antidepressant.csv", ("PATIENT",), "VISIT", (), "CHANGE"),
        ("egsingle.csv", ("childid",), "year", (("schoolid",),), "math"),
        ("trial_adam.csv", ("USUBJID",), "AVISIT", (("SITEID",),), "CHG"),
        ("Ovary.csv", ("Mare",), "Time", (), "follicles"),
        ("MathAchieve.csv", (), None, (("School",),), "MathAch"),
        ("grouseticks.csv", (), None, (("BROOD",),), "TICKS"),
    ],
)
def test_the_guessed_design_is_the_studys(tmp_path, file, subject, clock, clusters, outcome):
    path, study = initialised(data_path(file), tmp_path)
    design = study.design
    assert (design.subject, design.clock, design.clusters, design.outcome) == (
        subject,
        clock,
        clusters,
        outcome,
    )
    assert all("GUESS" in line for line in path.read_text().splitlines() if line.startswith("  outcome:"))


@pytest.mark.parametrize(
    ("file", "candidates"), [("jsp.csv", ["english", "math"]), ("pbcseq.csv", ["bili", "albumin"])]
)
def test_where_several_columns_could_be_the_outcome_the_choice_is_left_open(
    tmp_path, capsys, file, candidates
):
    path = tmp_path / "study.yaml"
    assert main(["init", str(data_path(file)), "--output", str(path)]) == 0
    said, text = capsys.readouterr().out, path.read_text()
    assert all(name in said and name in text.partition("candidates:")[2] for name in candidates)
    with pytest.raises(MixladderError, match='needs an "outcome"'):
        load_study(path)
    path.write_text(text.replace("# outcome:", f"outcome: {candidates[0]}"))
    assert main(["check", str(path)]) == 0


def test_a_cdisc_data_set_gives_one_parameter_after_baseline_adjusted_for_it(tmp_path):
    later = read("trial_adam").assign(AVAL=lambda rows: rows["BASE"] + rows["CHG"])
    start = later.drop_duplicates("USUBJID").assign(AVISIT="Baseline", AVISITN=0, CHG=0, AVAL=later["BASE"])
    both = [pd.concat([start, later]).assign(PARAMCD=code) for code in ("HAMD", "WEIGHT")]
    pd.concat(both).to_csv(tmp_path / "adqs.csv", index=False)
    _, study = initialised(tmp_path / "adqs.csv", tmp_path)
    assert study.data.keep == 'PARAMCD == "HAMD" & AVISITN > 0'
    assert (study.design.outcome, study.design.focal, study.design.controls) == (
        "CHG",
        ("TRT01P",),
        ("BASE",),
    )


def test_a_diary_has_several_prompts_a_day(tmp_path):
    diary = pd.DataFrame(product(range(12), range(6), range(3)), columns=["PID", "day", "beep"])
    diary[["stress", "mood"]] = np.random.default_rng(0).normal(size=(len(diary), 2))
    diary.to_csv(tmp_path / "a.csv", index=False)
    design = initialised(tmp_path / "a.csv", tmp_path)[1].design
    assert (design.subject, design.time, design.repeats) == (("PID",), "day", True)
    assert (design.outcome, design.focal) == ("mood", ("stress",))


def test_data_with_no_ladder_get_a_model_of_their_own(tmp_path):
    _, study = initialised(data_path("Dyestuff2.csv"), tmp_path)
    assert [model.formula for model in study.models] == ["Yield ~ 1 + (1 | Batch)"]


def test_a_cluster_is_found_whatever_it_is_called(tmp_path):
    table = read("jsp").drop(columns=["class", "math"])
    table["surgery"] = "GP" + table.pop("school").astype(str)
    table.to_csv(tmp_path / "a.csv", index=False)
    assert initialised(tmp_path / "a.csv", tmp_path)[1].design.clusters == (("surgery",),)


@pytest.mark.parametrize("write", ["to_csv", "to_parquet"])
def test_dates_become_the_time_where_no_number_is(tmp_path, write):
    table = read("sleepstudy")
    table["Date"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(table.pop("Days"), unit="D")
    getattr(table, write)(path := tmp_path / f"a.{write[3:]}", index=False)
    _, study = initialised(path, tmp_path)
    assert (study.design.subject, study.design.time) == (("Subject",), "days")
    assert (study.variables[0].kind, study.variables[0].source) == ("elapsed", "Date")


def test_a_grouping_that_is_left_out_is_pointed_to(tmp_path):
    table = read("sleepstudy")
    table.assign(item=[f"w{row % 12}" for row in range(len(table))]).to_csv(tmp_path / "a.csv", index=False)
    assert "may also be grouped by item" in initialised(tmp_path / "a.csv", tmp_path)[0].read_text()


def test_people_are_subjects_even_without_a_time_so_that_no_report_names_them(tmp_path):
    read("sleepstudy").rename(columns={"Days": "dose"}).to_csv(tmp_path / "a.csv", index=False)
    design = initialised(tmp_path / "a.csv", tmp_path)[1].design
    assert (design.subject, design.time, design.clusters) == (("Subject",), None, ())


def test_awkward_names_stay_text(tmp_path):
    names = {"Reaction": 'y: "#1"\nseed: 9', "Days": "time, [days]", "Subject": "id é"}
    read("sleepstudy").rename(columns=names).to_parquet(tmp_path / "my: data #1.parquet")
    _, study = initialised(tmp_path / "my: data #1.parquet", tmp_path)
    assert (study.design.outcome, study.design.time, *study.design.subject) == tuple(names.values())
    assert study.seed == 1


def test_init_replaces_no_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sleepstudy.yaml").write_text("mine")
    assert main(["init", str(data_path("sleepstudy.csv"))]) == 1
    assert "already exists" in capsys.readouterr().err
    assert (tmp_path / "sleepstudy.yaml").read_text() == "mine"


def test_a_missing_data_file_gets_one_line(tmp_path, capsys):
    assert main(["init", str(tmp_path / "absent.csv")]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "absent.csv" in line
