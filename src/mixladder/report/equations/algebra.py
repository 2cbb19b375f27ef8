"""A model as sums of products: in one piece, and level by level.

Rows have the index i, and the groupings j, k and so on, the finest first. Nested groupings are a level each;
if any two are crossed, all share level 2. Substituting the levels into each other gives the composite.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mixladder.data.sample import Sample
from mixladder.fitting.estimates import Estimates
from mixladder.model.groupings import random_blocks
from mixladder.report.blocks import Symbol
from mixladder.report.nesting import Nesting
from mixladder.syntax.formula import Term
from mixladder.syntax.tree import Node, columns_of
from mixladder.wording.labels import term_label
from mixladder.wording.privacy import identifiers

MOST_LEVELS = 8  # labels with more are written as one term
_INDICES, _EFFECTS, _COEFFICIENTS = "jklmn", "uvwst", "πθλκω"


def _letter(letters: str, position: int) -> str:
    return letters[position % len(letters)] + "′" * (position // len(letters))


@dataclass(frozen=True)
class Factor:
    label: str
    level: int  # from 1, for rows
    index: str


@dataclass(frozen=True)
class Product:
    symbol: Symbol
    factors: tuple[Factor, ...]
    grouping: int | None = None  # for a random effect, its position in the fit's groupings


@dataclass(frozen=True)
class Sum:
    level: int
    left: Symbol | None  # None for the linear predictor
    products: tuple[Product, ...]


class Algebra:
    def __init__(self, fit: Estimates, sample: Sample, nesting: Nesting) -> None:
        self.fit, self.sample, self._nesting = fit, sample, nesting
        self._groupings = [grouping.columns for grouping in fit.groupings]
        self.nested = nesting.is_chain(self._groupings)
        self.indices = [_letter(_INDICES, at) for at in range(len(self._groupings))]
        self.row = "i" + "".join(self.indices)
        self.abridged = False  # whether some term stands for one coefficient a level
        columns = fit.encoding.columns(fit.parsed.fixed)
        fixed = self._terms([column for at, column in enumerate(columns) if at not in fit.dropped])
        self.fixed = [Product(Symbol("β", str(at)), factors) for at, factors in enumerate(fixed)]
        self.blocks = [block for at in range(len(self._groupings)) for block in self._random(at)]

    def level(self, grouping: int) -> int:
        return 2 + grouping * self.nested

    def _index(self, grouping: int) -> str:
        return "".join(self.indices[grouping:]) if self.nested else self.indices[grouping]

    def _factor(self, node: Node, part: int) -> Factor:
        name, columns = str(node), columns_of(node)
        levels = self.fit.encoding.levels.get(name)
        if levels and (len(levels) > MOST_LEVELS or identifiers(self.sample) & set(columns)):
            label, self.abridged = f"each {term_label(name, self.sample)}", True
        elif levels:
            label = term_label(name + levels[part], self.sample)
        else:
            label = term_label(name, self.sample) + f", part {part + 1}" * (
                self.fit.encoding.widths[name] > 1
            )
        at = self._nesting.level_of(columns, self._groupings)
        return Factor(label, 1, self.row) if at is None else Factor(label, self.level(at), self._index(at))

    def _terms(self, columns: list[tuple[Term, tuple[int, ...]]]) -> list[tuple[Factor, ...]]:
        """Each term's factors, the highest level first, so that a × b and b × a are one."""
        terms = (map(self._factor, *column, strict=False) for column in columns)
        return list(
            dict.fromkeys(tuple(sorted(term, key=lambda each: (-each.level, each.label))) for term in terms)
        )

    def _random(self, at: int) -> Iterator[list[Product]]:
        """A grouping's random effects, in blocks that are correlated."""
        first, letter = 0, _letter(_EFFECTS, at)
        for block in random_blocks(self.fit.parsed)[self.fit.groupings[at].name][1]:
            terms = self._terms(self.fit.encoding.columns(block))
            yield [
                Product(Symbol(letter, f"{number}{self._index(at)}"), factors, at)
                for number, factors in enumerate(terms, first)
            ]
            first += len(terms)

    @property
    def composite(self) -> Sum:
        return Sum(1, None, (*self.fixed, *(product for block in self.blocks for product in block)))

    def _place(self, share: tuple[tuple[Factor, ...], list[Product]]) -> tuple[bool, int]:
        """The intercept, and then the order of the random effects, so that π₁ goes with u₁."""
        own, products = share
        symbols = [each.symbol for block in self.blocks for each in block]
        places = (symbols.index(each.symbol) for each in products if each.grouping is not None)
        return bool(own), min(places, default=len(symbols))

    def by_level(self) -> list[Sum]:
        sums, waiting, named = [], [self.composite], Counter[int]()
        while waiting:
            whole = waiting.pop(0)
            kept, level = list[Product](), whole.level
            effects = [
                each
                for each in whole.products
                if each.grouping is not None and self.level(each.grouping) == level
            ]
            shares: dict[tuple[Factor, ...], list[Product]] = {}
            for product in (each for each in whole.products if each not in effects):
                own = tuple(factor for factor in product.factors if factor.level == level)
                rest = tuple(factor for factor in product.factors if factor.level != level)
                shares.setdefault(own, []).append(replace(product, factors=rest))
            for own, (first, *others) in sorted(shares.items(), key=self._place):
                symbol = first.symbol
                if others or first.factors or first.grouping is not None:
                    index = "".join(self.indices[level - 1 :])
                    symbol = Symbol(_letter(_COEFFICIENTS, level - 1), f"{named[level]}{index}")
                    named[level] += 1
                    waiting.append(Sum(level + 1, symbol, (first, *others)))
                kept.append(Product(symbol, own))
            sums.append(Sum(level, whole.left, (*kept, *effects)))
        return sums
