"""Sampling at 100,000 rows.

A growth model of 20,000 subjects, with four chains of 1,000 draws on one core and both kinds of leave-one-out
cross-validation: the workflow's `tables` target, and the largest of its jobs.
"""

import json
import sys
from collections.abc import Iterator

from benchmarks.harness import ROOT, Peers, Result, growth_data, measured_process


def run(peers: Peers) -> Iterator[Result]:
    study = {
        "data": {"path": peers.save(growth_data(20_000, 1))},
        "models": {"m": "y ~ a + b * t + (t | id)"},
        "bayes": {},
    }
    (peers.scratch / "sampled.yaml").write_text(json.dumps(study))
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "2"]
    seconds, gigabytes = measured_process(
        [*command, "--configfile", "sampled.yaml", "--", "tables"], peers.scratch
    )
    yield Result("Peak memory of a sampling job with LOO", f"{gigabytes:.2f} GB", "under 2 GB", gigabytes < 2)
    yield Result("From the data file to the tables", f"{seconds:.0f} s", "", None)
