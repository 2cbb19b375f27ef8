"""`mixladder run`, judged by the jobs that ran and the files that are left."""

import os
import random
import shlex
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest
from commands import COMMAND, INTERCEPT, SLOPE, Workspace, contents
from datasets import ROOT

from mixladder.cli.engine import read_options
from mixladder.cli.main import main

SLEEP_LOGLIK = -875.9697


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)


def loglik(work):
    return pd.read_csv(work.output / "tables/models.csv", index_col="model").loglik["slope"]


def test_a_run_shows_progress_and_a_summary_and_a_second_does_nothing(work):
    said = work.run("tables")
    assert "] Fitting model slope\n" in said
    assert said.endswith("Tables: results/study/tables\n")
    assert "snakemake" not in said.lower()
    assert loglik(work) == pytest.approx(SLEEP_LOGLIK, abs=1e-4)
    assert not list(work.folder.rglob(".snakemake"))

    assert work.jobs_run("--", "tables") == set()
    assert work.said == "Nothing needed doing.\nTables: results/study/tables\n"


def test_a_fault_in_the_data_shows_its_cause(work):
    work.change(variables={"logged": {"expression": "log(Days)"}})
    said = work.run(status=1)
    assert "log(Days) is not a finite number" in said


def test_a_dry_run_lists_the_jobs_and_writes_nothing(work, monkeypatch, capsys):
    monkeypatch.chdir(work.folder)
    assert main(["run", "study.yaml", "-np"]) == 0
    assert "  Fitting model slope\n" in capsys.readouterr().out
    assert not work.output.exists()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--no-such-option"], "--no-such-option"),
        (["--configfile", "other.yaml"], "sets --configfile itself"),
    ],
)
def test_a_wrong_option_gets_one_line(work, capsys, options, complaint):
    assert main(["run", str(work.study), *options]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert complaint in line


@pytest.mark.parametrize("typed", [["--profile", "slurm"], ["--profile=slurm"]])
def test_slurm_names_the_shipped_profile(typed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = read_options(typed).options
    assert options[options.index("--profile") + 1] == str(ROOT / "workflow/profiles/slurm")


@pytest.mark.slow
def test_each_change_reruns_only_what_depends_on_it(work):
    everything = work.jobs_run()
    assert "Report: results/study/report.html" in work.said

    work.change(title="Tired drivers")
    assert work.jobs_run() == {"report", "provenance"}

    work.change(models={"slope": SLOPE, "flat_lines": INTERCEPT})
    ran = work.jobs_run()
    assert {"fit_flat_lines", "examine_flat_lines", "compare", "report"} <= ran
    assert not ran & {"ingest", "prepare", "explore", "interpret", "fit_slope", "examine_slope"}

    work.change(models={"slope": SLOPE})
    assert not work.jobs_run() & {"ingest", "prepare", "fit_slope", "examine_slope"}
    assert not list(work.output.rglob("*flat_lines*"))
    assert not [name for name, content in contents(work.output).items() if b"flat_lines" in content]

    work.data.touch()
    assert work.jobs_run() == set()

    work.data.write_text(work.data.read_text().replace("249.56", "349.56"))
    os.utime(work.data, (0, 0))
    assert work.jobs_run() == everything
    assert abs(loglik(work) - SLEEP_LOGLIK) > 0.1


@pytest.mark.slow
def test_a_new_prior_reruns_only_that_sampling(work):
    work.change(models={"slope": SLOPE, "flat": INTERCEPT}, bayes={"draws": 100, "chains": 2, "refits": 0})
    work.run("tables")
    work.change(models={"slope": SLOPE, "flat": {"formula": INTERCEPT, "priors": {"Days": "normal(0, 5)"}}})
    assert work.jobs_run("tables") == {"sample_flat", "compare_bayes"}


@pytest.mark.slow
def test_new_code_and_a_new_version_rerun_everything(work, tmp_path):
    copy = tmp_path / "copy"
    for name in ("src", "workflow"):
        shutil.copytree(ROOT / name, copy / name)
    path = str(copy / "src")
    everything = work.jobs_run("tables", PYTHONPATH=path)
    with (copy / "src/mixladder/engines/optimiser.py").open("a") as file:
        file.write("# changed\n")
    assert work.jobs_run("tables", PYTHONPATH=path) >= everything - {"ingest", "prepare"}

    record = tmp_path / "newer/mixladder-99.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: mixladder\nVersion: 99.0\n")
    assert work.jobs_run("tables", PYTHONPATH=os.pathsep.join([path, str(record.parent)])) == everything


@pytest.mark.slow
def test_two_studies_run_side_by_side_and_a_second_run_of_one_is_turned_away(tmp_path):
    first, second = Workspace(tmp_path, "first"), Workspace(tmp_path, "second")
    runs = [first.start("tables"), second.start("tables")]
    runs[0].stdout.readline()
    runs[0].send_signal(signal.SIGSTOP)  # so that it is still running, however slow the next start
    try:
        assert "Another run is already writing" in first.run("tables", status=1)
    finally:
        runs[0].send_signal(signal.SIGCONT)
        said = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], said
    assert contents(first.output / "tables") == contents(second.output / "tables")


def results(work):
    kept = ("tables/*", "figures/*", "models/*/*.parquet", "data/*", "work/*")
    return {name: content for pattern in kept for name, content in contents(work.output, pattern).items()}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("undisturbed"))
    work.run("--cores", "2")
    return work


@pytest.mark.slow
def test_one_core_gives_the_same_bytes_as_two(work, undisturbed):
    work.run("--cores", "1")
    assert results(work) == results(undisturbed)


@pytest.mark.slow
def test_each_log_starts_with_the_command_that_repeats_its_job(undisturbed):
    before = results(undisturbed)
    for job in ("prepare", "compare"):
        command = (undisturbed.output / f"logs/{job}.log").read_text().splitlines()[0]
        (
            undisturbed.output / {"prepare": "data/analysis.parquet", "compare": "tables/models.csv"}[job]
        ).unlink()
        subprocess.run(shlex.split(command), check=True, capture_output=True)
    assert results(undisturbed) == before


WAYS_TO_STOP = {
    "ctrl_c": lambda run: os.killpg(run.pid, signal.SIGINT),
    "kill_all": lambda run: os.killpg(run.pid, signal.SIGKILL),
    "kill_leaving_the_jobs": lambda run: run.kill(),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS_TO_STOP)
def test_a_run_that_is_stopped_again_and_again_ends_with_the_same_results(work, undisturbed, way):
    moments = random.Random(way)
    for _ in range(3):
        run = work.start()
        for _ in range(moments.randint(1, 2)):
            run.stdout.readline()
        time.sleep(moments.uniform(0, 1))
        WAYS_TO_STOP[way](run)
        said = run.communicate()[0]
        assert "Traceback" not in said
        assert run.returncode in (0, 130, -signal.SIGKILL), said
    work.run()
    assert results(work) == results(undisturbed)
    assert not [*work.output.rglob(".partial*"), *work.output.rglob("staged/*")]
    subprocess.run([*COMMAND, "verify", work.output], check=True)


@pytest.mark.slow
def test_a_run_that_could_not_write_its_files_is_finished_by_the_next(work, undisturbed):
    # A limit on the size of files fails a write half-way, as a full disk does.
    limited = ["bash", "-c", 'ulimit -f 40 && exec "$@"', "-", *COMMAND, "run", "study.yaml"]
    run = subprocess.run(limited, cwd=work.folder, capture_output=True, text=True)
    assert run.returncode == 1
    assert "File too large" in run.stderr
    assert "Traceback" not in run.stderr
    work.run()
    assert results(work) == results(undisturbed)
