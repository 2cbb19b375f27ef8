"""Drawing and fitting the replicates of a power analysis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.solving import fit_design
from mixladder.fitting.wald import TEST_COLUMNS
from mixladder.model.design import build_design
from mixladder.progress import with_progress
from mixladder.seeds import generator as seeded
from mixladder.simulation.populations import Population, analysed_terms, analysis_formula
from mixladder.simulation.truth import exact_weights, implied_covariances
from mixladder.study.spec.power import Power

NUMBERS = ("truth", "estimate", "se", "p", "lower", "upper")
COLUMNS = ("size", "replicate", "term", "rows", "status", "explanation", *NUMBERS)
_OF_A_TEST = [TEST_COLUMNS.index(name) for name in NUMBERS[1:]]


def replicate_keys(power: Power, part: int = 0, parts: int = 1) -> list[tuple[int, int]]:
    """One part's sizes and replicates. Every part gets its share of each size."""
    return [(size, number) for size in power.sizes for number in range(1, power.replicates + 1)][part::parts]


def run_replicates(
    population: Population,
    power: Power,
    method: str,
    seed: int,
    analysis: tuple[str, str],
    keys: Sequence[tuple[int, int]],
) -> pd.DataFrame:
    """A row in `COLUMNS` for each replicate and term. `analysis` is the analysis's key and the model's name."""
    formula, terms = analysis_formula(population, power), analysed_terms(population, power)
    records: list[tuple[object, ...]] = []
    for size, number in with_progress(keys, "Power"):
        found, rows = np.full((len(terms), len(NUMBERS)), np.nan), np.nan
        try:
            simulated = population.draw(size, seeded(seed, *analysis, "power", size, number))
            rows = len(simulated.y)
            if np.ptp(simulated.y) == 0:
                raise MixladderError("The outcome that was drawn is the same in every row.")
            ready = None if power.formula else simulated.as_design(population.options)
            design = ready or build_design(formula, simulated.table, population.options)
            if design.terms != terms:
                raise MixladderError("Some fixed effects could not be estimated from so small a study.")
            fit = fit_design(design, (method,))[0]
            status, explanation = str(fit.status), ""
            used = np.flatnonzero(design.used)
            if fit.family == "gaussian" or implied_covariances(design, simulated, used) is not None:
                truth = exact_weights(design.x, simulated.linear[used] - design.offset)
                found[:, 0] = np.nan if truth is None else truth
            if fit.usable:
                found[:, 1:] = fit.test(np.eye(len(terms))).to_numpy()[:, _OF_A_TEST]
            else:
                explanation = fit.explanation
        except MixladderError as error:
            status, explanation = "refused", str(error)
        records += [
            (size, number, term, rows, status, explanation, *own)
            for term, own in zip(terms, found, strict=True)
        ]
    return pd.DataFrame(records, columns=COLUMNS).astype({"rows": float})
