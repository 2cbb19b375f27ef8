"""Variance inflation factors, generalised to terms of several columns (Fox and Monette 1992)."""

import numpy as np
import pandas as pd

from mixladder.fitting.fit import Fit
from mixladder.syntax.formula import Term, term_label
from mixladder.syntax.tree import columns_of

LARGE_INFLATION = 10.0
COLUMNS = ("df", "vif", "se_factor", "main_se_factor")


def _inflations(information: np.ndarray, terms: list[Term], among: set[Term]) -> dict[Term, float]:
    """In a model of the intercept and the terms `among`: a term's generalised variance over its least."""
    kept = [position for position, term in enumerate(terms) if not term or term in among]
    covariance, terms = np.linalg.inv(information[np.ix_(kept, kept)]), [terms[position] for position in kept]

    def volume(chosen: list[bool]) -> float:
        return float(np.linalg.slogdet(covariance[np.ix_(chosen, chosen)])[1])

    def inflation(term: Term) -> float:
        own = volume([each == term for each in terms])
        others = volume([each not in (term, ()) for each in terms])
        return float(np.exp(own + others - whole))

    whole = volume([bool(term) for term in terms])
    return {term: inflation(term) for term in among}


def variance_inflation(fit: Fit) -> pd.DataFrame:
    """By term: its columns (`df`), `vif`, and `se_factor`, which is vif^(1/2df) and compares across terms.

    Products and powers of a predictor inflate each other harmlessly, by an amount that depends on its origin.
    `main_se_factor` leaves them out: it is that among the first main effect of each predictor.
    """
    fit.require_usable()
    fit = fit.centred
    columns = fit.encoding.columns(fit.parsed.fixed)
    named = zip(fit.encoding.names(fit.parsed.fixed), columns, strict=True)
    terms = [term for name, (term, _) in named if name in fit.terms]
    distinct = [term for term in dict.fromkeys(terms) if term]
    first: dict[tuple[str, ...], Term] = {}
    for term in distinct:
        if len(sources := columns_of(*term)) == len(term) == 1:
            first.setdefault(sources, term)
    se = np.sqrt(fit.covariance.diagonal())
    information = np.linalg.inv(fit.covariance / np.outer(se, se))
    whole, main = (_inflations(information, terms, set(among)) for among in (distinct, first.values()))
    rows = []
    for term in distinct:
        df = terms.count(term)
        rows.append((df, whole[term], whole[term] ** (0.5 / df), main.get(term, np.nan) ** (0.5 / df)))
    return pd.DataFrame(rows, pd.Index(map(term_label, distinct), name="term"), COLUMNS)
