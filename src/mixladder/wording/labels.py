"""What the report calls a column, a term of a model, and a grouping."""

import re

from mixladder.data.sample import Sample
from mixladder.fitting.estimates import Estimates
from mixladder.model.encoding import INTERCEPT
from mixladder.syntax.tree import Call, quote
from mixladder.wording.numbers import MINUS
from mixladder.wording.privacy import identifiers

_BY_LEVEL = "Residual by "
_TERM_PART = re.compile(r"(?:`[^`]*`|\([^()]*(?:\([^()]*\)[^()]*)*\)|[^:])+")


def column_label(name: str, sample: Sample) -> str:
    label = sample.columns[name].label if name in sample.columns else name
    is_shifted_time = name == sample.model_time != sample.time and sample.columns[name].shift > 0
    return f" {MINUS} ".join(label.rsplit(" - ", 1)) if is_shifted_time else label


def _spellings(sample: Sample) -> dict[str, str]:
    """Labels by how a fit spells a column or one of its levels."""
    spellings = {
        quote(name) + level: f"{column.label}: {level}"
        for name, column in sample.columns.items()
        for level in column.levels
    }
    return spellings | {quote(name): column_label(name, sample) for name in sample.columns}


def _part_label(part: str, spellings: dict[str, str]) -> str:
    """`factor(month)3` is "month: 3", and `I(age^2)` is "age²"."""
    if (found := re.fullmatch(r"factor\((.+?)\)(.*)", part)) and found[1] in spellings:
        return spellings[found[1]] + f": {found[2]}" * bool(found[2])
    if (found := re.fullmatch(r"I\((.+)\^2\)", part)) and found[1] in spellings:
        return f"({label})²" if " " in (label := spellings[found[1]]) else f"{label}²"
    return spellings.get(part, part)


def term_label(term: str, sample: Sample) -> str:
    """`gendergirl:age_t0` is "gender: girl × (age − 14)". What is not a column stays as it was written."""
    time = quote(sample.model_time) if sample.model_time else None
    return spelt_label(term, _spellings(sample), time, shifted=sample.model_time != sample.time)


def spelt_label(term: str, spellings: dict[str, str], time: str | None = None, shifted: bool = False) -> str:
    """As `term_label`, from the labels of columns and levels by how a fit spells them."""
    if term == "(Intercept)":
        return "Intercept"
    if term in spellings:
        return spellings[term]
    parts: list[str] = []
    for part in _TERM_PART.findall(term):
        if parts and f"{parts[-1]}:{part}" in spellings:  # a level with a colon in it
            parts[-1] += f":{part}"
        else:
            parts.append(part)
    parts.sort(key=lambda part: part == time)  # one interaction has one label, whichever way it was written
    return " × ".join(
        f"({spellings[part]})" if shifted and part == time else _part_label(part, spellings) for part in parts
    )


def outcome_label(fit: Estimates, sample: Sample) -> str:
    """A binomial outcome goes by its successes."""
    response = fit.parsed.response
    if isinstance(response, Call) and response.function == "cbind":
        response = response.arguments[0]
    return term_label(str(response), sample)


def grouping_label(name: str, sample: Sample) -> str:
    """The word "subject" for the subject; otherwise its columns, as in "class within school"."""
    if sample.subject is not None and name == sample.subject.name:
        return "subject"
    for cluster in sample.clusters:
        if cluster.name == name:
            return " within ".join(column_label(column, sample) for column in cluster.columns)
    return column_label(name, sample)


def effects_label(group: str, term: str, sample: Sample) -> str:
    """As in "school intercepts" and "subject slopes of age"."""
    effect = "intercepts" if term == INTERCEPT else f"slopes of {term_label(term, sample)}"
    return f"{grouping_label(group, sample)} {effect}"


def component_label(group: str, term: str, term2: str, sample: Sample, spread: str = "SD") -> str | None:
    """What a row of `variance_components` measures. None if that would name a subject."""
    if group == "Residual":
        return f"{spread}, residual"
    if group == "Residual correlation":
        return f"Residual correlation, {'times ' * (' and ' in term)}{term}"
    if group.startswith(_BY_LEVEL):
        column = group.removeprefix(_BY_LEVEL)
        if column in identifiers(sample):
            return None
        return f"{spread}, residual at {column_label(column, sample)} {term}"
    effects = " with ".join(term_label(each, sample) for each in (term, term2) if each)
    return f"{'Correlation' if term2 else spread}, {grouping_label(group, sample)}: {effects}"
