"""Exact derivatives of a density that is written as ordinary NumPy arithmetic.

Called with `Expression`s in place of arrays, a function returns the graph of its operations. Equal parts of graphs
are one object, so a `Program` for a density and its derivatives computes each once. PyTensor and SymPy can do the
same, but either takes longer to import than most fits take to run.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

type Term = Any  # an Expression, an array or a number

OPERATIONS: dict[str, Operation] = {}


@dataclass(frozen=True, eq=False)
class Operation:
    """An elementwise function. A ufunc of the same name stands for it."""

    name: str
    function: Callable[..., Any]
    slopes: Callable[..., Sequence[Term]] | None = (
        None  # by each argument, given the result and the arguments
    )

    def __post_init__(self) -> None:
        OPERATIONS[self.name] = self

    def __call__(self, *arguments: Term) -> Term:
        if not any(isinstance(each, Expression) for each in arguments):
            return self.function(*arguments)
        return _simplified(
            self, *(each if isinstance(each, Expression) else float(each) for each in arguments)
        )


@dataclass(frozen=True, eq=False)
class Expression(NDArrayOperatorsMixin):
    operation: Operation | None  # None for a variable
    arguments: tuple[Term, ...]
    variables: frozenset[str]

    __hash__ = object.__hash__  # == makes an expression, so look for one in a set and never in a list

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *arguments: Term, **options: object) -> Term:
        if ufunc.__name__ not in OPERATIONS:
            raise TypeError(
                f"A density cannot use {ufunc.__name__}, but only {', '.join(sorted(OPERATIONS))}."
            )
        return OPERATIONS[ufunc.__name__](*arguments)

    def __bool__(self) -> bool:
        raise TypeError("A density cannot branch on its arguments. Use mixladder.families.functions.where.")


@cache
def variable(name: str) -> Expression:
    return Expression(None, (), frozenset([name]))


def _variables(term: Term) -> frozenset[str]:
    return term.variables if isinstance(term, Expression) else frozenset()


def _is(term: Term, number: float) -> bool:
    return not isinstance(term, Expression) and term == number


def _made_by(term: Term, operation: Operation) -> bool:
    return isinstance(term, Expression) and term.operation is operation


@cache
def _simplified(operation: Operation, *arguments: Term) -> Term:
    """Zeros and ones drop out, and signs move outwards, where they cancel or become subtractions."""
    a, b = arguments[0], arguments[-1]
    match operation.name:
        case "multiply" | "divide" if _is(a, 0) or (_is(b, 0) and operation is multiply):
            return 0.0
        case "multiply" | "divide" if _is(b, 1) or _is(b, -1):
            return a if b > 0 else -a
        case "multiply" if not isinstance(a, Expression):
            return b * a
        case "multiply" | "divide" | "add" | "subtract" if _made_by(a, negative):
            return -{add: subtract, subtract: add}.get(operation, operation)(a.arguments[0], b)
        case "multiply" | "divide" if _made_by(b, negative):
            return -operation(a, b.arguments[0])
        case "add" | "subtract" if _is(a, 0) or _is(b, 0):
            return a if _is(b, 0) else b if operation is add else -b
        case "add" | "subtract" if _made_by(b, negative):
            return (subtract if operation is add else add)(a, b.arguments[0])
        case "negative" if _made_by(a, negative):
            return a.arguments[0]
        case "where" if not isinstance(a, Expression):
            return arguments[1] if a else b
        case "where" if _is(arguments[1], 0) and _is(b, 0):
            return 0.0
    return Expression(operation, arguments, frozenset().union(*map(_variables, arguments)))


add = Operation("add", np.add, lambda _, a, b: (1, 1))
subtract = Operation("subtract", np.subtract, lambda _, a, b: (1, -1))
negative = Operation("negative", np.negative, lambda _, a: (-1,))
multiply = Operation("multiply", np.multiply, lambda _, a, b: (b, a))
divide = Operation("divide", np.divide, lambda ratio, a, b: (1 / b, -ratio / b))
where = Operation("where", np.where)


@cache
def derivative(term: Term, name: str) -> Term:
    if name not in _variables(term):
        return 0.0
    if term.operation is None:
        return 1.0
    inner = [derivative(argument, name) for argument in term.arguments]
    if term.operation is where:  # Not a sum of products, through which the other branch's NaN would leak.
        return where(term.arguments[0], *inner[1:])
    if term.operation is divide:
        return (inner[0] - term * inner[1]) / term.arguments[1]
    if term.operation.slopes is None:
        return 0.0
    return sum(a * b for a, b in zip(term.operation.slopes(term, *term.arguments), inner, strict=True))


def split(term: Term, names: Iterable[str]) -> tuple[Term, Term]:
    """Two terms whose sum is this one: what depends on the named variables, and what does not."""
    names = frozenset(names)
    if not names & _variables(term):
        return 0.0, term
    operation, arguments = term.operation, term.arguments
    if operation in (add, subtract, negative):
        halves = zip(*(split(argument, names) for argument in arguments), strict=True)
    elif operation is where and not names & _variables(arguments[0]):
        halves = zip((arguments[0],) * 2, split(arguments[1], names), split(arguments[2], names), strict=True)
    else:
        return term, 0.0
    moving, still = (operation(*half) for half in halves)
    return moving, still


class Program:
    """The operations that compute some terms, in order. Each writes to a register that is free by then."""

    def __init__(self, terms: Iterable[Term]) -> None:
        terms = list(terms)
        order: dict[Term, int] = {}

        def visit(term: Term) -> None:
            if term not in order:
                for argument in term.arguments if isinstance(term, Expression) else ():
                    visit(argument)
                order[term] = len(order)

        for term in terms:
            visit(term)
        computed: list[Term] = [term for term in order if isinstance(term, Expression) and term.operation]
        last_use = {argument: term for term in computed for argument in term.arguments}
        given, kept = order.keys() - set(computed), set(terms)
        places = {term: place for place, term in enumerate(sorted(given, key=order.__getitem__))}
        self.numbers = [None if isinstance(term, Expression) else term for term in places]
        self.inputs = {min(term.variables): at for term, at in places.items() if isinstance(term, Expression)}
        self.steps: list[tuple[Operation, int, list[int]]] = []
        free: list[int] = []
        for term in computed:
            spent = (each for each in dict.fromkeys(term.arguments) if last_use[each] is term)
            free += [places[each] for each in spent if isinstance(each, Expression) and each not in kept]
            if not free:
                free.append(len(self.numbers))
                self.numbers.append(None)
            places[term] = free.pop()
            self.steps.append((term.operation, places[term], [places[each] for each in term.arguments]))
        self.outputs = [places[term] for term in terms]

    def __call__(
        self, inputs: Mapping[str, Any], library: Callable[[str], Callable[..., Any]] | None = None
    ) -> list[Any]:
        """Each term, in the shape that its own inputs broadcast to. `library` finds other functions than NumPy's."""
        registers: list[Any] = self.numbers.copy()
        for name, place in self.inputs.items():
            registers[place] = inputs[name]
        for operation, place, sources in self.steps:
            function = library(operation.name) if library else operation.function
            registers[place] = function(*[registers[source] for source in sources])
        return [registers[place] for place in self.outputs]
