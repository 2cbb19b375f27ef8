"""Remedies for a departure from a model's assumptions that keep its outcome.

Each is None where it does not apply, so `or` lists them in order of preference.
"""

from collections.abc import Iterable

from mixladder.diagnostics.autocorrelation import Autocorrelation
from mixladder.diagnostics.covariates import MOST_DISTINCT
from mixladder.engines.independent import independent_sets
from mixladder.model.groupings import is_nested, level_codes
from mixladder.model.scheduled import Unstructured
from mixladder.report.remedies.lines import Advice, Examined
from mixladder.report.remedies.outcomes import normalised
from mixladder.report.wording.labels import column_label
from mixladder.syntax.formula import Terms, parse_formula
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import Name

ROBUST = "inference: {robust: true}"


def robust(model: Examined) -> Advice | None:
    """It needs rows that fall into independent groups."""
    fit = model.fit
    dependent = bool(fit.groupings or fit.options.residuals)
    if fit.family != "gaussian" or not dependent or independent_sets(fit.design) is None:
        return None
    return "Cluster-robust standard errors allow for it.", ROBUST


def own_variances(model: Examined, columns: Iterable[str]) -> Advice | None:
    """A residual variance for each value of the first of these columns that has few."""
    fit = model.fit
    few = next((name for name in columns if fit.design.table[name].nunique() <= MOST_DISTINCT), None)
    if fit.family != "gaussian" or fit.options.variance_by or not few:
        return None
    advice = f"The model can have a residual variance for each value of {column_label(few, model.sample)}."
    return advice, model.variant("spread", variance_by=few)


def correlated(model: Examined, found: Autocorrelation) -> Advice | None:
    fit, sample = model.fit, model.sample
    if fit.family != "gaussian" or not sample.subject or not sample.time:
        return None
    table, tried = fit.design.table, fit.options.residuals
    subjects = level_codes(tuple(table[name] for name in sample.subject.columns))[0]
    if not all(is_nested(subjects, each.codes) for each in fit.design.groupings):
        return None
    few_visits = found.regular and table[sample.time].nunique() <= Unstructured.most_visits
    if tried in (None, "compound") and (found.regular or found.departure.size > 0):
        structure = "ar1" if found.regular else "car1"
    elif few_visits and not fit.groupings and tried != "unstructured":
        structure = "unstructured"
    else:
        return None
    advice = f"Try {structure} residuals. A trajectory of the wrong shape can look the same."
    return advice, model.variant(structure, residuals=structure)


def _numbers(model: Examined) -> list[Name]:
    """The numeric predictors that are terms by themselves, time first."""
    alone = [term[0] for term in model.fit.parsed.fixed.terms if len(term) == 1]
    names = [
        each for each in alone if isinstance(each, Name) and is_number(model.fit.design.table[each.name])
    ]
    return sorted(names, key=lambda each: each.name not in (model.sample.time, model.sample.model_time))


def sloped(model: Examined) -> Advice | None:
    """A random slope of the first number that varies within some grouping and has none there."""
    fit = model.fit
    for number in _numbers(model):
        for at, (block, group) in enumerate(random := model.random):
            has_one = any((number,) in each.terms for each, own in random if own == group)
            columns = [each.name for each in group if isinstance(each, Name)]
            if has_one or not columns:
                continue
            if fit.design.table.groupby(columns, observed=True)[number.name].nunique().median() > 2:
                random[at] = Terms(block.intercept, (*block.terms, (number,))), group
                advice = f"Try a random slope of {column_label(number.name, model.sample)}."
                return advice, model.variant("slope", formula=model.formula(random=random))
    return None


def curved(model: Examined) -> Advice | None:
    """The square of each number that has none."""
    fixed, table = model.fit.parsed.fixed, model.fit.design.table
    squares = [
        parse_formula(f"y ~ I({each}^2)").fixed.terms[0]
        for each in _numbers(model)
        if table[each.name].nunique() > 2
    ]
    if not (added := [term for term in squares if term not in fixed.terms]):
        return None
    formula = model.formula(fixed=Terms(fixed.intercept, (*fixed.terms, *added)))
    return "Try letting the straight lines curve.", model.variant("curved", formula=formula)


def last_resort(model: Examined) -> Advice:
    found = normalised(model) or sloped(model) or curved(model)
    return found or ("Look for unusual rows, or for a predictor that the model lacks.", None)
