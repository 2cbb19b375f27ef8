"""Whether a model's conclusions depend on the transform of its outcome."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.assumptions.refitting import formula_text
from mixladder.data.transforms import Expression, Normalise, Transform
from mixladder.fitting.fit import Fit
from mixladder.syntax.formula import term_label
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Name, Node, columns_of, quote

LEVEL = 0.05
_RISING = ("log", "log2", "log10", "log1p", "sqrt")


@dataclass(frozen=True)
class RawOutcome:
    raw: Fit
    terms: pd.DataFrame
    """By term: `estimate`, `lower`, `upper` and `p`, the same with `_raw`, and whether the conclusion `differs`."""


def _under(node: Node) -> str | None:
    """The column of which it is the logarithm or the root, perhaps after adding a number."""
    if not isinstance(node, Call) or node.function not in _RISING or len(node.arguments) != 1:
        return None
    inner = node.arguments[0]
    if isinstance(inner, Call) and inner.function == "+" and len(columns_of(inner)) == 1:
        inner = inner.arguments[0]
    return inner.name if isinstance(inner, Name) else None


def untransformed(fit: Fit, transforms: Mapping[str, Transform]) -> tuple[str, tuple[str, ...]] | None:
    """The column behind a Gaussian model's transformed outcome, and the columns within which it was normalised."""
    response, raw, within = fit.parsed.response, None, tuple[str, ...]()
    transform = transforms.get(response.name) if isinstance(response, Name) else None
    if isinstance(transform, Normalise):
        raw, within = transform.source, transform.within
    else:
        raw = _under(parse(transform.source) if isinstance(transform, Expression) else response)
    replaced = response == Name(raw or "")  # a variable may take the name of its source
    return (raw, within) if raw and raw in fit.design.table and fit.is_linear and not replaced else None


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
