"""From a study to its jobs. They follow from the study file alone, never from a result."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from mixladder.errors import MixladderError
from mixladder.layout import Layout
from mixladder.pipeline.core import StudyFile, first_steps, last_step, public_address
from mixladder.pipeline.fingerprints import data_hashes, digest, source_hash
from mixladder.pipeline.orders import Made, Order
from mixladder.pipeline.records import Record, read_records
from mixladder.registry import STEPS
from mixladder.steps import Step, Task, jobs_of, variations_of
from mixladder.study.plan import RUNGS
from mixladder.study.spec import Study, Variation

ALL_STEPS = (*first_steps({}), *STEPS, last_step({}, None))
TABLE_STEPS = (
    *("compare", "findings", "means", "infer", "robust", "bootstrap"),
    *("compare_bayes", "truth", "power", "outcomes", "sensitivity"),
)
"""What the target `tables` asks for."""


@dataclass(frozen=True, eq=False)
class Job:
    step: Step
    task: Task
    made: Made
    layout: Layout
    needs: tuple[Job, ...]

    @property
    def name(self) -> str:
        return self.made.name

    @property
    def activity(self) -> str:
        """Such as "Fitting model A", with the analysis if it is not the main one."""
        return self.step.activity.format(part=self.made.part) + f" ({self.made.key})" * bool(self.made.key)

    @property
    def outputs(self) -> list[Path]:
        return [self.layout.folder / path for path in self.made.outputs.values()]

    @property
    def settings_file(self) -> Path:
        return self.layout.folder / self.made.settings_file

    @property
    def log(self) -> Path:
        return self.layout.log(self.name)

    @property
    def order(self) -> Order:
        reads = tuple(job.made for job in self.needs)
        return Order(self.made, self.step.function, self.step.optional, self.task.settings, reads)

    def is_done(self, record: Record | None) -> bool:
        """Whether its files are there as this very job wrote them. A download is fetched again only if needed."""
        if record is None or record.identity != self.made.identity:
            return False
        own = ((self.layout.folder / name, written) for name, written in record.files.items())
        return all(written.holds_for(path) for path, written in own if path.parent != self.layout.downloads)


def _for_files(study: Study, folder: Path) -> Study:
    """As jobs' settings may hold it: with no credentials, and with its folder spelt in one way only."""

    def inner(kind: str, listed: tuple[Variation, ...]) -> tuple[Variation, ...]:
        return tuple(
            replace(each, study=_for_files(each.study, folder / kind / each.name)) for each in listed
        )

    return replace(
        study,
        output=str(folder),
        data=replace(study.data, url=public_address(study.data.url)),
        outcomes=inner("outcomes", study.outcomes),
        sensitivity=inner("sensitivity", study.sensitivity),
    )


def _fit_jobs(study: Study, models: Iterable[str]) -> Iterator[str]:
    """With those of the earlier rungs, which may have to stand in for them."""
    for model in models:
        earlier = RUNGS[: RUNGS.index(model)] if study.design.ladder and model in RUNGS else ()
        yield from (f"fit_{name}" for name in (*earlier, model))


def with_needs(jobs: Iterable[Job]) -> set[Job]:
    found, waiting = set[Job](), set(jobs)
    while waiting:
        found |= waiting
        waiting = {need for job in waiting for need in job.needs} - found
    return found


class Plan:
    """A study's analyses by their keys, and all their jobs, each after those that it needs."""

    def __init__(self, study: Study, study_file: StudyFile | None = None) -> None:
        folder = Path(study.output).expanduser()
        self.layout = Layout(folder if folder.parts else Path.cwd())  # a rule's paths start with its name
        self.study, self.studies = study, variations_of(study) | {"": study}
        self.hashes: dict[str, dict[str, str]] = {}
        self._jobs: dict[str, Job] = {}
        by_files: dict[tuple[str, ...], dict[str, str]] = {}
        for key, own in self.studies.items():
            if (files := tuple(own.data.files)) not in by_files:
                by_files[files] = data_hashes(own)
            self.hashes[key] = by_files[files]
            self._add(key, _for_files(own, self.layout.folder.resolve() / key), None if key else study_file)
        self.jobs = list(self._jobs.values())
        self.data_files = {path for hashes in by_files.values() for path in hashes}
        self._protect_data()

    def layout_of(self, key: str) -> Layout:
        return Layout(self.layout.folder / key)

    def job(self, key: str, name: str) -> Job:
        return self._jobs[f"{key}/{name}" if key else name]

    def _add(self, key: str, study: Study, study_file: StudyFile | None) -> None:
        layout, hashes, prefix = self.layout_of(key), self.hashes[key], f"{key}/" if key else ""
        others = [job for job in self._jobs.values() if job.step.name == "provenance"]
        steps = (*first_steps(hashes), *STEPS, last_step(hashes, study_file))
        for name, (step, task) in jobs_of(study, steps).items():
            names = [prefix + need for need in ("prepare", *_fit_jobs(study, task.models), *task.needs)]
            needs = [self._jobs[need] for need in names if need in self._jobs]
            # A job may read the samples and the fits behind what it needs, in other analyses too.
            behind = (job for need in needs if need.step.name != "fit" for job in need.needs)
            needs = list(
                dict.fromkeys([*needs, *(job for job in behind if job.step.name in ("prepare", "fit"))])
            )
            needs += others if step.name == "provenance" and not key else []
            earlier = sorted(job.made.identity for job in needs)
            identity = digest([key, name, task.settings, source_hash(step.function), earlier])[:16]
            outputs = {output: path.format(part=task.part) for output, path in step.outputs.items()}
            made = Made(key, name, task.part, identity, outputs)
            self._jobs[prefix + name] = Job(step, task, made, layout, tuple(needs))

    def _protect_data(self) -> None:
        """Snakemake removes whatever lies at an output's path before it starts the job."""
        root = self.layout.folder.resolve()
        written = {str(root / job.made.key / path) for job in self.jobs for path in job.made.outputs.values()}
        for path in written & self.data_files:
            raise MixladderError(
                f'The results would overwrite the data in "{path}". Choose another "output".'
            )

    @cached_property
    def table_jobs(self) -> list[Job]:
        wanted = with_needs(job for job in self.jobs if job.step.name in TABLE_STEPS)
        return [job for job in self.jobs if job in wanted]

    def pending(self) -> list[Job]:
        """The jobs whose results are missing, changed or another study's, and those that depend on them."""
        records = {key: read_records(self.layout_of(key)) for key in self.studies}
        due: dict[Job, None] = {}
        for job in self.jobs:
            done = job.settings_file.exists() and job.is_done(records[job.made.key].get(job.name))
            if not done or any(need in due for need in job.needs):
                due[job] = None
        return list(due)
