"""What an analysis says about itself: when it applies, what it reads and what it makes.

`check`, `analyse` and the workflow all go by these. A package lists its own as `STEPS` in its `steps` module,
which imports nothing heavy, since reading the Snakefile imports them all.
"""

import traceback
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from msgspec import Struct

from mixladder.errors import MixladderError
from mixladder.study.spec import Study

type Outputs = Mapping[str, object]
"""What a step's function returns, under the names of `Step.outputs`. The suffix of a path says what goes there:

.csv, .parquet   a DataFrame, without its index; each column holds one type, and one left out is empty
.json            anything that msgspec encodes
.nc              an xarray DataTree
any other        text or bytes
"""


EARLIER = "*"
"""In `Task.needs`, every earlier step."""


class UnforeseenFailure(RuntimeWarning):
    """An optional analysis ended in an error that it does not explain."""


class NoSettings(Struct, frozen=True):
    """For a step that reads nothing of the study file."""


@dataclass(frozen=True)
class Task:
    """One run of a step. It reruns when its settings or anything that it reads has changed."""

    settings: Struct  # its part of the study, and no more
    part: str = ""  # what tells a step's runs apart, such as a model's name
    models: tuple[str, ...] = ()  # the fits that it reads, besides the sample
    needs: tuple[str, ...] = ()  # earlier steps ("sample") or runs ("sample_D"), where the study has them


@dataclass(frozen=True)
class Step:
    name: str  # of its rule
    activity: str  # shown as it starts; may hold "{part}"
    function: str  # as "module:name"; takes the task's settings and the `Results`, and returns `Outputs`
    tasks: Callable[[Study], Iterable[Task]]  # none where the step does not apply
    outputs: Mapping[str, str]  # paths in the folder, by a name of their own; may hold "{part}"
    optional: bool = True  # whether a failure becomes a row that says why, while the rest goes on
    check: str | None = None  # like `function`, but needs no fit; raises what would be refused later
    overview: bool = False  # whether it also runs in the top folder of a study with `outcomes`

    def job_name(self, part: str) -> str:
        return f"{self.name}_{part}" if part else self.name


def variations_of(study: Study) -> dict[str, Study]:
    """The study's other analyses by their folders, such as "outcomes/math"."""
    kinds = {"outcomes": study.outcomes, "sensitivity": study.sensitivity}
    return {f"{kind}/{each.name}": each.study for kind, listed in kinds.items() for each in listed}


def jobs_of(study: Study, steps: Iterable[Step]) -> dict[str, tuple[Step, Task]]:
    """The study's runs by name, each needing only runs that the study has, under their own names."""
    jobs: dict[str, tuple[Step, Task]] = {}
    for step in steps:
        for task in step.tasks(study) if step.overview or not study.outcomes else ():
            wanted = set(task.needs)
            own = [name for name, (each, _) in jobs.items() if wanted & {name, each.name, EARLIER}]
            others = [name for name in task.needs if name.startswith(("outcomes/", "sensitivity/"))]
            jobs[step.job_name(task.part)] = step, replace(task, needs=(*own, *others))
    return jobs


def attempt(work: Callable[[], Outputs], optional: bool) -> Outputs | str:
    """The outputs or, if the work is optional and fails, why it could not be done."""
    try:
        return work()
    except Exception as error:
        if not optional or isinstance(error, OSError | MemoryError):
            raise
        if isinstance(error, MixladderError):
            return str(error)
        warnings.warn("".join(traceback.format_exception(error)), UnforeseenFailure, stacklevel=2)
        # Its own message might quote a subject or a path.
        return f"It stopped with an unexpected {type(error).__name__}; its log has the details."


def tables(*names: str) -> dict[str, str]:
    """Results for people to read. Every number in the report is a cell of one."""
    return {name: f"tables/{name}.csv" for name in names}


def working(*names: str, parts: bool = False) -> dict[str, str]:
    """Tables that only later steps read, such as the points of a figure."""
    return {name: f"work/{name}{'_{part}' * parts}.parquet" for name in names}


def figures(*names: str, parts: bool = False) -> dict[str, str]:
    """Each figure as a vector file and as a picture, under the names "<figure>.svg" and "<figure>.png"."""
    return {
        f"{name}.{suffix}": f"figures/{name}{'_{part}' * parts}.{suffix}"
        for name in names
        for suffix in ("svg", "png")
    }
