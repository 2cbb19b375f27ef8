"""What `write_settings` removes from an output folder, and what it never touches."""

import shutil
import subprocess
import sys

import pytest
from commands import INTERCEPT, SLOPE, contents
from studies import sleep_study

from mixladder import files
from mixladder.errors import MixladderError
from mixladder.ledger import Ledger
from mixladder.pipeline.plan import plan
from mixladder.pipeline.settings_files import pending_jobs, write_settings
from mixladder.loader import study_from

TWO_MODELS = {"slope": SLOPE, "spare": INTERCEPT}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def planned(out):
    def planned(**changes):
        stated = sleep_study(output=str(out), design={}, models=TWO_MODELS) | changes
        return plan(study_from(stated, out.parent))

    return planned


def write_as(job, *paths):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files.AUTHOR, "job", job.name)
        for path in paths:
            files.write_json(path, job.name)


def pretend_to_run(analyses):
    """Every job that is due writes its outputs and a figure. Returns their names."""
    write_settings(analyses[0])
    due = pending_jobs(analyses)
    for job in sorted(due, key=lambda job: job.layout == analyses[0].layout):
        write_as(job, *job.outputs, job.layout.figures / f"{job.name}.svg")
        job.log.parent.mkdir(exist_ok=True)
        job.log.touch()
    return {job.name for job in due}


def test_a_dropped_model_leaves_no_file(planned, out):
    pretend_to_run(planned())
    assert (out / "figures/examine_spare.svg").exists()
    write_settings(planned(models={"slope": SLOPE})[0])
    assert not list(out.rglob("*spare*"))
    assert (out / "models/slope/fit.json").exists()


def test_what_is_out_of_date_goes_before_any_job_starts(planned, out):
    pretend_to_run(planned())
    write_settings(planned(models=TWO_MODELS | {"spare": "Reaction ~ 1 + (1 | Subject)"})[0])
    for name in ("report.html", "provenance.json", "tables/models.csv", "models/spare/fit.json"):
        assert not (out / name).exists()
    assert (out / "figures/examine_slope.svg").exists()


def test_a_dry_run_removes_no_result_and_the_next_run_still_does(planned, out):
    pretend_to_run(planned())
    changed = planned(models={"slope": INTERCEPT})[0]
    write_settings(changed, dry_run=True)
    kept = [out / name for name in ("report.html", "models/spare/fit.json", "models/slope/fit.json")]
    assert all(path.exists() for path in kept)
    write_settings(changed)
    assert not any(path.exists() for path in kept)


def test_a_lost_figure_is_drawn_again(planned, out):
    pretend_to_run(planned())
    assert pretend_to_run(planned()) == set()
    (out / "figures/explore.svg").unlink()
    assert pretend_to_run(planned()) == {"explore", "report"}


def test_a_dropped_variation_leaves_only_the_users_files(planned, out):
    variations = {name: {"data": {"keep": "Days > 1"}} for name in ("late", "later")}
    pretend_to_run(planned(sensitivity=variations))
    (out / "sensitivity/late/notes.txt").write_text("mine")
    write_settings(planned()[0])
    assert contents(out / "sensitivity") == {"late/notes.txt": b"mine"}
    assert not (out / "tables/sensitivity.csv").exists()


def test_the_users_files_survive_every_change(planned, out):
    pretend_to_run(planned())
    mine = [out / name for name in ("models/spare/notes.txt", "figures/spare.png", "tables/.partial-1-x.csv")]
    for path in mine:
        path.write_text("mine")
    pretend_to_run(planned(models={"other": SLOPE}, seed=5))
    assert [path.read_text() for path in mine] == ["mine"] * 3


@pytest.mark.parametrize(
    "name", ["report.html", "tables/models.csv", "logs/ingest.log", "settings/ingest.json"]
)
def test_a_strangers_file_where_a_result_belongs_stops_the_run(planned, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("mine")
    with pytest.raises(MixladderError, match="no record of having written it"):
        write_settings(planned()[0])
    assert (out / name).read_text() == "mine"


def test_a_result_that_was_planned_but_never_written_is_not_claimed(planned, out):
    write_settings(planned()[0])
    (out / "report.html").write_text("mine")
    with pytest.raises(MixladderError, match=r"report\.html"):
        write_settings(planned()[0])


def test_a_job_does_not_draw_over_a_strangers_figure(planned, out):
    [analysis] = planned()
    write_settings(analysis)
    (out / "figures").mkdir()
    (out / "figures/growth.svg").write_text("mine")
    with pytest.raises(MixladderError, match=r"growth\.svg"):
        write_as(analysis.jobs[0], out / "figures/growth.svg")
    assert (out / "figures/growth.svg").read_text() == "mine"


def test_a_result_that_has_become_the_data_stays(planned, out):
    pretend_to_run(planned())
    source = planned()[0].study.data.path
    promoted = out / "tables/promoted.csv"
    write_as(next(job for job in planned()[0].jobs if job.name == "fit_spare"), promoted)
    shutil.copyfile(source, promoted)
    write_settings(planned(data={"path": str(promoted)}, models={"slope": SLOPE})[0])
    assert promoted.exists()


def test_a_damaged_ledger_reaches_no_file_outside_the_folder(planned, out):
    write_settings(planned()[0])
    outside, inside = out.parent / "thesis.tex", out / "notes"
    outside.touch()
    inside.touch()
    Ledger(out).list_of("gone").write_text(f"../thesis.tex\n{outside}\nnotes")
    write_settings(planned()[0])
    assert outside.exists()
    assert inside.exists()


def test_what_a_killed_job_was_writing_is_removed(planned, out):
    pretend_to_run(planned())
    (out / "tables/.partial-77-models.csv").touch()
    write_settings(planned()[0])
    assert not list(out.rglob(".partial*"))


def test_a_job_that_outlives_its_run_writes_nothing(planned, out, monkeypatch):
    write_settings(planned()[0])
    monkeypatch.setattr(files.AUTHOR, "run_mark", Ledger(out).run_mark())
    with pytest.raises(SystemExit), files.writing(out / "report.html") as partial:
        partial.write_text("from the killed run")
        write_settings(planned(title="New")[0])
    assert not (out / "report.html").exists()


def test_the_folder_is_locked_for_as_long_as_its_analysis_exists(planned, out):
    attempt = "import fcntl, sys; fcntl.flock(open(sys.argv[1]), fcntl.LOCK_EX | fcntl.LOCK_NB)"

    def is_free():
        command = [sys.executable, "-c", attempt, out / ".mixladder/lock"]
        return subprocess.run(command, capture_output=True).returncode == 0

    [analysis] = planned()
    write_settings(analysis)
    assert not is_free()
    del analysis
    assert is_free()
