"""A step is one script and one rule. A job is one run of a step, such as `fit_A`."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from mixladder.layout import Layout
from mixladder.shipped import shipped
from mixladder.study.spec import Study


@dataclass(frozen=True)
class Analysis:
    """One complete analysis in one folder. Planning adds its jobs, each after those that it needs."""

    study: Study  # with no credentials, since jobs' settings are made from it and written to files
    layout: Layout
    hashes: dict[str, str]  # SHA-256 of each local data file, by path
    address: str = field(default="", repr=False)  # `data.url` in full
    jobs: list[Job] = field(default_factory=list)
    outcomes: tuple[Analysis, ...] = ()  # with any, this one is only their overview
    sensitivity: tuple[Analysis, ...] = ()

    def outputs_of(self, step: str, **wildcards: str) -> tuple[Path, ...]:
        """What the jobs of an earlier step write: all of them, or those with these wildcards."""
        jobs = [
            job for job in self.jobs if job.step.name == step and wildcards.items() <= job.wildcards.items()
        ]
        return tuple(path for job in jobs for path in job.outputs)


@dataclass(frozen=True)
class Task:
    """What a step says about one of its jobs."""

    settings: Struct
    inputs: tuple[Path, ...] = ()
    wildcards: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)  # what must not be written to a file


@dataclass(frozen=True)
class Step:
    name: str  # of the rule, and of scripts/<name>.py
    activity: str  # shown as a job starts, with any wildcards in braces
    tasks: Callable[[Analysis], Iterable[Task]]
    outputs: Callable[..., Iterable[Path]]  # of a Layout, and the wildcards by name
    wildcards: tuple[str, ...] = ()  # what tells its jobs apart
    in_tables: bool = False  # whether the target `tables` asks for it

    @property
    def script(self) -> Path:
        return shipped(f"scripts/{self.name}.py")

    @property
    def placeholders(self) -> dict[str, str]:
        """Each wildcard as a rule's paths spell it."""
        return {name: "{" + name + "}" for name in self.wildcards}

    def job_name(self, wildcards: Mapping[str, str]) -> str:
        return "_".join([self.name, *(wildcards[name] for name in self.wildcards)])


def reported_step(
    name: str,
    activity: str,
    tasks: Callable[[Analysis], Iterable[Task]],
    tables: Sequence[str],
    in_tables: bool = False,
) -> Step:
    """A step of one job, which writes these tables and its sections of the report."""

    def outputs(layout: Layout) -> list[Path]:
        return [*map(layout.table, tables), layout.sections(name)]

    return Step(name, activity, tasks, outputs, in_tables=in_tables)


@dataclass(frozen=True)
class Job:
    step: Step
    layout: Layout
    wildcards: Mapping[str, str]
    settings: Struct
    inputs: tuple[Path, ...]
    outputs: tuple[Path, ...]
    environment: Mapping[str, str] = field(repr=False)

    @property
    def name(self) -> str:
        return self.step.job_name(self.wildcards)

    @property
    def settings_file(self) -> Path:
        return self.layout.settings(self.name)

    @property
    def log(self) -> Path:
        return self.layout.log(self.name)

    @property
    def finished(self) -> bool:
        return all(path.exists() for path in self.outputs)

    @property
    def command(self) -> list[str]:
        """With -P, no script can shadow a module of the same name."""
        return [sys.executable, "-P", str(self.step.script), str(self.settings_file.absolute())]
