"""Changes to a model that address a misfit. Each is None where it does not apply, so `or` ranks them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from mixladder.diagnostics.covariates import MOST_DISTINCT
from mixladder.diagnostics.departures import LARGE_KURTOSIS, LARGE_SKEW, skew_and_kurtosis
from mixladder.engines.independent import independent_sets
from mixladder.findings.concerns.lines import Doubted, beside, written
from mixladder.findings.concerns.verdicts import Remedy
from mixladder.fitting.fit import Fit
from mixladder.model.groupings import is_nested, level_codes
from mixladder.model.residuals.matrices import Unstructured
from mixladder.model.residuals.series import is_regular, series_of
from mixladder.study.model_spec import Censoring
from mixladder.syntax.formula import Terms, parse_formula
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import Name, quote
from mixladder.wording.labels import column_label
from mixladder.wording.numbers import percent, value_text

MOST_POINTS = 11  # of a rating
PILED = 0.2  # the share of the values at a floor or a ceiling


class Suited(NamedTuple):
    """A family that suits an outcome better than the one it was fitted in."""

    why: str  # as a sentence
    name: str  # of the model, as in "an ordinal model"
    keys: dict[str, Any]


def suited_family(fit: Fit) -> Suited | None:
    """For a Gaussian model of a rating, a count, or a measure with a floor or a ceiling."""
    if not fit.design.family.exact or not isinstance(fit.parsed.response, Name) or fit.parsed.offsets:
        return None
    y = fit.design.y
    low, high = float(y.min()), float(y.max())
    if (y == np.round(y)).all():
        if 2 <= high - low < MOST_POINTS and (points := len(np.unique(y))) > 2:
            return Suited(f"The outcome has only {points} values.", "an ordinal model", {"family": "ordinal"})
        # An MMRM's outcome is a scale's total, and no count model has its covariance.
        if (
            fit.spec.residuals != "unstructured"
            and 0 <= low < y.std()
            and skew_and_kurtosis(y)[0] > LARGE_SKEW
        ):
            why = "The outcome is a skewed whole number, so it may be a count."
            return Suited(why, "a negative binomial model", {"family": "negative_binomial"})
    shares = {"below": np.mean(y == low), "above": np.mean(y == high)}
    ends = {side: end for side, end in (("below", low), ("above", high)) if shares[side] >= PILED}
    if not ends or sum(shares.values()) == 1:
        return None
    share, at = sum(shares[side] for side in ends), " or ".join(map(value_text, ends.values()))
    why = f"The outcome is {at} in {percent(share)} of the observations."
    return Suited(why, "a censored model", {"censored": Censoring(**ends)})


def refamilied(model: Doubted) -> Remedy | None:
    if not (suited := suited_family(model.fit)):
        return None
    return Remedy(f"{suited.why} Try {suited.name}.", written(model.in_family("suited", **suited.keys)))


def dispersed(model: Doubted) -> Remedy | None:
    if not (other := model.fit.design.family.overdispersed):
        return None
    advice = f"The {other.replace('_', ' ')} family allows more spread."
    return Remedy(advice, written(model.changed("dispersed", family=other)))


def inflated(model: Doubted) -> Remedy | None:
    family = model.fit.design.family
    if family.zero_part or "zero_inflation" not in family.zero_parts:
        return None
    return Remedy("Allow for extra zeros.", written(model.changed("zeros", zero_inflation="~ 1")))


def hurdled(model: Doubted) -> Remedy | None:
    family = model.fit.design.family
    if family.zero_part or "hurdle" not in family.zero_parts:
        return None
    return Remedy(
        "Model the zeros apart from the other values.", written(model.changed("zeros", hurdle="~ 1"))
    )


def robust(model: Doubted) -> Remedy | None:
    """It needs rows that fall into independent groups."""
    fit = model.fit
    dependent = bool(fit.groupings or fit.spec.residuals)
    if not fit.design.family.exact or not dependent or independent_sets(fit.design) is None:
        return None
    if model.has_robust:
        return Remedy("The robust standard errors in tables/robust_effects.csv allow for it.")
    return Remedy("Cluster-robust standard errors allow for it.", written({"inference": {"robust": True}}))


def own_variances(model: Doubted, columns: Iterable[str]) -> Remedy | None:
    """A spread of its own for each value of the first of these columns that has few."""
    fit, family = model.fit, model.fit.design.family
    few = next((name for name in columns if fit.design.table[name].nunique() <= MOST_DISTINCT), None)
    if not few or fit.spec.variance_by or fit.spec.dispersion or not family.dispersion_name:
        return None
    keys = {"variance_by": few} if family.exact else {"dispersion": f"~ factor({quote(few)})"}
    advice = f"Give each value of {column_label(few, model.sample)} its own variance."
    return Remedy(advice, written(model.changed("spread", **keys)))


def correlated(model: Doubted, positive: bool) -> Remedy | None:
    fit, sample = model.fit, model.sample
    if not fit.design.family.exact or not sample.subject or not sample.time:
        return None
    table, tried = fit.design.table, fit.spec.residuals
    subjects = level_codes(tuple(table[name] for name in sample.subject.columns))[0]
    if not all(is_nested(subjects, each.codes) for each in fit.design.groupings):
        return None
    times, positions = np.unique(table[sample.time], return_inverse=True)
    regular = is_regular(series_of(subjects, positions))
    if tried in (None, "compound") and (regular or positive):
        structure = "ar1" if regular else "car1"
    elif regular and len(times) <= Unstructured.most_visits and not fit.groupings and tried != "unstructured":
        structure = "unstructured"
    else:
        return None
    kind = "autoregressive" if structure.endswith("ar1") else structure
    advice = f"Try {kind} residuals; a trajectory of the wrong shape can look the same."
    return Remedy(advice, written(model.changed(structure, residuals=structure)))


def _numbers(model: Doubted) -> list[Name]:
    """The numeric predictors that are terms by themselves, time first."""
    alone = [term[0] for term in model.fit.parsed.fixed.terms if len(term) == 1]
    table = model.fit.design.table
    names = [each for each in alone if isinstance(each, Name) and is_number(table[each.name])]
    return sorted(names, key=lambda each: each.name not in (model.sample.time, model.sample.model_time))


def sloped(model: Doubted) -> Remedy | None:
    """A random slope of the first number that varies within some grouping and has none there."""
    for number in _numbers(model):
        for at, (block, group) in enumerate(random := model.random):
            has_one = any((number,) in each.terms for each, own in random if own == group)
            columns = [each.name for each in group if isinstance(each, Name)]
            if has_one or not columns:
                continue
            if model.fit.design.table.groupby(columns, observed=True)[number.name].nunique().median() > 2:
                random[at] = Terms(block.intercept, (*block.terms, (number,))), group
                advice = f"Try a random slope of {column_label(number.name, model.sample)}."
                return Remedy(advice, written(model.changed("slope", formula=model.formula(random=random))))
    return None


def curved(model: Doubted) -> Remedy | None:
    """The square of each number that has none."""
    fixed, table = model.fit.parsed.fixed, model.fit.design.table
    numbers = [each for each in _numbers(model) if table[each.name].nunique() > 2]
    squares = [parse_formula(f"y ~ I({each}^2)").fixed.terms[0] for each in numbers]
    if not (added := [term for term in squares if term not in fixed.terms]):
        return None
    formula = model.formula(fixed=Terms(fixed.intercept, (*fixed.terms, *added)))
    return Remedy("Try letting the straight lines curve.", written(model.changed("curved", formula=formula)))


def transformed(model: Doubted, lopsided: bool) -> Remedy | None:
    """Where the outcome is not normal. Its skew is blamed only if the residuals are skewed, or wider at one end."""
    fit, outcome = model.fit, model.fit.parsed.response
    if not fit.design.family.exact or not isinstance(outcome, Name):
        return None
    skew, kurtosis = skew_and_kurtosis(fit.design.y)
    if lopsided and skew > LARGE_SKEW and fit.design.y.min() > 0:
        kind, name, recipe = "logged", f"log_{outcome.name}", {"expression": f"log({outcome})"}
    elif abs(kurtosis) > LARGE_KURTOSIS or (lopsided and abs(skew) > LARGE_SKEW):
        kind, name, recipe = "normalised", f"{outcome.name}_z", {"normalise": outcome.name}
    else:
        return None
    name = model.unused_name(name)
    patch = {"variables": {name: recipe}} | model.with_outcome(kind, name, quote(name))
    return Remedy(f"See whether the conclusions hold with the outcome {kind}.", beside(kind, patch))


def last_resort(model: Doubted) -> Remedy:
    unhelped = Remedy("Look for unusual rows, or for a predictor that the model lacks.")
    return robust(model) or sloped(model) or curved(model) or unhelped
