"""The `inference` block."""

from pathlib import Path
from typing import Any

from mixladder.study.columns import Columns
from mixladder.study.spec import Study
from mixladder.study.spec.inference import Inference


def build(stated: dict[str, Any], folder: Path) -> Inference:
    return Inference()


def check(study: Study, columns: Columns) -> None:
    pass
