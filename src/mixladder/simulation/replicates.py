"""Drawing and fitting the replicates of a power analysis, and summing them up."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from mixladder.errors import MixladderError
from mixladder.fitting.wald import CONFIDENCE
from mixladder.model.design import build_design
from mixladder.seeds import generator as seeded
from mixladder.simulation.populations import Population, analysed_terms, analysis_formula
from mixladder.simulation.truth import exact_weights, implied_covariances
from mixladder.study.spec.power import Power

NUMBERS = ("truth", "estimate", "se", "p", "lower", "upper")
COLUMNS = ("size", "replicate", "term", "rows", "status", "explanation", *NUMBERS)
SUMMARY = (
    *("term", "size", "rows", "replicates", "truth", "power", "power_lower", "power_upper", "mean_estimate"),
    *("bias", "bias_se", "empirical_se", "mean_se", "coverage", "singular", "failed"),
)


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
    # These import numba, which is slow, and summing up needs none.
    from mixladder.fitting.solving import fit_design
    from mixladder.inference.bootstrap.resampling import counted

    formula, terms = analysis_formula(population, power), analysed_terms(population, power)
    records: list[tuple[object, ...]] = []
    for place in counted(range(len(keys)), "Power"):
        size, number = keys[place]
        found, rows = np.full((len(terms), len(NUMBERS)), np.nan), np.nan
        try:
            simulated = population.draw(size, seeded(seed, *analysis, "power", size, number))
            rows = len(simulated.y)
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
                found[:, 1:] = fit.fixed.to_numpy()[:, [*map(fit.fixed.columns.get_loc, NUMBERS[1:])]]
            else:
                explanation = fit.explanation
        except MixladderError as error:
            status, explanation = "refused", str(error)
        records += [
            (size, number, term, rows, status, explanation, *own)
            for term, own in zip(terms, found, strict=True)
        ]
    return pd.DataFrame(records, columns=COLUMNS).astype({"rows": float})


def wilson(share: pd.Series, count: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Wilson's interval for a share, which keeps its width at 0 and 1."""
    pull = special.ndtri((1 + CONFIDENCE) / 2) ** 2 / count
    middle, margin = share + pull / 2, (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return ((middle - margin) / (1 + pull)).clip(0, share), ((middle + margin) / (1 + pull)).clip(share, 1)


def summarise(replicates: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """A row in `SUMMARY` for each term and size. A failed fit detects nothing, and is left out of the recovery."""
    each = replicates.sort_values(["size", "replicate"], kind="stable")
    error = each["estimate"] - each["truth"]
    each = each.assign(
        term=pd.Categorical(each["term"], each["term"].unique()),
        detected=each["p"] < alpha,
        error=error,
        covered=each["truth"].between(each["lower"], each["upper"]).astype(float).where(error.notna()),
        singular=each["status"] == "singular",
        failed=each["estimate"].isna(),
    )
    table = each.groupby(["term", "size"]).agg(
        rows=("rows", "mean"),
        replicates=("replicate", "size"),
        truth=("truth", "mean"),
        power=("detected", "mean"),
        mean_estimate=("estimate", "mean"),
        bias=("error", "mean"),
        bias_se=("error", "sem"),
        empirical_se=("estimate", "std"),
        mean_se=("se", "mean"),
        coverage=("covered", "mean"),
        singular=("singular", "mean"),
        failed=("failed", "mean"),
    )
    table["power_lower"], table["power_upper"] = wilson(table["power"], table["replicates"])
    return table.reset_index().astype({"term": "str"})[list(SUMMARY)]
