"""Reading and preparing a CSV file.

Reading and preparing, with the tables of rows that they write into an empty folder, against `pandas.read_csv` alone.
The growth study has seven columns and uses five. Each case runs in a process of its own on one core, as a job does.
Times are wall seconds after imports, with the two sides taking turns, and memory is the peak above that of the imports.
pandas can share its parsing among cores and the jobs cannot, so one row gives it them all. About half of our time is
Arrow's parse, and a fifth is writing the two tables.
"""

import json
import os
import resource
import shutil
import statistics
import sys
import timeit
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import ROOT, Peers, Result, growth_data, measured_process
from mixladder.data.ingest.settings import ingest_settings
from mixladder.data.ingest.sources import read_sources
from mixladder.data.prepare.analysis import prepare
from mixladder.data.stored import read_ingested, write_analysis, write_ingested, write_rows
from mixladder.layout import Layout
from mixladder.loader import study_from
from mixladder.study.plan import prepare_settings

DESIGN = {"outcome": "y", "subject": "id", "time": "t", "focal": ["a"], "controls": ["b"]}
REPEATS = 15


def _peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def measure(file: str, answer: str, cores: str) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
    path = Path(file)
    study = study_from({"data": {"path": path.name}, "design": DESIGN}, path.parent)
    layout = Layout(path.parent / "results")

    def jobs() -> None:
        write_ingested(layout, *read_sources(ingest_settings(study, {}), layout.folder))
        prepared = prepare(*read_ingested(layout), prepare_settings(study, {}))
        write_analysis(layout, prepared.table)
        if prepared.enrolled is not None:
            write_rows(layout.folder / "enrolled.arrow", prepared.enrolled)

    before = _peak_gigabytes()
    jobs()
    memory, turns = _peak_gigabytes() - before, []
    for _ in range(REPEATS + 1):
        shutil.rmtree(layout.folder)
        turns.append([timeit.timeit(work, number=1) for work in (jobs, lambda: pd.read_csv(path))])
    ours, theirs = map(statistics.median, zip(*turns[1:], strict=True))
    Path(answer).write_text(json.dumps({"Time": ours, "Memory": memory, "pandas": theirs}))


def _costs(peers: Peers, data: pd.DataFrame, cores: int = 1) -> dict[str, float]:
    path, answer = peers.save(data), peers.scratch / "costs.json"
    code = f"import sys; sys.path.insert(0, {str(ROOT)!r}); from {__name__} import measure; measure(*sys.argv[1:])"
    measured_process([sys.executable, "-c", code, path, answer, cores], peers.scratch)
    return json.loads(answer.read_text())


def _against_pandas(work: str, costs: dict[str, float], target: int | None = None) -> Result:
    ours, theirs = costs["Time"], costs["pandas"]
    measured = (
        f"{ours / theirs:.2f} times as long as pandas {pd.__version__} ({ours:.3g} s against {theirs:.3g} s)"
    )
    if target is None:
        return Result(work, measured, "", None)
    return Result(work, measured, f"at most {target} times", ours <= target * theirs)


def run(peers: Peers) -> Iterator[Result]:
    data = growth_data(200_000, 15)
    small, large = _costs(peers, growth_data(20_000, 15)), _costs(peers, data)
    yield _against_pandas("A million rows", large, 2)
    yield _against_pandas("The same on all cores", _costs(peers, data, len(os.sched_getaffinity(0))), 2)
    messy = data.assign(id="P" + data.id.astype(str), y=data.y.mask(data.index % 20 == 0))
    yield _against_pandas("With text identifiers and gaps", _costs(peers, messy))
    for work, unit in ("Time", "s"), ("Memory", "GB"):
        measured = f"{large[work] / small[work]:.1f} times ({large[work]:.3g} {unit} against {small[work]:.3g} {unit})"
        yield Result(
            f"{work}, from 100,000 rows to a million",
            measured,
            "at most 12 times",
            large[work] <= 12 * small[work],
        )
