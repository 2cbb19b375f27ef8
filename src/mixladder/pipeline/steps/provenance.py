"""Record what went in and what came out."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.pipeline.provenance import ProvenanceSettings, without_credentials


def tasks(analysis: Analysis) -> Iterator[Task]:
    study = without_credentials(analysis.study)
    data, hashes = study.data, dict(analysis.hashes)
    if data.url and data.sha256 and data.path not in hashes:
        hashes[data.url] = data.sha256
    written = tuple(path for job in analysis.jobs for path in job.outputs)
    names = tuple(path.relative_to(analysis.layout.folder).as_posix() for path in written)
    yield Task(ProvenanceSettings(study=study, inputs=hashes, outputs=names), written)


def outputs(layout: Layout) -> list[Path]:
    return [layout.provenance]


STEP = Step("provenance", "Recording the provenance", tasks, outputs)
