import base64
import html
import re

import pandas as pd
import pytest
from datasets import read
from studies import run_study, saved, sleep_study, table

# The diagnostics have their own tests, and most of the figures.
STEPS = ("ingest", "prepare", "explore", "fit", "compare", "interpret")


def report_of(study, folder):
    """The layout, the first screen, and the whole report with the text of its figures."""
    layout = run_study(study, folder, STEPS)
    for path in layout.settings("report").parent.glob("examine_*.json"):
        layout.sections(path.stem).write_text("[]")
    page = run_study(study, folder, ("report",)).report.read_text(encoding="utf-8")
    page = re.sub(r"base64,([^\"]*)", lambda found: base64.b64decode(found[1]).decode(), page)
    page = html.unescape(re.sub(r"base64,[^\"]*", "", page))
    return layout, page[page.index("<main>") : page.index("<nav")], page


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    folder, sleep = tmp_path_factory.mktemp("trial"), read("sleepstudy")
    sleep["arm"] = (sleep["Subject"] % 2).map({0: "control", 1: "treated"})
    sleep["Subject"] = "patient-" + sleep["Subject"].astype(str)
    design = {"outcome": "Reaction", "subject": "Subject", "time": "Days", "focal": ["arm"]}
    return report_of(sleep_study(data=saved(sleep, folder), design=design), folder)


def test_the_first_screen_gives_the_numbers_of_the_tables(trial):
    layout, summary, _ = trial
    arm = table(layout, "fixed_effects").loc["C"].set_index("term").loc["armtreated"]
    expected = "is {estimate:.1f} (95% CI {lower:.1f} to {upper:.1f}) at Days 0".format(**arm)
    assert expected.replace("-", "−") in summary
    assert "The change in mean Reaction from Days 0 to 9" in summary
    assert "180 observations of Reaction on 18 subjects" in summary


def test_a_primary_model_that_repeats_an_earlier_one_is_reported_as_that_one(trial):
    _, summary, page = trial
    assert "What model C finds" in summary
    assert "it would repeat model C" in page


def test_identifiers_and_paths_stay_out_and_the_key_stays_with_the_data(trial):
    layout, _, page = trial
    assert "patient-" not in page
    assert str(layout.folder.parent) not in page
    key = pd.read_csv(layout.folder / "data/subject_key.csv")
    assert key["running_number"].tolist() == list(range(1, 19))
    assert key["Subject"].str.startswith("patient-").all()


def test_an_outcome_normalised_within_time_is_said_to_be_relative_and_has_no_growth(tmp_path):
    design = {"outcome": "z", "subject": "Subject", "time": "Days"}
    study = sleep_study(design=design, variables={"z": {"normalise": "Reaction", "within": "Days"}})
    _, summary, page = report_of(study, tmp_path)
    assert summary.index("relative standing") < summary.index("What was studied")
    assert "The change in mean" not in page
    assert "Ordered-quantile normalisation of Reaction within each Days" in page


def test_a_model_without_a_design_is_described_by_its_formula(tmp_path):
    study = {"data": sleep_study()["data"], "models": {"m": "Reaction ~ Days + (Days | Subject)"}}
    _, summary, _ = report_of(study, tmp_path)
    assert "180 observations of Reaction, grouped by Subject (18)" in summary
    assert "10.47 (95% CI 7.21 to 13.73) per unit of Days" in summary  # lmerTest's estimate and interval


def test_a_primary_model_that_cannot_be_identified_gives_its_reason_and_no_findings(tmp_path):
    data = saved(read("sleepstudy").query("Days in (0, 9)"), tmp_path)
    _, summary, _ = report_of({"data": data, "models": {"m": "Reaction ~ Days + (Days | Subject)"}}, tmp_path)
    assert "Model m cannot be identified." in summary
    assert "finds" not in summary
