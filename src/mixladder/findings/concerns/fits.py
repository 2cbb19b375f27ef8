"""Whether the fits themselves can be trusted, and the simpler models that would mend them."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from mixladder.diagnostics.collinearity import LARGE_INFLATION
from mixladder.errors import listing
from mixladder.findings.concerns.lines import Doubted, Random, written
from mixladder.findings.concerns.verdicts import Remedy, Verdict, concern
from mixladder.fitting.estimates import FittedGrouping
from mixladder.fitting.fit import Fit
from mixladder.fitting.status import STILL_VALID
from mixladder.model.groupings import random_blocks
from mixladder.syntax import formula
from mixladder.syntax.formula import Term, Terms
from mixladder.syntax.tree import columns_of
from mixladder.wording.labels import column_label, term_label
from mixladder.wording.numbers import count, number

_NO_VARIANCE = 1e-10  # as a share of the residual variance
_MOST_WORDS = 40
_MANY_GROUPS = 20
_MANY_FAILURES = 0.02
_SAMPLER_CHECKS = {"pareto_k": "cross_validation", "folds": "cross_validation", "prior": "prior"}
_SAMPLER_PASSED = {
    "sampler": "The sampler converged.",
    "cross_validation": "The cross-validation scores were reliable.",
    "prior": "Stronger or weaker priors hardly moved the posterior.",
}


def _independent(fit: Fit, grouping: FittedGrouping, blocks: list[Terms]) -> list[Terms]:
    """Each effect by itself, less those with no variance. A slope that may vary stays, or its test is too liberal."""
    effects = [
        effect
        for block in blocks
        for effect in [Terms(True, ())] * block.intercept + [Terms(False, (term,)) for term in block.terms]
    ]
    has_labels = any(str(node) in fit.encoding.levels for block in blocks for node in block.variables)
    if has_labels or len(effects) < len(grouping.terms):
        return blocks  # these cannot be split into terms
    least = _NO_VARIANCE * fit.residual_variance
    return [effect for at, effect in enumerate(effects) if grouping.covariance[at][at] > least]


def _simpler(fit: Fit, grouping: FittedGrouping, blocks: list[Terms]) -> list[Terms]:
    """A singular grouping loses its correlations. Failing that it loses its slopes, and then its intercept."""
    if fit.status == "singular" and (apart := _independent(fit, grouping, blocks)) != blocks:
        return apart
    return [Terms(True, ())] * any(block.terms for block in blocks)


def _random_terms(fit: Fit, blamed: list[str]) -> Iterator[Random]:
    for grouping in fit.groupings:
        variables, blocks = random_blocks(fit.parsed)[grouping.name]
        for block in _simpler(fit, grouping, blocks) if grouping.name in blamed else blocks:
            yield block, variables


def _blamed(fit: Fit) -> list[str]:
    """The groupings that the fit's explanation names, or else those with slopes."""
    names = [each.name for each in fit.groupings]
    named = [name for name in names if re.search(rf"(?<![\w:]){re.escape(name)}(?![\w:])", fit.explanation)]
    if fit.status == "unidentifiable":
        named = named[:1]  # of two that are confounded, one can stay
    if any(f"Simplify {part}" in fit.explanation for part in fit.spec.parts):
        return []  # the trouble is with a further part
    return named or [each.name for each in fit.groupings if len(each.terms) > 1]


def simpler(model: Doubted) -> dict[str, object] | None:
    """The patch that mends a doubtful fit: a simpler primary model or, under separation, priors."""
    fit = model.fit
    if "separation" in fit.explanation:
        return {"bayes": {"models": [model.name]}}
    if blamed := _blamed(fit):
        return model.changed("simpler", formula=model.formula(random=_random_terms(fit, blamed)))
    if fit.spec.parts:
        return model.changed("simpler", **dict.fromkeys(fit.spec.parts))
    if fit.structure:
        residuals = "ar1" if fit.spec.residuals in ("toeplitz", "unstructured") else None
        return model.changed("simpler", residuals=residuals, variance_by=None)
    return None


def _is_harmless(fit: Fit) -> bool:
    """A variance at its limit leaves the tests of the fixed effects as they were, unless its groups are few."""
    blamed = _blamed(fit)
    counts = [each.count for each in fit.groupings if each.name in blamed]
    return STILL_VALID in fit.explanation and min(counts, default=0) >= _MANY_GROUPS


def status(model: Doubted, has_findings: bool) -> Verdict:
    fit = model.fit
    if fit.status == "converged":
        return Verdict("convergence", "passed", "The fit converged.")
    if fit.status == "singular" and has_findings and _is_harmless(fit):
        text = "The fit was singular, with a variance or a correlation at its limit. The findings do not rest on that."
        return Verdict("singular", "passed", text)
    patch = simpler(model)
    advice = "Priors keep the estimate finite." if patch and "bayes" in patch else "Try a simpler model."
    remedy = Remedy(advice, written(patch)) if patch else None
    labels = {
        name: column_label(name, model.sample)
        for name in fit.parsed.predictors
        if name in model.sample.columns
    }
    why = re.sub(
        r"\w+_\w+", lambda word: labels.get(word[0], word[0]), fit.explanation
    )  # the generated columns
    if fit.usable:
        if len(why.split()) > _MOST_WORDS:
            why = f"The data could not support all of its random effects. {STILL_VALID * (STILL_VALID in why)}".strip()
        return concern("fit", "singular", f"Model {model.name} was singular. {why}", remedy)
    trouble = "did not converge" if fit.status == "not_converged" else "could not be identified"
    text = f"Model {model.name} {trouble}. {why}"
    return concern("fit", "convergence", text, remedy, changes_answer=True)


def _without_term(model: Doubted, terms: Sequence[Term]) -> Remedy:
    """The last of these terms that is neither focal nor time or, failing that, the last."""
    sample = model.sample

    def is_spare(term: Term) -> bool:
        behind = {sample.predictor_behind(each) for each in columns_of(*term) if each in sample.columns}
        return not behind & {*sample.focal, sample.time}

    dropped = max(reversed(terms), key=is_spare)
    patch = model.changed("fewer", formula=model.formula_without(lambda term: {*dropped} <= {*term}))
    label = term_label(formula.term_label(dropped), sample)
    return Remedy(f"Read such terms together, or leave out {label}.", written(patch))


def estimable(model: Doubted) -> Iterator[Verdict]:
    if (fit := model.fit).not_estimable:
        columns = fit.encoding.columns(fit.parsed.fixed)
        terms = list(dict.fromkeys(columns[at][0] for at in fit.dropped))
        named = listing((term_label(formula.term_label(term), model.sample) for term in terms), 3)
        text = (
            f"Some terms could not be told from others, and were left out ({named}). What the model credited to one "
            "predictor may then belong to another."
        )
        yield concern("fit", "estimable", text, _without_term(model, terms))


def collinearity(model: Doubted, inflation: pd.DataFrame) -> Iterator[Verdict]:
    if len(inflation) < 2 or len(factors := inflation.set_index("term")["main_se_factor"].dropna()) < 2:
        return
    if (large := factors[factors**2 > LARGE_INFLATION]).empty:
        yield Verdict("collinearity", "passed", "The predictors did not overlap much.")
        return
    terms = [term for term in model.fit.parsed.fixed.terms if formula.term_label(term) in large.index]
    text = (
        f"The predictors overlapped so much that standard errors were up to {number(large.max(), 1)} times what they "
        f"would otherwise have been, for {listing((term_label(term, model.sample) for term in large.index), 3)}."
    )
    yield concern("fit", "collinearity", text, _without_term(model, terms))


def sampler(checks: pd.DataFrame) -> Iterator[Verdict]:
    """One concern for each model and topic, from the first of its rows that failed."""
    if checks.empty:
        return
    for topic, rows in checks.groupby(checks["check"].map(_SAMPLER_CHECKS).fillna("sampler"), sort=False):
        failed = rows[~rows["passed"]].drop_duplicates("model").astype("str").fillna("")
        if failed.empty:
            yield Verdict(topic, "passed", _SAMPLER_PASSED[topic])
        for row in failed.itertuples():
            yield concern("fit", topic, row.text, Remedy(row.advice, row.remedy), model=row.model)


def bootstrap(intervals: pd.DataFrame) -> Iterator[Verdict]:
    for row in intervals.drop_duplicates("model").itertuples() if len(intervals) else ():
        if row.failed > _MANY_FAILURES * row.replicates:
            text = (
                f"Of {count(row.replicates, 'bootstrap refit')} of model {row.model}, {count(row.failed)} failed, "
                "and the rest may not be typical."
            )
            remedy = Remedy(
                "Profile intervals need no such refits.", written({"inference": {"profile": True}})
            )
            yield concern("fit", "bootstrap", text, remedy, model=row.model)
