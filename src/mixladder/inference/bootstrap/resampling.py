"""Replicates of the parametric bootstrap. Each depends on its number alone, so they can be drawn in any batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.inference.bootstrap.percentiles import LABELS
from mixladder.inference.bootstrap.refits import Refit, as_refit, refitter
from mixladder.inference.comparison.candidates import candidate, comparable_sets
from mixladder.model.drawing import covariance_root, draw_given_predictor, row_effects
from mixladder.seeds import generator


def simulations(fit: Fit, numbers: Iterable[int], seed: int, keys: Sequence[str]) -> Iterator[np.ndarray]:
    """An outcome, with new random effects, for each replicate's number."""
    design, roots = fit.design, [covariance_root(each).T for each in fit.random_covariances]
    for number in numbers:
        random = generator(seed, "bootstrap", *keys, number)
        effects = [
            random.standard_normal((grouping.count, len(root))) @ root
            for grouping, root in zip(design.groupings, roots, strict=True)
        ]
        eta = fit.linear_predictor + row_effects(design.groupings, effects)
        yield draw_given_predictor(design, eta, fit.values, random)


def quantities(fit: Fit, refits: Sequence[Refit]) -> pd.DataFrame:
    """A row for each refit and a column for each quantity, labelled by `LABELS`.

    The kinds are "fixed", "sd", "correlation", "size" (of the negative binomial), "icc" and "r_squared".
    """
    design, count = fit.design, len(refits)

    def stacked(part: Callable[[Refit], object]) -> np.ndarray:
        return np.array([part(each) for each in (as_refit(fit), *refits)])[
            1:
        ]  # has a shape even with no refits

    beta, dispersion = stacked(lambda each: each.coefficients), stacked(lambda each: each.dispersion)
    found = {("fixed", "", term, ""): column for term, column in zip(fit.terms, beta.T, strict=True)}
    random = {}
    for k, grouping in enumerate(design.groupings):
        terms = grouping.terms
        covariance = np.reshape(
            [each.random_covariances[k] for each in refits], (count, len(terms), len(terms))
        )
        sd = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
        for block in grouping.blocks:
            found |= {("sd", grouping.name, terms[a], ""): sd[:, a] for a in block}
            for a, b in combinations(block, 2):
                with np.errstate(invalid="ignore", divide="ignore"):
                    correlation = covariance[:, a, b] / (sd[:, a] * sd[:, b])
                found["correlation", grouping.name, terms[a], terms[b]] = np.clip(correlation, -1, 1)
        random[grouping.name] = (covariance * (grouping.z.T @ grouping.z)).sum(axis=(1, 2)) / fit.n
    if fit.family in ("gaussian", "negative_binomial"):
        found["sd" if fit.family == "gaussian" else "size", "Residual", "", ""] = dispersion
    if fit.structure:
        values = iter(stacked(lambda each: each.residual_values).T)
        found |= {
            ("correlation", "Residual correlation", name, ""): next(values) for name in fit.structure.names
        }
        for scale in fit.structure.scales:
            for position, level in enumerate(scale.levels):
                found["sd", f"Residual by {scale.column}", level, ""] = dispersion * (
                    next(values) if position else 1
                )
    centred = design.x - design.x.mean(axis=0)
    spread = centred.T @ centred / (fit.n - 1)
    # One refit at a time, since the last digits of a matrix product depend on its size.
    fixed = stacked(lambda each: each.coefficients @ spread @ each.coefficients)
    between = sum(random.values(), np.zeros(count))
    left = between + stacked(lambda each: each.residual_variance)
    found |= {("icc", name, "", ""): variance / left for name, variance in random.items()}
    found["r_squared", "", "marginal", ""] = fixed / (fixed + left)
    found["r_squared", "", "conditional", ""] = (fixed + between) / (fixed + left)
    return pd.DataFrame(found).rename_axis(columns=LABELS)


def estimates(fit: Fit) -> pd.Series:
    """The fit's own `quantities`."""
    return quantities(fit, [as_refit(fit)]).iloc[0]


def draw_quantities(fit: Fit, numbers: Iterable[int], seed: int, keys: Sequence[str] = ()) -> pd.DataFrame:
    """The `quantities` of these replicates, in order. One whose refit failed has a row of NaN."""
    refits = list(map(refitter(fit), simulations(fit, numbers, seed, keys)))
    kept = [position for position, each in enumerate(refits) if each]
    return quantities(fit, list(filter(None, refits))).set_axis(kept).reindex(range(len(refits)))


def require_nested(smaller: Fit, larger: Fit) -> None:
    pair = [candidate("", fit, None, "ml", fit.design) for fit in (smaller, larger)]
    if len(comparable_sets(pair)) != 1 or not pair[0].simpler_than(pair[1]):
        raise MixladderError(
            "A likelihood-ratio test needs two models of the same outcome on the same rows, "
            "the first a special case of the second."
        )


def draw_ratios(
    smaller: Fit, larger: Fit, numbers: Iterable[int], seed: int, keys: Sequence[str] = ()
) -> np.ndarray:
    """Of two ML fits, the fall in deviance for outcomes drawn from the smaller; NaN where a refit failed."""
    refitters = refitter(smaller), refitter(larger)
    pairs = ([refit(y) for refit in refitters] for y in simulations(smaller, numbers, seed, keys))
    return np.array(
        [2 * (large.loglik - small.loglik) if small and large else np.nan for small, large in pairs]
    )
