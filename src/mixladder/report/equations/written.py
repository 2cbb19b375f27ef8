"""Each model as equations, level by level and in one piece."""

from collections.abc import Iterable, Iterator, Sequence

from mixladder.errors import listing
from mixladder.report.blocks import Block, Equation, Equations, Paragraph, Symbol
from mixladder.report.sections.equations.algebra import Algebra, Product, Sum
from mixladder.report.wording.labels import grouping_label, outcome_label
from mixladder.report.wording.models import kind_of_model

type Parts = tuple[str | Symbol, ...]

_LINKS = {"binomial": "logit ", "poisson": "log ", "negative_binomial": "log "}
_COUNTS = {"poisson": "Poisson", "negative_binomial": "negative binomial"}


def _joined(pieces: Iterable[Parts], between: str) -> Parts:
    return tuple(part for piece in pieces for part in (between, *piece))[1:]


def _variable(label: str, index: str) -> Symbol:
    return Symbol(label if label.isidentifier() else f"({label})", index)


def _product(product: Product) -> Parts:
    factors = ((_variable(factor.label, factor.index),) for factor in product.factors)
    return _joined([(product.symbol,), *factors], " × ")


def _outcome(model: Algebra) -> Symbol:
    label = outcome_label(model.fit, model.sample)
    return _variable(f"{label} = {model.fit.event}" if model.fit.event else label, model.row)


def _equation(total: Sum, model: Algebra) -> Parts:
    terms, left = [_product(product) for product in total.products], (total.left or _outcome(model),)
    link = "" if total.left else _LINKS.get(model.fit.family, "")
    if total.left is None:
        terms += [(_variable(str(offset), model.row),) for offset in model.fit.parsed.offsets]
        terms += [(Symbol("ε", model.row),)] * (not link)
    return *((link, Symbol("μ", model.row)) if link else left), " = ", *_joined(terms or [("0",)], " + ")


def _distributions(model: Algebra) -> Iterator[Parts]:
    fit, mean = model.fit, Symbol("μ", model.row)
    if fit.family == "binomial":
        yield _outcome(model), " ~ binomial with probability ", mean
    elif fit.family in _COUNTS:
        yield _outcome(model), f" ~ {_COUNTS[fit.family]} with mean ", mean
    elif fit.structure:
        yield (
            Symbol("ε", model.row),
            f" ~ normal with mean 0; {'within a subject, ' * bool(fit.options.residuals)}the model has "
            + kind_of_model(fit, model.sample),
        )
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


def equation_blocks(model: Algebra, priors: Iterable[Parts] = ()) -> list[Block]:
    names = [grouping_label(grouping.name, model.sample) for grouping in model.fit.groupings]
    sums, lines = model.by_level() if names else [], []
    for level in dict.fromkeys(each.level for each in sums):
        own = (_equation(each, model) for each in sums if each.level == level)
        lines += _labelled(_level_label(level, model, names), own)
    lines += _labelled("Composite" if names else "Equation", [_equation(model.composite, model)])
    lines += _labelled("Distributions", _distributions(model))
    lines += _labelled("Priors", priors)
    indices = [f"{index} the {name}" for index, name in zip(model.indices, names, strict=True)]
    key = f"Here {listing(['i is the observation', *indices], 12)}. Each β is a fixed effect."
    key += " The groupings are not all nested, so they share level 2." * (not model.nested)
    key += " A term with “each” in it stands for one coefficient for each level." * model.abridged
    return [Equations(tuple(lines)), Paragraph(key)]
