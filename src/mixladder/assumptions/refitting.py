"""Fitting a model again with another formula, or on fewer subjects."""

import numpy as np

from mixladder.data.groups import groups_of
from mixladder.fitting.fit import Fit
from mixladder.syntax.formula import Formula, term_label

MOST_GAUSSIAN_ROWS, MOST_OTHER_ROWS = 100_000, 10_000


def formula_text(formula: Formula, response: str, fixed: list[str]) -> str:
    """The formula with another outcome and other fixed terms, and its own offsets and random terms."""
    parts = ["0"] * (not formula.fixed.intercept) + fixed + [f"offset({node})" for node in formula.offsets]
    for term in formula.random:
        effects = ["1" if term.effects.intercept else "0", *map(term_label, term.effects.terms)]
        parts.append(f"({' + '.join(effects)} | {term_label(term.group)})")
    return f"{response} ~ {' + '.join(parts) or '1'}"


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
