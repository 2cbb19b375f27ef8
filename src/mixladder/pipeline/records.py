"""What each job wrote, with its hash. By these a result is told from the user's work, and from an old result."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Self

import msgspec

from mixladder.files import file_hash, read_json
from mixladder.layout import Layout


class Written(msgspec.Struct, frozen=True):
    sha256: str | None  # None if it was not recorded
    size: int = -1
    date: int = -1

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(file_hash(path), status.st_size, status.st_mtime_ns)

    def holds_for(self, path: Path) -> bool:
        """Whether the file is there as it was written. One with the same size and date is not read."""
        if not path.is_file():
            return False
        status = path.stat()
        untouched = (status.st_size, status.st_mtime_ns) == (self.size, self.date)
        return untouched or self.sha256 in (None, file_hash(path))


class Record(msgspec.Struct, frozen=True):
    identity: str
    files: dict[str, Written]  # by path in the analysis's folder
    not_done: str | None = None  # why an optional analysis left only empty files


class _Listed(msgspec.Struct, frozen=True):
    outputs: dict[str, str]


def record_file(layout: Layout, job: str) -> Path:
    return layout.home / "records" / f"{job}.json"


def _inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in PurePosixPath(name.replace("\\", "/")).parts


def read_records(layout: Layout) -> dict[str, Record]:
    """By job. A damaged record counts as none, and none can name a file outside the folder."""
    found, folder = {}, layout.home / "records"
    for path in folder.rglob("[!.]*.json"):
        with suppress(msgspec.DecodeError, FileNotFoundError):
            record = read_json(path, Record)
            if all(map(_inside, record.files)):
                found[path.relative_to(folder).as_posix().removesuffix(".json")] = record
    return found


def _listed(layout: Layout) -> Iterator[tuple[str, Written]]:
    """The results of a folder from version 0.2, which kept a list for each job, and hashes in the provenance."""
    hashes: dict[str, str] = {}
    lists = sorted(layout.home.glob("written/*.txt"))
    with suppress(OSError, msgspec.DecodeError):
        hashes = read_json(layout.provenance, _Listed).outputs if lists else {}
    for path in lists:
        names = path.read_text(encoding="utf-8", errors="replace").split("\n")[:-1]
        for name in (*names, f"settings/{path.stem}.json", f"logs/{path.stem}.log"):
            if _inside(name):
                yield name, Written(hashes.get(name))


def known_files(layout: Layout, records: dict[str, Record]) -> dict[str, list[Written]]:
    """Each path that mixladder has written, with all that it is known to have put there."""
    found: dict[str, list[Written]] = {}
    for record in records.values():
        for name, written in record.files.items():
            found.setdefault(name, []).append(written)
    return {name: [written] for name, written in _listed(layout)} | found
