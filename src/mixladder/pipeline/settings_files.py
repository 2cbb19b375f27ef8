"""Each job's settings as a file whose date changes only when its content does.

The file is an input of the job, so Snakemake reruns the job exactly when its part of the study, its data
or the software has changed. Dates alone would miss an older copy of the data, or an edit to the library.
"""

import msgspec

from mixladder.errors import MixladderError
from mixladder.files import writing
from mixladder.pipeline.fingerprints import software_hash
from mixladder.pipeline.jobs import Analysis, Job


def _content(job: Job) -> bytes:
    record = msgspec.to_builtins(job.settings) | {"software": software_hash()}
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"


def write_settings(analysis: Analysis) -> None:
    try:
        for job in analysis.jobs:
            content = _content(job)
            if not job.settings_file.exists() or job.settings_file.read_bytes() != content:
                with writing(job.settings_file) as partial:
                    partial.write_bytes(content)
    except OSError as error:
        raise MixladderError(
            f'Cannot write to "{analysis.layout.folder}" ({error.strerror}). Choose another "output".'
        ) from None
