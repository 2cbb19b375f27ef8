"""A reader of the report can work out neither an identifier nor the identifiers' order."""

import re

import numpy as np
import pandas as pd
from datasets import read
from mixladder.pipeline.steps.data import subject_key
from studies import run_study, saved, sleep_study

from mixladder.files import write_json
from mixladder.report.blocks import Paragraph, Section


def key_of(frame, folder, **changes):
    layout = run_study(
        sleep_study(data=saved(frame, folder), **changes), folder, ("ingest", "prepare", "explore")
    )
    return pd.read_csv(subject_key(layout))["Subject"].tolist()


def test_running_numbers_cannot_be_undone_without_the_outcomes_and_outlast_a_further_model(tmp_path):
    sleep = read("sleepstudy")
    key, further = (
        key_of(sleep, tmp_path),
        {"variables": {"late": "Days > 4"}, "models": {"m": "Reaction ~ late"}},
    )
    assert key_of(sleep, tmp_path, **further) == key
    sleep.loc[0, "Reaction"] += 1
    assert key_of(sleep, tmp_path) != key


def test_no_plot_of_the_residuals_keeps_the_order_of_the_subjects(tmp_path):
    rows = np.arange(120)
    frame = pd.DataFrame({"Subject": rows // 4, "Days": rows % 4})
    frame["Reaction"] = 10 * frame["Subject"] + np.random.default_rng(1).normal(size=120)
    layout = run_study(
        sleep_study(data=saved(frame, tmp_path)), tmp_path, ("ingest", "prepare", "fit", "examine_A")
    )
    clouds = re.findall(r"(?:<use [^>]*/>\s*){30,}", (layout.figures / "A_normality.svg").read_text())
    x, y = np.array(re.findall(r' x="([\d.]+)" y="([\d.]+)"', clouds[-1]), float).T
    assert len(x) == 30 and abs(np.corrcoef(x, y)[0, 1]) < 0.7  # in the subjects' order, it would be 1


def test_the_overview_quotes_no_expression_that_names_a_subject(tmp_path):
    study = sleep_study(outcomes=["Reaction", "twice"])
    study["data"]["keep"] = "Subject != 308"
    study["variables"] = {"twice": "2 * Reaction"}
    layout = run_study(study, tmp_path, ("ingest", "prepare", "fit", "outcomes"))
    write_json(
        layout.sections("outcomes"), [Section("summary", "All", (Paragraph("Where Subject != 308."),))]
    )
    run_study(study, tmp_path, ("overview",))
    assert "Where [an expression that names subjects]." in layout.report.read_text(encoding="utf-8")


def test_a_grouping_that_is_not_declared_may_be_people_so_a_condition_on_it_is_withheld(tmp_path):
    data = sleep_study()["data"] | {"keep": "Subject != 308"}
    layout = run_study({"data": data, "models": {"m": "Reaction ~ Days + (1 | Subject)"}}, tmp_path)
    assert "!= 308" not in layout.report.read_text(encoding="utf-8")
