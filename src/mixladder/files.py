"""Writing a file whole or not at all, and records as JSON."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from mixladder.errors import MixladderError


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, record: object) -> None:
    """Write dataclasses, structs and plain values. A number that is not finite becomes null."""
    with writing(path) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def read_json[T](path: Path, kind: type[T]) -> T:
    return msgspec.json.decode(path.read_bytes(), type=kind)


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise MixladderError(f'Cannot read "{path}": {error.strerror}.') from None
