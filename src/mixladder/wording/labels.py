"""What the report calls a column, a term of a model, and a grouping."""

import re
from collections.abc import Iterable

from mixladder.data.sample import Sample
from mixladder.fitting.estimates import Estimates
from mixladder.model.encoding import INTERCEPT
from mixladder.syntax.labels import label_of
from mixladder.syntax.tree import Call, quote
from mixladder.wording.numbers import count, exact, value_text
from mixladder.wording.privacy import identifiers

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_UNITS = "year|month|week|day|hour|minute|second"
YES = ("1", "yes", "y", "true")
_PLACES = "centre|center|class|classroom|clinic|cluster|group|hospital|region|school|site|team|village|ward"
_NO_FLAGS = ("sex", "gender", "arm", "group", "condition", "cohort", "race", "ethnicity", "sector", "type")
_BY_LEVEL = "Residual by "
_TERM_PART = re.compile(r"(?:`[^`]*`|\([^()]*(?:\([^()]*\)[^()]*)*\)|[^:])+")


def _is_shifted_time(name: str, sample: Sample) -> bool:
    return name == sample.model_time and name in sample.columns and sample.columns[name].source is not None


def column_label(name: str, sample: Sample) -> str:
    if _is_shifted_time(name, sample):
        return f"{column_label(sample.source_of(name), sample)} (from {exact(sample.columns[name].shift)})"
    return sample.columns[name].label if name in sample.columns else name


def level_labels(levels: Iterable[str], label: str) -> list[str]:
    """As they are, except that 0 and 1 by themselves are "no" and "yes", if the column's label allows."""
    given = list(levels)
    is_flag = set(given) == {"0", "1"} and label.lower() not in _NO_FLAGS
    return [{"0": "no", "1": "yes"}[each] for each in given] if is_flag else given


def time_label(time: float | str, sample: Sample, clock: str | None = None) -> str:
    """As in "age 14", "day 9" and "Age 14 years". A visit that has a name goes by it.

    `clock` is the column that the value is from, where that may not be the design's time.
    """
    time = sample.visit_names.get(label_of(time), time) if clock in (None, sample.time) else time
    if isinstance(time, str) and not _NUMBER.fullmatch(time):
        return time if re.search(r"\d| ", time) else f"the {time} visit"
    label, value = (
        column_label(clock or sample.time or sample.visit or "time", sample),
        value_text(float(time)),
    )
    if found := re.fullmatch(rf"({_UNITS})s?", label, re.IGNORECASE):
        return f"{found[1].lower()} {value}"
    if found := re.fullmatch(rf"(.+) \(((?:{_UNITS})s)\)", label):
        return f"{found[1]} {value} {found[2]}"
    return f"{label} {value}"


def _spellings(sample: Sample) -> dict[str, str]:
    """Labels by how a fit spells a column or one of its levels."""
    spellings = {
        quote(name) + level: f"{column.label}: {level}"
        for name, column in sample.columns.items()
        for level in column.levels
    }
    return spellings | {quote(name): column_label(name, sample) for name in sample.columns}


def _part_label(part: str, spellings: dict[str, str], sample: Sample) -> str:
    """`factor(month)3` is "month 3", and `I(age^2)` is "age²"."""
    if (found := re.fullmatch(r"factor\((.+?)\)(.*)", part)) and found[1] in spellings:
        name, level = found[1].strip("`"), found[2]
        if name in (sample.time, sample.model_time) and sample.time and _NUMBER.fullmatch(level):
            return time_label(float(level) + sample.columns[name].shift, sample)
        shown = (
            column_label(sample.source_of(name), sample)
            if _is_shifted_time(name, sample)
            else spellings[found[1]]
        )
        return shown + f": {level}" * bool(level)
    if (found := re.fullmatch(r"I\((.+)\^2\)", part)) and found[1] in spellings:
        return f"{label}, squared" if " " in (label := spellings[found[1]]) else f"{label}²"
    clock = sample.model_time or ""
    if found := re.fullmatch(rf"pmax\({re.escape(quote(clock))} ([-+]) ({_NUMBER.pattern}), 0\)", part):
        knot = sample.columns[clock].shift - float(found[1] + found[2])
        return f"time after {time_label(round(knot, 10), sample)}"
    if (found := re.fullmatch(r"ns\((.+?), .*\)(\d*)", part)) and found[1] in spellings:
        return f"spline of {spellings[found[1]]}" + f" ({found[2]})" * bool(found[2])
    return spellings.get(part, part)


def term_label(term: str, sample: Sample) -> str:
    """`gendergirl:age_t0` is "gender: girl × age (from 14)". What is not a column stays as it was written."""
    spellings = _spellings(sample)
    if term == INTERCEPT:
        return "Intercept"
    if term in spellings:
        return spellings[term]
    parts: list[str] = []
    for part in _TERM_PART.findall(term):
        if parts and f"{parts[-1]}:{part}" in spellings:  # a level with a colon in it
            parts[-1] += f":{part}"
        else:
            parts.append(part)
    clocks = [quote(name) for name in (sample.model_time, sample.visit) if name]
    # One interaction has one label, whichever way it was written: its time comes last.
    parts.sort(key=lambda part: part.removeprefix("factor(").startswith(tuple(clocks)))
    return " × ".join(_part_label(part, spellings, sample) for part in parts)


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


def counted_units(number: float, level: str, sample: Sample, subjects: str | None = None) -> str:
    """As in "280 observations", "97 patients" and "4 sites". `level` is "rows" or the name of a grouping."""
    if level == "rows":
        return count(number, "observation")
    if sample.subject and level == sample.subject.name:
        return count(number, "subject", subjects)
    label = grouping_label(level, sample)
    if found := re.fullmatch(rf"({_PLACES})([ _.]?id)?( within .*)?", label, re.IGNORECASE):
        noun = found[1].lower()
        return count(number, noun, f"{noun}es" if noun.endswith("s") else None)
    return f"{count(number, 'group')} by {label}"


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
