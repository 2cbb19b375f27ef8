"""Phrases that messages about the data share."""

import json
import re
from collections.abc import Iterable, Sequence

from mixladder.errors import listing

INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"  # marks that come along with pasted text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(values: Iterable[object]) -> str:
    return listing(f'"{value}"' for value in values)


def in_rows(numbers: Sequence[int]) -> str:
    return f"in row{'' if len(numbers) == 1 else 's'} {listing(numbers)}"


def as_typed(text: str) -> str:
    """A name or a label as a study file must spell it."""
    is_plain = re.fullmatch(r"\w([\w. -]*\w)?", text) and text != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())


def recode_entry(name: str, pairs: Iterable[tuple[str, str]]) -> str:
    """The entry of `variables` that recodes a column in place, from old labels to values that are already typed."""
    to = ", ".join(f"{as_typed(old)}: {new}" for old, new in pairs)
    return f"{as_typed(name)}: {{recode: {as_typed(name)}, to: {{{to}}}}}"


def blank(column: str, row: int) -> str:
    """What stands for an identifier in a line of the study file, for the user to fill in."""
    return f"<{column} in row {row}>"
