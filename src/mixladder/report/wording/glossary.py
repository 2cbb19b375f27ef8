"""What the columns that the study or its ladder made stand for."""

from collections.abc import Iterable

from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.wording.labels import column_label, grouping_label
from mixladder.wording.numbers import value_text
from mixladder.study.spec.design import Variable
from mixladder.syntax.formula import parse_formula

_DERIVATIONS = {
    "normalise": "{} turned into normal scores by ordered quantiles",
    "centre": "{} minus its mean",
    "mean": "the mean of {}",
    "standardise": "{} scaled to a mean of 0 and a standard deviation of 1",
    "lag": "{} at the previous visit",
    "baseline": "{} at the first visit",
    "recode": "a recoding of {}",
    "elapsed": "the time in {unit} since the earliest {}",
    "expression": "computed as {}",
}


def derivation(variable: Variable, sample: Sample) -> str:
    """As in "cses is SES minus its mean, within each school"."""
    source = variable.source if variable.kind == "expression" else column_label(variable.source, sample)
    text = f"{column_label(variable.name, sample)} is {_DERIVATIONS[variable.kind].format(source, unit=variable.unit)}"
    within = listing(column_label(name, sample) for name in variable.within)
    return text + f", within each {within}" * bool(within)


def _meanings(sample: Sample) -> dict[str, str]:
    """What each column that the ladder made stands for."""
    meanings = {name: column_label(name, sample) for name, column in sample.columns.items() if column.source}
    for each in sample.predictors.values():
        group = grouping_label(each.varies_within[0], sample) if each.varies_within else ""
        for name in each.centred:
            source = meanings[name].removesuffix(" (centred)")
            source = f"the indicator of {source}" if sample.columns[name].source_level else source
            meanings[name] = f"{source} less its mean of {value_text(sample.columns[name].shift)}"
        for name in each.within:
            meanings[name] = f"{column_label(name, sample).rpartition(' (')[0]} less its mean in each {group}"
        for name in each.between:
            meanings[name] = f"the mean of {column_label(name, sample).rpartition(' (')[0]} in each {group}"
    return meanings


def generated_columns(formulas: Iterable[str], sample: Sample) -> str:
    """What the ladder's own columns in these formulas stand for: "age_t0 is age − 14". Empty if none."""
    meanings = _meanings(sample)
    used = dict.fromkeys(name for formula in formulas for name in parse_formula(formula).predictors)
    return listing((f"{name} is {meanings[name]}" for name in used if name in meanings), 20)
