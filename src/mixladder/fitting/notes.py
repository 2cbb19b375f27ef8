"""What a reader of a fit should know about how the model was understood."""

from collections.abc import Iterator

from mixladder.engines.likelihoods import laplace_is_biased, quadrature_points
from mixladder.errors import listing
from mixladder.model.design import Design
from mixladder.model.encoding import INTERCEPT


def design_notes(design: Design) -> Iterator[str]:
    if design.response.event is not None:
        outcome, event = design.formula.response, design.response.event
        yield f'{outcome} has two values and is fitted as binomial, with "{event}" as the event.'
    if laplace_is_biased(design) and quadrature_points(design) == 1:
        yield (
            "The likelihood is Laplace's approximation. With an outcome of two values and few rows in a group, "
            "it can misjudge the variances, most often as too small, and with them the size of the effects."
        )
    if design.dropped:
        names = design.encoding.names(design.formula.fixed)
        dropped = [names[column] for column in design.dropped]
        yield (
            f"{listing(dropped, most=10)} {'is' if len(dropped) == 1 else 'are'} not estimable and left out: "
            "the column is constant or a combination of earlier ones, as when no row has that combination of levels."
        )
    for grouping in design.groupings:
        own = next((block for block in grouping.blocks if grouping.terms[block[0]] == INTERCEPT), None)
        if own and (slopes := [term for j, term in enumerate(grouping.terms) if j not in own]):
            yield (
                f"For {grouping.name}, the intercept is taken to be independent of the slope of {listing(slopes)}. "
                "The origin then matters: moving that variable's zero gives a different model."
            )
    if design.structure:
        yield from design.structure.notes
