"""The boxes and arrows of a model's structure, and of the causal links that a study assumes."""

from collections.abc import Sequence

from mixladder.data.sample import Sample
from mixladder.fitting.storage import StoredModel
from mixladder.report.equations.algebra import Algebra, Factor
from mixladder.report.figures.graph import Box, Link
from mixladder.report.nesting import Nesting
from mixladder.results import Results
from mixladder.study.spec import Report
from mixladder.wording.labels import column_label, grouping_label, outcome_label

MOST_BOXES = 7  # of one kind, in a model's diagram


def _words(factors: Sequence[Factor]) -> str:
    return " × ".join(factor.label for factor in factors)


def model_structure(stored: StoredModel, results: Results) -> list[Link]:
    """Each coefficient of level 1, with what it varies by, and the outcome that they make."""
    if not stored.fitted:
        return []
    model, pairs = Algebra(stored.fit(), results.sample, Nesting(results.columns(stored.columns))), []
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
    if model.fit.family_object.normal:
        links.append((Box("residual", observed=False), outcome))
    return links


def causal_links(report: Report, sample: Sample) -> list[Link]:
    def box(name: str) -> Box:
        return Box(column_label(name, sample), observed=name not in report.unmeasured, key=name)

    return [(box(cause), box(effect)) for cause, effects in report.links.items() for effect in effects]
