"""`mixladder example`: list the shipped studies, or copy one with its data."""

from pathlib import Path
from typing import Any

from mixladder.cli.study_files import create, next_steps, schema_line
from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.shipped import shipped
from mixladder.study.document import Document


def _content(path: Path) -> dict[str, Any]:
    return Document(path.read_text(encoding="utf-8")).content or {}


def examples() -> dict[str, Path]:
    """The shipped study files by name, the default study first."""
    paths = [shipped("config/config.yaml"), *sorted(shipped("config/examples").glob("*.yaml"))]
    return {_content(path)["name"]: path for path in paths}


def _listed(studies: dict[str, Path]) -> str:
    width = max(map(len, studies))
    lines = [
        f"  {name:{width}}  {study['title']}{' (downloads its data)' * ('url' in study['data'])}"
        for name, study in zip(studies, map(_content, studies.values()), strict=True)
    ]
    return "\n".join(["Copy one of these with: mixladder example NAME", *lines])


def example(name: str | None) -> None:
    studies = examples()
    if name is None:
        print(_listed(studies))
        return
    if name not in studies:
        offer = did_you_mean(name, studies) or f" There are {listing(studies, most=len(studies))}."
        raise MixladderError(f'There is no example called "{name}".{offer}')
    source, study = studies[name], Path(f"{name}.yaml")
    text, data = source.read_text(encoding="utf-8"), _content(source)["data"]
    files = {}
    for path in (entry.get("path") for entry in (data, *data.get("join", ()))):
        if path and (original := source.parent / path).is_file():
            files[Path("data", original.name)] = original.read_bytes()
            text = text.replace(path, f"data/{original.name}")
    files = {study: (schema_line() + text).encode()} | files
    create(files)
    print(f"Wrote {listing(files)}. Next:\n{next_steps(study)}")
