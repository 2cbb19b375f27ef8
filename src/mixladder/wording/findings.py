"""A row of findings.csv in words: as a label, and as a sentence in the past tense."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.data.transforms import Transform
from mixladder.fitting.storage import StoredModel
from mixladder.wording.labels import (
    YES,
    column_label,
    counted_units,
    grouping_label,
    level_labels,
    time_label,
)
from mixladder.wording.models import compared_quantity, unlogged
from mixladder.wording.numbers import (
    estimate_and_interval,
    interval_name,
    p_value,
    ratio_and_interval,
    value_text,
)
from mixladder.wording.prose import capitalised, model_name

type Finding = Any  # a row, as `finding_rows` gives it

_WORDS = ("predictor", "group", "given", "moderates", "adjustment", "ratio_name", "non_inferior", "note")
_PEOPLE = {
    "boy": "boys",
    "girl": "girls",
    "man": "men",
    "woman": "women",
    "male": "males",
    "female": "females",
}
_PEOPLE |= {plural: plural for plural in _PEOPLE.values()}
_YES_AND_NO = ({"yes", "no"}, {"y", "n"}, {"true", "false"})
_ADJECTIVE = re.compile(r"(?i)black|white|hispanic|asian|(fe)?male|rural|urban|pregnant|obese|\w{2,}[^e]ed")
_CHANGES = {"higher": "rose", "lower": "fell", "unclear": "did not clearly change"}
_MEASURES = {"change": "change", "difference_in_change": "difference in change"}
_MEASURES |= {"slope": "slope", "difference_in_slope": "difference in slope"}
_AT_EVENT = {"jump": "jump", "change_in_slope": "change in slope"}


def finding_rows(findings: pd.DataFrame) -> list[Finding]:
    """Rows with their cells as attributes. An empty cell of words is empty text."""
    blank = {name: findings[name].astype(object).fillna("") for name in _WORDS if name in findings}
    return list(findings.assign(**blank).itertuples(index=False))


def is_given(cell: object) -> bool:
    return not pd.isna(cell) and str(cell) != ""


def _who(predictor: str, sample: Sample) -> str:
    column = sample.columns.get(predictor)
    if column and column.level in (cluster.name for cluster in sample.clusters):
        return counted_units(2, column.level, sample).removeprefix("2 ")
    return "observations" if sample.over_time and column and column.level == "row" else "those"


def group_names(predictor: str, levels: Sequence[str], sample: Sample) -> list[str]:
    """As in "girls" and "boys", "the placebo group", or "those without asthma"."""
    label, who, plain = (
        column_label(predictor, sample),
        _who(predictor, sample),
        [each.lower() for each in levels],
    )
    if _PEOPLE.keys() >= set(plain):
        return [_PEOPLE[level] for level in plain]
    if {each.lower() for each in level_labels(levels, label)} in _YES_AND_NO:
        were = f"{'who' if who == 'those' else 'that'} were"
        yes, no = (were, f"{were} not") if _ADJECTIVE.fullmatch(label) else ("with", "without")
        return [f"{who} {yes if level in YES else no} {label}" for level in plain]
    if all(re.match(r"[^\W\d]..", level) for level in levels):
        return [f"the {level} group" for level in levels]
    return [f"{who} with {label} {level}" for level in levels]


def _sides(predictor: str, value: str, reference: str, sample: Sample) -> list[str]:
    """The two groups that are compared."""
    if is_given(value):
        one, other = group_names(predictor, [value_text(value), value_text(reference)], sample)
        label = column_label(predictor, sample)
        return [one, re.sub(rf"(without|were not) {re.escape(label)}$", r"\1", other)]
    return [
        f"{_who(predictor, sample)} with {each} {column_label(predictor, sample)}"
        for each in ("higher", "lower")
    ]


def _contrast(predictor: str, value: str, reference: str, sample: Sample) -> str:
    label = column_label(predictor, sample)
    if not is_given(value):
        return f"{label}, per unit"
    return f"{label}, {' vs '.join(level_labels(map(value_text, (value, reference)), label))}"


def _span(row: Finding, sample: Sample) -> str:
    return f"from {time_label(row.since, sample)} to {time_label(row.at, sample)}"


def _setting(kind: str, row: Finding, sample: Sample) -> str:
    """When, or among whom, the comparison is made."""
    group = grouping_label(row.group, sample) if row.group else "subject"
    when = f"at {time_label(row.at, sample)}" if is_given(row.at) and not row.any_time else ""
    if kind in _MEASURES:
        time = column_label(sample.time or "time", sample)
        when = _span(row, sample) if is_given(row.since) else f"per unit of {time} {when}".strip()
    where = {
        "within": f"within the same {group}",
        "between": f"from one {group} to another",
        "between_clusters": f"from one {group} to another",
    }.get(kind, "")
    conditions = (each.partition(" = ") for each in row.given.split("; ") if each)
    given = " and ".join(f"{column_label(name, sample)} {value}" for name, _, value in conditions)
    return ", ".join(filter(None, [where, when, given and f"with {given}"]))


def _topic(kind: str, row: Finding, sample: Sample) -> str:
    setting = _setting(kind, row, sample)
    if kind in ("change", "slope"):
        return f"{kind.capitalize()} {setting}"
    if kind in _AT_EVENT:
        return f"{_AT_EVENT[kind].capitalize()} at {column_label(row.predictor, sample)}"
    contrast = _contrast(row.predictor, row.value, row.reference, sample)
    what = (_MEASURES | {"carry_over": "carry-over"}).get(kind, "")
    return ": ".join(filter(None, [contrast, f"{what} {setting}".strip()]))


def finding_label(row: Finding, sample: Sample) -> str:
    """As in "gender, girl vs boy: at year 2"."""
    if row.kind != "moderation":
        return _topic(row.kind, row, sample)
    by = _contrast(row.moderator, row.moderator_value, row.moderator_reference, sample)
    return f"{_topic(row.moderates, row, sample)}; moderated by {by}"


def is_adjusted(row: Finding) -> bool:
    return row.adjustment not in ("", "none")


def _size(row: Finding) -> tuple[str, str, str]:
    """As in "difference", "0.21" and "95% CI 0.10 to 0.32; p = 0.003"."""
    if row.ratio_name:
        estimate, ends = ratio_and_interval(row.ratio, row.ratio_lower, row.ratio_upper)
        measure = row.ratio_name
        if row.kind in ("difference_in_change", "difference_in_slope", "change_in_slope", "moderation"):
            measure = f"ratio of {re.sub('ratio of (.*)s', r'\1 ratio', measure)}s"
    else:
        estimate, ends = estimate_and_interval(row.estimate, row.lower, row.upper)
        measure = (_MEASURES | _AT_EVENT).get(row.kind, "difference")
        measure += "" if row.scale == "outcome" else f" on the {row.scale.replace('_', '-')} scale"
    per_unit = row.kind not in ("change", "slope", *_AT_EVENT) and not is_given(
        row.moderator_value if row.kind == "moderation" else row.value
    )
    adjusted = is_adjusted(row)
    test = f"; {'adjusted ' * adjusted}{p_value(row.p, named=True)}" * is_given(row.p)
    return (
        measure,
        estimate
        + " per unit" * per_unit
        + " per unit of time" * bool(row.ratio_name and "slope" in row.kind),
        f"{interval_name(row.level, adjusted=adjusted)} {ends}{test}",
    )


def _claim(row: Finding, quantity: str, sample: Sample) -> str:
    was = "were" if quantity.startswith("the odds") else "was"
    label, way, unclear = column_label(row.predictor, sample), row.conclusion, row.conclusion == "unclear"
    if row.kind in _AT_EVENT:
        return f"at {label}, {'the slope of ' * (row.kind != 'jump')}{quantity} {_CHANGES[way]}"
    if row.kind in ("change", "slope"):
        return f"{quantity} {_CHANGES[way]}"
    if row.kind == "moderation":
        what = f"{'the change in ' * (row.moderates in _MEASURES)}{quantity}"
        if row.moderates != "change":
            contrast = _contrast(row.predictor, row.value, row.reference, sample)
            is_slope = not is_given(row.value)
            what = f"the slope of {what} on {label}" if is_slope else f"the difference in {what} ({contrast})"
        if not is_given(row.moderator_value):
            by = column_label(row.moderator, sample)
            return (
                f"{what} did not clearly vary with {by}"
                if unclear
                else f"{what} was {way} where {by} was higher"
            )
        one, other = _sides(row.moderator, row.moderator_value, row.moderator_reference, sample)
        return f"{what} was {'not clearly different' if unclear else way} in {one} than in {other}"
    one, other = _sides(row.predictor, row.value, row.reference, sample)
    is_between, has_levels = row.kind in ("between", "between_clusters"), is_given(row.value)
    if row.kind.startswith("difference_in_"):
        if not unclear:
            return f"{quantity} {_CHANGES[way]} in {one} relative to {other}"
        quantity, was = f"the change in {quantity}", "was"
    if unclear and has_levels and not is_between:
        return f"{quantity} did not clearly differ between {one} and {other}"
    if unclear:
        return f"{quantity} {was} not clearly associated with {'average ' * is_between}{label}"
    if row.kind == "carry_over":
        return f"{quantity} {was} {way} after a higher earlier value"
    if is_between:
        usual = f"{label} was more often {row.value}" if has_levels else f"average {label} was higher"
        return f"{quantity} {was} {way} where {usual}"
    if row.kind == "within" and sample.over_time and not has_levels:
        return f"{quantity} {was} {way} when {label} was higher than usual"
    return f"{quantity} {was} {way} in {one}" + f" than in {other}" * has_levels


def _sized_claim(row: Finding, quantity: str, sample: Sample) -> str:
    """A clear finding on the outcome's own scale, as in "mean score was 0.21 higher in girls than in boys"."""
    if row.ratio_name or row.scale != "outcome" or row.conclusion == "unclear":
        return ""
    size, way = estimate_and_interval(abs(row.estimate), row.lower, row.upper)[0], row.conclusion
    if row.kind == "change":
        return f"{quantity} {_CHANGES[way]} by {size}"
    if is_given(row.value):
        one, other = _sides(row.predictor, row.value, row.reference, sample)
        if row.kind == "difference_in_change":
            return f"{quantity} {_CHANGES[way]} by {size} in {one} relative to {other}"
        return f"{quantity} was {size} {way} in {one} than in {other}" * (
            row.kind in ("difference", "within")
        )
    if row.kind not in ("difference", "difference_in_change", "within", "between", "between_clusters"):
        return ""
    label = "average " * row.kind.startswith("between") + column_label(row.predictor, sample)
    return f"{'the change in ' * (row.kind in _MEASURES)}{quantity} was {size} {way} per unit of {label}"


def _repeats(row: Finding, earlier: Finding) -> bool:
    """Whether it is the same comparison as the earlier one, at another time or for another level."""
    same = ("kind", "predictor", "reference", "group", "given")
    return row.kind != "moderation" and all(
        str(getattr(row, name)) == str(getattr(earlier, name)) for name in same
    )


def finding_sentence(
    row: Finding, quantity: str, sample: Sample, model: str = "", after: Finding | None = None
) -> str:
    """For a row with no `note`. `quantity` is what is compared, as in "the odds of relapse".

    What it shares with the finding that it comes `after` is not said again. `model` is named if given.
    """
    measure, estimate, spread = _size(row)
    setting = _setting(row.moderates or row.kind, row, sample)
    if after and _repeats(row, after):
        said = f"the {measure} was {estimate} ({spread})"
        if str(row.value) != str(after.value):
            said = f"for {_sides(row.predictor, row.value, row.reference, sample)[0]}, {said}"
        setting *= setting != _setting(after.kind, after, sample)
    elif claim := _sized_claim(row, quantity, sample):
        said = f"{claim} ({f'{measure} {estimate}, ' * (row.conclusion == 'lower')}{spread})"
    else:
        said = f"{_claim(row, quantity, sample)} ({measure} {estimate}, {spread})"
    clauses = filter(None, [model and f"in model {model}", setting, said])
    text = f"{capitalised(', '.join(clauses))}."
    if row.non_inferior:
        shown = "was" if row.non_inferior == "yes" else "was not"
        text += f" Non-inferiority {shown} shown at the margin of {value_text(row.margin)}."
    return text


def finding_sentences(
    findings: pd.DataFrame,
    most: int,
    fitted: Callable[[str], StoredModel],
    primary: str,
    sample: Sample,
    transforms: Mapping[str, Transform],
) -> list[str]:
    """For the first findings that have an answer. Those of another model than the first's are left out."""
    if not (rows := [row for row in finding_rows(findings) if not row.note]):
        return []
    model, rows = fitted(rows[0].model), [row for row in rows if row.model == rows[0].model][:most]
    quantity = compared_quantity(fit := model.fit(), sample)
    if rows[0].ratio_name and fit.family_object.normal:
        quantity = f"geometric mean {unlogged(fit, sample, transforms)}"
    named = model_name(model.name) * (model.name != fitted(primary).name)
    later = (finding_sentence(row, quantity, sample, after=before) for before, row in pairwise(rows))
    return [finding_sentence(rows[0], quantity, sample, named), *later]
