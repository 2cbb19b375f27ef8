"""A diagram of a model's structure."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mixladder.report.blocks import Figure
from mixladder.report.figures.graph import Box, save_graph
from mixladder.report.sections.equations.algebra import Algebra, Factor
from mixladder.report.wording.labels import grouping_label, outcome_label

MOST_BOXES = 7  # of one kind, in a model's diagram


def _words(factors: Sequence[Factor]) -> str:
    return " × ".join(factor.label for factor in factors)


def structure_figure(model: Algebra, name: str, folder: Path) -> Iterator[Figure]:
    """Each coefficient of level 1, with what it varies by, and the outcome that they make."""
    pairs = []
    for product in model.composite.products:
        own = _words([factor for factor in product.factors if factor.level == 1])
        above = _words([factor for factor in product.factors if factor.level > 1])
        source = Box(above) if above else None
        if product.grouping is not None:
            grouping = grouping_label(model.fit.groupings[product.grouping].name, model.sample)
            source = Box(f"random effects of {grouping}", observed=False)
        pairs.append((source, Box(f"coefficient of {own}" if own else "intercept", key="coefficient")))
    coefficients = list(dict.fromkeys(coefficient for _, coefficient in pairs))
    predictors = list(dict.fromkeys(source for source, _ in pairs if source and source.observed))
    for boxes, kind in (coefficients, "coefficients"), (predictors, "predictors"):
        rest = dict.fromkeys(boxes[MOST_BOXES - 1 :] * (len(boxes) > MOST_BOXES), Box(f"other {kind}"))
        pairs = [(source and rest.get(source, source), rest.get(end, end)) for source, end in pairs]
    outcome = Box(outcome_label(model.fit, model.sample), key="outcome")
    links = [(source, end) for source, end in pairs if source] + [(end, outcome) for _, end in pairs]
    if model.fit.family == "gaussian":
        links.append((Box("residual", observed=False), outcome))
    caption = (
        f"The structure of model {name}. An arrow is a term of an equation, and not a causal claim. "
        "What is dashed is random."
    )
    if links:
        yield save_graph(links, "enters", folder, "model_structure", caption)
