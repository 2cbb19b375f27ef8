"""Which jobs a change reaches, judged by the settings files that it rewrites."""

import os
import shutil

import pytest
from datasets import data_path
from studies import run_job, sleep_study

from mixladder.errors import MixladderError
from mixladder.pipeline import fingerprints
from mixladder.pipeline.plan import plan
from mixladder.pipeline.settings_files import write_settings
from mixladder.loader import study_from


@pytest.fixture
def planned(tmp_path):
    shutil.copy(data_path("sleepstudy.csv"), tmp_path / "sleep.csv")

    def planned(**changes):
        local = {"data": {"path": "sleep.csv"}, "output": str(tmp_path / "out")}
        return plan(study_from(sleep_study(**local | changes), tmp_path))[0]

    return planned


@pytest.fixture
def rewritten(planned):
    def rewritten(**changes):
        analysis = planned(**changes)
        write_settings(analysis)
        return {job.name for job in analysis.jobs if job.settings_file.stat().st_mtime > 0}

    first = planned()
    write_settings(first)
    for job in first.jobs:
        os.utime(job.settings_file, (0, 0))
    return rewritten


def test_every_input_comes_from_an_earlier_job_and_no_output_from_two(planned):
    written = set()
    for job in planned(models={"own": "Reaction ~ (1 | Subject)"}).jobs:
        assert set(job.inputs) <= written, job.name
        assert not written & set(job.outputs), job.name
        assert job.step.script.is_file()
        written |= set(job.outputs)


def test_the_jobs_of_the_tables_need_no_others(planned):
    """Or `mixladder run -n tables` would leave some out, and the progress would count past its total."""
    options = {"inference": {"bootstrap": {}}, "power": {"sizes": [10]}, "bayes": {"folds": 2}}
    jobs = [job for job in planned(**options).jobs if job.step.in_tables]
    assert {path for job in jobs for path in job.inputs} <= {path for job in jobs for path in job.outputs}


def test_a_job_reads_no_result_but_its_inputs(planned):
    """Snakemake orders and reruns jobs by their inputs, so anything else might be absent or stale."""
    analysis = planned(primary="G")  # which repeats B here
    write_settings(analysis)
    for job in analysis.jobs:
        for path in job.inputs:
            path.with_suffix(".hidden").rename(path)
        run_job(job)
        for path in job.inputs + job.outputs:
            path.rename(path.with_suffix(".hidden"))


def test_only_the_rungs_chosen_from_d_wait_for_it(planned):
    analysis = planned()
    fits = [job for job in analysis.jobs if job.step.name == "fit"]
    assert [job.name for job in fits if analysis.layout.fit("D") in job.inputs] == ["fit_E", "fit_F", "fit_G"]


def test_the_same_study_rewrites_nothing(rewritten):
    assert rewritten() == set()


def test_a_new_title_reaches_only_the_report(rewritten):
    assert rewritten(title="Another") == {"report"}


def test_a_new_model_on_the_same_columns_leaves_the_sample_and_the_ladder(rewritten):
    changed = rewritten(models={"own": "Reaction ~ I(Days^2) + (1 | Subject)"})
    assert changed == {"fit_own", "examine_own", "compare", "infer", "report"}


def test_data_count_by_content_and_not_by_date(rewritten, tmp_path):
    data = tmp_path / "sleep.csv"
    data.touch()
    assert rewritten() == set()
    data.write_text(data.read_text().replace("249.56", "259.56"))
    os.utime(data, (0, 0))
    assert "ingest" in rewritten()


def test_an_edit_to_the_library_reaches_every_job(rewritten, planned, tmp_path, monkeypatch, request):
    copy = shutil.copytree(
        fingerprints.PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(fingerprints, "PACKAGE", copy)
    request.addfinalizer(fingerprints.software_hash.cache_clear)
    fingerprints.software_hash.cache_clear()
    assert rewritten() == set()
    (copy / "report/templates/report.css").write_text("body {}")
    fingerprints.software_hash.cache_clear()
    assert rewritten() == {job.name for job in planned().jobs}


def test_data_that_lie_where_a_result_would_go_are_refused(planned, tmp_path):
    (tmp_path / "out/tables").mkdir(parents=True)
    shutil.copy(tmp_path / "sleep.csv", tmp_path / "out/tables/models.csv")
    with pytest.raises(MixladderError, match="would overwrite the data"):
        planned(data={"path": "out/tables/models.csv"})


def test_an_output_that_is_a_file_gets_a_message(planned, tmp_path):
    with pytest.raises(MixladderError, match='Choose another "output"'):
        write_settings(planned(output=str(tmp_path / "sleep.csv")))


def test_a_new_password_reaches_no_job(planned):
    def settings(password):
        data = {"url": f"http://me:{password}@127.0.0.1:8000/sleep.csv?token={password}", "sha256": "a" * 64}
        return [job.settings for job in planned(data=data).jobs]

    assert settings("old") == settings("new")
    assert settings("old")[-1].provenance.inputs == {"http://127.0.0.1:8000/sleep.csv": "a" * 64}
