"""The `bayes` block."""

from pathlib import Path
from typing import Any

from mixladder.study.columns import Columns
from mixladder.study.spec import Study
from mixladder.study.spec.bayes import Bayes


def build(stated: dict[str, Any], folder: Path) -> Bayes | None:
    return None


def check(study: Study, columns: Columns) -> None:
    pass
