"""What a report may call a model's parameters and its outcome."""

import re

from mixladder.bayes.hypotheses import split_effect
from mixladder.bayes.parameters import RESIDUAL
from mixladder.bayes.record import Summary
from mixladder.bayes.stored import StudyModel
from mixladder.exploration.subjects import Subjects
from mixladder.fitting.estimates import in_part
from mixladder.results import Results
from mixladder.syntax.hypotheses import EFFECT
from mixladder.wording.labels import grouping_label, term_label
from mixladder.wording.numbers import MISSING
from mixladder.wording.privacy import identifiers, subject_terms

_NAMED = {
    "sigma": "SD, residual",
    "overdispersion": "Overdispersion",
    "variance(Residual)": "Variance within",
}
_FORMS = {
    "fixed": "{terms}",
    "zero": "Log odds of a zero: {terms}",
    "dispersion": "Log dispersion: {terms}",
    "threshold": "Threshold {inside}",
    "sd": "SD, {group}: {terms}",
    "correlation": "Correlation, {group}: {terms}",
    "variance": "Variance between: {inside}",
    "icc": "ICC: {inside}",
    "r2": "R², {inside}",
}


def parameter_labels(own: StudyModel) -> list[str]:
    """One for each row of its summary. It is empty where it would spell out a subject's identifier."""
    sample = own.results.sample
    private = subject_terms(own.fit, sample)

    def label(row: Summary) -> str:
        if private & set(row.terms):
            return ""
        measure, _, inside = row.parameter.removesuffix(")").partition("(")
        form = _FORMS.get(measure if row.kind == "derived" else row.kind) or _NAMED[row.kind]
        return form.format(
            terms=" with ".join(
                term if row.group == RESIDUAL else term_label(term, sample) for term in row.terms
            ),
            group=in_part(grouping_label(row.group, sample), row.part),
            inside=grouping_label(inside, sample) if measure in ("variance", "icc") else inside,
        )

    return [_NAMED.get(row.parameter) or label(row) for row in own.record.summary]


def shown_outcome_label(own: StudyModel) -> str:
    outcome = term_label(own.fit.outcome, own.results.sample)
    if own.fit.family_object.has_trials:
        return f"Share with {outcome} = {own.fit.event}" if own.fit.event else "Share of successes"
    return outcome + ", category" * own.fit.family_object.ordered


def masked(text: str, results: Results, private: set[str]) -> str:
    """A hypothesis with any subject under its running number, and without the `private` terms."""

    def mask(effect: re.Match[str]) -> str:
        columns = re.sub(r" \(\w+\)$", "", effect[1].strip("`")).split(":")
        if not identifiers(results.sample) & set(columns):
            return effect[0]
        key = Subjects(results.data, results.sample).key().set_index("running_number").astype("str")
        level, term = split_effect(effect[2], ["", effect[2].rpartition(",")[2].strip()])
        found = key.index[key[columns].agg(":".join, axis=1) == level] if set(columns) == set(key) else []
        return f"subject[no. {found[0] if len(found) else MISSING}{', ' * bool(term)}{term}]"

    for part in sorted({part for term in private for part in term.split(":")}, key=len, reverse=True):
        text = text.replace(part, "(a subject's term)")
    return EFFECT.sub(mask, text)
