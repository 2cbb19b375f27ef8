"""A data file's column names, and which of them a study means, without reading rows or importing pandas."""

from pathlib import Path

from mixladder.data.formats.readers import open_file
from mixladder.study.names import find_column as find_column


def read_header(path: Path | str) -> list[str]:
    return open_file(Path(path)).header
