"""A study as a command line or another workflow gives it."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mixladder.errors import MixladderError
from mixladder.layout import Layout
from mixladder.loader import load_study, study_from
from mixladder.pipeline.core import StudyFile
from mixladder.pipeline.fingerprints import digest
from mixladder.pipeline.plan import Plan
from mixladder.study.document import Document

NOT_THE_STUDYS = 'The results in "{}" are from an earlier run, and are not all the present study\'s.'


def _stated(path: Path) -> dict[str, Any]:
    """The file's keys, or none if it cannot be read."""
    with suppress(OSError, ValueError):
        content = Document(path.read_text(encoding="utf-8-sig")).content
        return content if isinstance(content, dict) else {}
    return {}


def study_file(path: Path) -> StudyFile | None:
    if not (stated := _stated(path)):
        return None
    return StudyFile(str(path.resolve()), digest(stated), digest([stated.get("output"), stated.get("name")]))


class Request(Struct, frozen=True):
    file: str | None
    keys: dict[str, Any]  # top-level keys that replace the file's; without a file, the whole study

    def plan(self, absolute: bool = False) -> Plan:
        """With `absolute`, its paths hold in any working folder."""
        try:
            study = load_study(self.file, self.keys) if self.file else study_from(self.keys, ".")
            if absolute:
                study = replace(study, output=str(Path(study.output).expanduser().absolute()))
            return Plan(study, study_file(Path(self.file)) if self.file else None)
        except MixladderError as error:
            raise MixladderError("\n".join([str(error), *self._earlier_results()])) from None

    def _earlier_results(self) -> list[str]:
        """A study that cannot be loaded may still show where its results lie."""
        file = Path(self.file or "study")
        stated = (_stated(file) if self.file else {}) | self.keys
        name = stated.get("name") or re.sub(r"[^\w-]+", "_", file.stem)
        folder = Path(str(stated.get("output") or f"results/{name}")).expanduser()
        return [NOT_THE_STUDYS.format(folder)] if Layout(folder).analysis.exists() else []
