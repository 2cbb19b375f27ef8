"""What a step may read: the sample, the fits and the outputs of earlier steps, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import pandas as pd

from mixladder.data.sample import Sample
from mixladder.data.transforms import Transform
from mixladder.fitting.storage import StoredModel
from mixladder.model.design import Design


class Results(ABC):
    """One analysis: in memory for `analyse`, and in a folder for the workflow. Nothing read from it may be changed."""

    key: str  # for seeds: "" for the study itself, or such as "outcomes/math"

    @property
    @abstractmethod
    def data(self) -> pd.DataFrame:
        """The rows that the models saw."""

    @property
    @abstractmethod
    def enrolled(self) -> pd.DataFrame:
        """Every row of every enrolled subject, before any was dropped."""

    @property
    @abstractmethod
    def sample(self) -> Sample: ...

    @property
    @abstractmethod
    def transforms(self) -> Mapping[str, Transform]: ...

    @abstractmethod
    def parts(self, name: str) -> tuple[str, ...]:
        """The parts for which an output was made: ("",) for a step of one run, and none if it was not made."""

    @abstractmethod
    def output(self, name: str, part: str = "") -> Any:
        """An earlier step's output. If that step could not be done, a `MixladderError` says why."""

    @property
    @abstractmethod
    def not_done(self) -> Mapping[str, str]:
        """Why each optional run that this one needs, such as "robust" or "examine_D", could not be done."""

    @abstractmethod
    def variation(self, key: str) -> Results:
        """Another of the study's analyses. A task needs its runs as, say, "sensitivity/raw/findings"."""

    @abstractmethod
    def model(self, name: str) -> StoredModel:
        """A model with its fits, which may lack their profile intervals."""

    def design(self, name: str) -> Design | None:
        """A model's matrices, or None for a rung that is left out. In a step's `check` this fits nothing."""
        model = self.fitted(name)
        return model.fit(data=self.data).design if model.fitted else None

    def profiled(self, name: str) -> StoredModel:
        """The model with its profile intervals, where they are affordable or asked for."""
        return self.model(name)

    def has(self, name: str, part: str = "") -> bool:
        return part in self.parts(name)

    def columns(self, names: Iterable[str]) -> pd.DataFrame:
        """Those of the columns that `data` has. In a folder, the others are not read."""
        return self.data[[name for name in dict.fromkeys(names) if name in self.data]]

    def fitted(self, name: str) -> StoredModel:
        """The model or, where it is a rung that repeats an earlier one, that one."""
        model = self.model(name)
        return self.model(model.same_as) if model.same_as else model

    def table(self, name: str, part: str = "") -> pd.DataFrame:
        """A table; empty if the study has no such step or it could not be done."""
        return self.output(name, part) if self.has(name, part) else pd.DataFrame()

    def record[T](self, name: str, kind: type[T], part: str = "") -> T:
        """An output that is kept as JSON."""
        found = self.output(name, part)
        return msgspec.json.decode(found, type=kind) if isinstance(found, bytes) else found
