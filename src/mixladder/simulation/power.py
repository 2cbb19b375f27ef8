"""Power and parameter recovery: drawing and fitting the replicates, and summing them up."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.exploration.outcome import wilson
from mixladder.fitting.solving import fit_design
from mixladder.fitting.wald import TEST_COLUMNS
from mixladder.model.design import build_design
from mixladder.model.encoding import INTERCEPT
from mixladder.progress import with_progress
from mixladder.results import Results
from mixladder.seeds import generator as seeded
from mixladder.simulation.parameters import spelt_as
from mixladder.simulation.populations import Fitted, Population, Stated, analysed_terms, analysis_formula
from mixladder.simulation.steps import PowerSettings, ReplicateSettings, part_name
from mixladder.simulation.truth import true_coefficients
from mixladder.steps import Outputs
from mixladder.study.document import blaming
from mixladder.study.spec import Power
from mixladder.wording.labels import term_label
from mixladder.wording.numbers import count, percent

NUMBERS = ("truth", "estimate", "se", "p", "lower", "upper")
COLUMNS = ("size", "replicate", "term", "rows", "status", "explanation", *NUMBERS)
SUMMARY = (
    *("term", "size", "rows", "replicates", "truth", "power", "power_lower", "power_upper", "mean_estimate"),
    *("bias", "bias_se", "empirical_se", "mean_se", "coverage", "singular", "failed"),
)
_MANY_FAILED, _MANY_SINGULAR, _POOR_COVERAGE = 0.02, 0.2, 0.93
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
            ready = None if power.formula else simulated.as_design(population.spec)
            design = ready or build_design(formula, simulated.table, population.spec)
            if design.terms != terms:
                raise MixladderError("Some fixed effects could not be estimated from so small a study.")
            fit = fit_design(design, (method,))[0]
            status, explanation = str(fit.status), ""
            if true := true_coefficients(design, simulated, np.flatnonzero(design.used)):
                found[:, 0] = true["mean"]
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


def _answer(own: pd.DataFrame, target: float) -> dict[str, object]:
    """From one term's rows of the summary."""
    enough = own[own["power"] >= target]
    row = enough.iloc[0] if len(enough) else own.iloc[-1]
    conclusion = (
        "not_reached" if enough.empty else "reached" if row["power_lower"] >= target else "just_reached"
    )
    # Power grows with size, so a size below one that clearly falls short is not near.
    too_small = own.loc[own["power_upper"] < target, "size"].to_numpy().max(initial=0)
    return {
        **row[["term", "size", "power", "power_lower", "power_upper"]],
        "target": target,
        "conclusion": "no_effect" if (own["truth"] == 0).all() else conclusion,
        "near_size": own.loc[own["size"].gt(too_small) & own["power"].lt(target), "size"].min(),
    }


def _concerns(shown: pd.DataFrame, explanations: pd.Series, power: Power) -> Iterator[tuple[str, str, str]]:
    """The check, its text and its remedy."""
    larger = f"power: {{sizes: [{power.sizes[-1]}, {2 * power.sizes[-1]}]}}"
    worst: Any
    for worst in shown[shown["failed"] > _MANY_FAILED].nlargest(1, "failed").itertuples():
        text = f"At size {count(worst.size)}, {percent(worst.failed)} of the simulated studies gave no usable fit."
        yield "power_failed", f"{text} {explanations[explanations != ''].mode().iloc[0]}", larger
    for worst in shown[shown["singular"] > _MANY_SINGULAR].nlargest(1, "singular").itertuples():
        text = (
            f"At size {count(worst.size)}, {percent(worst.singular)} of the simulated studies gave a singular "
            "fit, in which some random effect could not be told from zero or from the others."
        )
        yield "power_singular", text, larger
    chance = (
        3
        * (shown["coverage"] * (1 - shown["coverage"]) / (shown["replicates"] * (1 - shown["failed"]))) ** 0.5
    )
    for worst in shown[shown["coverage"] + chance < _POOR_COVERAGE].nsmallest(1, "coverage").itertuples():
        text = (
            f"At size {count(worst.size)}, only {percent(worst.coverage)} of the 95% intervals for {worst.term} "
            "held the truth, so its test cannot be trusted there, nor its power."
        )
        yield "power_coverage", text, "power: {formula: null}" if power.formula else larger


def _population(settings: PowerSettings, results: Results) -> Population:
    if not isinstance(settings.truth, str):
        return Stated(settings.truth, settings.power, settings.degrees_of_freedom)
    model = results.fitted(settings.truth)
    if not model.usable:
        raise MixladderError(
            f"model {settings.truth} has no usable fit to simulate from. Name another as its model."
        )
    return Fitted(model.fit(data=results.columns(model.columns)), settings.power)


def check_plan(settings: PowerSettings, results: Results) -> None:
    if not isinstance(settings.truth, str):
        with blaming(("power",)):
            analysed_terms(_population(settings, results), settings.power)


def fit_replicates(settings: ReplicateSettings, results: Results) -> Outputs:
    plan = settings.plan
    analysis = results.key, plan.truth if isinstance(plan.truth, str) else ""
    keys = replicate_keys(plan.power, settings.part, plan.parts)
    with blaming(("power",)):
        table = run_replicates(
            _population(plan, results), plan.power, plan.method, settings.seed, analysis, keys
        )
    return {"power_replicates": table}


def sum_up(settings: PowerSettings, results: Results) -> Outputs:
    power, parts = settings.power, settings.parts
    with blaming(("power",)):
        population = _population(settings, results)
    each = (results.output("power_replicates", part_name(part, parts)) for part in range(parts))
    replicates = pd.concat(each, ignore_index=True)
    table = summarise(replicates, power.alpha)
    names = [*table["term"].unique()]
    wanted = spelt_as("terms", power.terms, names) or [name for name in names if name != INTERCEPT] or names
    answers = pd.DataFrame([_answer(table[table["term"] == name], power.target) for name in wanted])
    shown = table[table["term"].isin(wanted)]
    shown = shown.assign(term=[term_label(term, results.sample) for term in shown["term"]])
    concerns = _concerns(shown, replicates["explanation"].fillna(""), power)
    return {
        "power": table,
        "power_answers": answers.assign(
            unit=population.unit,
            counted=population.counted,
            model=settings.truth if isinstance(settings.truth, str) else None,
            method=settings.method if population.is_linear else "ml",
            formula=population.formula.text,
        ),
        "power_concerns": pd.DataFrame(concerns, columns=["check", "text", "remedy"]),
    }
