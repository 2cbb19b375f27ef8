"""The command from a real installation: read-only, at a path with a space, and far from any checkout."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from datasets import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
UV = os.environ.get("UV", "uv")  # `uv run` names itself, and a shim of pyenv would fail outside the checkout


def call(*command, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def wheel(folder):
    call(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    for name in ("config", "src", "workflow"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    author = ("-c", "user.name=mixladder tests", "-c", "user.email=tests@example.invalid")
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Release"]):
        call("git", *command, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installation_turns_an_example_into_a_report(source, tmp_path, monkeypatch):
    # Compiling every installed module would take longer than the run.
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path / "bytecode"))
    home, work, pins = tmp_path / "my tools", tmp_path / "my work", tmp_path / "pins.txt"
    pins.write_text("\n".join(PROJECT["tool"]["uv"]["constraint-dependencies"]))
    work.mkdir()
    call(UV, "venv", "--python", sys.executable, home, cwd=work)
    install = (UV, "pip", "install", "--python", home / "bin/python", "-c", pins)
    call(*install, source(tmp_path / "source"), cwd=work)
    command = home / "bin/mixladder"
    folders = [home, *(path for path in home.rglob("*") if path.is_dir())]
    dates = [folder.stat().st_mtime_ns for folder in folders]
    for folder in folders:  # not the files, which may be links into uv's cache
        folder.chmod(0o555)
    try:
        assert call(command, "--version") == f"mixladder {PROJECT['project']['version']}\n"
        call(command, "example", "trial", cwd=work)
        assert "Report: results/trial/report.html" in call(command, "run", "trial.yaml", cwd=work)
        assert "Beat the Blues" in (work / "results/trial/report.html").read_text()
        assert "my tools" in (work / "results/trial/logs/ingest.log").read_text()
        call(command, "verify", "results/trial", cwd=work)
        assert [folder.stat().st_mtime_ns for folder in folders] == dates  # root could have written anyway
    finally:
        for folder in folders:
            folder.chmod(0o755)
        shutil.rmtree(home)
