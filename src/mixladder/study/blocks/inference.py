"""The `inference` block."""

from pathlib import Path
from typing import Any

import msgspec

from mixladder.errors import did_you_mean, listing
from mixladder.study.blocks.models import model_names
from mixladder.study.columns import Columns
from mixladder.study.document import StudyError
from mixladder.study.spec import Study
from mixladder.study.spec.inference import Inference


def build(stated: dict[str, Any], folder: Path) -> Inference:
    return msgspec.convert(stated["inference"], Inference, strict=False)


def check(study: Study, columns: Columns) -> None:
    if (asked := study.inference.bootstrap) is None:
        return
    block, names = ("inference", "bootstrap"), model_names(study)
    if any(len(pair) != 2 or pair[0] == pair[1] for pair in asked.tests):
        message = (
            "inference.bootstrap.tests must list pairs of two models, the smaller first, as in [[A, B]]."
        )
        raise StudyError((*block, "tests"), message)
    for key, named in ("models", asked.models or ()), ("tests", sum(asked.tests, ())):
        for name in named:
            if name not in names:
                advice = did_you_mean(name, names) or f" The models are {listing(names, most=12)}."
                message = f'inference.bootstrap.{key} names "{name}", which is not a model.{advice}'
                raise StudyError((*block, key), message)
