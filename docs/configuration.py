"""Write configuration.md from the study file's schema: uv run python docs/configuration.py"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mixladder.study.schema import study_schema

type Schema = dict[str, Any]

PAGE = Path(__file__).with_suffix(".md")
_INTRODUCTION = """\
# Every key of a study file

[`config/README.md`](../config/README.md) shows how a study file is written. This page is generated from the
[schema](../workflow/schemas) by `uv run python docs/configuration.py`. `NAME` stands for a name of your own, and
`[]` for each entry of a list.
"""
_KINDS = {
    "array": "list",
    "boolean": "`true`, `false`",
    "integer": "whole number",
    "number": "number",
    "object": "mapping",
    "string": "text",
}


def keys(schema: Schema, prefix: str = "") -> Iterator[tuple[str, Schema]]:
    """Each key below this part of the schema, with its path."""
    for name, part in schema.get("properties", {}).items():
        if isinstance(part, dict):
            path = f"{prefix}.{name}".lstrip(".")
            yield path, part | {"x-required": name in schema.get("required", ())}
            yield from keys(part, path)
    for inner, step in ("items", "[]"), ("additionalProperties", ".NAME"):
        if isinstance(schema.get(inner), dict):
            yield from keys(schema[inner], prefix + step)


def _row(path: str, part: Schema) -> str:
    kind = part.get("type", "")
    value = ", ".join(f"`{choice}`" for choice in part.get("enum", ()))
    value = value or _KINDS.get(kind[0] if isinstance(kind, list) else kind, "")
    default = "required" if part["x-required"] else ""
    if part.get("default") not in (None, [], {}):
        default = "`" + json.dumps(part["default"]).replace('"', "") + "`"
    meaning = part["description"].replace("|", "\\|").replace("<", "\\<")
    return f"| `{path}` | {value} | {default} | {meaning} |"


def page() -> str:
    sections: dict[str, list[str]] = {}
    everything = list(keys(study_schema()))
    for path, part in everything:
        block = path.split(".")[0].removesuffix("[]")
        inside = any(other.startswith((f"{block}.", f"{block}[]")) for other, _ in everything)
        sections.setdefault(f"`{block}`" if inside else "Top-level keys", []).append(_row(path, part))
    header = "| Key | Value | Default | Meaning |\n|---|---|---|---|"
    tables = (f"\n## {title}\n\n{header}\n" + "\n".join(rows) + "\n" for title, rows in sections.items())
    return _INTRODUCTION + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
