"""A study file as lists, mappings and text, with the line of every key.

YAML's own guesses would turn the labels `no` and `010` into False and 8. Here every value stays the text
that was typed, until the schema says what it should be.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from mixladder.errors import MixladderError
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of

MOST_CHARACTERS = 1_000_000
MOST_VALUES = 100_000
MOST_DEPTH = 20
_NOTHING = ("", "~", "null")

type Key = tuple[str | int, ...]
"""The way to a value, such as ("design", "focal", 0)."""


class StudyError(MixladderError):
    """A fault at one key. The loader adds the name of the file and the line."""

    def __init__(self, key: Key, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.key, self.line = key, line


def spell(key: Key) -> str:
    return ".".join(part for part in key if isinstance(part, str)) or "the study"


@contextmanager
def blaming(key: Key) -> Iterator[None]:
    """Put any complaint from the block down to this key."""
    try:
        yield
    except MixladderError as error:
        raise StudyError(key, f"{spell(key)}: {error}") from None


def expression_columns(key: Key, text: str | None) -> tuple[str, ...]:
    with blaming(key):
        return () if text is None else columns_of(parse(text))


def _syntax_error(text: str, error: yaml.MarkedYAMLError) -> StudyError:
    assert error.problem_mark is not None
    line = error.problem_mark.line
    if text[error.problem_mark.index :].startswith("\t"):
        return StudyError((), "there is a tab here, which YAML does not allow. Use spaces.", line + 1)
    if "\u00a0" in text[: error.problem_mark.index + 1].rpartition("\n")[2] + "".join(
        text.split("\n")[line - 1 : line]
    ):
        message = "there is a no-break space here or just above, as pasted text often has. Type it again."
        return StudyError((), message, line + 1)
    start = error.context_mark.line if error.context_mark else line
    if re.match(r"\s*(\w+:|-)[^\s\d-]", text.split("\n")[start]):
        return StudyError((), 'a space must follow the ":" of a key, and the "-" of an entry.', start + 1)
    if "escape" in str(error.problem):
        return StudyError(
            (), "between double quotes, \\ has a meaning of its own. Write / in a path.", line + 1
        )
    since = f" in what starts on line {start + 1}" if start != line else ""
    return StudyError(
        (),
        f"this is not valid YAML ({error.problem}{since}). Check the indentation and the brackets, "
        "and put quotes round a value that holds a colon or starts with a symbol.",
        line + 1,
    )


def _is_cut_call(value: str, text: str, end: int) -> bool:
    """As `normal(0` is in `{fixed: normal(0, 2)}`."""
    is_open = value.count("(") > value.count(")") and bool(re.search(r"\w\(", value))
    return is_open and text.startswith(",", end)


class Document:
    def __init__(self, text: str) -> None:
        self._text = text
        self.lines: dict[Key, int] = {}
        if len(text) > MOST_CHARACTERS:
            raise StudyError((), f"it has over {MOST_CHARACTERS:,} characters, which is the limit.")
        try:
            root = yaml.compose(text, Loader=yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            raise _syntax_error(text, error) from None
        except yaml.YAMLError, RecursionError:
            raise StudyError((), "this is not a YAML file. Save the study as plain text.") from None
        self.content = None if root is None else self._value(root, ())

    def _value(self, node: yaml.Node, key: Key) -> Any:
        line = self.lines.setdefault(key, node.start_mark.line + 1)
        # An alias can refer to itself, or double the document at every step.
        if len(self.lines) > MOST_VALUES or len(key) > MOST_DEPTH:
            limits = f"{MOST_VALUES:,} values and {MOST_DEPTH} levels"
            raise StudyError((), f"the study is past its limits of {limits}.", line)
        # YAML takes "!" for a tag, and would read the condition "! x" as "x".
        if self._text.startswith("!", node.start_mark.index):
            raise StudyError(key, f'{spell(key)} starts with "!", so it needs quotes round it.', line)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*key, place)) for place, item in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        if node.style is None and _is_cut_call(node.value, self._text, node.end_mark.index):
            message = f"{spell(key)} holds a comma, which ends a value between braces or square brackets"
            raise StudyError(key, f"{message}. Put quotes round it.", line)
        listed = bool(key) and isinstance(key[-1], int)
        return None if node.style is None and node.value in _NOTHING and not listed else node.value

    def _mapping(self, node: yaml.MappingNode, key: Key) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for name, value in node.value:
            line = name.start_mark.line + 1
            if not isinstance(name, yaml.ScalarNode):
                raise StudyError(key, f"a key of {spell(key)} is in brackets. Put quotes round it.", line)
            inner = (*key, name.value)
            if name.value in mapping:
                message = (
                    f"{spell(inner)} was already given on line {self.lines[inner]}. Keep one of the two."
                )
                raise StudyError(inner, message, line)
            self.lines[inner] = line
            mapping[name.value] = self._value(value, inner)
        return mapping
