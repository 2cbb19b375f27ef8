"""The slices of a study that its Bayesian jobs get, and where those jobs write."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from mixladder.layout import Layout
from mixladder.study.spec.bayes import Sampling


class SampledModel(Struct, frozen=True):
    name: str
    earlier: tuple[str, ...]  # the earlier rungs that are sampled, since this one may prove to repeat one
    priors: dict[str, str]  # the study's
    own_priors: dict[str, str]
    seed: int


class SampleSettings(Struct, frozen=True):
    model: SampledModel
    sampling: Sampling
    refits: int


class FoldSettings(Struct, frozen=True):
    model: SampledModel
    sampling: Sampling
    fold: int  # from 1
    folds: int


class AnswerSettings(Struct, frozen=True):
    candidates: tuple[SampledModel, ...]  # the first of these that has a posterior is described


class CompareBayesSettings(Struct, frozen=True):
    models: tuple[str, ...]
    folds: int
    priors: dict[str, str]
    hypotheses: tuple[str, ...]


@dataclass(frozen=True)
class PosteriorFiles:
    layout: Layout
    model: str

    def _beside_fit(self, name: str) -> Path:
        return self.layout.fit(self.model).with_name(name)

    @property
    def posterior(self) -> Path:
        return self._beside_fit("posterior.nc")

    @property
    def record(self) -> Path:
        return self._beside_fit("sampling.json")

    @property
    def loo(self) -> Path:
        return self._beside_fit("loo.parquet")

    def fold(self, fold: int | str) -> Path:
        return self._beside_fit("folds") / f"{fold}.parquet"
