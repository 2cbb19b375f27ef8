"""The study as frozen objects. The schema states each key's default and meaning."""

from msgspec import Struct

from mixladder.study.spec.bayes import Bayes, Sampling
from mixladder.study.spec.design import Design, Model, Variable
from mixladder.study.spec.inference import Inference, Resampling
from mixladder.study.spec.means import Means, MeansEntry, MeansRequest
from mixladder.study.spec.power import Power
from mixladder.study.spec.report import Report
from mixladder.study.spec.source import Join, Reading, Source, Wide

__all__ = [
    "Bayes",
    "Design",
    "Inference",
    "Join",
    "Means",
    "MeansEntry",
    "MeansRequest",
    "Model",
    "Power",
    "Reading",
    "Report",
    "Resampling",
    "Sampling",
    "Source",
    "Study",
    "Variable",
    "Variation",
    "Wide",
]


class Study(Struct, frozen=True):
    name: str
    title: str
    output: str
    data: Source
    variables: tuple[Variable, ...]
    design: Design
    models: tuple[Model, ...]
    primary: str | None
    method: str
    degrees_of_freedom: str
    level: float
    seed: int
    bayes: Bayes | None
    inference: Inference
    means: Means
    power: Power | None
    report: Report
    gaussian_only: bool = False  # whether it asks for something that only a Gaussian model has
    outcomes: tuple[Variation, ...] = ()  # with any, the rest of this study is that of the first
    sensitivity: tuple[Variation, ...] = ()


class Variation(Struct, frozen=True):
    """An entry of `outcomes` or `sensitivity`."""

    name: str  # of its folder
    study: Study
