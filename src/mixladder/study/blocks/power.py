"""The `power` block."""

from pathlib import Path
from typing import Any

import msgspec

from mixladder.errors import did_you_mean, listing
from mixladder.study.blocks.models import model_names
from mixladder.study.columns import Columns
from mixladder.study.document import StudyError, blaming
from mixladder.study.spec import Study
from mixladder.study.spec.power import Power
from mixladder.syntax.formula import parse_formula


def build(stated: dict[str, Any], folder: Path) -> Power | None:
    if "power" not in stated:
        return None
    return msgspec.convert(stated["power"] | {"sizes": sorted(stated["power"]["sizes"])}, Power)


def check(study: Study, columns: Columns) -> None:
    if study.power is None:
        return
    model, names = study.power.model, model_names(study)
    if model is not None and model not in names:
        advice = did_you_mean(model, names) or f" The models are {listing(names, most=12)}."
        raise StudyError(("power", "model"), f'power.model names "{model}", which is not a model.{advice}')
    if study.power.formula:
        with blaming(("power", "formula")):
            parse_formula(study.power.formula)
