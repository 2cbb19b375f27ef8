"""What the terminal shows when a run ends."""

import csv
from collections.abc import Collection

from mixladder.pipeline.jobs import Analysis, Job

_DOUBTFUL = {
    "singular": "is singular: a variance is estimated at zero, or a correlation at its limit. "
    "Its fixed effects are still valid.",
    "not_converged": "did not converge, so its estimates cannot be relied on and it is not ranked.",
    "unidentifiable": "is unidentifiable: these data cannot tell its variances apart. It is not ranked.",
}


def closing_message(analysis: Analysis, steps: Collection[str]) -> str:
    """Any doubtful model, and where the results are. `steps` are those now known to be up to date."""
    layout, lines = analysis.layout, []
    if "compare" in steps:
        with layout.table("models").open(encoding="utf-8", newline="") as file:
            doubtful = [row for row in csv.DictReader(file) if row["status"] in _DOUBTFUL]
        lines += [f"Model {row['model']} {_DOUBTFUL[row['status']]}" for row in doubtful]
        lines.append(f"Tables: {layout.table('models').parent}")
    if "report" in steps:
        lines.append(f"Report: {layout.report}")
    return "\n".join(lines)


def _last_words(job: Job) -> str:
    log = job.log.read_text(encoding="utf-8", errors="replace") if job.log.exists() else ""
    _command, _, said = log.partition("\n")
    return said.strip() or "It stopped without a message, as a job does when memory runs out."


def failure_message(failed: Collection[Job]) -> str:
    return "\n\n".join(f"The job {job.name} failed:\n{_last_words(job)}" for job in failed)
