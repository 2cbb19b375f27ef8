"""The record of what went into an analysis and what came out."""

import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mixladder.files import read_json
from mixladder.layout import Layout
from mixladder.pipeline.fingerprints import file_hash, software_hash, versions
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


def _figures(layout: Layout, outputs: list[Path]) -> list[Path]:
    """The files of the figures that this run's sections name, and not those left by earlier runs."""
    listings = [path for path in outputs if path == layout.sections(path.stem)]
    blocks = [
        block for path in listings for section in read_json(path, list[Section]) for block in section.blocks
    ]
    names = {block.name for block in blocks if isinstance(block, Figure)}
    return sorted(path for path in layout.figures.glob("*") if path.stem in names)


def record(settings: ProvenanceSettings, layout: Layout) -> Provenance:
    outputs = [layout.folder / name for name in settings.outputs]
    return Provenance(
        study=settings.study,
        seed=settings.study.seed,
        inputs=settings.inputs,
        versions=versions(),
        software=software_hash(),
        outputs={
            path.relative_to(layout.folder).as_posix(): file_hash(path)
            for path in outputs + _figures(layout, outputs)
        },
    )
