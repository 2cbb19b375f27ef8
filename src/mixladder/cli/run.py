"""`mixladder run`: the workflow, with its progress and a summary in place of Snakemake's log."""

import re
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mixladder.cli.engine import Options, Outcome, execute, read_options, snakemakes_records
from mixladder.cli.progress import Progress
from mixladder.data.wording import counted
from mixladder.errors import MixladderError
from mixladder.layout import Layout
from mixladder.loader import read_overrides
from mixladder.pipeline.gate import look_for_strangers
from mixladder.pipeline.messages import closing_message
from mixladder.pipeline.plan import Job, with_needs
from mixladder.pipeline.request import Request
from mixladder.pipeline.run import Run

_LOG_LINES = 12
_PLAIN = ("--cores", "-c", "--")  # with no other option, the plan need not wait for Snakemake's import
_REJECTION = re.compile(r"sbatch failed\. The error message was '(.*?)'\.\s+sbatch call", re.DOTALL)


def _wanted(run: Run, typed: Options) -> list[Job]:
    """The jobs that are due, of those that the targets need."""
    plan, paths = run.plan, {Path(target).absolute() for target in typed.targets}
    asked = [job for job in plan.jobs if job.step.name in typed.targets or paths.intersection(job.outputs)]
    needed = with_needs([*asked, *(plan.table_jobs if "tables" in typed.targets else ())])
    return [job for job in run.due if job in needed or not needed or "all" in typed.targets]


def _preview(jobs: list[Job]) -> str:
    look_for_strangers(jobs)
    if not jobs:
        return "Everything is up to date."
    return "\n".join([f"{counted(len(jobs), 'job')} would run:", *(f"  {job.activity}" for job in jobs)])


def _stop(outcome: Outcome, layout: Layout) -> str:
    if rejections := dict.fromkeys(_REJECTION.findall(outcome.log)):
        return "\n".join(["The scheduler rejected a job:", *rejections])
    last = "\n".join(outcome.log.strip().splitlines()[-_LOG_LINES:])
    return f"Snakemake stopped:\n{last}\nIts own records are in {snakemakes_records(layout)}."


def _look(typed: Options, study: Path, layout: Layout) -> None:
    """Leaves no folder that it has had to make."""
    absent = [folder for folder in (layout.home, *layout.home.parents) if not folder.exists()]
    outcome = execute(typed, study, layout)
    with suppress(OSError):
        for folder in absent:
            folder.rmdir()
    if not outcome.succeeded:
        raise MixladderError(_stop(outcome, layout))
    print(outcome.printed or outcome.log, end="")


def run(study: Path, options: Sequence[str]) -> None:
    began, this = time.monotonic(), None
    if all(word in _PLAIN or not word.startswith("-") for word in options):
        this = Run(Request(str(study), {}).plan(absolute=True))
        if this.due:
            this.warm_up()
    typed = read_options(options)
    this = this or Run(Request(str(study), read_overrides(typed.config)).plan(absolute=True))
    plan = this.plan
    wanted = _wanted(this, typed)
    if typed.dry_run or typed.only_looks:
        return print(_preview(wanted)) if typed.dry_run else _look(typed, study, plan.layout)
    progress = Progress(this, len(wanted) + bool(wanted), sys.stdout, began)
    this.start()
    try:
        with progress.watching():
            # Snakemake goes by dates, and would take an old file that is a target for the study's.
            outcome = execute(typed, study, plan.layout, ["check"] if wanted and typed.targets else [])
    finally:
        this.end()
    if not outcome.succeeded:
        failure = "" if _REJECTION.search(outcome.log) else this.failure()
        raise MixladderError(f"\n{failure or _stop(outcome, plan.layout)}")
    jobs, seconds = counted(progress.started, "job"), time.monotonic() - began
    print(f"\nRan {jobs} in {seconds:,.0f} s." if progress.started else "Nothing needed doing.")
    return print(closing_message(plan))
