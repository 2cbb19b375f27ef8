"""Comparing fitted models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.inference.comparison.candidates import Candidate, candidate
from mixladder.inference.comparison.explained import explained_variance
from mixladder.inference.comparison.likelihood_ratio import nested_tests
from mixladder.inference.comparison.ranking import ranking


@dataclass(frozen=True)
class Comparison:
    """The tables of `ranking`, `nested_tests` and `explained_variance`."""

    ranking: pd.DataFrame
    tests: pd.DataFrame
    explained: pd.DataFrame


def compare_candidates(candidates: Sequence[Candidate], subject: Sequence[str] = ()) -> Comparison:
    return Comparison(ranking(candidates, subject), nested_tests(candidates), explained_variance(candidates))


def compare(fits: Mapping[str, Fit], subject: str | Sequence[str] = ()) -> Comparison:
    """Rank and test named fits. Each is refitted by ML and REML, so it may have been fitted by either.

    `subject` names the grouping that `bic_subjects` counts. By default it is the one with most groups.
    """
    from mixladder.fitting.solving import fit_design  # the workflow compares without the optimiser

    if not isinstance(fits, Mapping):
        raise MixladderError('Give each fit a name, as in compare({"linear": first, "quadratic": second}).')
    candidates = []
    for name, fit in fits.items():
        ml, reml = fit_design(fit.design, ("ml", "reml"))
        candidates.append(candidate(name, ml, reml, fit.method, fit.design))
    return compare_candidates(candidates, [subject] if isinstance(subject, str) else subject)
