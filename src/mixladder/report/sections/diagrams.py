"""Diagrams of the design's levels, of a model's structure, and of the causal links that a study assumes."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from mixladder.data.sample import Grouping, Sample
from mixladder.errors import listing
from mixladder.fitting.estimates import FittedGrouping
from mixladder.report.algebra import Algebra, Factor
from mixladder.report.blocks import Concern, Figure, Section
from mixladder.report.canvas import save_figure
from mixladder.report.graph import Box, Link, draw_graph
from mixladder.report.labels import column_label, grouping_label, outcome_label
from mixladder.report.nesting import Nesting
from mixladder.report.numbers import count
from mixladder.study.spec.report import Report

MOST_BOXES = 7  # of one kind, in a model's diagram


def _saved(links: Sequence[Link], verb: str, folder: Path, name: str, caption: str) -> Figure:
    figure = draw_graph(dict.fromkeys(box for link in links for box in link), links)
    words = "; ".join(f"{start.title} {verb} {end.title}" for start, end in dict.fromkeys(links))
    return save_figure(figure, folder, name, caption, f"A diagram: {words}.")


def levels_section(
    groupings: Sequence[Grouping | FittedGrouping],
    variables: Sequence[str],
    sample: Sample,
    nesting: Nesting,
    folder: Path,
) -> Section:
    """`groupings` has the finest first."""
    columns = [grouping.columns for grouping in groupings]

    def box(level: int | None, label: str, size: int) -> Box:
        own = (
            column_label(name, sample) for name in variables if nesting.level_of((name,), columns) == level
        )
        return Box(f"{label} (n = {count(size)})", listing(own), key=str(level))

    boxes = [box(at, grouping_label(each.name, sample), each.count) for at, each in enumerate(groupings)]
    rows, links = box(None, "observation", sample.rows), []
    inside = [
        [inner for inner in range(at) if nesting.constant(own, columns[inner])]
        for at, own in enumerate(columns)
    ]
    for at, held in enumerate(inside):
        direct = [boxes[inner] for inner in held if not any(inner in inside[between] for between in held)]
        links += [(boxes[at], each) for each in direct or [rows]]
    caption = "The levels of the design, each with its variables. An arrow points to what a level contains."
    figures = (_saved(links, "contains", folder, "design_levels", caption),) if links else ()
    return Section("data", "The levels of the design", figures)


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
    outcome = Box(outcome_label(model.fit.parsed.response, model.sample), key="outcome")
    links = [(source, end) for source, end in pairs if source] + [(end, outcome) for _, end in pairs]
    if model.fit.family == "gaussian":
        links.append((Box("residual", observed=False), outcome))
    caption = (
        f"The structure of model {name}. An arrow is a term of an equation, and not a causal claim. "
        "What is dashed is random."
    )
    if links:
        yield _saved(links, "enters", folder, "model_structure", caption)


def _mediators(report: Report, sample: Sample) -> Iterator[Concern]:
    for focal in sample.focal:
        if after := [name for name in sample.controls if name in report.downstream(focal)]:
            kept = json.dumps([name for name in sample.controls if name not in after], ensure_ascii=False)
            label = column_label(focal, sample)
            yield Concern(
                f"By the links that the study assumes, {label} comes before "
                f"{listing(column_label(name, sample) for name in after)}. Adjusting for that changes what the "
                f"estimate for {label} means, so report it with and without.",
                f"design: {{controls: {kept}}}",
            )


def links_section(report: Report, sample: Sample, folder: Path) -> Section:
    def box(name: str) -> Box:
        return Box(column_label(name, sample), observed=name not in report.unmeasured, key=name)

    title = "The causal links that the study assumes"
    links = [(box(cause), box(effect)) for cause, effects in report.links.items() for effect in effects]
    if not links:
        return Section("assumptions", title, ())
    caption = "The causal links stated in the study file. They are assumptions: no analysis here tests them."
    caption += " What is dashed was not measured." * bool(report.unmeasured)
    figure = _saved(links, "is assumed to affect", folder, "assumed_links", caption)
    return Section("assumptions", title, (figure, *_mediators(report, sample)))
