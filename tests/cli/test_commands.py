"""`example`, `check` and `verify`."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest
from commands import COMMAND, SLOPE, Workspace, contents
from datasets import data_path
from studies import run_study

from mixladder.cli.example import examples
from mixladder.cli.main import main
from mixladder.loader import load_study


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        ended = main([str(argument) for argument in arguments])
        said = "".join(capsys.readouterr())
        assert ended == status, said
        return said

    return command


def test_the_examples_are_listed_and_a_wrong_name_gets_the_nearest(command):
    assert "  alcohol " in command("example")
    assert 'Did you mean "alcohol"?' in command("example", "alcohl", status=1)


@pytest.mark.parametrize("name", examples())
def test_a_copied_example_passes_its_check(command, tmp_path, name):
    command("example", name)
    data = load_study(f"{name}.yaml").data
    assert not data.path or Path(data.path).is_relative_to(tmp_path)
    if data.url:
        shutil.copyfile(data_path(Path(data.path).name), data.path)
    assert "No problem found" in command("check", f"{name}.yaml")
    assert not (tmp_path / "results").exists()


def test_an_example_points_editors_to_the_schema_and_replaces_nothing(command, tmp_path):
    command("example", "trial")
    study = tmp_path / "trial.yaml"
    schema = study.read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema=file://")
    assert "title: A mixladder study" in Path(unquote(schema)).read_text()
    study.write_text("mine")
    assert "already exists" in command("example", "trial", status=1)
    assert study.read_text() == "mine"


def test_check_shows_the_sample_and_the_ladder(command, tmp_path):
    work = Workspace(tmp_path)
    design = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}
    work.change(design=design, models={}, data={"path": "sleep.csv", "keep": "Days >= 2"})
    said = command("check", work.study)
    assert "Sample: 144 rows, 18 of Subject" in said
    assert "-36  rows that do not meet Days >= 2" in said
    assert "B: Reaction ~ Days_t0 + (Days_t0 | Subject)" in said


def test_check_finds_a_problem_that_only_a_model_has(command, tmp_path):
    work = Workspace(tmp_path)
    work.change(models={"slope": SLOPE, "logged": "Reaction ~ log(Days) + (1 | Subject)"})
    said = command("check", work.study, status=1)
    assert "log(Days) is not a finite number" in said
    assert "1 problem would stop the run" in said


LADDER = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}


@pytest.mark.parametrize(
    ("blocks", "said"),
    [
        ({"means": {"m": {"by": "Days", "at": {"Days": "nine"}}}}, "means.m, of model D: Days holds numbers"),
        ({"means": {"m": {"slope": "Days", "model": "A"}}}, '"Days" is not a predictor that can be set'),
        ({"bayes": {}, "hypotheses": ["Dais > 0"]}, 'Did you mean "Days"'),
        ({"bayes": {}, "hypotheses": ["Subject[308] > Subject[9]"]}, '"9" is not a level of Subject'),
        ({"bayes": {"models": "A"}, "priors": {"Days": "normal(0, 1)"}}, 'priors names "Days"'),
        ({"bayes": {}, "priors": {"Days": "lkj(2)"}}, "lkj"),
        ({"design": LADDER | {"offset": "ln(Days)"}}, 'Did you mean "log"'),
    ],
)
def test_check_finds_once_what_would_stop_a_later_job(command, tmp_path, blocks, said):
    work = Workspace(tmp_path)
    work.change(**{"design": LADDER, "models": {}} | blocks)
    shown = command("check", work.study, status=1)
    assert shown.count("Problem:") == 1
    assert said in shown


def test_check_passes_questions_that_some_model_can_answer(command, tmp_path):
    work = Workspace(tmp_path)
    work.change(
        design=LADDER,
        models={},
        means={"m": {"compare": "Days", "at": {"Days": [0, 12]}}},
        bayes={"models": ["A", "D"]},
        priors={"Days": "normal(0, 10)"},
        hypotheses=["log(Days - 5) > 1 / sigma", "Subject[308, Days] > 0"],
    )
    lines = command("check", work.study).splitlines()
    assert [line[2] for line in lines if "sampled" in line] == ["A", "D"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("finished"))
    address = {"url": "https://user:secret@example.invalid/sleep.csv?token=secret"}
    digest = hashlib.sha256(work.data.read_bytes()).hexdigest()
    work.change(data={"path": "sleep.csv", "sha256": digest} | address)
    run_study(load_study(work.study), work.folder)
    return work.folder


@pytest.fixture
def copied(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copied")


def test_the_provenance_hashes_every_result(finished):
    text = (finished / "results/provenance.json").read_text()
    files = contents(finished / "results")
    expected = {
        name: hashlib.sha256(content).hexdigest()
        for name, content in files.items()
        if not name.startswith(("settings/", "logs/", ".mixladder/", "provenance.json"))
    }
    assert json.loads(text)["outputs"] == expected


def test_verify_accepts_a_project_that_has_moved(command, copied):
    (copied / "results/notes.txt").write_text("mine")
    assert "matches its provenance: 1 input and" in command("verify", copied / "results")


def test_verify_names_what_has_changed_or_gone(command, copied):
    for name in ("sleep.csv", "results/tables/models.csv"):
        (copied / name).write_bytes((copied / name).read_bytes().replace(b"1", b"2", 1))
    figure = next((copied / "results/figures").glob("*.png"))
    figure.unlink()
    assert command("verify", copied / "results", status=1).splitlines()[:-1] == [
        f"Input changed: {copied / 'sleep.csv'}",
        f"Output missing: {figure}",
        f"Output changed: {copied / 'results/tables/models.csv'}",
    ]


def test_verify_needs_a_provenance(command, tmp_path):
    assert "There is no" in command("verify", tmp_path, status=1)
    (tmp_path / "provenance.json").write_text("[]")
    assert "not a provenance" in command("verify", tmp_path, status=1)


def test_a_terminal_without_the_studys_letters_stops_nothing(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.change(title="Zoë 反")
    plain = os.environ | {"PYTHONIOENCODING": "ascii"}
    said = subprocess.run(
        [*COMMAND, "check", workspace.study], env=plain, capture_output=True, text=True, check=True
    ).stdout
    assert said.startswith("Zo? ?")
