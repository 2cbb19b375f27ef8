"""Fitting a model again with another formula, or on fewer subjects."""

from collections.abc import Iterable

import numpy as np

from mixladder.data.groups import groups_of
from mixladder.fitting.fit import Fit
from mixladder.syntax.formula import Formula, Term, Terms, term_label

MOST_GAUSSIAN_ROWS, MOST_OTHER_ROWS = 100_000, 10_000


def formula_text(
    formula: Formula, response: str, fixed: Iterable[str], random: Iterable[tuple[Terms, Term]] | None = None
) -> str:
    """The formula with another outcome and other fixed terms. It keeps its random terms unless others are given."""
    parts = [" + ".join(["0"] * (not formula.fixed.intercept) + list(fixed)) or "1"]
    parts += (f"offset({node})" for node in formula.offsets)
    for block, group in ((term.effects, term.group) for term in formula.random) if random is None else random:
        effects = " + ".join(["0"] * (not block.intercept) + [*map(term_label, block.terms)]) or "1"
        parts.append(f"({effects} | {term_label(group)})")
    return f"{response} ~ {' + '.join(parts)}"


def thinned(fit: Fit, generator: np.random.Generator, linear: bool = True) -> Fit:
    """The fit itself or, where refits would be slow, its model on a random part of its subjects or clusters.

    `linear` is false if a Gaussian fit is to be refitted in another family.
    """
    most = MOST_GAUSSIAN_ROWS if linear and fit.is_linear and not fit.structure else MOST_OTHER_ROWS
    if fit.n <= 2 * most:
        return fit
    table = fit.design.table
    unit = fit.spec.subject or (fit.groupings[0].columns if fit.groupings else ())
    groups = groups_of(table, unit)
    # Where groups are few, every one is needed, and rows are drawn from them all.
    draws = groups.spread(generator.random(groups.count)) if groups.count > 2000 else generator.random(fit.n)
    return fit.refit(table[draws < most / fit.n])
