"""The results that a job reads from its folder: only those of the jobs that it declares."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.data.stored import read_analysis, read_sample
from mixladder.data.transforms import Transform, read_transforms
from mixladder.errors import MixladderError
from mixladder.files import read_json
from mixladder.fitting.storage import StoredModel, read_model
from mixladder.layout import Layout
from mixladder.pipeline.formats import read_output
from mixladder.pipeline.orders import Made
from mixladder.pipeline.records import Record, record_file
from mixladder.results import Results


class Stored(Results):
    def __init__(self, root: Path, key: str, reads: tuple[Made, ...]) -> None:
        self.key, self.layout, self._root, self.reads = key, Layout(root / key), root, reads
        self._own = [job for job in reads if job.key == key]
        self._models: dict[str, StoredModel] = {}

    @cached_property
    def data(self) -> pd.DataFrame:
        return read_analysis(self.layout)

    def columns(self, names: Iterable[str]) -> pd.DataFrame:
        return read_analysis(self.layout, names)

    @cached_property
    def enrolled(self) -> pd.DataFrame:
        """Its file is empty when no row was dropped."""
        return self.data if (rows := self.output("enrolled")).empty else rows

    @cached_property
    def sample(self) -> Sample:
        return read_sample(self.layout)

    @cached_property
    def transforms(self) -> Mapping[str, Transform]:
        return read_transforms(self.layout)

    @cached_property
    def records(self) -> dict[str, Record]:
        return {job.name: read_json(record_file(self.layout, job.name), Record) for job in self._own}

    @cached_property
    def not_done(self) -> Mapping[str, str]:
        return {job: record.not_done for job, record in self.records.items() if record.not_done}

    def parts(self, name: str) -> tuple[str, ...]:
        return tuple(job.part for job in self._own if name in job.outputs and job.name not in self.not_done)

    def _maker(self, name: str, part: str) -> Made:
        for job in self._own:
            if name in job.outputs and job.part == part:
                return job
        raise LookupError(f'The task does not declare that it reads "{name}" {part}')

    def output(self, name: str, part: str = "") -> Any:
        job = self._maker(name, part)
        if job.name in self.not_done:
            raise MixladderError(self.not_done[job.name])
        return read_output(self.layout, name, job.outputs[name])

    def model(self, name: str) -> StoredModel:
        if name not in self._models:
            self._models[name] = read_model(self.layout.folder / self._maker("fit", name).outputs["fit"])
        return self._models[name]

    def variation(self, key: str) -> Stored:
        return Stored(self._root, key, self.reads)
