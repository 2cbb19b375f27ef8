"""Removing results that no longer belong in an output folder. Only files in the ledger are touched."""

import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from mixladder.files import PARTIAL
from mixladder.ledger import NO_JOB, Ledger, in_the_way
from mixladder.pipeline.jobs import Analysis, Job


def _remove(paths: Iterable[Path], ledger: Ledger, data: Collection[str]) -> None:
    """Remove the files, and the folders that this leaves empty. One that a study reads as its data stays."""
    for path in paths:
        if os.path.realpath(path) in data:
            continue
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in path.relative_to(ledger.folder).parents[:-1]:
                (ledger.folder / folder).rmdir()


def _remove_partials(ledger: Ledger) -> None:
    ours = ledger.everything()
    for folder in {path.parent for path in ours}:
        for path in folder.glob(".partial-*"):
            if (name := PARTIAL.fullmatch(path.name)) and folder / name[1] in ours:
                path.unlink(missing_ok=True)


def _remove_jobs(ledger: Ledger, jobs: Iterable[str], data: Collection[str]) -> None:
    _remove_partials(ledger)
    for job in jobs:
        _remove(ledger.files(job), ledger, data)
        ledger.list_of(job).unlink()


def remove_dropped(analysis: Analysis, data: Collection[str]) -> None:
    """Remove what jobs and analyses that are no longer in the plan wrote, and what killed jobs left."""
    ledger = Ledger(analysis.layout.folder)
    _remove_jobs(ledger, set(ledger.jobs) - {job.name for job in analysis.jobs} - {NO_JOB}, data)
    planned = {inner.layout.folder for inner in (*analysis.outcomes, *analysis.sensitivity)}
    for inner in map(Ledger, set(ledger.inner) - planned):
        _remove_jobs(inner, inner.jobs, data)
        shutil.rmtree(inner.home)
        with suppress(OSError):
            inner.folder.rmdir()
            inner.folder.parent.rmdir()
    ledger.keep_inner(planned)


def refuse_strangers(analysis: Analysis) -> None:
    """Snakemake removes whatever lies at the path of an output or a log before it starts the job."""
    ours = Ledger(analysis.layout.folder).everything()
    for job in analysis.jobs:
        for path in (*job.outputs, job.settings_file, job.log):
            if path not in ours and os.path.lexists(path):
                raise in_the_way(path)


def downloads(job: Job) -> list[Path]:
    """Fetched data, which are checked against their hash and so never go out of date."""
    folder = job.layout.ingested.with_name("downloads")
    return [path for path in Ledger(job.layout.folder).results(job.name) if path.parent == folder]


def clear_results(job: Job, data: Collection[str]) -> None:
    """Remove all that an earlier run of the job wrote, and open its list afresh."""
    ledger, kept = Ledger(job.layout.folder), downloads(job)
    _remove({*ledger.results(job.name), *job.outputs, job.log} - set(kept), ledger, data)
    ledger.restart(job.name, kept)
