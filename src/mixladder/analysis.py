"""`analyse`: a whole study on a DataFrame, with no files."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from html import escape
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from mixladder.data.formats.frames import open_frame
from mixladder.data.ingest.settings import ingest_settings
from mixladder.data.ingest.sources import read_frame
from mixladder.data.prepare.analysis import Prepared, prepare
from mixladder.data.sample import Origin, Sample
from mixladder.data.transforms import Transform
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.models import fit_model, with_intervals
from mixladder.fitting.profiles import affordable
from mixladder.fitting.storage import StoredModel
from mixladder.loader import study_of_frame
from mixladder.model.design import Design, build_design
from mixladder.model.ladders import resolve_rung
from mixladder.registry import STEPS
from mixladder.results import Results
from mixladder.steps import Outputs, Task, attempt, jobs_of, variations_of
from mixladder.study.plan import fit_settings, model_names, prepare_settings, primary_model, rungs_needed
from mixladder.study.spec import Study
from mixladder.syntax.formula import parse_formula
from mixladder.threads import one_blas_thread
from mixladder.wording.findings import finding_sentences

_MOST_SHOWN = 6

type Reader = Callable[[Study], tuple[pd.DataFrame, tuple[Origin, ...]]]


class _OnFirstUse[T](Mapping[str, T]):
    def __init__(self, names: Iterable[str], make: Callable[[str], T]) -> None:
        self._names, self._make = tuple(names), cache(make)

    def __getitem__(self, name: str) -> T:
        if name not in self._names:
            raise KeyError(name)
        return self._make(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<{', '.join(self._names)}>"


class Analysis(Results):
    """A study and its data. Each result is made when it is first used, by the steps that the workflow runs."""

    def __init__(self, study: Study, read: Reader, key: str = "") -> None:
        self.study, self.key, self._read = study, key, read
        self.prepared: Prepared = prepare(*read(study), prepare_settings(study, {}))
        self._jobs = jobs_of(study, STEPS)
        self._flows = {"sample_flow": self.prepared.flow, "level_flow": self.prepared.level_flow}
        self._models: dict[str, StoredModel] = {}
        self._made: dict[str, Outputs | str] = {}
        self._variations: dict[str, Analysis] = {}
        self._running: list[Task] = []

    @property
    def findings(self) -> pd.DataFrame:
        """The answers to the study's questions. With `outcomes`, those of every outcome."""
        return self.tables["outcomes" if self.study.outcomes else "findings"]

    @property
    def concerns(self) -> pd.DataFrame:
        """What is doubtful about the findings."""
        if not self.study.outcomes:
            return self.tables["concerns"]
        each = {own.name: self.variation(f"outcomes/{own.name}").concerns for own in self.study.outcomes}
        return pd.concat(each, names=["outcome"]).reset_index("outcome").reset_index(drop=True)

    @cached_property
    def fits(self) -> Mapping[str, Fit]:
        return _OnFirstUse(model_names(self.study), lambda name: self.fitted(name).fit(data=self.data))

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Those that a run writes as CSV files, by their names."""
        paths = {name: path for step, _ in self._jobs.values() for name, path in step.outputs.items()}
        names = [name for name, path in paths.items() if path.endswith(".csv") and "{part}" not in path]
        return _OnFirstUse([*self._flows, *names], lambda name: self.output(name).copy(deep=False))

    def _outline(self) -> Iterator[tuple[str, list[str]]]:
        """Headings, each with its lines."""
        for key in (f"outcomes/{each.name}" for each in self.study.outcomes):
            yield from self.variation(key)._outline()
        if self.study.outcomes:
            return
        primary = self.fitted(name := primary_model(self.study))
        groups = (f"{grouping.count:,} of {grouping.name}" for grouping in self.sample.groupings)
        yield (
            f"Model {primary.name}",
            [str(primary.formula), ", ".join([f"{self.sample.rows:,} rows", *groups])],
        )
        lines = finding_sentences(self.findings, _MOST_SHOWN, self.fitted, name, self.sample, self.transforms)
        lines += list(self.findings["note"].dropna().unique())
        more = [f"There are {len(self.findings):,} in .findings."] * (len(self.findings) > _MOST_SHOWN)
        yield "Findings", [*filter(None, lines), *more] or ["None."]
        yield "Concerns", list(self.concerns["text"]) or ["None."]

    def __repr__(self) -> str:
        wrap = partial(textwrap.fill, width=110, initial_indent="  ", subsequent_indent="    ")
        return "\n".join("\n".join([heading, *map(wrap, lines)]) for heading, lines in self._outline())

    def _repr_html_(self) -> str:
        return "".join(
            f"<h4>{escape(heading)}</h4><ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"
            for heading, lines in self._outline()
        )

    @property
    def data(self) -> pd.DataFrame:
        return self.prepared.table

    @property
    def enrolled(self) -> pd.DataFrame:
        return self.data if self.prepared.enrolled is None else self.prepared.enrolled

    @property
    def sample(self) -> Sample:
        return self.prepared.sample

    @property
    def transforms(self) -> Mapping[str, Transform]:
        return self.prepared.transforms

    def model(self, name: str) -> StoredModel:
        if name not in self._models:
            settings = fit_settings(self.study, name)
            deciding = () if settings.model else rungs_needed(name, self.sample.over_time)
            term_p = self.model(deciding[0]).term_p if deciding else None
            self._models[name] = fit_model(settings, self.sample, self.columns, term_p)[0]
        return self._models[name]

    def formula(self, name: str) -> str | None:
        """A model's formula as it stands before any fit, with every interaction that a later rung might keep."""
        own = fit_settings(self.study, name).model
        return own.formula if own else resolve_rung(name, self.sample, {}).formula

    def design(self, name: str) -> Design | None:
        """That formula's matrices, which is all that a step's `check` may know of a model."""
        spec = self.sample.spec_of(fit_settings(self.study, name))
        return (
            build_design(parse_formula(formula), self.data, spec) if (formula := self.formula(name)) else None
        )

    def profiled(self, name: str) -> StoredModel:
        model = self.model(name)
        if model.fitted and model.intervals is None:
            fit = model.fit(data=self.data)
            if fit_settings(self.study, name).always_profile or affordable(fit):
                self._models[name] = with_intervals(model, fit, self.study.level)
        return self._models[name]

    def _run(self, job: str) -> Outputs | str:
        if job not in self._made:
            step, task = self._jobs[job]
            work = partial(resolve_name(step.function), task.settings, self)
            self._running.append(task)
            try:
                with one_blas_thread():
                    self._made[job] = attempt(work, step.optional)
            finally:
                self._running.pop()
        return self._made[job]

    def _makers(self, name: str) -> dict[str, str]:
        return {task.part: job for job, (step, task) in self._jobs.items() if name in step.outputs}

    def has(self, name: str, part: str = "") -> bool:
        job = self._makers(name).get(part)
        return name in self._flows or (job is not None and not isinstance(self._run(job), str))

    def parts(self, name: str) -> tuple[str, ...]:
        return tuple(part for part in self._makers(name) if self.has(name, part))

    def output(self, name: str, part: str = "") -> Any:
        if name == "supplied":
            return self.prepared.supplied
        if name in self._flows:
            return self._flows[name]
        if isinstance(made := self._run(self._makers(name)[part]), str):
            raise MixladderError(made)
        found = made.get(name, pd.DataFrame())
        return found.reset_index(drop=True) if isinstance(found, pd.DataFrame) else found

    @property
    def not_done(self) -> Mapping[str, str]:
        needs = self._running[-1].needs if self._running else self._made
        made = {job: self._run(job) for job in list(needs) if job in self._jobs}
        return {job: why for job, why in made.items() if isinstance(why, str)}

    def variation(self, key: str) -> Analysis:
        """The analysis of an outcome or a variation, such as "outcomes/math" or "sensitivity/raw"."""
        if key not in self._variations:
            self._variations[key] = Analysis(variations_of(self.study)[key], self._read, key)
        return self._variations[key]


def analyse(frame: pd.DataFrame, **keys: Any) -> Analysis:
    """The study that these keys of a study file describe."""
    study = study_of_frame(open_frame(frame).header, keys)
    return Analysis(study, lambda own: read_frame(frame, ingest_settings(own, {})))
