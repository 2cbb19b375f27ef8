"""Processes that start together on an empty cache."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import sys
import numba
import numpy as np
from mixladder.engines.kernels.locking import taking_turns

@taking_turns
@numba.njit(cache=True)
def total(values):
    return values.sum()

print(flush=True)
sys.stdin.readline()
for kind in sys.argv[1:]:
    assert total(np.arange(5, dtype=kind)) == 10
print(sum(total.stats.cache_misses.values()))
"""


@pytest.mark.slow
def test_each_version_of_a_kernel_is_compiled_once_and_stays_itself(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def compilations(*processes):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        started = [
            subprocess.Popen([sys.executable, "program.py", *kinds], env=environment, **options)
            for kinds in processes
        ]
        for process in started:
            process.stdout.readline()
        for process in started:
            print(file=process.stdin, flush=True)
        return sum(int(process.communicate()[0]) for process in started)

    assert compilations(["f8"], ["i4"], ["f8"], ["i4"]) == 2
    assert compilations(["f8", "i4"]) == 0
