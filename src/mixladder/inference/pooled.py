"""A study's results with each model pooled over the imputed data sets."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd
from msgspec.structs import replace

from mixladder.data.groups import groups_of
from mixladder.data.prepare.supplied import ROW
from mixladder.data.sample import Grouping, Sample
from mixladder.data.transforms import Transform
from mixladder.fitting.storage import StoredModel, model_of
from mixladder.results import Results


class Completed(Results):
    """`data` is one completed data set, over whose predictors the predictions are averaged."""

    def __init__(self, results: Results, data: pd.DataFrame) -> None:
        self._results, self._data, self.key = results, data, results.key
        self._models: dict[str, StoredModel] = {}

    @property
    def data(self) -> pd.DataFrame:
        return self._data

    @cached_property
    def sample(self) -> Sample:
        def counted(grouping: Grouping) -> Grouping:
            return replace(grouping, count=groups_of(self.data, grouping.columns).count)

        own = self._results.sample
        subject, clusters = own.subject and counted(own.subject), tuple(map(counted, own.clusters))
        return replace(own, rows=len(self.data), subject=subject, clusters=clusters)

    def model(self, name: str) -> StoredModel:
        if name not in self._models:
            own = self._results.model(name)
            self._models[name] = model_of(self._results.record("pooled", dict, name)) if own.fitted else own
        return self._models[name]

    @property
    def enrolled(self) -> pd.DataFrame:
        return self._results.enrolled

    @property
    def transforms(self) -> Mapping[str, Transform]:
        return self._results.transforms

    @property
    def not_done(self) -> Mapping[str, str]:
        return self._results.not_done

    def parts(self, name: str) -> tuple[str, ...]:
        return self._results.parts(name)

    def has(self, name: str, part: str = "") -> bool:
        return self._results.has(name, part)

    def output(self, name: str, part: str = "") -> Any:
        return self._results.output(name, part)

    def variation(self, key: str) -> Results:
        return self._results.variation(key)


def pooled(results: Results) -> Results:
    """The results themselves in a study without `impute`. A task needs `inference.steps.POOLED` for this."""
    if isinstance(results, Completed) or not results.has("completed"):
        return results
    return Completed(results, results.output("completed").set_index(ROW).rename_axis(None))
