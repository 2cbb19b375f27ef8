"""The `data` block."""

from pathlib import Path
from typing import Any

from mixladder.study.blocks import simulate
from mixladder.study.columns import Columns
from mixladder.study.document import StudyError
from mixladder.study.expressions import expression_columns
from mixladder.study.spec import Join, Source, Study


def _located(path: str, folder: Path) -> str:
    return str((folder / Path(path).expanduser()).resolve())


def _by_column(lists: dict[str, list[str]]) -> dict[str, tuple[str, ...]]:
    return {column: tuple(values) for column, values in lists.items()}


def build(stated: dict[str, Any], folder: Path) -> Source:
    data = stated["data"]
    if "simulate" in data:
        for key in ("path", "url", "sha256", "missing", "join"):
            if data.get(key):
                raise StudyError(("data", key), f"data.{key} is for files, and these data are simulated.")
    elif "path" not in data and "url" not in data:
        raise StudyError(("data",), 'data needs a "path", or a "url" with its "sha256", or "simulate".')
    if "url" in data and "sha256" not in data:
        raise StudyError(("data", "url"), 'data.url needs "sha256" beside it, to check what is fetched.')
    missing, categorical = data.get("missing"), data["categorical"]
    if missing is not None:
        missing = tuple(missing) if isinstance(missing, list) else _by_column(missing)
    return Source(
        path=_located(data["path"], folder) if "path" in data else None,
        url=data.get("url"),
        sha256=data["sha256"].lower() if "sha256" in data else None,
        missing=missing,
        categorical=dict.fromkeys(categorical, ())
        if isinstance(categorical, list)
        else _by_column(categorical),
        keep=data.get("keep"),
        join=tuple(Join(_located(join["path"], folder), tuple(join["by"])) for join in data["join"]),
        simulate=simulate.build(data["simulate"]) if "simulate" in data else None,
    )


def check(study: Study, columns: Columns) -> None:
    data = study.data
    if data.simulate:
        simulate.check(data.simulate, columns)
    if data.path and (not data.url or Path(data.path).exists()):
        columns.read(("data", "path"), data.path)
    for place, join in enumerate(data.join):
        joined = Columns()
        joined.read(("data", "join", place, "path"), join.path)
        for side in (columns, joined):
            side.require(("data", "join", place, "by"), join.by)
        columns.add(joined.names)
    if isinstance(data.missing, dict):
        columns.require(("data", "missing"), data.missing)
    # These two may name derived variables, which come later in the file.
    derived = {variable.name for variable in study.variables}
    kept = expression_columns(("data", "keep"), data.keep)
    for key, names in (("categorical", data.categorical), ("keep", kept)):
        columns.require(("data", key), (name for name in names if name not in derived))
