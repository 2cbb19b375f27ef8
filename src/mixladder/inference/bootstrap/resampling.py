"""Replicates of the parametric bootstrap. Each depends on its number alone, so they can be drawn in any batches."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.inference.bootstrap.refits import quantities, refitter
from mixladder.inference.comparison.candidates import candidate, comparable_sets
from mixladder.model.drawing import covariance_root, draw_given_predictor, linear_predictors, row_effects
from mixladder.seeds import generator


def simulations(fit: Fit, numbers: Iterable[int], seed: int, keys: Sequence[str]) -> Iterator[np.ndarray]:
    """An outcome, with new random effects, for each replicate's number."""
    # As `draw_outcome`, with what the replicates share found once.
    design, values = fit.centred.design, fit.centred.values
    fixed = linear_predictors(design, values)
    roots = {
        name: list(map(covariance_root, part.random_covariances)) for name, part in values.predictors.items()
    }
    for number in numbers:
        random, etas = generator(seed, "bootstrap", *keys, number), {}
        for name, part in design.predictors.items():
            pairs = zip(part.groupings, roots[name], strict=True)
            effects = [random.standard_normal((each.count, len(root))) @ root.T for each, root in pairs]
            etas[name] = fixed[name] + row_effects(part.groupings, effects)
        yield draw_given_predictor(design, etas, values, random)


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
