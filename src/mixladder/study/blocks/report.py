"""The `report` block."""

from pathlib import Path
from typing import Any

import msgspec

from mixladder.study.columns import Columns
from mixladder.study.document import StudyError
from mixladder.study.spec import Study
from mixladder.study.spec.report import Report

MOST_LINKS = 40


def build(stated: dict[str, Any], folder: Path) -> Report:
    return msgspec.convert(stated["report"], Report)


def check(study: Study, columns: Columns) -> None:
    report, key = study.report, ("report", "links")
    if sum(map(len, report.links.values())) > MOST_LINKS:
        raise StudyError(key, f"report.links has over {MOST_LINKS} links, the most that a diagram can show.")
    for cause, effects in report.links.items():
        columns.require(key, (name for name in (cause, *effects) if name not in report.unmeasured))
        if cause in report.downstream(cause):
            raise StudyError(
                key, f'report.links leads from "{cause}" back to itself. Remove a link of that loop.'
            )
