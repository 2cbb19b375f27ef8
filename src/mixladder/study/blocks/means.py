"""The `means` block."""

from pathlib import Path
from typing import Any

from mixladder.study.columns import Columns
from mixladder.study.spec import Study
from mixladder.study.spec.means import Means


def build(stated: dict[str, Any], folder: Path) -> Means:
    return Means()


def check(study: Study, columns: Columns) -> None:
    pass
