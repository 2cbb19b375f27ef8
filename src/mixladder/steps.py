"""What an analysis says about itself: when it applies, what it reads and what it makes.

`check`, `analyse` and the workflow all go by these. A package lists its own as `STEPS` in its `steps` module,
which imports nothing heavy, since reading the Snakefile imports them all.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from msgspec import Struct

from mixladder.study.spec import Study

type Outputs = Mapping[str, object]
"""What a step's function returns, under the names of `Step.outputs`. The suffix of a path says what goes there:

.csv, .parquet   a DataFrame, without its index; each column holds one type, and one left out is empty
.json            anything that msgspec encodes
.nc              an xarray DataTree
any other        text or bytes
"""


class NoSettings(Struct, frozen=True):
    """For a step that reads nothing of the study file."""


@dataclass(frozen=True)
class Task:
    """One run of a step. It reruns when its settings or anything that it reads has changed."""

    settings: Struct  # its part of the study, and no more
    part: str = ""  # what tells a step's runs apart, such as a model's name
    models: tuple[str, ...] = ()  # the fits that it reads, besides the sample
    needs: tuple[
        str, ...
    ] = ()  # earlier steps ("sample") or runs ("sample_D") that it reads, if the study has them


@dataclass(frozen=True)
class Step:
    name: str  # of its rule
    activity: str  # shown as it starts; may hold "{part}"
    function: str  # as "module:name"; takes the task's settings and the `Results`, and returns `Outputs`
    tasks: Callable[[Study], Iterable[Task]]  # none where the step does not apply
    outputs: Mapping[
        str, str
    ]  # paths in the results folder, by a name that no other step uses; may hold "{part}"
    optional: bool = True  # whether a failure becomes a row that says why, while the rest goes on
    check: str | None = (
        None  # like `function`, but needs no fit; raises what would otherwise be refused later
    )

    def load(self) -> Callable[..., Outputs]:
        function: Any = resolve_name(self.function)
        return function

    def job_name(self, part: str) -> str:
        return f"{self.name}_{part}" if part else self.name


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
