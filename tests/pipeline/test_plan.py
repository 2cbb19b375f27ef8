"""Which jobs a study has, and which of them a change reaches."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from datasets import ROOT, data_path
from studies import sleep_study

from mixladder.errors import MixladderError
from mixladder.loader import study_from
from mixladder.pipeline.folder import lock
from mixladder.pipeline.plan import ALL_STEPS, TABLE_STEPS, Plan

EVERY_OPTION = {
    "inference": {"bootstrap": {}, "robust": True},
    "power": {"sizes": [10]},
    "bayes": {"folds": 2},
    "sensitivity": {"late": {"data": {"keep": "Days > 1"}}},
}


@pytest.fixture
def planned(tmp_path):
    shutil.copy(data_path("sleepstudy.csv"), tmp_path / "sleep.csv")

    def planned(**changes):
        local = {"data": {"path": "sleep.csv"}, "output": str(tmp_path / "out")}
        return Plan(study_from(sleep_study(**local | changes), tmp_path))

    return planned


@pytest.fixture
def reached(planned):
    before = {job.made.identity for job in planned().jobs}
    return lambda **changes: {job.name for job in planned(**changes).jobs if job.made.identity not in before}


def test_every_step_has_a_rule_of_its_name_and_no_rule_runs_python_itself():
    text = "".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
    assert sorted(re.findall(r"^rule (\w+):", text, re.M)) == sorted(
        ["check", *(each.name for each in ALL_STEPS)]
    )
    assert not re.search(r"^ +run:", text, re.M)
    assert set(TABLE_STEPS) <= {step.name for step in ALL_STEPS}


def test_the_profile_beside_the_snakefile_is_the_shipped_one():
    copy, original = (ROOT / folder / "default/config.yaml" for folder in ("profiles", "workflow/profiles"))
    assert copy.read_text().endswith(original.read_text())


def test_every_job_comes_after_those_that_it_needs_and_no_output_has_two(planned):
    seen, written = set(), set()
    for job in planned(**EVERY_OPTION).jobs:
        assert set(job.needs) <= seen, job.name
        assert not written & set(job.outputs), job.name
        seen.add(job)
        written |= set(job.outputs)


def test_planning_writes_nothing_and_imports_no_heavy_library(tmp_path):
    program = (
        "import sys; from mixladder.pipeline.rules import Request, Rules; Rules(Request(sys.argv[1], {})); "
        "sys.exit(sorted({'pandas', 'scipy', 'numba', 'matplotlib', 'pymc'} & set(sys.modules)) or None)"
    )
    command = [sys.executable, "-c", program, ROOT / "config/config.yaml"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert not list(tmp_path.iterdir())


def test_only_the_rungs_chosen_from_d_wait_for_it(planned):
    plan = planned()
    fits = [job for job in plan.jobs if job.step.name == "fit"]
    assert [job.name for job in fits if plan.job("", "fit_D") in job.needs] == ["fit_E", "fit_F", "fit_G"]


def test_the_same_study_reaches_nothing_and_a_new_title_only_the_report(reached):
    assert reached() == set()
    assert reached(title="Another") == {"report", "provenance"}


def test_a_new_model_on_the_same_columns_leaves_the_sample_and_the_ladder(reached):
    changed = reached(models={"own": "Reaction ~ I(Days^2) + (1 | Subject)"})
    assert {"fit_own", "examine_own", "compare", "report"} <= changed
    assert not changed & {"ingest", "prepare", "explore", "fit_A", "fit_D", "examine_D", "findings"}


def test_data_count_by_content_and_not_by_date(reached, planned, tmp_path):
    data = tmp_path / "sleep.csv"
    data.touch()
    assert reached() == set()
    data.write_text(data.read_text().replace("249.56", "259.56"))
    os.utime(data, (0, 0))
    assert reached() == {job.name for job in planned().jobs}


@pytest.mark.parametrize(
    ("edited", "reruns", "stays"),
    [
        ("report/templates/report.css", {"report"}, {"ingest", "prepare", "fit_A", "compare", "findings"}),
        ("inference/robust.py", {"compare", "findings"}, {"ingest", "prepare", "fit_A"}),
        ("engines/optimiser.py", {"fit_A", "compare", "report"}, set()),
        ("families/poisson.py", {"fit_A"}, set()),
        ("data/formats/delimited.py", {"ingest", "fit_A"}, set()),
    ],
)
def test_an_edit_to_the_library_reaches_the_jobs_that_import_it(tmp_path, edited, reruns, stays):
    for name in ("src", "workflow"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    program = (
        "import sys; from mixladder.pipeline.request import Request; "
        "print(*(f'{job.name}:{job.made.identity}' for job in Request(sys.argv[1], {}).plan().jobs))"
    )

    def identities():
        command = [sys.executable, "-c", program, ROOT / "config/config.yaml"]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
        return set(subprocess.check_output(command, env=environment, text=True).split())

    before, file = identities(), tmp_path / "src/mixladder" / edited
    file.write_text(file.read_text() + "\n")
    changed = {entry.partition(":")[0] for entry in identities() - before}
    assert reruns <= changed
    assert not stays & changed


def test_data_that_lie_where_a_result_would_go_are_refused(planned, tmp_path):
    (tmp_path / "out/tables").mkdir(parents=True)
    shutil.copy(tmp_path / "sleep.csv", tmp_path / "out/tables/models.csv")
    with pytest.raises(MixladderError, match="would overwrite the data"):
        planned(data={"path": "out/tables/models.csv"})


def test_an_output_that_is_a_file_gets_a_message(planned, tmp_path):
    with pytest.raises(MixladderError, match='Choose another "output"'):
        lock(planned(output=str(tmp_path / "sleep.csv")).layout)


def test_a_new_password_reaches_no_job(planned):
    def orders(password):
        data = {"url": f"http://me:{password}@127.0.0.1:8000/sleep.csv?token={password}", "sha256": "a" * 64}
        return [job.order for job in planned(data=data, sensitivity=EVERY_OPTION["sensitivity"]).jobs]

    assert orders("old") == orders("new")
    assert orders("old")[-1].settings.inputs == {"http://127.0.0.1:8000/sleep.csv": "a" * 64}
