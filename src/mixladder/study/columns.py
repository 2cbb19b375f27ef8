"""The columns that a study may name, known from the files' headers before any row is read."""

from collections.abc import Iterable
from pathlib import Path

from mixladder.data.header import read_header
from mixladder.errors import did_you_mean
from mixladder.study.document import Key, StudyError, blaming, spell


def header_of(key: Key, path: str) -> list[str]:
    if not Path(path).is_file():
        beside = [file.name for file in Path(path).parent.glob("*") if file.is_file()]
        raise StudyError(
            key,
            f'{spell(key)} names "{path}", which is not a file. A path starts from the folder of the '
            f"study file.{did_you_mean(Path(path).name, beside)}",
        )
    with blaming(key):
        return read_header(Path(path))


class Columns:
    """Until a file's header is given, as for data that are still to be fetched, any name passes."""

    def __init__(self) -> None:
        self.file: str | None = None
        self.names: list[str] = []

    def read(self, key: Key, path: str) -> None:
        self.file = Path(path).name
        self.add(header_of(key, path))

    def add(self, names: Iterable[str]) -> None:
        self.names += names

    def require(self, key: Key, names: Iterable[str | None]) -> None:
        for name in names:
            if self.file and name is not None and name not in self.names:
                message = f'{spell(key)} names "{name}", which is not a column of {self.file}.'
                raise StudyError(key, message + did_you_mean(name, self.names))
