"""The workflow on a real scheduler, inside another workflow, and under Snakemake's linter."""

import filecmp
import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from commands import SLOPE, Workspace
from datasets import ROOT, SHARED, data_path

SNAKEFILE = ROOT / "workflow/Snakefile"
WITH_SLURM = SHARED / "tools/with-slurm"
SMALL_CLUSTER = [
    "--slurm-status-command",
    "squeue",
    "--slurm-no-account",
    "--slurm-init-seconds-before-status-checks",
    "1",
    "--seconds-between-status-checks",
    "1",
]
SLURM = ["--profile", ROOT / "workflow/profiles/slurm", *SMALL_CLUSTER]


def snakemake(folder, *arguments, snakefile=SNAKEFILE, beside=(), succeeds=True):
    folder.mkdir(exist_ok=True)
    command = [*beside, sys.executable, "-m", "snakemake", "--snakefile", snakefile, "--cores", "2"]
    run = subprocess.run(
        [*command, *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert (run.returncode == 0) == succeeds, run.stdout[-5000:]
    return run.stdout


@pytest.fixture
def scheduler():
    lacking = [name for name in (WITH_SLURM, "slurmctld", "slurmd", "munged", "ip") if not shutil.which(name)]
    if lacking:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"A real scheduler needs {lacking[0]}")
    if subprocess.run(["unshare", "--net", "--uts", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("The scheduler runs in namespaces of its own, which this user may not make")
    return [WITH_SLURM]


def submitted(folder):
    return {logs.name.removeprefix("rule_") for logs in (folder / ".snakemake/slurm_logs").glob("rule_*")}


@pytest.mark.slow
def test_the_default_tables_through_slurm_equal_the_local_ones(scheduler, tmp_path):
    keep = "--slurm-keep-successful-logs"
    said = snakemake(tmp_path / "cluster", *SLURM, keep, "--", "tables", beside=scheduler)
    snakemake(tmp_path / "local", "--", "tables")

    assert submitted(tmp_path / "cluster") == {"sample"}
    assert len(re.findall("has been submitted with SLURM jobid", said)) == 2
    local, cluster = (tmp_path / where / "results/jsp/tables" for where in ("local", "cluster"))
    names = sorted(path.name for path in local.iterdir())
    assert {"fixed_effects.csv", "posterior_summary.csv", "loo.csv"} <= set(names)
    assert filecmp.cmpfiles(local, cluster, names, shallow=False)[0] == names


@pytest.mark.slow
def test_awkward_paths_reach_a_node(scheduler, tmp_path):
    folder = tmp_path / "my $work"
    folder.mkdir()
    (folder / "a=b $c.yaml").write_text(
        f"data: {{path: '{data_path('sleepstudy.csv')}'}}\n"
        f"models:\n  slope: {SLOPE}\n"
        'output: "it\'s {here}, $HOME"\n'
        "inference: {bootstrap: {replicates: 100, jobs: 1}}\n"
    )
    options = ["--slurm-keep-successful-logs", "--config", "study=a=b $c.yaml"]
    snakemake(folder, *SLURM, *options, "--", "tables", beside=scheduler)
    assert submitted(folder) == {"resample"}
    assert len(pd.read_csv(folder / "it's {here}, $HOME/tables/bootstrap_intervals.csv")) > 0


# Notes what each job was given, and kills the cluster's first as a node does that is short of memory.
KILLS_THE_FIRST = """
import os, sys
if "SLURM_JOB_ID" in os.environ and "mixladder.pipeline.job" in sys.orig_argv:
    os.system('squeue --noheader --jobs "$SLURM_JOB_ID" --format "%m %l" >> "$ATTEMPTS"')
    if os.environ["SLURM_JOB_ID"] == "1":
        os.kill(os.getpid(), 9)
"""


@pytest.mark.slow
def test_the_command_submits_a_killed_job_again_with_twice_the_memory_and_time(scheduler, tmp_path):
    work, attempts = Workspace(tmp_path), tmp_path / "attempts"
    work.change(inference={"bootstrap": {"replicates": 100, "jobs": 1}})
    (tmp_path / "sitecustomize.py").write_text(KILLS_THE_FIRST)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    said = work.run(
        "tables",
        "--profile",
        "slurm",
        *SMALL_CLUSTER,
        beside=scheduler,
        PYTHONPATH=path,
        ATTEMPTS=str(attempts),
    )

    assert attempts.read_text().splitlines() == ["1001M 1:01:00", "2002M 2:02:00"]
    assert "] Summing up the bootstrap" in said
    assert pd.read_csv(work.output / "tables/bootstrap_intervals.csv")["replicates"].max() == 100


def test_the_linter_finds_nothing(tmp_path):
    assert "in a good condition" in snakemake(tmp_path, "--lint")


@pytest.mark.slow
def test_a_job_that_sbatch_rejects_is_reported_with_the_schedulers_reason(scheduler, tmp_path):
    work = Workspace(tmp_path)
    work.change(inference={"bootstrap": {"replicates": 100, "jobs": 1}})
    options = ["--profile", "slurm", *SMALL_CLUSTER, "--default-resources", "slurm_partition=nowhere"]
    said = work.run("tables", *options, beside=scheduler, status=1)
    assert "invalid partition" in said.lower()
    assert "memory" not in said


def host(folder, more=""):
    """Another workflow that runs two studies, one from a file and one from a mapping."""
    data = str(data_path("sleepstudy.csv"))
    (folder / "sleep.yaml").write_text(f"data: {{path: '{data}'}}\nmodels:\n  slope: {SLOPE}\n")
    inline = {"name": "flat", "data": {"path": data}, "models": {"flat": "Reaction ~ Days + (1 | Subject)"}}
    (folder / "Snakefile").write_text(f"""
rule all:
    input: "both.csv"

module sleep:
    snakefile: {str(SNAKEFILE)!r}
    config: {{"study": "sleep.yaml", "method": "ml"}}
    {more}

use rule * from sleep as sleep_*

module flat:
    snakefile: {str(SNAKEFILE)!r}
    config: {inline!r}

use rule * from flat as flat_*

rule fit:
    input: "results/sleep/tables/models.csv", "results/flat/tables/models.csv"
    output: "both.csv"
    shell: "(cat {{input[0]}}; tail -n +2 {{input[1]}}) > {{output}}"
""")
    return folder / "Snakefile"


@pytest.mark.slow
def test_another_workflow_uses_it_twice_as_a_module(tmp_path):
    snakemake(tmp_path, "--config", "title=of the host", "unrelated=1", snakefile=host(tmp_path))
    both = pd.read_csv(tmp_path / "both.csv", index_col="model")
    assert both["method"].to_dict() == {"slope": "ml", "flat": "reml"}
    assert both.loglik["slope"] == pytest.approx(-875.9697, abs=1e-4)
    assert not list(tmp_path.glob("results/*/report.html"))


def test_a_module_prefix_is_refused_in_words(tmp_path):
    said = snakemake(tmp_path, snakefile=host(tmp_path, 'prefix: "inner"'), succeeds=False)
    assert 'Set "output" in its config' in said
    assert "Traceback" not in said


@pytest.mark.slow
def test_outcomes_and_variations_run_to_their_reports_and_leave_with_their_keys(tmp_path):
    study = (
        f"data: {{path: '{data_path('sleepstudy.csv')}'}}\n"
        "output: 'my {results}'\n"
        "variables: {speed: {expression: 1000 / Reaction}}\n"
        f"models:\n  slope: {SLOPE}\n"
    )
    (tmp_path / "s.yaml").write_text(
        study + "outcomes: [Reaction, speed]\nsensitivity: {late: {data: {keep: Days > 1}}}"
    )
    said = snakemake(tmp_path, "--config", "study=s.yaml")
    output = tmp_path / "my {results}"
    assert "my {results}/report.html" in said
    assert {str(path.parent.relative_to(output)) for path in output.rglob("report.html")} == {
        ".",
        "outcomes/Reaction",
        "outcomes/speed",
        "sensitivity/late",
    }
    page = (output / "report.html").read_text()
    assert "Holm" in page
    assert "Variations of the study" in page
    assert "Nothing to be done" in snakemake(tmp_path, "--config", "study=s.yaml")

    (tmp_path / "s.yaml").write_text(study)
    snakemake(tmp_path, "--config", "study=s.yaml")
    assert not [path for path in output.rglob("*") if re.search("outcomes|sensitivity|overview", path.name)]
    assert "Variations of the study" not in (output / "report.html").read_text()
