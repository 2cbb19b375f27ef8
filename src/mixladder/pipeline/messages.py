"""What the terminal shows of a run."""

import csv
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from mixladder.pipeline.plan import Plan
from mixladder.pipeline.records import read_records
from mixladder.pipeline.request import NOT_THE_STUDYS

CHECK = "check"  # the job that comes before the plan's
_MOST_LINES = 30
_SILENT_END = "It stopped without a message, as a job does when memory or disk runs out."


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _doubts(models_table: Path) -> list[str]:
    """A line for each thing that went wrong, with the models that it happened to."""
    models = defaultdict(list)
    with models_table.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["status"] != "converged":
                models[row["status"].replace("_", " "), row["explanation"]].append(row["model"])
    return [
        f"{'Model' if len(names) == 1 else 'Models'} {', '.join(names)}: {status}. {explanation}"
        for (status, explanation), names in models.items()
    ]


def _leftovers(plan: Plan) -> list[str]:
    """A line to say so if the folder holds any result that the present study would not give."""
    identities = {job.made.identity for job in plan.jobs}
    layouts = [plan.layout_of(key) for key in plan.studies]
    found = {record.identity for layout in layouts for record in read_records(layout).values()}
    is_old = found - identities or (plan.layout.home / "written").exists()
    return [NOT_THE_STUDYS.format(_shown(plan.layout.folder))] if is_old else []


def closing_message(plan: Plan) -> str:
    """Any doubtful model, any analysis that could not be done, and where the results are."""
    layout, due = plan.layout, set(plan.pending())
    done = [job for job in plan.jobs if job not in due and not job.made.key]
    written, models = {path for job in done for path in job.outputs}, layout.table("models")
    lines, records = _doubts(models) if models in written else [], read_records(layout)
    undone = {
        records[job.name].not_done: job.activity for job in reversed(done) if records[job.name].not_done
    }
    lines += [f"Not done: {activity}. {why}" for why, activity in reversed(undone.items())]
    if any(path.parent == models.parent for path in written):
        lines.append(f"Tables: {_shown(models.parent)}")
    if layout.report in written:
        lines.append(f"Report: {_shown(layout.report)}")
    return "\n".join([*lines, *_leftovers(plan)])


def log_text(log: Path) -> str:
    """What a job has printed, without the command that its log starts with."""
    try:
        text = log.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
    return text.partition("\n")[2].strip()


def log_date(log: Path) -> int | None:
    try:
        return log.stat().st_mtime_ns
    except OSError:
        return None


def log_dates(plan: Plan) -> dict[Path, int | None]:
    """Taken before a run, they tell afterwards which jobs it started."""
    return {log: log_date(log) for log in (plan.layout.log(CHECK), *(job.log for job in plan.jobs))}


def failure_message(plan: Plan, earlier: Mapping[Path, int | None], checked: bool) -> str:
    """Each cause once, however many jobs it stopped. It is empty if no job that started has failed."""
    started = {log for log, date in earlier.items() if log_date(log) not in (None, date)}
    if not checked and (log := plan.layout.log(CHECK)) in started:
        return "\n".join(
            [log_text(log) or f"The check of the study failed. {_SILENT_END}", *_leftovers(plan)]
        )
    by_cause = defaultdict(list)
    for job in plan.jobs:
        if job.log in started and not all(path.exists() for path in job.outputs):
            by_cause["\n".join(log_text(job.log).splitlines()[-_MOST_LINES:]) or _SILENT_END].append(job)
    causes = [
        f"The job{'s' * (len(jobs) > 1)} {', '.join(job.name for job in jobs)} failed:\n{cause}\n"
        f"Log: {_shown(jobs[0].log)}"
        for cause, jobs in by_cause.items()
    ]
    return "\n\n".join([*causes, *_leftovers(plan)]) if causes else ""
