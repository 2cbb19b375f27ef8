"""How the data were simulated, the truth beside each estimate, and power."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.report.blocks import Block, Code, Figure, Fold, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.model_spec import checked_family
from mixladder.study.spec import Power, Simulation, Study
from mixladder.wording.labels import component_label, term_label
from mixladder.wording.numbers import MISSING, bracketed, count, exact, number, percent, with_error
from mixladder.wording.prose import capitalised, model_name, models_named

TITLE = "Simulation and power"
_MOST_ANSWERS = 6
_ANSWERS = {
    "no_effect": "Its true value is zero, so each detection is false. With {size}, their rate is {power}.",
    "reached": "The smallest size tried that reaches {target} power is {size}, with a power of {power}.",
    "just_reached": "The smallest size tried that reaches {target} power is {size}, with a power of {power}. "
    "More replicates would settle whether it truly does.",
    "not_reached": "No size tried reaches {target} power. The largest, {size}, has a power of {power}.",
}


def _design_in_words(simulation: Simulation, varying: str | None = None) -> str:
    """The number of the grouping that is `varying` is left unsaid."""

    def how_many(name: str, stated: int) -> str:
        return "a varying number of" if name == varying else count(stated)

    parts, outer = [], ""
    for name, stated in simulation.groups.items():
        is_subject = simulation.waves and name == [*simulation.groups][-1]
        noun = f"subjects ({name})" if is_subject else f"levels of {name}"
        parts.append(f"{how_many(name, stated)} {noun}{outer}")
        outer = f" in each {name}"
    parts += [f"{how_many(name, n)} crossed levels of {name}" for name, n in simulation.crossed.items()]
    for name, times in simulation.waves.items():
        parts.append(f"{len(times)} waves ({name} {exact(times[0])} to {exact(times[-1])})")
    if simulation.rows > 1 or varying == "rows":
        parts.append(f"{how_many('rows', simulation.rows)} rows" + " for each combination" * bool(parts))
    text = f"The design has {listing(parts, 12)}."
    if simulation.dropout:
        text += f" Before each later wave, {percent(simulation.dropout, 1)} of those left drop out at random."
    return text


def _true_model(simulation: Simulation, varying: str | None = None) -> Iterator[Block]:
    spec = simulation.spec
    parts = [f"{spec.residuals} residuals"] * bool(spec.residuals)
    parts += [f"a residual variance for each {spec.variance_by}"] * bool(spec.variance_by)
    model = f"this {checked_family(spec).title} model" + f" with {listing(parts)}" * bool(parts)
    yield Paragraph(f"{_design_in_words(simulation, varying)} The outcome is drawn from {model}:")
    yield Code("\n".join([simulation.formula, *(f"{key}: {getattr(spec, key)}" for key in spec.parts)]))


def _parameter(row: Any, sample: Sample) -> str:
    group, term, term2 = ("" if pd.isna(each) else each for each in (row.group, row.term, row.term2))
    match row.quantity:
        case "coefficient":
            return term_label(term, sample) + f" ({group} part)" * bool(group)
        case "sd" | "correlation":
            return (
                component_label(group if term else "Residual", term, term2, sample)
                or "SD, a subject's residuals"
            )
    return capitalised(f"{row.quantity} {term}".strip())


def _truth(simulation: Simulation, results: Results) -> Iterator[Block]:
    yield from _true_model(simulation)
    if (table := results.table("truth")).empty:
        return
    models = dict(iter(table.groupby("model", sort=False)))
    if others := [name for name, own in models.items() if own["truth"].isna().all()]:
        yield Paragraph(
            f"No true values are shown for {models_named(others, 20)}. Parameters mean something else in a "
            "model that leaves out a real effect, or has another outcome or family."
        )
    note = (
        "The truth is in the model's own terms, so it moves when time is shifted or a predictor is centred; a dash "
        "marks a parameter with no counterpart. About one interval in twenty misses it by chance."
    )
    for name in (name for name in models if name not in others):
        rows: list[Any] = list(models[name].itertuples())
        columns = {
            "Parameter": (_parameter(row, results.sample) for row in rows),
            "Truth": (number(row.truth) for row in rows),
            "Estimate (95% CI)": (bracketed(row.estimate, row.lower, row.upper) for row in rows),
            "Holds the truth": (MISSING if pd.isna(row.covered) else row.covered for row in rows),
        }
        caption = f"Model {name}'s estimates beside their true values"
        yield Fold(
            f"Model {model_name(name)}",
            [Table.of(f"truth_{name}", caption, columns, notes=[note], csv=["truth"])],
        )


def _share_detected(row: Any) -> str:
    return f"{percent(row.power, 1)} ({percent(row.power_lower, 1)} to {percent(row.power_upper, 1)})"


def _power_answers(results: Results) -> Iterator[Paragraph]:
    row: Any
    for row in results.table("power_answers").head(_MOST_ANSWERS).itertuples():
        words = {"size": f"{count(row.size)} {row.counted}", "target": percent(row.target)}
        text = _ANSWERS[row.conclusion].format(power=_share_detected(row), **words)
        if pd.notna(row.near_size):
            text += f" A size of {count(row.near_size)} falls short by less than the Monte Carlo error."
        yield Paragraph(text, lead=f"Power for {term_label(row.term, results.sample)}.")


def _power(power: Power, simulation: Simulation | None, results: Results) -> Iterator[Block]:
    if (answers := results.table("power_answers")).empty:
        return
    yield from _power_answers(results)
    plan = answers.iloc[0]
    if simulation and pd.isna(plan["model"]):
        yield from _true_model(simulation, plan["unit"])
    else:
        yield Paragraph(
            f"The estimates of model {model_name(plan['model'])} are taken for the truth, and each simulated study "
            "reuses the sample's predictors and visits. Those estimates are uncertain, so these figures serve to "
            "plan a new study and say nothing more about this one. The model is:"
        )
        yield Code(plan["formula"])
    if power.formula:
        yield from (Paragraph("It is analysed with another model:"), Code(power.formula))
    yield Paragraph(
        f"At each size, {count(power.replicates, 'study', 'studies')} were drawn and fitted by "
        f"{plan['method'].upper()}. Power is the share with a two-sided p below {exact(power.alpha)}. The range after "
        "it is its 95% Monte Carlo interval, which narrows with more replicates."
        + "".join(
            f" The true value of {term} was set to {exact(value)}." for term, value in power.fixed.items()
        )
    )
    caption = "Power at each size, with its 95% Monte Carlo interval. The level line is the target."
    yield Figure("power", caption, "A curve of power against sample size for each term.")
    table = answers[["term"]].merge(results.table("power"))
    rows: list[Any] = list(table.itertuples())
    columns = {
        "Size": map(count, table["size"]),
        "Rows": (number(each, 0) for each in table["rows"]),
        "Truth": map(number, table["truth"]),
        "Power": map(_share_detected, rows),
        "Bias (SE)": map(with_error, table["bias"], table["bias_se"], strict=True),
        **{name.title(): [percent(x, 1) for x in table[name]] for name in ("coverage", "singular", "failed")},
    }
    note = (
        "Rows is the average after any dropout. Bias is the mean estimate less the truth, with its Monte Carlo "
        "standard error. Coverage is the share of 95% intervals that hold the truth. A failed fit counts as "
        "no detection, and is left out of bias and coverage. Singular fits are kept."
    )
    under = (term_label(term, results.sample) for term in table["term"])
    caption = f"Power and parameter recovery, by the number of {plan['counted']}"
    yield Table.of("power", caption, columns, under=under, notes=[note])


def summary(study: Study, results: Results) -> Iterator[Paragraph]:
    return _power_answers(results)


findings = summary


def sections(study: Study, results: Results) -> Iterable[Section]:
    if study.data.simulate:
        yield Section("How the data were simulated", list(_truth(study.data.simulate, results)))
    if study.power:
        yield Section("Power", list(_power(study.power, study.data.simulate, results)))
