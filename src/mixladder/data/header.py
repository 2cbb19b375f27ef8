"""A data file's column names, without reading its rows or importing pandas."""

from pathlib import Path

from mixladder.data.readers import reading


def read_header(path: Path | str) -> list[str]:
    with reading(Path(path)) as reader:
        return reader.header(Path(path))
