"""Making an output folder ready for a run: each job's settings as a file, and no result that is out of date.

A settings file is an input of its job, and its date changes only when its content does. So Snakemake reruns
the job exactly when its part of the study, its data or the software has changed. Dates alone would miss an
older copy of the data, or an edit to the library.
"""

import secrets
from collections.abc import Sequence
from graphlib import TopologicalSorter

import msgspec

from mixladder.errors import MixladderError
from mixladder.files import replacing
from mixladder.ledger import Ledger
from mixladder.pipeline.fingerprints import software_hash
from mixladder.pipeline.jobs import Analysis, Job
from mixladder.pipeline.lock import lock
from mixladder.pipeline.tidying import clear_results, downloads, refuse_strangers, remove_dropped


def _content(job: Job) -> bytes:
    record = msgspec.to_builtins(job.settings) | {"software": software_hash()}
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"


def _has_its_settings(job: Job) -> bool:
    return job.settings_file.is_file() and job.settings_file.read_bytes() == _content(job)


def _has_its_results(job: Job) -> bool:
    results = {*job.outputs, *Ledger(job.layout.folder).results(job.name)} - set(downloads(job))
    if not all(path.exists() for path in results):
        return False
    # A dry run leaves new settings beside old results.
    return job.settings_file.stat().st_mtime <= min(path.stat().st_mtime for path in job.outputs)


def pending_jobs(analyses: Sequence[Analysis]) -> list[Job]:
    """The jobs with new settings or missing results, and those that depend on them, in the plan's order."""
    jobs = [job for analysis in analyses for job in analysis.jobs]
    writer = {path: place for place, job in enumerate(jobs) for path in job.outputs}
    needs = {place: {writer[p] for p in job.inputs if p in writer} for place, job in enumerate(jobs)}
    pending: set[int] = set()
    for place in TopologicalSorter(needs).static_order():
        if needs[place] & pending or not (_has_its_settings(jobs[place]) and _has_its_results(jobs[place])):
            pending.add(place)
    return [jobs[place] for place in sorted(pending)]


def _open_ledger(ledger: Ledger) -> None:
    ledger.lists.mkdir(parents=True, exist_ok=True)
    ledger.run_file.write_text(secrets.token_hex(8))


def write_settings(analysis: Analysis, dry_run: bool = False) -> None:
    """Lock the folder, remove every result that is out of date or out of the plan, and write the settings.

    The analyses inside this one are seen to as well, so that a change to one reaches the jobs that read it.
    With `dry_run` the settings are written, since Snakemake plans by them, but no result is removed.
    """
    analyses = [analysis, *analysis.outcomes, *analysis.sensitivity]
    data = {path for each in analyses for path in each.hashes}
    try:
        lock(analysis)
        for each in analyses:
            _open_ledger(Ledger(each.layout.folder))
            if not dry_run:
                remove_dropped(each, data)
            refuse_strangers(each)
        for job in pending_jobs(analyses):
            Ledger(job.layout.folder).list_of(job.name).touch()
            # Results go first: if the run is killed here, none is left beside settings that did not make it.
            if not dry_run:
                clear_results(job, data)
            if not _has_its_settings(job):
                with replacing(job.settings_file) as partial:
                    partial.write_bytes(_content(job))
    except OSError as error:
        raise MixladderError(
            f'Cannot write to "{analysis.layout.folder}" ({error.strerror}). Choose another "output".'
        ) from None
