"""What Windows, macOS and clusters lack or forbid, as far as Linux can stand in for them."""

import os
import subprocess
import sys
from pathlib import PureWindowsPath

import pandas as pd
import pytest
from commands import SLOPE, Workspace
from datasets import ROOT
from studies import sleep_study

from mixladder.loader import study_from
from mixladder.pipeline.plan import Plan

NO_FORK_NOR_FCNTL = """
import os, sys
del os.fork, os.forkpty
sys.modules["fcntl"] = None
"""

# Every path that the run opens or makes, for their lengths.
NOTES_PATHS = """
import os, sys
_notes = os.open(os.environ["PATHS"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
def _note(event, arguments):
    if event in ("open", "os.mkdir", "os.rename") and isinstance(arguments[0], str | os.PathLike):
        os.write(_notes, os.fsencode(os.path.abspath(arguments[0])) + b"\\n")
sys.addaudithook(_note)
"""


def run_with(work, start_up, *options, **environment):
    (site := work.folder.with_name("site")).mkdir()
    (site / "sitecustomize.py").write_text(start_up)
    return work.run(*options, PYTHONPATH=os.pathsep.join([str(site), *sys.path]), **environment)


def assert_fitted(work):
    assert pd.read_csv(work.output / "tables/models.csv").loglik[0] == pytest.approx(-875.9697, abs=1e-4)


@pytest.mark.slow
def test_a_run_needs_no_fork_and_no_fcntl(tmp_path):
    run_with(work := Workspace(tmp_path), NO_FORK_NOR_FCNTL, "tables")
    assert_fitted(work)


@pytest.mark.slow
def test_no_path_passes_windows_260_characters_in_a_folder_of_110(tmp_path):
    work, notes = Workspace(tmp_path), tmp_path / "paths"
    work.change(models={"random_slopes": SLOPE}, sensitivity={"per_protocol": {"data": {"keep": "Days > 1"}}})
    run_with(work, NOTES_PATHS, PATHS=str(notes))
    inside = [line for line in notes.read_text().splitlines() if line.startswith(str(work.output))]
    assert [line for line in inside if ".snakemake" in line]
    assert max(map(len, inside)) - len(str(work.output)) < 260 - 110


@pytest.mark.slow
def test_a_run_needs_no_home_folder_to_write_to(tmp_path, monkeypatch):
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR"):
        monkeypatch.delenv(name, raising=False)
    work = Workspace(tmp_path)
    work.change(bayes={"draws": 100, "tune": 100, "chains": 2, "refits": 0})
    work.run(HOME=str(work.data / "home"))  # below a file, so that not even root can make it
    assert_fitted(work)
    assert not pd.read_csv(work.output / "tables/posterior_summary.csv").empty


def test_every_results_name_is_one_that_windows_allows_and_tells_apart(tmp_path):
    options = {"bayes": {"folds": 2}, "inference": {"bootstrap": {}}, "power": {"sizes": [10]}}
    plan = Plan(study_from(sleep_study(output=str(tmp_path), **options), tmp_path))
    files = [
        path.relative_to(tmp_path) for job in plan.jobs for path in (*job.outputs, job.log, job.settings_file)
    ]
    assert len({PureWindowsPath(path) for path in files}) == len(files)
    assert not [path for path in files if set('<>:"|?*\\') & set(str(path))]


def test_the_project_has_no_symbolic_link_and_never_imports_fcntl():
    listed = subprocess.run(["git", "ls-files", "--stage"], cwd=ROOT, capture_output=True, text=True).stdout
    assert not [line for line in listed.splitlines() if line.startswith("120000")]
    assert not [path for path in (ROOT / "src").rglob("*.py") if "import fcntl" in path.read_text()]
