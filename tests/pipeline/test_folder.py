"""What a run removes from its folder, and what it never touches."""

import errno
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from commands import INTERCEPT, SLOPE, contents
from msgspec.structs import replace
from studies import run_jobs, sleep_study

from mixladder.errors import MixladderError
from mixladder.files import file_hash, read_json, write_json
from mixladder.loader import study_from
from mixladder.pipeline.audit import audit
from mixladder.pipeline.folder import lock
from mixladder.pipeline.gate import open_gate
from mixladder.pipeline.job import run_job
from mixladder.pipeline.messages import closing_message
from mixladder.pipeline.orders import Order
from mixladder.pipeline.plan import Plan
from mixladder.pipeline.run import Run

TWO_MODELS = {"slope": SLOPE, "spare": INTERCEPT}
SOURCE = sleep_study()["data"]


def plan_for(out, **changes):
    return Plan(study_from(sleep_study(output=str(out), design={}, models=TWO_MODELS) | changes, out.parent))


def results(out):
    return {
        name: content
        for name, content in contents(out).items()
        if not name.startswith((".mixladder", "logs"))
    }


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    out = tmp_path_factory.mktemp("finished") / "out"
    run_jobs(plan_for(out))
    return out, shutil.copytree(out, out.with_name("copy"))


@pytest.fixture
def out(original):
    """A finished folder. It is put back in the same place, since a provenance names its folder."""
    out, copy = original
    shutil.rmtree(out)
    return shutil.copytree(copy, out)


def test_a_finished_folder_has_nothing_due_even_with_new_dates(out):
    for path in out.rglob("*.csv"):
        path.touch()
    assert plan_for(out).pending() == []
    assert audit(out).faults == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"data": SOURCE | {"keep": "Days > 100"}}, "keep|Days > 100"),
        ({"variables": {"logged": "log(Days)"}}, "not a finite number"),
        ({"models": {"slope": "Reaction ~ log(Days) + (1 | Subject)"}}, "not a finite number"),
        ({"means": {"m": {"by": "Days", "at": {"Days": "nine"}}}}, "Days holds numbers"),
    ],
)
def test_a_fault_in_the_study_or_its_data_leaves_the_results_whole_and_disowns_them(out, changes, cause):
    before, faulty = results(out), plan_for(out, **changes)
    with pytest.raises(MixladderError, match=cause):
        open_gate(faulty)
    assert results(out) == before
    assert "not all the present study's" in closing_message(faulty).splitlines()[-1]
    [fault] = audit(out).faults
    assert "not the present study's" in fault
    assert run_jobs(plan_for(out)) == set()
    assert audit(out).faults == []


@pytest.mark.parametrize("name", ["manuscript/tables.docx", "tables/fixed_effects.csv"])
def test_an_edited_result_is_set_aside_and_made_again(out, name):
    path = out / name
    made = path.read_bytes()
    path.write_bytes(made + b"mine")
    assert audit(out).faults == [f"Output changed: {path}"]
    run_jobs(plan_for(out, title="New"))
    [kept] = path.parent.glob(f"{path.stem}.edited-*{path.suffix}")
    assert kept.read_bytes() == made + b"mine"
    assert not path.read_bytes().endswith(b"mine")
    assert audit(out).faults == []


def test_the_provenance_never_approves_an_edit_however_it_comes_to_be_written(out):
    table = out / "tables/models.csv"
    table.write_text(table.read_text().replace("converged", "convergeD"))
    run_job(plan_for(out).job("", "provenance").settings_file)
    assert audit(out).faults == [f"Output changed: {table}"]


def test_a_dropped_model_stays_until_a_run_has_succeeded_and_then_leaves_only_the_users_files(out):
    mine = [out / name for name in ("models/spare/notes.txt", "figures/spare.png", "models/spare/fit.json")]
    for path in mine:
        path.write_text("mine")
    plan = plan_for(out, models={"slope": SLOPE})
    run_jobs(plan, ("fit",))
    Run(plan).success()
    assert (out / "models/spare/residuals.parquet").exists()
    run_jobs(plan)
    assert [name for name in contents(out) if "spare" in name and out / name not in mine] == []
    assert [path.read_text() for path in mine] == ["mine"] * 3


def test_a_dropped_variation_leaves_only_the_users_files(out):
    variations = {name: {"data": {"keep": "Days > 1"}} for name in ("late", "later")}
    run_jobs(plan_for(out, sensitivity=variations), ("sensitivity",))
    (out / "sensitivity/late/notes.txt").write_text("mine")
    run_jobs(plan_for(out))
    assert contents(out / "sensitivity") == {"late/notes.txt": b"mine"}
    assert not (out / "sensitivity/later").exists()
    assert not (out / "tables/sensitivity.csv").exists()


def test_a_lost_figure_is_drawn_again_and_no_model_is_refitted(out):
    figure = min((out / "figures").glob("*.svg"))
    drawn = figure.read_bytes()
    figure.unlink()
    assert not [job for job in run_jobs(plan_for(out)) if job.startswith("fit")]
    assert figure.read_bytes() == drawn


@pytest.mark.parametrize(
    "name", ["report.html", "tables/models.csv", "logs/ingest.log", "figures/main_figure.svg"]
)
def test_a_strangers_file_where_a_result_belongs_stops_the_run(tmp_path, name):
    (path := tmp_path / "out" / name).parent.mkdir(parents=True)
    path.write_text("mine")
    with pytest.raises(MixladderError, match="no record of having written it"):
        open_gate(plan_for(tmp_path / "out"))
    assert path.read_text() == "mine"


def test_a_result_that_was_planned_but_never_written_is_not_claimed(tmp_path):
    open_gate(plan_for(tmp_path))
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(MixladderError, match=r"report\.html"):
        open_gate(plan_for(tmp_path))


def test_a_file_that_cannot_be_replaced_is_named_before_anything_is_removed(out, monkeypatch):
    before, usual = results(out), Path.replace

    def as_windows(path, target):
        if path.name == "tables.docx":
            raise PermissionError(errno.EACCES, "The file is being used by another process", str(path))
        return usual(path, target)

    monkeypatch.setattr(Path, "replace", as_windows)
    with pytest.raises(MixladderError, match=r"tables\.docx.*open in Word"):
        open_gate(plan_for(out, method="reml"))
    assert results(out) == before


def test_a_dropped_result_that_has_become_the_data_stays(out):
    promoted = out / "models/spare/residuals.parquet"
    run_jobs(plan_for(out, data={"path": str(promoted)}, models={"slope": "observed ~ marginal"}))
    assert [path.name for path in promoted.parent.iterdir()] == [promoted.name]


def test_a_damaged_record_reaches_no_file_outside_the_folder(out):
    (outside := out.parent / "thesis.tex").touch()
    for job, name in {"gone": "../thesis.tex", "lost": str(outside)}.items():
        write_json(
            out / f".mixladder/records/{job}.json", {"identity": "", "files": {name: {"sha256": None}}}
        )
    (out / ".mixladder/records/cut.json").write_text('{"identity": ')
    Run(plan_for(out)).success()
    assert outside.exists()


def test_a_folder_of_version_0_2_is_taken_over_and_an_edit_in_it_is_kept(tmp_path):
    names = {
        "compare": ["tables/models.csv", "sections/compare.json"],
        "report": ["report.html", "provenance.json"],
    }
    for job, listed in names.items():
        for name in (*listed, f"settings/{job}.json", f"logs/{job}.log", f".mixladder/written/{job}.txt"):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text("".join(f"{each}\n" for each in listed))
    hashes = {name: file_hash(tmp_path / name) for name in (*names["compare"], "report.html")}
    (tmp_path / "provenance.json").write_text(json.dumps({"outputs": hashes}))
    (tmp_path / "report.html").write_text("mine")
    run_jobs(plan_for(tmp_path))
    assert [path.read_text() for path in tmp_path.rglob("*.edited-*")] == ["mine"]
    assert not (tmp_path / "sections").exists()
    assert not list(tmp_path.glob("settings/*.json"))
    assert audit(tmp_path).faults == []


def test_a_job_that_outlives_its_study_writes_nothing(out, monkeypatch):
    from mixladder.pipeline import job

    orphan, usual = plan_for(out).job("", "fit_spare"), job.stage
    orphan.outputs[0].unlink()

    def overtaken(*arguments):
        usual(*arguments)
        open_gate(plan_for(out, models={"slope": SLOPE, "spare": "Reaction ~ (1 | Subject)"}))

    monkeypatch.setattr(job, "stage", overtaken)
    run_job(orphan.settings_file)
    assert not orphan.outputs[0].exists()


def fails(settings: dict, results):
    raise MixladderError("It has too many levels.")


def test_an_optional_analysis_that_cannot_be_done_says_why_and_the_rest_goes_on(out):
    plan = plan_for(out, inference={"robust": True})
    run_jobs(plan, ("fit",))
    settings = plan.job("", "robust").settings_file
    write_json(settings, replace(read_json(settings, Order), function=f"{__name__}:fails"))
    run_job(settings)
    run_jobs(plan)
    assert (
        pd.read_csv(out / "tables/not_done.csv").set_index("step").reason["robust"]
        == "It has too many levels."
    )
    assert "It has too many levels." in (out / "report.html").read_text()
    assert "It has too many levels." in closing_message(plan)


TRY_THE_LOCK = """
import errno, fcntl, pathlib, sys
def refuse(*arguments):
    raise OSError(getattr(errno, sys.argv[2]), "No locks available")
if sys.argv[2]:
    fcntl.flock = refuse
from mixladder.layout import Layout
from mixladder.pipeline.folder import lock
held = lock(Layout(pathlib.Path(sys.argv[1])))
print("held", flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("flock_fails_with", ["", "ENOSYS", "ENOLCK", "EOPNOTSUPP"])
def test_one_run_holds_the_folder_until_it_is_killed_with_or_without_flock(tmp_path, flock_fails_with):
    command = [sys.executable, "-c", TRY_THE_LOCK, tmp_path, flock_fails_with]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as first:
        assert first.stdout.readline() == "held\n"
        assert "Another run" in subprocess.run(command, input="", capture_output=True, text=True).stderr
        first.kill()
    assert subprocess.run(command, input="", capture_output=True, text=True).stdout == "held\n"


def test_the_same_process_may_take_its_lock_twice(tmp_path):
    layout = plan_for(tmp_path).layout
    first, second = lock(layout), lock(layout)
    second.release()
    assert first.is_locked
    first.release()
    assert not first.is_locked
