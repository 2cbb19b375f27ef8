"""Hypotheses about parameters, such as `coa > 0` or `school[6] > school[29]`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from mixladder.errors import MixladderError
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Node, quote

# A group's effect: the grouping, then in square brackets its level and perhaps a term.
EFFECT = re.compile(r"(`[^`]+`|[\w.:]+)\[([^\]]+)\]")


@dataclass(frozen=True)
class Hypothesis:
    difference: Node  # the left side less the right
    above: bool  # whether it says that the difference is above zero


def require_direction(text: str) -> None:
    """All that can be checked before the parameters' names are known."""
    if "<" not in text and ">" not in text:
        raise MixladderError(f'"{text}" must say which side is larger, as in "coa > 0".')


def parse_hypothesis(text: str, names: Iterable[str]) -> Hypothesis:
    """Each group's effect, and each of `names` whatever symbols it holds, becomes one Name of the tree."""
    require_direction(text)
    spellings = "".join(f"|{re.escape(name)}" for name in sorted(names, key=len, reverse=True))
    pattern = rf"(?<![\w.`])(?:{EFFECT.pattern}{spellings})(?![\w.`])"
    try:
        tree = parse(re.sub(pattern, lambda found: quote(found[0]), text))
    except MixladderError:
        tree = None
    if not isinstance(tree, Call) or tree.function not in ("<", "<=", ">", ">="):
        raise MixladderError(f'Cannot read "{text}" as one comparison of parameters, such as "coa > 0".')
    return Hypothesis(Call("-", tree.arguments), tree.function.startswith(">"))
