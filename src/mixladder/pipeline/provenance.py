"""The record of what went into an analysis and what came out."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mixladder.files import read_json, write_json
from mixladder.layout import Layout
from mixladder.pipeline.fingerprints import file_hash, software_hash, versions
from mixladder.pipeline.jobs import Analysis
from mixladder.report.blocks import Figure, Section
from mixladder.study.spec import Study


class ProvenanceSettings(Struct, frozen=True):
    study: Study
    inputs: dict[str, str]
    outputs: tuple[str, ...]  # relative to the analysis's folder


class Provenance(Struct, frozen=True):
    study: Study  # with every default filled in
    seed: int
    inputs: dict[str, str]  # SHA-256 by path, or by address for a fetched file
    versions: dict[str, str]
    software: str
    outputs: dict[str, str]  # SHA-256 by path, relative to the analysis's folder


def without_credentials(study: Study) -> Study:
    """The study with no user, password or query in its address, any of which may grant access."""
    if study.data.url is None:
        return study
    public = re.sub(r"(?<=://)[^/]*@|[?#].*", "", study.data.url)
    return replace(study, data=replace(study.data, url=public))


def provenance_settings(analysis: Analysis, written: Iterable[Path]) -> ProvenanceSettings:
    study = without_credentials(analysis.study)
    data, hashes = study.data, dict(analysis.hashes)
    if data.url and data.sha256 and data.path not in hashes:
        hashes[data.url] = data.sha256
    names = tuple(path.relative_to(analysis.layout.folder).as_posix() for path in written)
    return ProvenanceSettings(study=study, inputs=hashes, outputs=names)


def _figures(layout: Layout, outputs: list[Path]) -> list[Path]:
    """The files of the figures that this run's sections name, and not those left by earlier runs."""
    listings = [path for path in outputs if path == layout.sections(path.stem)]
    blocks = [
        block for path in listings for section in read_json(path, list[Section]) for block in section.blocks
    ]
    names = {block.name for block in blocks if isinstance(block, Figure)}
    return sorted(path for path in layout.figures.glob("*") if path.stem in names)


def write_provenance(settings: ProvenanceSettings, layout: Layout) -> None:
    outputs = [layout.folder / name for name in settings.outputs]
    files = outputs + _figures(layout, outputs)
    hashes = {path.relative_to(layout.folder).as_posix(): file_hash(path) for path in files}
    study = settings.study
    write_json(
        layout.provenance, Provenance(study, study.seed, settings.inputs, versions(), software_hash(), hashes)
    )
