"""The workflow as a user starts it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from datasets import ROOT, data_path, reference

STUDY = """\
name: sleep
output: "my {results}/it's here"
data: {path: sleep data.csv}
models:
  slope: Reaction ~ Days + (Days | Subject)
method: ml
"""


def snakemake(folder, *arguments, snakefile=ROOT / "Snakefile", **environment):
    command = [sys.executable, "-m", "snakemake", "--snakefile", snakefile, "--cores", "2", *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


class Project:
    def __init__(self, parent):
        self.folder = parent / "a {folder} with spaces"
        self.folder.mkdir()
        self.data = shutil.copy(data_path("sleepstudy.csv"), self.folder / "sleep data.csv")
        self.study = self.folder / "study.yaml"
        self.study.write_text(STUDY)
        self.output = self.folder / "my {results}/it's here"

    def start(self, *arguments, **options):
        return snakemake(self.folder, "--configfile", "study.yaml", *arguments, **options)

    def jobs_run(self, *arguments, **options):
        before = self._logs()
        self.last = self.start(*arguments, **options)
        assert self.last.returncode == 0, self.last.stderr
        return {job for job, _ in self._logs() - before} - {"check"}

    def _logs(self):
        return {(log.stem, log.stat().st_mtime_ns) for log in self.output.glob("logs/*.log")}

    def loglik(self):
        return pd.read_csv(self.output / "tables/models.csv", index_col="model").loglik["slope"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_study_runs_once_and_then_only_where_it_changes(project):
    tables = project.jobs_run("--", "tables")
    assert tables == {"ingest", "prepare", "fit_slope", "compare", "infer", "findings"}
    assert project.loglik() == pytest.approx(-875.9697, abs=1e-4)
    assert "report.html" not in project.last.stdout

    rest = project.jobs_run()
    assert rest >= {"explore", "examine_slope", "interpret", "report"} and not rest & tables
    assert "Report: my {results}/it's here/report.html" in project.last.stdout

    shutil.rmtree(project.folder / ".snakemake")
    project.data.touch()
    assert project.jobs_run() == set()

    assert project.jobs_run("--config", "title=Tired {drivers}") == {"report", "provenance"}
    assert "Tired {drivers}" in (project.output / "report.html").read_text()

    sample = project.output / "data/analysis.parquet"
    stored = sample.read_bytes()
    sample.unlink()
    command = (project.output / "logs/prepare.log").read_text().splitlines()[0]
    subprocess.run(shlex.split(command), check=True)
    assert sample.read_bytes() == stored


@pytest.mark.slow
def test_changed_data_of_the_same_size_and_an_older_date_rerun_everything(project):
    jobs = project.jobs_run("--", "tables")
    project.data.write_text(project.data.read_text().replace("249.56", "349.56"))
    os.utime(project.data, (0, 0))
    assert project.jobs_run("--", "tables") == jobs
    assert abs(project.loglik() + 875.9697) > 0.1


def test_a_misspelt_column_gets_one_sentence_before_any_job(project):
    project.study.write_text(STUDY.replace("~ Days", "~ Dayz"))
    run = project.start()
    assert run.returncode == 1
    assert run.stderr.splitlines()[-1] == (
        'study.yaml, line 5: models.slope names "Dayz", which is not a column of sleep data.csv. '
        'Did you mean "Days"?'
    )
    assert "Traceback" not in run.stderr
    assert not project.output.exists()


def test_a_fault_in_the_data_shows_its_cause(project):
    project.study.write_text(STUDY + 'variables: {logged: {expression: "log(Days)"}}')
    run = project.start("--", "tables")
    assert run.returncode == 1
    assert "log(Days) is not a finite number" in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.slow
def test_the_default_study_needs_no_study_file(tmp_path):
    run = snakemake(tmp_path)
    assert run.returncode == 0, run.stderr
    assert "Report: results/jsp/report.html" in run.stdout
    expected = reference("jsp_default")["models"]
    named = re.findall("[A-E]", "".join(re.findall("Models? (.*): singular", run.stdout)))
    assert sorted(named) == [rung for rung in "ABCDE" if expected[rung]["singular"]]


@pytest.mark.slow
def test_the_wheel_carries_a_workflow_that_runs(project, tmp_path):
    build = ["uv", "build", "--quiet", "--python", sys.executable, "--out-dir", tmp_path / "dist", ROOT]
    subprocess.run(build, check=True)
    site = tmp_path / "site packages"
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        wheel.extractall(site)
    bundled = site / "mixladder/bundled"
    assert (bundled / "config/data/jsp.csv").read_bytes() == data_path("jsp.csv").read_bytes()
    assert (bundled / "workflow/profiles/default/config.yaml").exists()

    assert "report" in project.jobs_run(snakefile=bundled / "workflow/Snakefile", PYTHONPATH=str(site))
    assert project.loglik() == pytest.approx(-875.9697, abs=1e-4)
