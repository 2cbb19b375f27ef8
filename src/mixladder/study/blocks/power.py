"""The `power` block."""

from pathlib import Path
from typing import Any

from mixladder.study.columns import Columns
from mixladder.study.spec import Study
from mixladder.study.spec.power import Power


def build(stated: dict[str, Any], folder: Path) -> Power | None:
    return None


def check(study: Study, columns: Columns) -> None:
    pass
