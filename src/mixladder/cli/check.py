"""`mixladder check`: the sample, the formulas and any problem, without fitting or touching the results."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mixladder.analysis import Analysis
from mixladder.data.ingest.settings import ingest_settings
from mixladder.data.wording import counted
from mixladder.errors import MixladderError
from mixladder.loader import read_overrides
from mixladder.model.ladders import resolve_rung
from mixladder.pipeline.gate import by_analysis, look_for_strangers, problems, tried_models
from mixladder.pipeline.plan import Job, Plan
from mixladder.pipeline.request import Request
from mixladder.pipeline.sample import read_data
from mixladder.study.plan import RUNGS, model_names, primary_model, rungs_needed


def _sample_lines(analysis: Analysis) -> Iterator[str]:
    sample, flow = analysis.sample, analysis.prepared.flow
    groups = [f"{grouping.count:,} of {grouping.name}" for grouping in sample.groupings]
    yield f"Sample: {', '.join([counted(sample.rows, 'row'), *groups])}"
    for step, reason, rows, removed in flow[["step", "reason", "rows", "rows_removed"]].to_numpy():
        if step == "read" or removed:
            yield f"  {-removed if removed else rows:>9,}  {reason}"
    for note in sample.notes:
        remedy = f" Try: {note.remedy}" if note.remedy else ""
        yield f"{note.kind.capitalize()}: {note.text}{remedy}"


def _remarks(analysis: Analysis, name: str, jobs: Sequence[Job]) -> Iterator[str]:
    if name == primary_model(analysis.study):
        yield "primary"
    if any(job.name == f"sample_{name}" for job in jobs):
        yield "sampled"
    if analysis.study.design.ladder and name in RUNGS:
        if rungs_needed(name, analysis.sample.over_time):
            yield "less any interaction with time that D's fit does not support"
        elif same := resolve_rung(name, analysis.sample, {}).same_as:
            yield f"the same as {same}"


def _model_lines(analysis: Analysis, jobs: Sequence[Job], sound: bool) -> Iterator[str]:
    yield "Models:"
    tried = tried_models(analysis) if sound else []
    for name in model_names(analysis.study):
        remarks = "; ".join(_remarks(analysis, name, jobs))
        yield f"  {name}: {analysis.formula(name)}" + f"  ({remarks})" * bool(remarks)
        if name in tried and (design := analysis.design(name)):
            if len(design.table) < analysis.sample.rows:
                yield f"    It uses only {counted(len(design.table), 'row')}."
            if design.dropped:
                yield f"    {counted(len(design.dropped), 'fixed effect')} cannot be told from the others."


def _problems(plan: Plan, key: str, jobs: Sequence[Job], downloads: Path) -> list[str]:
    """Those of one analysis, after printing its sample and its models."""
    try:
        look_for_strangers(jobs)
        if plan.studies[key].outcomes:
            return []
        analysis = Analysis(
            plan.studies[key], lambda study: read_data(ingest_settings(study, {}), downloads), key
        )
    except MixladderError as error:
        return [str(error)]
    found = problems(analysis, jobs)
    print(*_sample_lines(analysis), *_model_lines(analysis, jobs, not found), sep="\n")
    return found


def check(study: Path, config: Sequence[str]) -> None:
    plan, count = Request(str(study), read_overrides(config)).plan(), 0
    print(plan.study.title)
    with TemporaryDirectory(prefix="mixladder-") as downloads:
        for key, jobs in sorted(by_analysis(plan.jobs).items(), key=lambda entry: bool(entry[0])):
            print(f"\n{key}\n" if key else "", end="")
            for problem in _problems(plan, key, jobs, Path(downloads)):
                print(f"Problem: {problem}")
                count += 1
    if count:
        raise MixladderError(f"\n{counted(count, 'problem')} would stop the run.")
    print(
        f"\nNo problem found. A run has {counted(len(plan.jobs), 'job')}, and writes to {plan.layout.folder}."
    )
