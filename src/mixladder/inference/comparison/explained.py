"""Where a model's variance lies, and how much of it the model explains.

With random slopes a grouping's variance differs from row to row, and its mean over the rows is used
(Johnson 2014). So is that of a residual variance that differs by wave or group. For counts and yes/no outcomes
all variances are on the latent scale, that of the linear predictor (Nakagawa, Johnson and Schielzeth 2017).
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mixladder.fitting.fit import Fit
from mixladder.inference.comparison.candidates import Candidate, comparable_sets

COLUMNS = ("model", "measure", "group", "term", "value", "baseline", "method")
NEGLIGIBLE_SHARE = 1e-4  # of the residual variance: too little for a fall in it to mean anything


def _random_and_residual(fit: Fit) -> tuple[float, float]:
    return sum(grouping.mean_variance for grouping in fit.groupings), fit.residual_variance


def icc(fit: Fit) -> pd.Series:
    """Each grouping's share of the variance that the fixed effects leave. They add up to the whole ICC."""
    total = sum(_random_and_residual(fit))
    return pd.Series(
        {each.name: each.mean_variance / total for each in fit.groupings}, name="icc", dtype=float
    )


def r_squared(fit: Fit) -> pd.Series:
    """Nakagawa's R²: `marginal` for the fixed effects, and `conditional` with the random effects too."""
    random, residual = _random_and_residual(fit)
    shares = {"marginal": fit.fixed_variance, "conditional": fit.fixed_variance + random}
    return pd.Series(shares, name="r_squared") / (fit.fixed_variance + random + residual)


def explained_variance(candidates: Sequence[Candidate]) -> pd.DataFrame:
    """A row for each measure of each converged or singular model, with `COLUMNS`.

    The measures are "icc", "r2_marginal", "r2_conditional", and Singer and Willett's "r2_outcome" and
    "pseudo_r2", the share by which a variance has fallen from that of the model named as its `baseline`.
    """
    peers = {each: comparable for comparable in comparable_sets(candidates) for each in comparable}
    rows = [
        {"model": each.name, "method": each.fit.method} | row
        for each in candidates
        if each.fit.usable
        for row in (*_own_measures(each), *_reductions(each, peers.get(each, [])))
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _own_measures(model: Candidate) -> Iterator[dict[str, object]]:
    for group, share in icc(model.fit).items():
        yield {"measure": "icc", "group": group, "value": share}
    for kind, share in r_squared(model.fit).items():
        yield {"measure": f"r2_{kind}", "value": share}
    if model.fit.family_object.normal:
        yield {"measure": "r2_outcome", "value": model.outcome_r2}


def _random_terms(fit: Fit) -> set[tuple[str, frozenset[str]]]:
    return {
        (grouping.name, frozenset(grouping.terms[position] for position in block))
        for grouping in fit.groupings
        for block in grouping.blocks
    }


def _reductions(model: Candidate, peers: list[Candidate]) -> Iterator[dict[str, object]]:
    """The residual variance is set against that of the first mixed model nested in this: on a ladder, A.

    A random effect's variance keeps its meaning only beside the same random terms, so it is set against the
    first nested model with those: B. Either must have the same family and residual correlation. A binomial
    or ordinal model's latent scale stretches as terms are added, so its variances cannot be set against another's.
    """
    fit = model.fit
    if fit.family_object.fixed_scale:
        return
    mixed = [each for each in peers if each.ml.groupings and each.by(fit.method).usable]
    kind = fit.family_object, fit.spec.residuals
    alike = [each for each in mixed if (each.ml.family_object, each.ml.spec.residuals) == kind]
    simpler = [each for each in alike if each.simpler_than(model)]
    if simpler and fit.family_object.normal:
        value = 1 - fit.residual_variance / simpler[0].by(fit.method).residual_variance
        yield {"measure": "pseudo_r2", "group": "Residual", "value": value, "baseline": simpler[0].name}
    baseline = next((each for each in simpler if _random_terms(each.ml) == _random_terms(fit)), None)
    if baseline is None:
        return
    before, after = _variances(baseline.by(fit.method)), _variances(fit)
    for (group, term), variance in after.items():
        if before[group, term] * model.mean_squares[group, term] > NEGLIGIBLE_SHARE * fit.residual_variance:
            value = 1 - variance / before[group, term]
            yield {
                "measure": "pseudo_r2",
                "group": group,
                "term": term,
                "value": value,
                "baseline": baseline.name,
            }


def _variances(fit: Fit) -> dict[tuple[str, str], float]:
    return {
        (grouping.name, term): float(variance)
        for grouping in fit.groupings
        for term, variance in zip(grouping.terms, np.diag(grouping.covariance), strict=True)
    }
