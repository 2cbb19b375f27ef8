"""Writing a file whole or not at all, and records as JSON."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from mixladder.ledger import NO_JOB, Ledger

PARTIAL = re.compile(r"\.partial-\d+-(.+)")
"""The name of a file that is still being written, with the name that it will get."""


@dataclass
class Author:
    """The job that this process is, and the mark of the run that started it."""

    job: str = NO_JOB
    run_mark: bytes | None = None


AUTHOR = Author()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _stop_if_outlived(ledger: Ledger) -> None:
    """A job can survive the killing of its run, and must not write over the results of the next one."""
    if AUTHOR.run_mark not in (None, ledger.run_mark()):
        sys.exit(1)  # without a word: the log now belongs to the job's successor


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """As `replacing`. In an output folder the file is entered in the ledger, and never replaces a stranger's."""
    ledger = Ledger.above(path)
    if ledger:
        _stop_if_outlived(ledger)
        ledger.record(AUTHOR.job, path)
    with replacing(path) as partial:
        yield partial
        if ledger:
            _stop_if_outlived(ledger)


def write_json(path: Path, record: object) -> None:
    """Write dataclasses, structs and plain values. A number that is not finite becomes null."""
    with writing(path) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def read_json[T](path: Path, kind: type[T]) -> T:
    return msgspec.json.decode(path.read_bytes(), type=kind)
