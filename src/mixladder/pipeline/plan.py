"""From a study to its jobs. They follow from the study file alone, never from a result."""

from pathlib import Path

from msgspec.structs import replace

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
    variations,
)
from mixladder.study.spec import Study, Variation

# Each step comes after those whose outputs it reads.
ANALYSIS_STEPS = (
    ingest.STEP,
    prepare.STEP,
    explore.STEP,
    fit.STEP,
    compare.STEP,
    interpret.STEP,
    *means.STEPS,
    *clusters.STEPS,
    *inference.STEPS,
    examine.STEP,
    *assumptions.STEPS,
    *bayes.STEPS,
    *power.STEPS,
    variations.SENSITIVITY,
    report.STEP,
)
# In the folder of a study with `outcomes`, each of which has the steps above in a folder of its own.
OVERVIEW_STEPS = (variations.OUTCOMES, variations.SENSITIVITY, variations.OVERVIEW)
STEPS = tuple(dict.fromkeys(ANALYSIS_STEPS + OVERVIEW_STEPS))


def _protect_data(analyses: list[Analysis]) -> None:
    """Snakemake removes whatever lies at an output's path before it starts the job."""
    data = {path for analysis in analyses for path in analysis.hashes}
    for analysis in analyses:
        folder = analysis.layout.folder
        root = folder.resolve()
        written = {str(root / path.relative_to(folder)) for job in analysis.jobs for path in job.outputs}
        for path in written & data:
            raise MixladderError(
                f'The results would overwrite the data in "{path}". Choose another "output".'
            )


def _planned(analysis: Analysis) -> Analysis:
    for step in OVERVIEW_STEPS if analysis.outcomes else ANALYSIS_STEPS:
        for task in step.tasks(analysis):
            outputs = tuple(step.outputs(analysis.layout, **task.wildcards))
            analysis.jobs.append(
                Job(step, analysis.layout, task.wildcards, task.settings, task.inputs, outputs)
            )
    return analysis


def plan(study: Study) -> list[Analysis]:
    """The study's analyses. The main one is first, and some of its jobs read the results of the others."""
    folder = Path(study.output).expanduser()
    folder = (
        folder if folder.parts else Path.cwd()
    )  # a rule's paths start with the folder, so "." needs a name
    hashes = data_hashes(study)

    def varied(kind: str, variation: Variation) -> Analysis:
        own = variation.study
        same_files = (own.data.path, own.data.join) == (study.data.path, study.data.join)
        layout = Layout(folder / kind / variation.name)
        return _planned(Analysis(own, layout, hashes if same_files else data_hashes(own)))

    outcomes = tuple(varied("outcomes", each) for each in study.outcomes)
    sensitivity = tuple(varied("sensitivity", each) for each in study.sensitivity)
    alone = replace(study, outcomes=(), sensitivity=())
    main = _planned(Analysis(alone, Layout(folder), hashes, outcomes=outcomes, sensitivity=sensitivity))
    analyses = [main, *outcomes, *sensitivity]
    _protect_data(analyses)
    return analyses
