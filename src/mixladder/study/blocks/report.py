"""The `report` block."""

from pathlib import Path
from typing import Any

from mixladder.study.columns import Columns
from mixladder.study.spec import Study
from mixladder.study.spec.report import Report


def build(stated: dict[str, Any], folder: Path) -> Report:
    return Report()


def check(study: Study, columns: Columns) -> None:
    pass
