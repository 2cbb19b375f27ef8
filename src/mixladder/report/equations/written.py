"""Each model as equations, level by level and in one piece."""

from collections.abc import Iterable, Iterator, Sequence

from mixladder.errors import listing
from mixladder.report.blocks import Block, Equation, Equations, Paragraph, Symbol
from mixladder.report.equations.algebra import Algebra, Product, Sum
from mixladder.wording.labels import grouping_label
from mixladder.wording.models import kind_of_model, outcome_words, residuals_in_words

type Parts = tuple[str | Symbol, ...]


def _joined(pieces: Iterable[Parts], between: str) -> Parts:
    return tuple(part for piece in pieces for part in (between, *piece))[1:]


def _variable(label: str, index: str) -> Symbol:
    return Symbol(label if label.isidentifier() else f"({label})", index)


def _product(product: Product) -> Parts:
    factors = ((_variable(factor.label, factor.index),) for factor in product.factors)
    return _joined([(product.symbol,), *factors], " × ")


def _outcome(model: Algebra) -> Symbol:
    return _variable(outcome_words(model.fit, model.sample), model.row)


def _predicted(model: Algebra) -> Parts:
    """The left side of the first level."""
    family = model.fit.family_object
    if family.exact:
        return (_outcome(model),)
    if family.ordered:
        return (Symbol("η", model.row),)
    return f"{family.link.name} " * bool(family.scale_words), Symbol("μ", model.row)


def _equation(total: Sum, model: Algebra) -> Parts:
    terms = [_product(product) for product in total.products]
    if total.left is None:
        terms += [(_variable(str(offset), model.row),) for offset in model.fit.parsed.offsets]
        terms += [(Symbol("ε", model.row),)] * model.fit.family_object.exact
    return *((total.left,) if total.left else _predicted(model)), " = ", *_joined(terms or [("0",)], " + ")


def _distributions(model: Algebra) -> Iterator[Parts]:
    fit, family = model.fit, model.fit.family_object
    if family.ordered:
        yield (
            f"{family.link.name} P(",
            _outcome(model),
            " ≤ c) = ",
            Symbol("τ", "c"),
            " − ",
            Symbol("η", model.row),
        )
    elif not family.exact:
        centre = "probability" if family.has_trials else "mean"
        yield _outcome(model), f" ~ {family.title} with {centre} ", Symbol("μ", model.row)
    elif features := residuals_in_words(fit, model.sample):
        yield Symbol("ε", model.row), f" ~ normal with mean 0; the model has {listing(features)}"
    else:
        yield Symbol("ε", model.row), " ~ normal with mean 0 and variance σ²"
    for block in model.blocks:
        spread = (
            "means 0, and their own variances and covariances" if block[1:] else "mean 0 and its own variance"
        )
        yield *_joined(((each.symbol,) for each in block), ", "), f" ~ normal with {spread}"


def _labelled(label: str, lines: Iterable[Parts]) -> list[Equation]:
    return [Equation("" if position else label, parts) for position, parts in enumerate(lines)]


def _level_label(level: int, model: Algebra, names: Sequence[str]) -> str:
    own = [name for at, name in enumerate(names) if model.level(at) == level]
    return f"Level {level} ({listing(own) or 'observation'})"


def equation_blocks(model: Algebra) -> list[Block]:
    names = [grouping_label(grouping.name, model.sample) for grouping in model.fit.groupings]
    sums, lines = model.by_level() if names else [], []
    for level in dict.fromkeys(each.level for each in sums):
        own = (_equation(each, model) for each in sums if each.level == level)
        lines += _labelled(_level_label(level, model, names), own)
    lines += _labelled("Composite" if names else "Equation", [_equation(model.composite, model)])
    lines += _labelled("Distributions", _distributions(model))
    indices = [f"{index} the {name}" for index, name in zip(model.indices, names, strict=True)]
    key = f"Here {listing(['i is the observation', *indices], 12)}. Each β is a fixed effect."
    key += " The groupings are not all nested, so they share level 2." * (not model.nested)
    key += " A term with “each” in it stands for one coefficient for each level." * model.abridged
    key += f" In all, it is {kind_of_model(model.fit, model.sample)}." * bool(model.fit.spec.parts)
    return [Equations(tuple(lines)), Paragraph(key)]
