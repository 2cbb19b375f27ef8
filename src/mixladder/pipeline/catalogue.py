"""The plan in the form that Snakemake's rules ask for: functions from wildcards to paths."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from mixladder.pipeline.jobs import Analysis, Job, Step

type Wildcards = Mapping[str, str]


def _alias(folder: Path) -> Path:
    """The folder as Snakemake is told of it: by a link if it has braces, which would be read as wildcards."""
    if not re.search("[{}]", str(folder)):
        return folder
    link = Path(".snakemake/folders") / hashlib.sha256(bytes(folder.absolute())).hexdigest()[:16]
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(folder.absolute())
    return link


class Catalogue:
    def __init__(self, analyses: list[Analysis]) -> None:
        self._aliases = {analysis.layout: _alias(analysis.layout.folder) for analysis in analyses}
        self._jobs = {
            (str(self._aliases[job.layout]), job.name): job for analysis in analyses for job in analysis.jobs
        }
        self.folder_pattern = "|".join(re.escape(str(alias)) for alias in self._aliases.values())

    def _spelt(self, paths: Iterable[Path]) -> list[str]:
        def spelt(path: Path) -> str:
            layout = next(layout for layout in self._aliases if path.is_relative_to(layout.folder))
            return str(self._aliases[layout] / path.relative_to(layout.folder))

        return list(map(spelt, paths))

    def _job(self, step: Step, wildcards: Wildcards) -> Job:
        return self._jobs[wildcards["analysis"], step.job_name(wildcards)]

    def inputs_of(self, step: Step) -> Callable[[Wildcards], list[str]]:
        def inputs(wildcards: Wildcards) -> list[str]:
            job = self._job(step, wildcards)
            return self._spelt([job.settings_file, *job.inputs])

        return inputs

    def command_of(self, step: Step) -> Callable[[Wildcards], str]:
        return lambda wildcards: self._job(step, wildcards).command

    def outputs(self, wanted: Callable[[Step], bool] = lambda step: True) -> list[str]:
        return self._spelt(path for job in self._jobs.values() if wanted(job.step) for path in job.outputs)

    def logging_to(self, logs: Iterable[str]) -> list[Job]:
        """The jobs that write these logs."""
        by_log = {self._spelt([job.log])[0]: job for job in self._jobs.values()}
        return [by_log[log] for log in sorted(logs) if log in by_log]
