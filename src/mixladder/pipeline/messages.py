"""What the terminal shows when a run ends."""

import csv
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from mixladder.pipeline.jobs import Analysis, Job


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


def closing_message(analysis: Analysis, steps: Collection[str]) -> str:
    """Any doubtful model, and where the results are. `steps` are those now known to be up to date."""
    layout, lines = analysis.layout, []
    if "compare" in steps:
        lines += [*_doubts(layout.table("models")), f"Tables: {layout.table('models').parent}"]
    if "report" in steps:
        lines.append(f"Report: {layout.report}")
    return "\n".join(lines)


def _last_words(job: Job) -> str:
    log = job.log.read_text(encoding="utf-8", errors="replace") if job.log.exists() else ""
    _command, _, said = log.partition("\n")
    return said.strip() or "It stopped without a message, as a job does when memory runs out."


def failure_message(failed: Collection[Job]) -> str:
    return "\n\n".join(f"The job {job.name} failed:\n{_last_words(job)}" for job in failed)
