"""The record of what went into an analysis and what came out."""

from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from mixladder.layout import Layout
from mixladder.pipeline.fingerprints import file_hash, software_hash, versions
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
    parts = urlsplit(study.data.url)
    public = parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="")
    return replace(study, data=replace(study.data, url=public.geturl()))


def _figures(layout: Layout, outputs: list[Path]) -> list[Path]:
    return sorted(layout.figures.glob("[!.]*"))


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
