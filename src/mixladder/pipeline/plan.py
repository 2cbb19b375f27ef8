"""From a study to its jobs. They follow from the study file alone, never from a result."""

from pathlib import Path

from mixladder.errors import MixladderError
from mixladder.layout import Layout
from mixladder.pipeline.fingerprints import data_hashes
from mixladder.pipeline.jobs import Analysis, Job
from mixladder.pipeline.steps import (
    assumptions,
    bayes,
    clusters,
    compare,
    examine,
    explore,
    fit,
    inference,
    ingest,
    interpret,
    means,
    power,
    prepare,
    report,
)
from mixladder.study.spec import Study

# Each step comes after those whose outputs it reads.
STEPS = (
    ingest.STEP,
    prepare.STEP,
    explore.STEP,
    fit.STEP,
    compare.STEP,
    interpret.STEP,
    *means.STEPS,
    *clusters.STEPS,
    *inference.STEPS,
    *assumptions.STEPS,
    examine.STEP,
    *bayes.STEPS,
    *power.STEPS,
    report.STEP,
)


def _protect_data(analysis: Analysis) -> None:
    """Snakemake removes whatever lies at an output's path before it starts the job."""
    folder = analysis.layout.folder
    root = folder.resolve()
    written = {str(root / path.relative_to(folder)) for job in analysis.jobs for path in job.outputs}
    for path in written & analysis.hashes.keys():
        raise MixladderError(f'The results would overwrite the data in "{path}". Choose another "output".')


def _planned(study: Study, folder: Path, hashes: dict[str, str]) -> Analysis:
    analysis = Analysis(study, Layout(folder), hashes)
    for step in STEPS:
        for task in step.tasks(analysis):
            outputs = tuple(step.outputs(analysis.layout, **task.wildcards))
            analysis.jobs.append(
                Job(step, analysis.layout, task.wildcards, task.settings, task.inputs, outputs)
            )
    _protect_data(analysis)
    return analysis


def plan(study: Study) -> list[Analysis]:
    """The study's analyses, the main one first."""
    folder = Path(study.output).expanduser()
    # A rule's paths start with the folder, so "." needs a name.
    return [_planned(study, folder if folder.parts else Path.cwd(), data_hashes(study))]
