"""The whole workflow.

From the CSV file to the report on all cores, beside an R script that fits the same seven models with lmerTest,
writes their tables and draws three plots of each. The outcome is normalised on both sides. Each figure is one
run into an empty folder, with the kernels already compiled. Memory is that of the largest single process.
"""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ROOT, SHARED, Peers, Result, faster, growth_data, measured_process

STUDY = """\
data: {path: data.csv}
variables:
  y_z: {normalise: y}
design: {outcome: y_z, subject: id, time: t, time_origin: 0, focal: [a], controls: [b]}
method: ml
"""


def run_workflow(folder: Path) -> tuple[float, float]:
    """The seconds and gigabytes of analysing the folder's data.csv."""
    shutil.rmtree(folder / "results", ignore_errors=True)
    (folder / "growth.yaml").write_text(STUDY)
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "all"]
    return measured_process([*snakemake, "--configfile", "growth.yaml"], folder)


def run(peers: Peers) -> Iterator[Result]:
    script = [*peers.command(SHARED / "peers/ladder.R"), peers.save(growth_data(100, 14)), "r"]
    run_workflow(peers.scratch)
    ours, theirs = run_workflow(peers.scratch)[0], measured_process(script, peers.scratch)[0]
    measured = f"{ours / theirs:.1f} times the script's time ({ours:.3g} s against {theirs:.3g} s)"
    yield Result("500 rows", measured, "at most 6 times", ours <= 6 * theirs)
    peers.save(growth_data(200_000, 14))
    (ours, memory), (theirs, their_memory) = (
        run_workflow(peers.scratch),
        measured_process(script, peers.scratch),
    )
    yield faster("A million rows", ours, "the script", theirs, 8)
    yield Result(
        "Its memory", f"{memory:.2f} GB against {their_memory:.2f} GB", "at most 1.5 GB", memory <= 1.5
    )
    size = (peers.scratch / "results/growth/report.html").stat().st_size / 1e6
    yield Result("Its report", f"{size:.1f} MB", "under 10 MB", size < 10)
