"""Snakemake's own options, on a finished folder."""

import shutil
import subprocess
import sys

import pytest
from commands import COMMAND, INTERCEPT, Workspace, contents
from datasets import ROOT

pytestmark = pytest.mark.slow


def snakemake(work, *options, status=0):
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "2"]
    before = work.logs()
    run = subprocess.run(
        [*command, "--configfile", "study.yaml", *options], cwd=work.folder, capture_output=True, text=True
    )
    work.said, work.ran = run.stdout + run.stderr, {job for job, _ in work.logs() - before} - {"check"}
    assert status in (None, run.returncode), work.said
    return work.said


def results(work):
    found = contents(work.output).items()
    return {name: content for name, content in found if not name.startswith((".mixladder", "logs"))}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("finished"))
    snakemake(work)
    shutil.copytree(work.folder, work.folder.with_name("copy"))
    return work.folder


@pytest.fixture
def work(finished):
    shutil.rmtree(finished)
    work = Workspace(finished.parent)
    shutil.copytree(finished.with_name("copy"), finished, dirs_exist_ok=True)
    return work


@pytest.mark.parametrize(
    ("option", "shown"),
    [
        (["--dry-run"], "Fitting model other"),
        (["--summary"], "results/study/tables/findings.csv"),
        (["--dag"], "digraph"),
        (["--lint"], "in a good condition"),
        (["--unlock"], "Unlocked"),
        (["--containerize"], ""),
        (["--touch"], ""),
        (["--report", "about.html"], ""),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_after_an_edit_an_option_that_runs_no_job_changes_no_result(work, option, shown):
    before = results(work)
    work.change(models={"other": INTERCEPT})
    assert shown in snakemake(work, *option, status=0 if shown else None)
    assert results(work) == before


@pytest.mark.parametrize(
    ("option", "shown"), [("--summary", "findings.csv"), ("--dag", "digraph"), ("--lint", "good")]
)
def test_nor_does_it_through_the_command(work, option, shown):
    before = contents(work.output)
    work.change(models={"other": INTERCEPT})
    assert shown in work.run(option)
    assert contents(work.output) == before


def test_snakemakes_report_holds_the_page_and_every_result_is_a_declared_output(work):
    snakemake(work, "--report", "about.html")
    assert "report.html" in (work.folder / "about.html").read_text()
    declared = {line.split("\t")[0] for line in snakemake(work, "--summary").splitlines()}
    assert {f"results/study/{name}" for name in results(work) if not name.startswith("settings")} <= declared


def test_until_stops_at_a_rule_and_forcerun_repeats_one_with_what_follows(work):
    snakemake(work, "--forcerun", "compare")
    assert {"compare", "report", "provenance"} <= work.ran and "fit_slope" not in work.ran
    work.change(method="reml")
    snakemake(work, "--until", "fit")
    assert work.ran == {"fit_slope"}
    assert "not all the present study's" in work.said


def test_a_file_as_the_target_is_the_present_studys(work):
    models = "results/study/tables/models.csv"
    snakemake(work, "--config", "method=reml", "--", models)
    assert work.ran == {"fit_slope", "compare"}
    assert work.jobs_run(models) == {"fit_slope", "compare"}
    shutil.rmtree(work.folder / ".snakemake")
    work.change(method="reml")
    snakemake(work, "--", models)
    assert ",reml," in (work.folder / models).read_text()


@pytest.mark.parametrize("keep", ["Dayz > 1", "Days > 100"])
def test_a_mistyped_keep_leaves_the_results_and_the_last_line_and_verify_disown_them(work, keep):
    before = results(work)
    work.change(data={"path": "sleep.csv", "keep": keep})
    assert "not all the present study's" in work.run(status=1).splitlines()[-1]
    assert "not all the present study's" in snakemake(work, status=1)
    assert results(work) == before
    verified = subprocess.run([*COMMAND, "verify", work.output], capture_output=True, text=True)
    assert verified.returncode == 1 and "not the present study's" in verified.stderr


@pytest.mark.parametrize("through", [snakemake, Workspace.run])
def test_an_edited_manuscript_is_set_aside_though_the_study_is_the_same(work, through):
    (word := work.output / "manuscript/tables.docx").write_bytes(b"my own words")
    assert "has been edited" in through(work)
    assert [path.read_bytes() for path in word.parent.glob("*.edited-*")] == [b"my own words"]
    subprocess.run([*COMMAND, "verify", work.output], check=True)
