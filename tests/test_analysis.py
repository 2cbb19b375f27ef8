"""`mixladder.analyse` beside the workflow."""

import io

import pandas as pd
import pytest
from datasets import read
from studies import run_study, saved

import mixladder
from mixladder.errors import MixladderError
from mixladder.steps import UnforeseenFailure, attempt

DESIGN = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}


def test_every_table_equals_the_workflows(tmp_path):
    frame = read("sleepstudy").assign(arm=lambda rows: (rows.Subject % 2).map({0: "a", 1: "b"})).iloc[:-7]
    keys = {
        "design": DESIGN | {"focal": "arm"},
        "inference": {"robust": True},
        "means": {"m": {"compare": "arm"}},
    }
    analysis = mixladder.analyse(frame, **keys)
    layout = run_study(keys | {"data": saved(frame, tmp_path)}, tmp_path)
    names = [path.stem for path in layout.folder.glob("tables/*.csv") if path.read_text() != "model\n"]
    assert {"findings", "concerns", "variance_components", "contrasts", "simulation_checks"} <= set(names)
    for name in set(names) - {"level_flow", "codebook"}:  # which name the data's file
        ours = pd.read_csv(io.StringIO(analysis.tables[name].to_csv(index=False)))
        theirs = pd.read_csv(layout.table(name)).replace("^'", "", regex=True)
        pd.testing.assert_frame_equal(ours, theirs, obj=name)


def test_it_writes_nothing_and_fits_only_what_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted, usual = [], mixladder.analysis.fit_model
    monkeypatch.setattr(
        "mixladder.analysis.fit_model",
        lambda settings, *rest: fitted.append(settings.name) or usual(settings, *rest),
    )
    analysis = mixladder.analyse(read("sleepstudy"), design=DESIGN)
    assert "D" in analysis.fits and "comparison" in analysis.tables and not fitted
    # lme4's slope, over nine days
    assert analysis.findings.estimate[0] == pytest.approx(9 * 10.46729, abs=1e-3)
    assert set(fitted) <= {"B", "D"}
    assert not list(tmp_path.iterdir())


def test_it_reads_well_in_a_terminal_and_keeps_a_label_as_text_in_a_notebook():
    analysis = mixladder.analyse(
        read("sleepstudy"), design=DESIGN, data={"labels": {"Reaction": "<b>time</b>"}}
    )
    assert "180 rows" in repr(analysis) and "rose by 94.2" in repr(analysis)
    assert "&lt;b&gt;time" in analysis._repr_html_() and "<b>" not in analysis._repr_html_()


def test_a_wrong_key_gets_the_study_files_message():
    with pytest.raises(MixladderError, match='Did you mean "Days"'):
        mixladder.analyse(read("sleepstudy"), design=DESIGN | {"time": "Dayz"})


def test_an_unforeseen_failure_stops_only_a_step_that_is_not_optional_and_quotes_no_data():
    def work():
        raise KeyError("patient 308")

    with pytest.warns(UnforeseenFailure):
        why = attempt(work, optional=True)
    assert "KeyError" in why and "308" not in why
    with pytest.raises(KeyError):
        attempt(work, optional=False)
