"""lme4's formula algebra: from a tree to fixed terms, random terms and offsets."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from mixladder.errors import MixladderError
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Literal, Name, Node, columns_of

MOST_TERMS = 500

type Term = tuple[Node, ...]
"""The variables of a main effect or an interaction."""


def term_label(term: Term) -> str:
    return ":".join(map(str, term))


@dataclass(frozen=True)
class Terms:
    """A sum of terms in R's order: main effects, then two-way interactions, and so on."""

    intercept: bool
    terms: tuple[Term, ...]

    @cached_property
    def variables(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def columns(self) -> tuple[str, ...]:
        return columns_of(*self.variables)


@dataclass(frozen=True)
class RandomTerm:
    """`(effects | group)`: effects that are correlated with each other and with no others."""

    effects: Terms
    group: Term


@dataclass(frozen=True)
class Formula:
    text: str
    response: Node
    fixed: Terms
    random: tuple[RandomTerm, ...]
    offsets: tuple[Node, ...]

    @cached_property
    def variables(self) -> tuple[Node, ...]:
        """Those of the fixed effects and the random slopes."""
        return self.fixed.variables + tuple(node for term in self.random for node in term.effects.variables)

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The columns behind the fixed effects, the random slopes and the offsets."""
        return columns_of(*self.variables, *self.offsets)

    @cached_property
    def fixed_columns(self) -> tuple[str, ...]:
        """The columns behind the fixed effects and the offsets."""
        return columns_of(*self.fixed.variables, *self.offsets)

    @cached_property
    def groups(self) -> tuple[str, ...]:
        """The columns that say which group a row belongs to."""
        return columns_of(*(variable for term in self.random for variable in term.group))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Every column that the formula names."""
        return tuple(dict.fromkeys([*columns_of(self.response), *self.predictors, *self.groups]))


def _distinct(terms: list[Term]) -> list[Term]:
    distinct = list({frozenset(term): term for term in terms}.values())
    if len(distinct) > MOST_TERMS:
        raise MixladderError(f"it expands to over {MOST_TERMS} terms, which is the limit.")
    return distinct


def _interactions(left: list[Term], right: list[Term]) -> list[Term]:
    return _distinct([tuple(dict.fromkeys(first + second)) for first in left for second in right])


def _is_bar(node: Node) -> bool:
    return isinstance(node, Call) and node.function in ("|", "||")


def _is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "offset" and len(node.arguments) == 1


def _without(terms: list[Term], removed: list[Term]) -> list[Term]:
    """R passes over a minus that removes nothing, and keeps an offset that it is told to remove."""
    for variable in (variable for term in removed for variable in term):
        if isinstance(variable, Call) and _is_offset(variable):
            raise MixladderError(
                f"{variable} cannot be subtracted. Leave it out, or put the minus inside its brackets."
            )
    gone = set(map(frozenset, removed))
    if removed and gone.isdisjoint(map(frozenset, terms)):
        raise MixladderError(
            f"the minus removes nothing, since {term_label(removed[0])} is not among the terms before it. "
            "Arithmetic goes inside I(), as in I(a - b)."
        )
    return [term for term in terms if frozenset(term) not in gone]


class _Expansion:
    """Expands one right-hand side, noting on the way the intercept and the order of the variables."""

    def __init__(self) -> None:
        self.intercept = True
        self.seen: dict[Node, int] = {}

    def expand(self, node: Node, adding: bool = True) -> list[Term]:
        match node:
            case Literal(value) if value in (0, 1):
                self.intercept = (value == 1) == adding
                return []
            case Literal():
                raise MixladderError(f"{node} is not a term. Arithmetic goes inside I(), as in I(2 * x).")
            case Name("."):
                raise MixladderError('"." does not stand for the other columns here. Name the predictors.')
            case Call("(" | "+", (inner,)):
                return self.expand(inner, adding)
            case Call("-", (inner,)):
                return self._combine("-", [], self.expand(inner, not adding))
            case Call("^", (base, Literal(float(order)))) if 1 <= order <= MOST_TERMS:
                terms = expanded = self.expand(base, adding)
                for _ in range(min(int(order), len(terms)) - 1):
                    expanded = _interactions(expanded, terms)
                return expanded
            case Call("^"):
                raise MixladderError(f"{node} is not a term. Write a power as I({node}).")
            case Call("+" | "-" | "*" | ":" | "/" | "%in%" as operator, (left, right)):
                first = self.expand(left, adding)
                return self._combine(operator, first, self.expand(right, adding != (operator == "-")))
        self.seen.setdefault(node, len(self.seen))
        return [(node,)]

    @staticmethod
    def _combine(operator: str, left: list[Term], right: list[Term]) -> list[Term]:
        if operator not in "+-" and not (left and right):
            raise MixladderError(f"{operator} needs a predictor on each side. Arithmetic goes inside I().")
        match operator:
            case "+":
                return _distinct(left + right)
            case "-":
                return _without(left, right)
            case "*":
                return _distinct(left + right + _interactions(left, right))
            case "/":
                return _distinct(left + _interactions([sum(left, ())], right))
        return _interactions(left, right)


def _terms(node: Node) -> Terms:
    expansion = _Expansion()
    terms = [tuple(sorted(term, key=expansion.seen.__getitem__)) for term in expansion.expand(node)]
    for term in terms:
        if len(term) > 1 and any(_is_bar(variable) or _is_offset(variable) for variable in term):
            raise MixladderError("a random term or an offset cannot be in an interaction. Join it with +.")
    return Terms(expansion.intercept, tuple(sorted(terms, key=len)))


def _random_terms(bar: Call) -> list[RandomTerm]:
    effects, groups = _terms(bar.arguments[0]), _terms(bar.arguments[1])
    if not groups.terms:
        raise MixladderError(f"({bar}) names no group after its bar.")
    if not effects.intercept and not effects.terms:
        raise MixladderError(f"({bar}) has no random effect before its bar.")
    if any(_is_bar(variable) or _is_offset(variable) for variable in effects.variables + groups.variables):
        raise MixladderError(f"each random term needs its own brackets, as in (1 | id); ({bar}) holds more.")
    blocks = [effects]
    if bar.function == "||":
        blocks = [Terms(True, ())] * effects.intercept + [Terms(False, (term,)) for term in effects.terms]
    # lme4 spells the inner grouping of a/b as b:a.
    nested = len(groups.terms) > 1
    return [RandomTerm(block, group[::-1] if nested else group) for group in groups.terms for block in blocks]


@lru_cache(maxsize=256)
def parse_formula(text: str) -> Formula:
    tree = parse(text)
    if not (isinstance(tree, Call) and tree.function == "~"):
        raise MixladderError(f'The formula "{text}" needs an outcome and a ~, as in y ~ x + (1 | id).')
    response, right = tree.arguments
    try:
        # lme4 reads y ~ x + 1 | g as y ~ (x + 1 | g), which is seldom what was meant.
        if isinstance(right, Call) and _is_bar(right) and right.arguments[0] != Literal(1.0):
            raise MixladderError("a random term needs brackets, as in y ~ x + (1 | id).")
        if not columns_of(response):
            raise MixladderError("the left of the ~ must name the outcome.")
        everything = _terms(right)
        calls = [term[0] for term in everything.terms if isinstance(term[0], Call)]
        random = [term for call in calls if _is_bar(call) for term in _random_terms(call)]
        fixed = [term for term in everything.terms if not (_is_bar(term[0]) or _is_offset(term[0]))]
        if any(response in term for term in fixed):
            raise MixladderError(f"the outcome {response} is also among the predictors.")
    except MixladderError as error:
        raise MixladderError(f'In the formula "{text}", {error}') from None
    offsets = tuple(call.arguments[0] for call in calls if _is_offset(call))
    return Formula(text, response, Terms(everything.intercept, tuple(fixed)), tuple(random), offsets)
