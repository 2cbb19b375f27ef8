"""Holding a folder of results to its `provenance.json`."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from mixladder.errors import MixladderError
from mixladder.files import file_hash, read_json
from mixladder.layout import Layout
from mixladder.pipeline.core import StudyFile
from mixladder.pipeline.fingerprints import software_hash
from mixladder.pipeline.request import study_file


class _Place(msgspec.Struct, frozen=True):
    output: str


class _Record(msgspec.Struct, frozen=True):
    """No more of the provenance than is checked, so that one from another version can be read."""

    study: _Place
    inputs: dict[str, str]
    software: str
    outputs: dict[str, str]
    study_file: StudyFile | None = None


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


def _study_has_changed(record: _Record, folder: Path) -> bool:
    """Whether the study file now says something else, and still sends its results here."""
    if (then := record.study_file) is None or not (path := _located(then.path, record, folder)).is_file():
        return False
    now = study_file(path)
    return now is None or (now.destination == then.destination and now.stated != then.stated)


def audit(folder: Path) -> Audit:
    """Check the folder, and the analyses of any outcomes and variations inside it."""
    found = Audit()
    if Layout(folder).unfinished.exists() or _study_has_changed(_read(folder), folder):
        found.faults.append(
            "These are not the present study's results: it has changed since its last whole run."
        )
    # A published copy may have lost its records, and a broken one a provenance.
    marks = (
        f"{kind}/*/{name}"
        for kind in ("outcomes", "sensitivity")
        for name in ("provenance.json", ".mixladder")
    )
    folders = [folder, *sorted({path.parent for mark in marks for path in folder.glob(mark)})]
    inputs: set[tuple[Path, str]] = set()
    outputs: set[tuple[Path, str]] = set()
    software = set()
    for own in folders:
        if found.faults and not Layout(own).provenance.exists():
            continue  # the unfinished run had yet to reach it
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
    if software - {software_hash()}:
        found.notes.append(
            "The results were made by other versions of mixladder or its libraries than these."
        )
    return found
