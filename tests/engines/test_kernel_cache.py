"""Where compiled kernels are kept. Each case needs processes of its own."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

CALLEE = """
from mixladder.engines.kernels.compiled import routine

@routine
def extra():
    return {}
"""
PROGRAM = """
import errno, os, sys, time
import numpy as np
from callee import extra
from mixladder.engines.kernels.compiled import kernel

@kernel
def total(values):
    return values[3] + values[4] + extra()

def like_a_network_drive(name, arguments):
    if name == "fcntl.flock":
        raise OSError(errno.ENOLCK, "No locks available")
    if name == "os.rename" and str(arguments[1]).endswith(".nbi"):
        time.sleep(1)

sys.addaudithook(like_a_network_drive)
print(flush=True)
sys.stdin.readline()
print(*(int(total(np.arange(5, dtype=kind))) for kind in sys.argv[1:]), sum(total.stats.cache_misses.values()))
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "callee.py").write_text(CALLEE.format(0))
    return tmp_path


def run_together(folder, *processes, **variables):
    """For each process, its answers and then how many versions it had to compile."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": folder}
    started = [
        subprocess.Popen([sys.executable, "program.py", *kinds], env=environment | variables, **options)
        for kinds in processes
    ]
    for process in started:
        process.stdout.readline()
    for process in started:
        print(file=process.stdin, flush=True)
    return [list(map(int, process.communicate()[0].split())) for process in started]


def test_versions_that_are_saved_at_once_are_all_kept(folder):
    assert run_together(folder, ["f8"], ["i4"]) == [[7, 1], [7, 1]]
    assert run_together(folder, ["f8", "i4"]) == [[7, 7, 0]]
    assert not list(folder.rglob("*.lock"))


def test_a_change_to_a_callee_in_another_file_is_seen(folder):
    assert run_together(folder, ["f8"]) == [[7, 1]]
    (folder / "callee.py").write_text(CALLEE.format(100))
    assert run_together(folder, ["f8"]) == [[107, 1]]


@pytest.mark.skipif(os.name == "nt", reason="The home folder is found in another way.")
def test_without_a_writable_installation_or_home_the_temporary_folder_serves_if_it_is_private(folder):
    # A file where a folder should be stops even the superuser.
    (folder / "__pycache__").touch()
    (folder / "tmp").mkdir()
    blocked = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(folder / "__pycache__"))
    variables = blocked | {"TMPDIR": str(folder / "tmp")}
    assert run_together(folder, ["f8"], **variables) == [[7, 1]]
    assert run_together(folder, ["f8"], **variables) == [[7, 0]]
    next((folder / "tmp").glob("mixladder-kernels-*")).chmod(0o777)
    assert run_together(folder, ["f8"], **variables) == [[7, 1]]
