"""The steps that every analysis in a folder has: its data, its sample, its fits and its provenance."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from mixladder.data.ingest.settings import ingest_settings
from mixladder.steps import EARLIER, Step, Task
from mixladder.study.plan import fit_settings, model_names, prepare_settings, rungs_needed
from mixladder.study.spec import Study

FULL_ADDRESS = "MIXLADDER_DATA_URL"  # the variable that gives ingest `data.url` with its credentials


class StudyFile(Struct, frozen=True):
    path: str
    stated: str  # a hash of what it says, which its comments and layout do not change
    destination: str  # a hash of the keys that choose its folder of results


class ProvenanceSettings(Struct, frozen=True):
    study: Study
    inputs: dict[str, str]
    study_file: StudyFile | None


def public_address(url: str | None) -> str | None:
    """With no user, password or query, any of which may grant access."""
    return url and re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)


def _fits(study: Study) -> Iterator[Task]:
    for name in model_names(study):
        settings = fit_settings(study, name)
        deciding = () if settings.model else rungs_needed(name, study.design.over_time)
        yield Task(settings, name, needs=tuple(f"fit_{rung}" for rung in deciding))


def first_steps(hashes: dict[str, str]) -> tuple[Step, ...]:
    """The data are no input of a rule: their hashes are in the settings, so a change counts and a date does not."""
    fitted = {"fit": "fit.json", "residuals": "residuals.parquet", "random_effects": "random_effects.parquet"}
    return (
        Step(
            "ingest",
            "Reading the data",
            "mixladder.pipeline.sample:ingest",
            lambda study: [Task(ingest_settings(study, hashes))],
            {"ingested": "data/ingested.arrow"},
            optional=False,
        ),
        Step(
            "prepare",
            "Preparing the sample",
            "mixladder.pipeline.sample:prepare_sample",
            lambda study: [Task(prepare_settings(study, hashes), needs=("ingest",))],
            {
                "analysis": "data/analysis.parquet",
                "enrolled": "data/enrolled.arrow",
                "supplied": "data/supplied.arrow",
                "sample": "data/sample.json",
                "transforms": "data/transforms.json",
                "sample_flow": "data/sample_flow.csv",
                "level_flow": "tables/level_flow.csv",
            },
            optional=False,
        ),
        Step(
            "fit",
            "Fitting model {part}",
            "mixladder.pipeline.fits:fit",
            _fits,
            {name: f"models/{{part}}/{file}" for name, file in fitted.items()},
            optional=False,
        ),
    )


def last_step(hashes: Mapping[str, str], study_file: StudyFile | None) -> Step:
    def tasks(study: Study) -> Iterator[Task]:
        data, inputs = study.data, dict(hashes)
        if data.url and data.sha256 and data.path not in inputs:
            inputs[data.url] = data.sha256
        yield Task(ProvenanceSettings(study, inputs, study_file), needs=(EARLIER,))

    return Step(
        "provenance",
        "Recording the provenance",
        "mixladder.pipeline.provenance:provenance",
        tasks,
        {"provenance": "provenance.json"},
        optional=False,
        overview=True,
    )
