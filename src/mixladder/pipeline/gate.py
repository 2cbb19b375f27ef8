"""The job that comes before every other: `python -m mixladder.pipeline.gate MARK`.

Snakemake removes a job's outputs before it starts it. So this one, which replaces no result, first finds any fault in
the study or its data. Only then does it write the settings files, which the other jobs wait for. The study comes in
an environment variable, since it may hold credentials.
"""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import msgspec

from mixladder.errors import MixladderError
from mixladder.files import write_json
from mixladder.pipeline.fingerprints import digest
from mixladder.pipeline.folder import make_way, refuse_strangers
from mixladder.pipeline.job import as_process, stage, staging
from mixladder.pipeline.plan import Job, Plan
from mixladder.pipeline.request import Request
from mixladder.progress import progress_lines
from mixladder.study.plan import RUNGS, model_names

if TYPE_CHECKING:
    from mixladder.analysis import Analysis


def tried_models(analysis: Analysis) -> list[str]:
    """The user's own, and the longest rung, which has any fault that a shorter one has."""
    names = model_names(analysis.study)
    rungs = [name for name in names if analysis.study.design.ladder and name in RUNGS]
    longest = sorted(rungs, key=lambda name: len(analysis.formula(name) or ""))[-1:]
    return [*longest, *(name for name in names if name not in rungs)]


def _faults(analysis: Analysis, jobs: Sequence[Job]) -> Iterator[str]:
    sound = True
    for name in tried_models(analysis):
        try:
            analysis.design(name)
        except MixladderError as error:
            sound = False
            yield f"Model {name}: {error}"
    for job in jobs if sound else ():
        try:
            if job.step.check:
                resolve_name(job.step.check)(job.task.settings, analysis)
        except MixladderError as error:
            yield str(error)


def problems(analysis: Analysis, jobs: Sequence[Job]) -> list[str]:
    """What stops these jobs of the analysis from being run. `mixladder check` and the workflow both ask this."""
    return list(dict.fromkeys(_faults(analysis, jobs)))


def by_analysis(jobs: Sequence[Job]) -> dict[str, list[Job]]:
    return {key: list(own) for key, own in groupby(jobs, lambda job: job.made.key)}


def look_for_strangers(jobs: Sequence[Job]) -> None:
    for own in by_analysis(jobs).values():
        outputs = (path for job in own for path in job.made.outputs.values())
        refuse_strangers(own[0].layout, outputs, (job.name for job in own))


def protect(due: Sequence[Job]) -> None:
    """See that running these jobs will lose nothing, and will not stop halfway at a file that is open."""
    look_for_strangers(due)
    for own in by_analysis(due).values():
        make_way(own[0].layout, (path for job in own for path in job.made.outputs.values()))


def _check(plan: Plan, key: str, due: Sequence[Job]) -> None:
    """The data and the sample that this makes are left for their own jobs to move into place."""
    # A new title needs none of these imports.
    from mixladder.analysis import Analysis
    from mixladder.data.ingest.settings import ingest_settings
    from mixladder.data.stored import read_ingested
    from mixladder.pipeline.sample import read_data, sample_outputs

    study, layout = plan.studies[key], plan.layout_of(key)
    if (ingest := plan.job(key, "ingest")) in due:
        read = read_data(ingest_settings(study, plan.hashes[key]), layout.downloads)
        stage(ingest.made, {"ingested": read}, staging(layout, ingest.made), layout.downloads)
    else:
        read = read_ingested(layout)
    analysis = Analysis(study, lambda _: read, key)
    if found := problems(analysis, due):
        raise MixladderError("\n".join(found))
    if (prepare := plan.job(key, "prepare")) in due:
        stage(prepare.made, sample_outputs(analysis.prepared), staging(layout, prepare.made))


def open_gate(plan: Plan) -> None:
    due = plan.pending()
    plan.layout.home.mkdir(parents=True, exist_ok=True)
    plan.layout.unfinished.touch()
    protect(due)
    show, analyses = progress_lines("Checking", "analyses"), by_analysis(due)
    for done, (key, own) in enumerate(analyses.items()):
        show(done, len(analyses))
        shutil.rmtree(plan.layout_of(key).home / "staged", ignore_errors=True)
        try:
            if any(job.step.name == "fit" or job.step.check for job in own):
                _check(plan, key, own)
        except MixladderError as error:
            raise MixladderError(f"{key}: {error}" if key else str(error)) from None
    for job in due:
        write_json(job.settings_file, job.order)
        for other in set(job.settings_file.parent.glob("[0-9a-f]" * 16 + ".json")) - {job.settings_file}:
            other.unlink()
    if not due:
        plan.layout.unfinished.unlink()


def variable_for(mark: Path) -> str:
    """The one that holds the study whose check leaves this file."""
    return f"MIXLADDER_STUDY_{digest(str(mark.parent.resolve()))[:8].upper()}"


def _pass(mark: Path) -> None:
    if (request := os.environ.get(variable_for(mark))) is None:
        sys.exit("Only the workflow starts this job. By hand, use: mixladder check STUDY")
    open_gate(msgspec.json.decode(request, type=Request).plan())
    for earlier in mark.parent.glob("checked-*"):
        earlier.unlink()
    mark.touch()


def main(mark: str) -> None:
    as_process(partial(_pass, Path(mark)))


if __name__ == "__main__":
    main(*sys.argv[1:])
