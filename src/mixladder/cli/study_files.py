"""What `init` and `example` share: the line that editors read, and never replacing a file."""

import shlex
from pathlib import Path

from mixladder.errors import MixladderError
from mixladder.files import writing
from mixladder.shipped import shipped


def schema_line() -> str:
    """With this first line, an editor that has the YAML language server completes and checks the keys."""
    return f"# yaml-language-server: $schema={shipped('workflow/schemas/study.schema.yaml').resolve().as_uri()}\n"


def create(files: dict[Path, bytes]) -> None:
    """Write all the files, or none if one is there already with other content."""
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise MixladderError(f"{path} already exists. Move it, or run this in another folder.")
    for path, content in files.items():
        if not path.exists():
            with writing(path) as partial:
                partial.write_bytes(content)


def next_steps(study: Path) -> str:
    name = shlex.quote(str(study))
    return f"  mixladder check {name}\n  mixladder run {name}"
