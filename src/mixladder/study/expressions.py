"""The columns behind the expressions and formulas of a study."""

from mixladder.study.document import Key, blaming
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of


def expression_columns(key: Key, text: str | None) -> tuple[str, ...]:
    with blaming(key):
        return () if text is None else columns_of(parse(text))
