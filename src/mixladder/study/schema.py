"""Holding a study to its schema: each value in its proper type, the defaults, and the complaints."""

import math
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from mixladder.errors import did_you_mean, listing
from mixladder.shipped import shipped
from mixladder.study.document import Key, StudyError, spell
from mixladder.study.model_spec import choices

type Schema = dict[str, Any]

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": 'a set of "key: value" entries',
    "string": "a single value",
}
_LIMITS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "above {}",
    "exclusiveMaximum": "below {}",
    "minItems": "a list of at least {}",
    "maxItems": "a list of at most {}",
    "maxProperties": "at most {} entries long",
    "minProperties": "at least {} entry long",
    "minLength": "filled in",
    "uniqueItems": "a list without repeats",
}


@cache
def _file(name: str) -> Schema:
    return yaml.load(shipped(f"workflow/schemas/{name}").read_bytes(), Loader=yaml.CSafeLoader)


def _inlined(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    own = {key: _inlined(value) for key, value in part.items() if key not in ("$ref", "$schema")}
    if "x-choices" in part:
        own["enum"] = list(choices()[part["x-choices"]])
    if "$ref" not in part:
        return own
    name, _, pointer = part["$ref"].partition("#")
    target = _file(name)
    for step in pointer.split("/")[1:]:
        target = target[step]
    return _inlined(target) | own


@cache
def _schema_with(families: tuple[str, ...]) -> Schema:
    return _inlined(_file("study.schema.yaml"))


def study_schema() -> Schema:
    """The whole schema, with every reference replaced by what it refers to."""
    return _schema_with(choices()["family"])


def _types(schema: Schema) -> list[str]:
    return [schema["type"]] if isinstance(schema["type"], str) else schema["type"]


def _single(value: Any, schema: Schema) -> Any:
    """The value in the schema's first type, or as it was if it cannot be, for validation to refuse."""
    text = str(value).upper() if isinstance(value, bool) else str(value)
    with suppress(ValueError):
        match _types(schema)[0]:
            case "string":
                return {choice.casefold(): choice for choice in schema.get("enum", ())}.get(
                    text.casefold(), text
                )
            case "boolean":
                return _TRUTHS.get(text.casefold(), text)
            case "integer":
                return int(text)
            case "number" if math.isfinite(float(text)):
                return float(text)
    return text


def _entries(given: dict[Any, Any], schema: Schema) -> dict[str, Any]:
    known = schema.get("properties", {})
    defaults = {key: deepcopy(part["default"]) for key, part in known.items() if "default" in part}
    stated = {str(key): value for key, value in given.items() if value is not None or key not in known}
    others = schema.get("additionalProperties")
    return {key: _converted(value, known.get(key, others)) for key, value in (defaults | stated).items()}


def _converted(value: Any, schema: Schema | None) -> Any:
    if not schema:
        return value
    first = _types(schema)[0]
    if value is None:
        value = {"array": [], "object": {}}.get(first, "")
    if isinstance(value, dict) and (first != "array" or "additionalProperties" in schema):
        return _entries(value, schema)
    if isinstance(value, list | tuple):
        return [_converted(item, schema.get("items")) for item in value]
    if first == "array":
        return _converted([value], schema)
    if "x-shorthand" in schema:
        return _entries({schema["x-shorthand"]: value}, schema)
    return _single(value, schema)


def _unknown_key(key: Key, given: dict[str, Any], schema: Schema) -> StudyError:
    known = schema["properties"]
    name = next(name for name in given if name not in known)
    blocks = study_schema()["properties"]
    homes = [f"under {block}" for block, part in blocks.items() if name in part.get("properties", ())]
    homes += ["at the top level, with no indentation"] * (name in blocks)
    advice = f" It belongs {homes[0]}." if homes else did_you_mean(name, known)
    advice = advice or f" The keys are {listing(known, most=len(known))}."
    return StudyError((*key, name), f'"{name}" is not a key of {spell(key)}.{advice}')


def _complaint(error: ValidationError) -> StudyError:
    key, value = tuple(error.absolute_path), error.instance
    schema: Any = error.schema
    advice = ""
    match error.validator:
        case "additionalProperties":
            return _unknown_key(key, value, schema)
        case "required":
            name = next(name for name in schema["required"] if name not in value)
            meaning = schema["properties"][name]["description"]
            return StudyError(key, f'{spell(key)} needs the key "{name}": {meaning[0].lower()}{meaning[1:]}')
        case "type":
            wanted = _TYPES[_types(schema)[0]]
        case "enum":
            allowed = schema["enum"]
            wanted = " or ".join(each if each[0].isalnum() else f'"{each}"' for each in allowed)
            advice = did_you_mean(str(value), (each for each in allowed if each[0] == str(value)[:1]))
        case "pattern":
            wanted = schema["x-form"]
        case limit if limit in _LIMITS:
            wanted = _LIMITS[str(limit)].format(error.validator_value)
        case _:
            return StudyError(key, f"{spell(key)}: {error.message}.")
    found = f'"{value}"'
    if isinstance(value, list | dict):
        found = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else "a set of entries"
    verb = "names" if "propertyNames" in error.schema_path else "is"
    return StudyError(key, f"{spell(key)} {verb} {found}, but it must be {wanted}.{advice}")


def conform(given: Any) -> dict[str, Any]:
    """The study with every value in its type and every default filled in. It raises the first fault."""
    study = _converted(given, study_schema())
    errors = list(Draft202012Validator(study_schema()).iter_errors(study))
    if errors:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        raise _complaint(min(errors, key=lambda error: error.validator != "additionalProperties"))
    return study
