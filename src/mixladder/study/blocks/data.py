"""The `data` block."""

import re
from pathlib import Path
from typing import Any

from mixladder.study.blocks import simulate
from mixladder.study.columns import Columns
from mixladder.study.document import Key, StudyError, blaming, expression_columns, spell
from mixladder.study.spec import Join, Reading, Source, Study, Wide

_SEVERAL_CODES = re.compile(r"-?\d+((, +|,(?=-)| *(;|\.\.|thru|to) *| +(?=-))-?\d+)+")


def _located(path: str, folder: Path) -> str:
    return str((folder / Path(path).expanduser()).resolve())


def _codes(typed: list[str]) -> tuple[str, ...]:
    codes = [re.sub(r"^[−–](?=\d)", "-", code) for code in typed]
    for code in filter(_SEVERAL_CODES.fullmatch, codes):
        message = f'data.missing has "{code}" as one code. List each code, in brackets, as in [-99, -98].'
        raise StudyError(("data", "missing"), message)
    return tuple(dict.fromkeys([*codes, *typed]))


def _missing(
    stated: list[str] | dict[str, list[str]] | None,
) -> tuple[str, ...] | dict[str, tuple[str, ...]] | None:
    if isinstance(stated, dict):
        return {column: _codes(codes) for column, codes in stated.items()}
    return None if stated is None else _codes(stated)


def _catalogue(entry: dict[str, Any], folder: Path) -> str | None:
    """SAS keeps value labels in a file of their own, by custom beside the data."""
    if "catalogue" in entry:
        return _located(entry["catalogue"], folder)
    data = Path(_located(entry.get("path", ""), folder))
    if data.suffix.lower() != ".sas7bdat":
        return None
    beside = data.with_suffix(".sas7bcat"), data.with_name("formats.sas7bcat")
    return next((str(path) for path in beside if path.is_file()), None)


def _reading(key: Key, entry: dict[str, Any], folder: Path) -> Reading:
    stated = {name: entry[name] for name in Reading.__struct_fields__ if name in entry}
    stated["catalogue"] = _catalogue(entry, folder)
    if stated.get("separator") == "tab":
        stated["separator"] = "\t"
    try:
        b"text".decode(stated.get("encoding", "utf-8"), "ignore")
    except LookupError, UnicodeError:
        message = f'{spell(key)}.encoding is "{stated["encoding"]}", which is not an encoding, as cp1252 is.'
        raise StudyError((*key, "encoding"), message) from None
    return Reading(**stated)


def _wide(entry: dict[str, Any]) -> Wide:
    if not entry["stubs"] and not entry["columns"]:
        raise StudyError(
            ("data", "wide"), 'data.wide needs "stubs" or "columns": what was measured repeatedly.'
        )
    return Wide(entry["time"], tuple(entry["stubs"]), entry["columns"], entry.get("subject"))


def build(stated: dict[str, Any], folder: Path) -> Source:
    data = stated["data"]
    if "simulate" in data:
        for key in ("path", "url", "sha256", "missing", "join", "wide", *Reading.__struct_fields__):
            if data.get(key):
                raise StudyError(("data", key), f"data.{key} is for files, and these data are simulated.")
    if "url" in data and "sha256" not in data:
        raise StudyError(("data", "url"), 'data.url needs "sha256" beside it, to check what is fetched.')
    categorical = data["categorical"]
    return Source(
        path=_located(data["path"], folder) if "path" in data else None,
        url=data.get("url"),
        sha256=data["sha256"].lower() if "sha256" in data else None,
        missing=_missing(data.get("missing")),
        categorical={
            name: tuple(categorical[name]) if isinstance(categorical, dict) else () for name in categorical
        },
        keep=data.get("keep"),
        join=tuple(
            Join(
                _located(join["path"], folder),
                tuple(join["by"]),
                _reading(("data", "join", place), join, folder),
            )
            for place, join in enumerate(data["join"])
        ),
        simulate=simulate.build(data["simulate"]) if "simulate" in data else None,
        reading=_reading(("data",), data, folder),
        wide=_wide(data["wide"]) if "wide" in data else None,
        numeric=tuple(data["numeric"]),
        fill=tuple(data["fill"]),
        labels=data["labels"],
    )


def check(study: Study, columns: Columns) -> None:
    data = study.data
    if frame := columns.files.frame:
        columns.take(frame)
    elif data.simulate:
        simulate.check(data.simulate, columns)
    elif not (data.path or data.url):
        raise StudyError(("data",), 'data needs a "path", or a "url" with its "sha256", or "simulate".')
    elif data.path and (not data.url or Path(data.path).exists()):
        columns.read(("data", "path"), data.path, data.reading)
    if data.wide and columns.file:
        with blaming(("data", "wide")):
            columns.files.check_wide(data.wide, columns.header, columns.file)
        columns.add_header(data.wide.made)
    for place, join in enumerate(data.join):
        joined = Columns(columns.files)
        joined.read(("data", "join", place, "path"), join.path, join.reading)
        for side in (columns, joined):
            side.require(("data", "join", place, "by"), join.by)
        columns.add_header(joined.header)
    columns.require(("data", "numeric"), data.numeric)
    columns.require(("data", "fill"), data.fill)
    for name in (variable.name for variable in study.variables):
        if name in data.labels and columns.file and name not in columns.names:
            raise StudyError(
                ("data", "labels"), f'"{name}" is a variable: write its label under variables.{name}.'
            )
    columns.require(("data", "labels"), data.labels)
    if data.fill and not study.design.subject:
        raise StudyError(
            ("data", "fill"), 'data.fill needs a "subject" under design: whose rows share a value.'
        )
    if both := [name for name in data.numeric if name in data.categorical]:
        message = f'"{both[0]}" is in both data.numeric and data.categorical. Keep it in one.'
        raise StudyError(("data", "numeric"), message)
    if isinstance(data.missing, dict):
        columns.require(("data", "missing"), data.missing)
    # These two may name derived variables, which come later in the file.
    derived = {variable.name for variable in study.variables}
    kept = expression_columns(("data", "keep"), data.keep)
    for key, names in (("categorical", data.categorical), ("keep", kept)):
        columns.require(("data", key), (name for name in names if name not in derived))
