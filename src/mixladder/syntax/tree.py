"""The tree that formulas and expressions share. As in R, an operator is a call."""

import math
import re
from dataclasses import dataclass

_PLAIN_NAME = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_TIGHT_OPERATORS = {"^", ":", "/", "%%", "%/%"}
CONSTANTS = {"TRUE": True, "FALSE": False, "NA": float("nan"), "Inf": float("inf")}


@dataclass(frozen=True)
class Name:
    name: str

    def __str__(self) -> str:
        return quote(self.name)


@dataclass(frozen=True)
class Literal:
    value: float | str | bool

    def __str__(self) -> str:
        if isinstance(self.value, str):
            return '"' + self.value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        if isinstance(self.value, bool):
            return str(self.value).upper()
        return {"nan": "NA", "inf": "Inf", repr(math.pi): "pi"}.get(
            repr(self.value), repr(self.value).removesuffix(".0")
        )


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Node, ...]
    keywords: tuple[tuple[str, Node], ...] = ()

    def __str__(self) -> str:
        """The call as R prints it, which is how lme4 spells a term."""
        parts = [str(argument) for argument in self.arguments]
        if self.function == "(":
            return f"({parts[0]})"
        if _PLAIN_NAME.fullmatch(self.function):
            parts += [f"{key} = {value}" for key, value in self.keywords]
            return f"{self.function}({', '.join(parts)})"
        if len(parts) == 1:
            return self.function + parts[0]
        return (self.function if self.function in _TIGHT_OPERATORS else f" {self.function} ").join(parts)


type Node = Name | Literal | Call


def quote(column: str) -> str:
    """A column's name as a formula must spell it: between backticks unless it is a plain name."""
    if _PLAIN_NAME.fullmatch(column) and column not in CONSTANTS and column != ".":
        return column
    return "`" + column.replace("\\", "\\\\").replace("`", "\\`") + "`"


def columns_of(*nodes: Node) -> tuple[str, ...]:
    """The columns that the trees name, each once, in order of appearance."""
    names: list[str] = []
    for node in nodes:
        if isinstance(node, Name):
            names.append(node.name)
        elif isinstance(node, Call):
            names += columns_of(*node.arguments, *(value for _, value in node.keywords))
    return tuple(dict.fromkeys(names))
