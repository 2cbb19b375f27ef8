"""The record of what went into an analysis and what came out."""

from msgspec import Struct

from mixladder.pipeline.core import ProvenanceSettings, StudyFile
from mixladder.pipeline.fingerprints import software_hash, versions
from mixladder.pipeline.folder import remove_analyses, remove_dropped
from mixladder.pipeline.stored import Stored
from mixladder.steps import Outputs, variations_of
from mixladder.study.spec import Study


class Provenance(Struct, frozen=True):
    study: Study  # with every default filled in
    study_file: StudyFile | None
    seed: int
    inputs: dict[str, str]  # SHA-256 by path, or by address for a fetched file
    versions: dict[str, str]
    software: str
    outputs: dict[str, str | None]  # SHA-256 by path, relative to the analysis's folder


def provenance(settings: ProvenanceSettings, results: Stored) -> Outputs:
    """Each hash is the one that its job took as it wrote, so an edit made since then is never approved.

    Every other job has succeeded by now, so what the study no longer has can go.
    """
    written = {
        name: file.sha256 for record in results.records.values() for name, file in record.files.items()
    }
    outputs = {name: written[name] for name in sorted(written) if not name.startswith(".mixladder/")}
    study, layout = settings.study, results.layout
    jobs = {job.name: job.outputs.values() for job in results.reads if job.key == results.key}
    remove_dropped(layout, {**jobs, "provenance": [layout.provenance.name]}, settings.inputs)
    remove_analyses(layout, variations_of(study), settings.inputs)
    layout.unfinished.unlink(missing_ok=True)
    return {
        "provenance": Provenance(
            study, settings.study_file, study.seed, settings.inputs, versions(), software_hash(), outputs
        )
    }
