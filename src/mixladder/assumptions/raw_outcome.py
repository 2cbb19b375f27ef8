"""Whether a model's conclusions depend on the transform of its outcome."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.assumptions.refitting import formula_text
from mixladder.fitting.fit import Fit
from mixladder.syntax.formula import term_label
from mixladder.syntax.tree import columns_of, quote

LEVEL = 0.05


@dataclass(frozen=True)
class RawOutcome:
    raw: Fit
    terms: pd.DataFrame
    """By term: `estimate`, `lower`, `upper` and `p`, the same with `_raw`, and whether the conclusion `differs`."""


def _conclusions(fixed: pd.DataFrame) -> pd.Series:
    return (fixed["p"] < LEVEL) * np.sign(fixed["estimate"])


def on_raw_outcome(fit: Fit, raw: str, within: Collection[str] = ()) -> RawOutcome:
    """Refit with the column `raw` as the outcome. A conclusion is a term's sign, where p < 0.05.

    The intercept is left out, and so are terms of `within` alone, which normalising within them removed.
    """
    fixed = fit.parsed.fixed
    formula = formula_text(fit.parsed, quote(raw), list(map(term_label, fixed.terms)))
    other = fit.refit(formula=formula)
    named = zip(fit.encoding.names(fixed), fit.encoding.columns(fixed), strict=True)
    terms = [
        name
        for name, (variables, _) in named
        if name in fit.terms and name in other.terms and not set(columns_of(*variables)) <= set(within)
    ]
    own, others = (each.fixed.loc[terms, ["estimate", "lower", "upper", "p"]] for each in (fit, other))
    table = own.join(others.add_suffix("_raw")).assign(differs=_conclusions(own) != _conclusions(others))
    return RawOutcome(other, table)
