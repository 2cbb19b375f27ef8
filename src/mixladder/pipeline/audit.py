"""Holding a folder of results to its `provenance.json`."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from mixladder.errors import MixladderError
from mixladder.files import read_json
from mixladder.layout import Layout
from mixladder.ledger import Ledger
from mixladder.pipeline.fingerprints import file_hash, software_hash


class _Place(msgspec.Struct, frozen=True):
    output: str


class _Record(msgspec.Struct, frozen=True):
    """No more of the provenance than is checked, so that one from another version can be read."""

    study: _Place
    inputs: dict[str, str]
    software: str
    outputs: dict[str, str]


@dataclass
class Audit:
    inputs: int = 0
    outputs: int = 0
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def compare(self, kind: str, path: Path, recorded: str) -> None:
        if not path.is_file():
            self.faults.append(f"{kind} missing: {path}")
        elif file_hash(path) != recorded:
            self.faults.append(f"{kind} changed: {path}")


def _read(folder: Path) -> _Record:
    path = Layout(folder).provenance
    if not path.is_file():
        raise MixladderError(
            f"There is no {path}. Name a study's output folder, after a run that has reached the report."
        )
    try:
        return read_json(path, _Record)
    except msgspec.DecodeError as error:
        raise MixladderError(f"{path} is not a provenance that mixladder wrote: {error}.") from None


def _located(name: str, record: _Record, folder: Path) -> Path:
    """Data that were moved or copied together with the results lie as they did, seen from the results."""
    beside = (folder.resolve() / os.path.relpath(name, record.study.output)).resolve()
    return beside if beside.exists() else Path(name)


def audit(folder: Path) -> Audit:
    """Check the folder, and the analyses of any outcomes and variations inside it."""
    found = Audit()
    # A published copy may have lost its ledger, and a broken one a provenance.
    inner = (
        path.parent
        for kind in ("outcomes", "sensitivity")
        for path in folder.glob(f"{kind}/*/provenance.json")
    )
    folders = [folder, *sorted({*inner, *Ledger(folder).inner})]
    inputs: set[tuple[Path, str]] = set()
    outputs: set[tuple[Path, str]] = set()
    software = set()
    for own in folders:
        record = _read(own)
        software.add(record.software)
        # A fetched file is checked among the outputs, where its copy lies.
        local = {name: digest for name, digest in record.inputs.items() if Path(name).is_absolute()}
        inputs |= {(_located(name, record, own), digest) for name, digest in local.items()}
        outputs |= {(own / name, digest) for name, digest in record.outputs.items()}
    for kind, files in (("Input", inputs), ("Output", outputs)):
        for path, digest in sorted(files):
            found.compare(kind, path, digest)
    found.inputs, found.outputs = len(inputs), len(outputs)
    if software != {software_hash()}:
        found.notes.append(
            "The results were made by other versions of mixladder or its libraries than these."
        )
    return found
