"""One spelling for each column, where a study types its name in several letter cases."""

from collections.abc import Iterable
from typing import Any

from mixladder.study.columns import Use
from mixladder.study.document import Key
from mixladder.study.model_spec import PARTS
from mixladder.syntax.parser import renamed

_DECIDING = ("design", "models", "variables")  # in order: results spell a column as the first of these does
_EXPRESSIONS = ("formula", "keep", "expression", "offset", "hypotheses", *PARTS)
_TERMS = ("priors", "fixed", "terms")
_KEYED_BY_COLUMN = ("categorical", "labels", "missing", "at", "change_from", "links", *_TERMS)


def _as_name(text: str, kind: str | int, old: str, new: str) -> str:
    parts = text.split(":") if kind in _TERMS else [text]
    return ":".join(new if part == old else part for part in parts)


def _respelt(value: Any, kind: str | int, old: str, new: str) -> Any:
    """`kind` is the key that the value stands under."""
    if isinstance(value, list):
        return [_respelt(item, kind, old, new) for item in value]
    if isinstance(value, dict) and kind in _KEYED_BY_COLUMN:
        links = {key: _respelt(each, kind, old, new) for key, each in value.items() if kind == "links"}
        return {_as_name(key, kind, old, new): each for key, each in (value | links).items()}
    if isinstance(value, dict):
        return {key: _respelt(each, key, old, new) for key, each in value.items()}
    if isinstance(value, str) and kind in (*_EXPRESSIONS, "clusters"):
        return renamed(value, old, new)
    return _as_name(value, kind, old, new) if isinstance(value, str) and kind != "model" else value


def _patch(block: Any, key: Key, old: str, new: str) -> None:
    *outer, last = key
    for step in outer:
        block = block[step]
    if last in block:  # or else it was inherited from the design
        is_own_name = outer in (["models"], ["means"])
        block[last] = _respelt(block[last], "" if is_own_name else last, old, new)


def unify(stated: dict[str, Any], uses: Iterable[Use]) -> bool:
    """Respell the study in place, and say whether that changed it."""
    spellings: dict[str, str] = {}
    changed = False
    for use in sorted(uses, key=lambda use: (*_DECIDING, use.key[0]).index(use.key[0])):
        name = use.column if use.is_derived else spellings.setdefault(use.column, use.name)
        # A variable of that name would take the column's place.
        if name != use.name and (use.is_derived or stated["variables"].keys().isdisjoint([name, use.name])):
            _patch(stated, use.key, use.name, name)
            changed = True
    return changed
