"""`analyse`: a whole study on a DataFrame, with no files."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from mixladder.data.ingest.settings import ingest_settings
from mixladder.data.ingest.sources import typed_table
from mixladder.data.prepare.analysis import prepare
from mixladder.data.sample import Sample
from mixladder.data.transforms import Transform
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.models import fit_model
from mixladder.fitting.storage import StoredModel
from mixladder.registry import STEPS
from mixladder.results import Results
from mixladder.steps import Outputs, Step, Task
from mixladder.study.blocks.models import model_names
from mixladder.study.ladders import rungs_needed
from mixladder.study.loader import study_from
from mixladder.study.plan import fit_settings, prepare_settings
from mixladder.study.spec import Study


class _OnFirstUse[T](Mapping[str, T]):
    def __init__(self, names: Iterable[str], make: Callable[[str], T]) -> None:
        self._names, self._make = tuple(names), make

    def __getitem__(self, name: str) -> T:
        if name not in self._names:
            raise KeyError(name)
        return self._make(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Analysis(Results):
    def __init__(self, study: Study, frame: pd.DataFrame, key: str = "") -> None:
        self.study, self.key, self._frame = study, key, frame
        table, origin = typed_table(
            pa.Table.from_pandas(frame, preserve_index=False), "the data", ingest_settings(study, {})
        )
        self._prepared = prepare(table, (origin,), prepare_settings(study, {}))
        self._models: dict[str, StoredModel] = {}
        self._made: dict[str, Outputs | str] = {}
        self._variations: dict[str, Analysis] = {}
        self._running: list[Task] = []

    @property
    def data(self) -> pd.DataFrame:
        return self._prepared.table

    @property
    def sample(self) -> Sample:
        return self._prepared.sample

    @property
    def transforms(self) -> Mapping[str, Transform]:
        return self._prepared.transforms

    def model(self, name: str) -> StoredModel:
        if name not in self._models:
            settings = fit_settings(self.study, name)
            deciding = () if settings.model else rungs_needed(name)
            term_p = self.model(deciding[0]).term_p if deciding else None
            self._models[name] = fit_model(settings, self.sample, self.columns, term_p)[0]
        return self._models[name]

    @cached_property
    def _jobs(self) -> dict[str, tuple[Step, Task]]:
        return {step.job_name(task.part): (step, task) for step in STEPS for task in step.tasks(self.study)}

    def _run(self, job: str) -> Outputs | str:
        if job not in self._made:
            step, task = self._jobs[job]
            self._running.append(task)
            try:
                self._made[job] = step.load()(task.settings, self)
            except MixladderError as error:
                if not step.optional:
                    raise
                self._made[job] = str(error)
            finally:
                self._running.pop()
        return self._made[job]

    def parts(self, name: str) -> tuple[str, ...]:
        if name == "sample_flow":
            return ("",)
        makers = {job: task.part for job, (step, task) in self._jobs.items() if name in step.outputs}
        return tuple(part for job, part in makers.items() if not isinstance(self._run(job), str))

    def output(self, name: str, part: str = "") -> Any:
        if name == "sample_flow":
            return self._prepared.flow
        step = next(step for step in STEPS if name in step.outputs)
        if isinstance(made := self._run(step.job_name(part)), str):
            raise MixladderError(made)
        return made.get(name, pd.DataFrame())

    @property
    def not_done(self) -> Mapping[str, str]:
        needs = self._running[-1].needs
        made = {job: self._run(job) for job, (step, _) in self._jobs.items() if {job, step.name} & set(needs)}
        return {job: why for job, why in made.items() if isinstance(why, str)}

    def variation(self, key: str) -> Analysis:
        if key not in self._variations:
            kind, name = key.split("/")
            study = next(each.study for each in getattr(self.study, kind) if each.name == name)
            self._variations[key] = Analysis(study, self._frame, key)
        return self._variations[key]

    @property
    def fits(self) -> Mapping[str, Fit]:
        return _OnFirstUse(model_names(self.study), lambda name: self.fitted(name).fit(data=self.data))

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        paths = {name: path for step, _ in self._jobs.values() for name, path in step.outputs.items()}
        return _OnFirstUse([name for name, path in paths.items() if path.endswith(".csv")], self.output)

    @property
    def findings(self) -> pd.DataFrame:
        return self.tables["findings"]

    @property
    def concerns(self) -> pd.DataFrame:
        return self.tables["concerns"]


def analyse(frame: pd.DataFrame, **keys: Any) -> Analysis:
    """The study that these keys of a study file describe. Each result is made when it is first used."""
    return Analysis(
        study_from(
            keys
            | {"data": {"url": "https://localhost/frame.csv", "sha256": "0" * 64} | keys.get("data", {})},
            ".",
        ),
        frame,
    )
