"""A plan in the form that Snakemake's rules ask for. Making it writes no result and removes none.

Each rule's paths hold the wildcard `analysis`: empty for the study itself, or such as "outcomes/math/".
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from mixladder.errors import MixladderError
from mixladder.pipeline.core import FULL_ADDRESS
from mixladder.pipeline.gate import variable_for
from mixladder.pipeline.messages import CHECK
from mixladder.pipeline.plan import ALL_STEPS, Job
from mixladder.pipeline.request import Request
from mixladder.pipeline.resources import needs_of, rough_rows
from mixladder.pipeline.run import Run
from mixladder.shipped import shipped

type Wildcards = Mapping[str, str]

_STEPS = {step.name: step for step in ALL_STEPS}
_PLAIN = re.compile(r"[\w./ :~()-]+")


def _spelt(folder: Path) -> str:
    """The folder as Snakemake is told of it.

    Snakemake names its records after whole paths, which Windows limits in length, so the path is relative if it can
    be. Braces would be read as wildcards, and quotes would not survive the way to a node, so such a path gets a link.
    """
    if folder.absolute() == Path.cwd().parent or (folder.exists() and folder.samefile(Path.cwd().parent)):
        return ".."
    if folder.is_relative_to(Path.cwd()) and folder != Path.cwd():
        folder = folder.relative_to(Path.cwd())
    if _PLAIN.fullmatch(folder.as_posix()):
        return folder.as_posix()
    link = Path(".snakemake/folders") / hashlib.sha256(bytes(folder.absolute())).hexdigest()[:16]
    try:
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(folder.absolute(), target_is_directory=True)
    except OSError:
        raise MixladderError(f'Snakemake cannot take "{folder}" as "output". Use mixladder run.') from None
    return link.as_posix()


def _one_of(values: Iterable[str]) -> str:
    choices = [re.escape(value) for value in dict.fromkeys(values)]
    return f"(?:{'|'.join(choices)})" if choices else "(?!)"


class Rules:
    def __init__(self, request: Request) -> None:
        self.plan = plan = request.plan()
        self.run, self._folder = Run(plan), _spelt(plan.layout.folder)
        self._rows = cache(lambda key: rough_rows(plan.studies[key]))
        self._jobs: dict[str, list[Job]] = {name: [] for name in _STEPS}
        for job in plan.jobs:
            self._jobs[job.step.name].append(job)
        # Credentials reach the jobs in their environment, and so are in no file and no command.
        os.environ[variable_for(self.run.mark)] = msgspec.json.encode(request).decode()
        if plan.study.data.url:
            os.environ[FULL_ADDRESS] = plan.study.data.url
        start = [sys.executable, "-S", "-P", str(shipped("workflow/scripts/job.py"))]
        self.gate, self.job = [*start, "mixladder.pipeline.gate"], [*start, "mixladder.pipeline.job"]
        self.mark, self.check_log = self._paths([self.run.mark, plan.layout.log(CHECK)])
        self.settings = self._paths(job.settings_file for job in self.run.due)
        sources = (*filter(None, [request.file]), *sorted(plan.data_files))
        self.sources = [name for name in map(Path.as_posix, map(Path, sources)) if _PLAIN.fullmatch(name)]

    def _paths(self, paths: Iterable[Path]) -> list[str]:
        return [f"{self._folder}/{path.relative_to(self.plan.layout.folder).as_posix()}" for path in paths]

    def _patterns(self, step: str, paths: Iterable[str]) -> list[str]:
        """They match only the analyses and the parts for which the study has this step."""
        jobs = [job.made for job in self._jobs[step]]
        analysis = f"{{analysis,{_one_of(job.key and f'{job.key}/' for job in jobs)}}}"
        part = f"{{part,{_one_of(job.part for job in jobs)}}}"
        return [f"{self._folder}/{analysis}{path.replace('{part}', part)}" for path in paths]

    def _job(self, step: str, wildcards: Wildcards) -> Job:
        return self.plan.job(
            wildcards["analysis"].rstrip("/"), _STEPS[step].job_name(wildcards.get("part", ""))
        )

    def _inputs(self, step: str, wildcards: Wildcards) -> dict[str, Any]:
        job = self._job(step, wildcards)
        results = self._paths(path for need in job.needs for path in need.outputs)
        return {"settings": self._paths([job.settings_file])[0], "results": results}

    def inputs(self, step: str) -> Callable[[Wildcards], dict[str, Any]]:
        """Its settings file, and the results that its `Task` says it reads."""
        return lambda wildcards: self._inputs(step, wildcards)

    def outputs(self, step: str) -> list[str]:
        return self._patterns(step, _STEPS[step].outputs.values())

    def log(self, step: str) -> str:
        has_parts = any("{part}" in path for path in _STEPS[step].outputs.values())
        return self._patterns(step, [f"logs/{step}{'_{part}' * has_parts}.log"])[0]

    def message(self, step: str) -> str:
        return _STEPS[step].activity.replace("{part}", "{wildcards.part}") + " {wildcards.analysis}"

    def _rows_of(self, wildcards: Wildcards) -> int:
        return self._rows(wildcards.get("analysis", "").rstrip("/"))

    def threads(self, step: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: needs_of(step).threads(self._rows_of(wildcards))

    def resources(self, step: str) -> dict[str, Callable[[Wildcards, int], int]]:
        needs = needs_of(step)
        return {
            "mem_mb": lambda wildcards, attempt: needs.mem_mb(self._rows_of(wildcards), attempt),
            "runtime": lambda wildcards, attempt: needs.runtime(self._rows_of(wildcards), attempt),
        }

    def is_small(self, step: str) -> bool:
        """Whether its jobs run where Snakemake does, even with a cluster at hand."""
        return self._rows("") < needs_of(step).submitted_from

    def _targets(self, jobs: list[Job], unfinished: bool) -> list[str]:
        """With each settings file, since Snakemake remakes a missing file only for a job that has to run."""
        files = self._paths(path for job in jobs for path in (job.settings_file, *job.outputs))
        return [*files, self.mark] if unfinished or not set(self.run.due).isdisjoint(jobs) else files

    @property
    def everything(self) -> list[str]:
        return self._targets(self.plan.jobs, self.plan.layout.unfinished.exists())

    @property
    def tables(self) -> list[str]:
        return self._targets(self.plan.table_jobs, False)
