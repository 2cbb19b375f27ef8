"""The sleep study as people save it. lme4 gives it the log-likelihood below."""

import pandas as pd
import pytest
import yaml
from datasets import ROOT, data_path, read
from studies import run_study

import mixladder
from mixladder.data.stored import read_analysis
from mixladder.errors import MixladderError
from mixladder.loader import load_study

SLEEP = -875.9697
DESIGN = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}
ELAPSED = {"Days": {"elapsed": "Visit", "within": "Subject", "unit": "days"}}


def assert_is_sleep(result):
    formula = f"Reaction ~ Days + (Days | {result.sample.subject.name})"
    fit = mixladder.fit(formula, result.table, method="ml")
    assert (fit.n, fit.loglik) == (180, pytest.approx(SLEEP, abs=1e-4))
    assert not [note for note in result.sample.notes if note.kind == "concern"]


@pytest.mark.parametrize(
    ("name", "data", "variables"),
    [
        ("sleep_semicolon.csv", {}, {}),
        ("sleep_titled.xlsx", {}, {}),
        ("sleep_coded.sav", {}, {}),
        ("sleep_durations.sav", {}, {}),
        ("sleep_coded.csv", {"missing": [-99]}, {}),
        ("sleep_wide.csv", {"wide": {"stubs": ["Reaction"], "time": "Days"}}, {}),
        ("sleep_dates.csv", {}, ELAPSED),
    ],
)
def test_each_file_gives_the_sleep_study(prepared, name, data, variables):
    assert_is_sleep(prepared(data_path(name), data, variables=variables, design=DESIGN))


def test_variable_labels_name_the_columns(prepared):
    columns = prepared(data_path("sleep_coded.sav"), design=DESIGN).sample.columns
    assert (columns["Reaction"].label, columns["Days"].label) == ("Reaction time (ms)", "Days of restriction")


def test_undeclared_codes_stop_the_run_unless_they_are_real(prepared):
    with pytest.raises(MixladderError, match='"Reaction" is -99 in rows 181, 182, 183 and 184'):
        prepared(data_path("sleep_coded.csv"), design=DESIGN)
    assert len(prepared(data_path("sleep_coded.csv"), {"missing": []}, design=DESIGN).table) == 184


def test_uncalculated_formulas_stop_the_run(prepared):
    with pytest.raises(MixladderError, match=r"in rows 1, 10, 19, 28, 37 and 15 more\. Open the file"):
        prepared(data_path("sleep_uncalculated.xlsx"), design=DESIGN)


def test_stray_text_is_named_with_its_row(prepared):
    with pytest.raises(MixladderError, match=r'"Reaction".*"<200" in row 42'):
        prepared(data_path("sleep_stray_text.csv"), design=DESIGN)


def test_labels_as_time_are_refused_with_a_recode_that_works(prepared):
    with pytest.raises(MixladderError, match="T9: 9, T10: 10") as error:
        prepared(data_path("sleep_labelled_time.csv"), design=DESIGN)
    variables = yaml.safe_load(str(error.value).splitlines()[-1])
    assert_is_sleep(prepared(data_path("sleep_labelled_time.csv"), variables=variables, design=DESIGN))


def test_a_blank_first_outcome_does_not_move_the_start(prepared):
    table = pd.read_csv(data_path("sleep_dates.csv"))
    table.loc[0, "Reaction"] = None
    assert prepared(table, variables=ELAPSED, design=DESIGN).table["Days"].iloc[0] == 1


def test_reused_numbers_are_refused_with_the_subject_that_works(prepared):
    with pytest.raises(MixladderError, match=r"subject: \[Ward, Subject\]"):
        prepared(data_path("sleep_reused_ids.csv"), design=DESIGN)
    assert_is_sleep(
        prepared(data_path("sleep_reused_ids.csv"), design=DESIGN | {"subject": ["Ward", "Subject"]})
    )


def test_a_sas_file_gives_the_fit_of_its_csv(prepared):
    formula = "alcuse ~ (coa + peer) * age_14 + (age_14 | id)"
    table = prepared(data_path("alcohol1_pp.sas7bdat"), models={"D": formula}).table
    assert -2 * mixladder.fit(formula, table, method="ml").loglik == pytest.approx(588.691, abs=1e-3)


def test_the_wide_tolerance_example_gives_the_fit_of_the_long_file(tmp_path):
    example = ROOT / "config/examples/tolerance.yaml"
    data = yaml.safe_load(example.read_text())["data"] | {"path": str(data_path("tolerance1.csv"))}
    layout = run_study(load_study(example, {"data": data}), tmp_path, ("ingest", "prepare"))
    wide = mixladder.fit("tol ~ (exposure + male) * age_t0 + (age_t0 | id)", read_analysis(layout))
    long = mixladder.fit("tolerance ~ (exposure + male) * time + (time | id)", read("tolerance1_pp"))
    assert (wide.n, wide.loglik) == (80, pytest.approx(long.loglik, abs=1e-6))
