"""What the columns that the study or its ladder made stand for."""

from collections.abc import Iterable

from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.study.spec import Variable
from mixladder.syntax.formula import parse_formula
from mixladder.wording.labels import column_label, grouping_label

_DERIVATIONS = {
    "normalise": "{} turned into normal scores by ordered quantiles",
    "centre": "{} minus its mean",
    "mean": "the mean of {}",
    "standardise": "{} scaled to a mean of 0 and a standard deviation of 1",
    "lag": "{} at the previous visit",
    "baseline": "{} at the first visit",
    "recode": "a recoding of {}",
    "elapsed": "the time in {unit} since the earliest {}",
}


def derivation(variable: Variable, sample: Sample, verb: str = "is") -> str:
    """As in "cses is SES minus its mean, within each school"."""
    source = column_label(variable.source, sample) if variable.kind in _DERIVATIONS else variable.source
    meaning = _DERIVATIONS.get(variable.kind, "{}").format(source, unit=variable.unit)
    within = listing(column_label(name, sample) for name in variable.within)
    return f"{column_label(variable.name, sample)} {verb} {meaning}" + f", within each {within}" * bool(
        within
    )


def _meanings(sample: Sample) -> dict[str, str]:
    """What each column that the ladder made stands for."""
    meanings = {name: column_label(name, sample) for name, column in sample.columns.items() if column.source}
    meanings |= {name: column_label(name, sample) for name in (sample.entry, sample.first_outcome) if name}
    for each in sample.predictors.values():
        for part in each.parts:
            label = column_label(each.name, sample) + f" ({part.level})" * bool(part.level)
            usual = f"the usual value of {label} in the {grouping_label(part.group, sample)}"
            meanings[part.column] = f"the departure from {usual}" if part.kind == "within" else usual
        for name in each.centred:
            source = column_label(name, sample).removesuffix(" (centred)")
            source = f"the indicator of {source}" if sample.columns[name].source_level else source
            meanings[name] = f"{source} less its mean"
    return meanings


def generated_columns(formulas: Iterable[str], sample: Sample) -> str:
    """What the ladder's own columns in these formulas stand for: "age_t0 is age (from 14)". Empty if none."""
    meanings = _meanings(sample)
    used = dict.fromkeys(name for formula in formulas for name in parse_formula(formula).predictors)
    return listing((f"{name} is {meanings[name]}" for name in used if name in meanings), 20)
