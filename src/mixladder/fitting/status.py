"""Whether a fit can be trusted, in a word and in sentences, and how its model was understood."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mixladder.engines.factors import SINGULAR
from mixladder.engines.identifiability import RESIDUAL
from mixladder.engines.integrated import Estimate
from mixladder.engines.integrated.coefficients import explain_offset
from mixladder.engines.search import Search
from mixladder.errors import listing
from mixladder.fitting.estimates import Status, in_part
from mixladder.model.design import Design, LinearPredictor
from mixladder.model.drawing import Parameters, linear_predictors
from mixladder.model.encoding import INTERCEPT
from mixladder.model.groupings import is_nested

type BlockPlace = tuple[str, int, slice | list[int]]
"""A part, the position of one of its groupings, and a block of that one's terms."""

STILL_VALID = "The fixed effects are still valid."
_NO_RESIDUAL = 1e6  # past this ratio of standard deviations, the residual is rounding error
_MOST_ROUNDING = 0.01  # in the deviance
_WIDEST_OFFSET = 20  # exposures that differ by a factor of 500 million
_AT_ITS_LIMIT = 16  # a logarithm or log-odds so far out was on its way to infinity
_LARGEST_LATENT_VARIANCE = (
    400  # beyond which each group's likelihood is a step, which quadrature cannot follow
)
_NO_SPREAD = (
    "The model fits the outcome exactly{where}, so the {name} has no estimate and the likelihood no maximum. "
    "Does the outcome vary there?"
)


class Verdict(NamedTuple):
    status: Status
    explanation: str


def _effect(term: str) -> str:
    return "intercept" if term == INTERCEPT else f"slope of {term}"


def explain_confounding(design: LinearPredictor, groupings: list[int]) -> str:
    if not groupings:
        return ""
    names = [design.groupings[k].name for k in groupings if k != RESIDUAL]
    if len(names) > 1:
        return (
            f"{listing(names)} divide the rows in the same way, so the variance of one cannot be told from "
            "that of the other. Keep only one of them."
        )
    grouping = design.groupings[groupings[0]]
    after_intercept = grouping.blocks[1:] if grouping.terms.count(INTERCEPT) == 1 else ()
    if RESIDUAL not in groupings and any(len(block) > 1 for block in after_intercept):
        return (
            f"The random terms of {grouping.name} ({listing(grouping.terms)}) overlap, so their variances cannot be "
            "told apart. As in lme4, || gives a categorical term an effect for every level beside the intercept: "
            "use |, or code the term as numbers."
        )
    if RESIDUAL not in groupings:
        return (
            f"Different variances of {grouping.name}'s random effects ({listing(grouping.terms)}) give the data the "
            f"same covariance. This happens when a term is repeated, or does not vary within {grouping.name}. "
            "Remove that random effect."
        )
    most = np.bincount(grouping.codes).max()
    if most == 1:
        return (
            f"Each {grouping.name} has one row, so the variance between them cannot be told from the residual "
            "variance. Remove that random term."
        )
    return (
        f"Each {grouping.name} has too few different rows ({most} at most) for {len(grouping.terms)} random effects: "
        f"their variances cannot be told from the residual variance. Use (1 | {grouping.name})."
    )


def explain_redundancy(design: Design) -> str:
    structure = f"{design.spec.residuals} residuals" if design.spec.residuals else "residual variances"
    if design.groupings:
        return (
            f"The {structure} can already express what the random effects of {design.groupings[0].name} do, so the "
            "two cannot be told apart. Keep one of them."
        )
    return (
        f"The data do not determine all of the {structure}' parameters, as when two visits are never seen in one "
        "subject. Use a simpler structure, such as ar1."
    )


def explain_absorption(design: Design, groupings: list[int]) -> str:
    if not groupings:
        return ""
    return (
        f"The fixed effects already fit every level of {design.groupings[groupings[0]].name} separately, which "
        "leaves nothing to estimate its variance from. Make it fixed or random, not both."
    )


def _explain_boundary(
    design: Design, values: Parameters, part: str, position: int, block: slice | list[int]
) -> str:
    grouping = design.predictors[part].groupings[position]
    name, terms = in_part(grouping.name, part), np.array(grouping.terms)[block]
    unit = values.dispersion**2 if design.family.normal and part == "mean" else 1.0
    covariance = values.predictors[part].random_covariances[position][block][:, block] / unit
    signal = covariance.diagonal() * (grouping.z[:, block] ** 2).sum(axis=0) / grouping.count
    if absent := [_effect(term) for term, size in zip(terms, signal, strict=True) if size < SINGULAR**2]:
        return (
            f"The levels of {name} differ so little in their {listing(absent)} "
            "that the variance is estimated at zero."
        )
    if len(terms) == 2:
        sign = "+1" if covariance[0, 1] > 0 else "-1"
        return (
            f"The {listing(map(_effect, terms))} of {name} are estimated to have a correlation of {sign}: "
            "the data show only one way in which its levels differ."
        )
    return (
        f"One of the {len(terms)} random effects of {name} is estimated to follow exactly from the others: "
        "the data show fewer ways in which its levels differ."
    )


def _explain_failure(all_but_exact: bool) -> str:
    if all_but_exact:
        return (
            "The random effects fit the outcome all but exactly, so the likelihood has no maximum, or one that is "
            "lost in rounding error. Does the outcome vary within groups?"
        )
    return (
        "The search ended at a point that is not a maximum of the likelihood, so the estimates cannot be "
        "trusted. Try a model with fewer variances or correlations."
    )


def judge(
    design: Design,
    values: Parameters,
    search: Search,
    singular: Sequence[BlockPlace],
    unidentifiable: str,
    exact: bool = True,
) -> Verdict:
    """`exact` says that the likelihood is exact, or was shown to be as good."""
    if unidentifiable:
        return Verdict("unidentifiable", unidentifiable)
    point = search.optimum.point
    thetas = sum(len(block) * (len(block) + 1) // 2 for each in design.groupings for block in each.blocks)
    largest = np.abs(point.parameters[:thetas]).max(initial=0)
    imprecise = point.rounding > _MOST_ROUNDING
    if largest > _NO_RESIDUAL or imprecise or not search.optimum.converged:
        return Verdict("not_converged", _explain_failure(imprecise or largest > _NO_RESIDUAL / 100))
    if search.singular:
        reasons = [_explain_boundary(design, values, *place) for place in singular]
        return Verdict("singular", " ".join([*reasons, *[STILL_VALID] * exact]))
    return Verdict("converged", "")


def _running_terms(part: LinearPredictor, direction: np.ndarray) -> str:
    """Words for where a part runs away, such as " for some values of dose"; empty if it does so in every row."""
    sizes = np.abs(direction) * np.ptp(part.x, axis=0)
    least = max(0.01 * sizes.max(initial=0), 1e-3)
    terms = [term for term, size in zip(part.terms, sizes, strict=True) if size > least]
    return f" for some values of {listing(terms)}" if terms else ""


def _fixed_separation(design: Design, part: str, direction: np.ndarray) -> str:
    family = design.family
    where = _running_terms(design.predictors[part], direction) if part in design.predictors else ""
    if part == "dispersion":
        return _NO_SPREAD.format(where=where, name=family.dispersion_name)
    if part == "zero":
        outcome = "always zero or never"
    elif family.censored:
        outcome = "always at its limit"
    elif family.counts:
        outcome = "always zero or one" if family.zero_part == "hurdle" else "always zero"
    else:
        outcome = "always the same"
    return (
        f"There is separation:{where} the outcome is {outcome}, so the best estimate is infinite. "
        "Merge sparse levels, leave out that predictor, or sample with a prior."
    )


def _separation_by_groups(design: Design, estimate: Estimate) -> str:
    if not (design.response.is_binary or design.family.ordered):
        return ""
    for grouping, covariance in zip(design.groupings, estimate.covariances["mean"], strict=True):
        never = grouping.count < len(design.y) and is_nested(grouping.codes, design.y)
        if never or (not estimate.settled and grouping.mean_variance(covariance) > _LARGEST_LATENT_VARIANCE):
            return (
                f"There is separation: the outcome {'never changes' if never else 'is all but determined'} within "
                f"one {grouping.name}, so the variance between them has no finite estimate. Analyse one row for "
                f"each {grouping.name}, without that random term."
            )
    return ""


def _no_maximum(design: Design, values: Parameters, estimate: Estimate) -> str:
    """Why the likelihood rises for ever, if it does."""
    family = design.family
    if estimate.runaway and np.ptp(design.offset) > _WIDEST_OFFSET:  # Newton's steps then crawl too.
        return explain_offset(design.offset)
    if estimate.runaway:
        return _fixed_separation(design, *next(iter(estimate.runaway.items())))
    if family.dispersion_name and not family.limit and not estimate.search.optimum.converged:
        logs = values.given(linear_predictors(design, values)).dispersion
        if np.max(np.log(design.y.std()) - logs if family.normal else logs) > _AT_ITS_LIMIT:
            return _NO_SPREAD.format(
                where=" in some rows" * bool(design.spec.dispersion), name=family.dispersion_name
            )
    return _separation_by_groups(design, estimate)


def _parts_at_limits(design: Design, values: Parameters) -> Iterator[str]:
    """Extra zeros or extra spread may be estimated at none, which is a boundary as a variance of zero is."""
    family, given = design.family, values.given(linear_predictors(design, values))

    def where(at_limit: np.ndarray) -> str | None:
        return "" if np.all(at_limit) else " in some rows" if np.mean(at_limit) > 0.01 else None

    if family.zero_part == "zero_inflation" and (rows := where(given.zero < -_AT_ITS_LIMIT)) is not None:
        yield (
            f"There are no more zeros{rows} than the counts themselves give, so the chance of an extra one is "
            "estimated at zero, and its log-odds mean nothing. Simplify zero_inflation, or leave it out."
        )
    if (
        design.spec.dispersion
        and family.limit
        and (rows := where(given.dispersion > _AT_ITS_LIMIT)) is not None
    ):
        yield (
            f"The outcome varies no more{rows} than a {family.limit} one, so the {family.dispersion_name} is "
            "infinite there, and its coefficients mean nothing. Simplify dispersion, or leave it out."
        )


def judge_integrated(design: Design, values: Parameters, estimate: Estimate, unidentifiable: str) -> Verdict:
    if reason := _no_maximum(design, values, estimate):
        return Verdict("not_converged", reason)
    places = [
        (name, k, list(design.predictors[name].groupings[k].blocks[block]))
        for name, k, block in estimate.singular
    ]
    exact = design.spec.quadrature_points is None and estimate.settled
    verdict = judge(design, values, estimate.search, places, unidentifiable, exact)
    if verdict.status in ("converged", "singular") and (limits := list(_parts_at_limits(design, values))):
        return Verdict("singular", " ".join([*limits, verdict.explanation]).strip())
    return verdict


def integration_notes(design: Design, values: Parameters, estimate: Estimate) -> Iterator[str]:
    family, few_values = design.family, design.response.is_binary or design.family.ordered
    small_groups = design.groupings and len(design.y) < 50 * design.groupings[0].count
    if family.limit and not design.spec.dispersion and np.log(values.dispersion) > _AT_ITS_LIMIT:
        yield f"The outcome varies no more than a {family.limit} one, so the fit is that family's."
    if not estimate.settled:
        how = (
            "is Laplace's approximation"
            if estimate.points == 1
            else f"has {estimate.points} quadrature points"
        )
        yield (
            f"The likelihood {how}, which could not be shown to be as good as exact. The variances may be "
            "misjudged, and with them the size of the effects."
        )
    elif design.spec.quadrature_points == 1 and few_values and small_groups:
        yield (
            "The likelihood is Laplace's approximation. With an outcome of few values and few rows in a group, "
            "it can misjudge the variances, most often as too small, and with them the size of the effects."
        )


def design_notes(design: Design) -> Iterator[str]:
    outcome, response = design.formula.response, design.response
    if response.event is not None:
        yield f'{outcome} has two values and is fitted as binomial, with "{response.event}" as the event.'
    if response.unused:
        yield f"No row has {outcome} at {listing(response.unused)}, so the model has no threshold for that."
    for name, part in design.predictors.items():
        names = design.encoding.names(part.formula.fixed) if part.dropped else []
        if dropped := [names[column] for column in part.dropped if names[column] != INTERCEPT]:
            yield (
                f"{in_part(listing(dropped, most=10), name)} {'is' if len(dropped) == 1 else 'are'} not "
                "estimable and left out: the column is constant or a combination of earlier ones, as when no row "
                "has that combination of levels."
            )
    for grouping in design.groupings:
        own = next((block for block in grouping.blocks if grouping.terms[block[0]] == INTERCEPT), None)
        if own and (slopes := [term for j, term in enumerate(grouping.terms) if j not in own]):
            yield (
                f"For {grouping.name}, the intercept is taken to be independent of the slope of {listing(slopes)}. "
                "The origin then matters: moving that variable's zero gives a different model."
            )
    if design.structure:
        yield from design.structure.notes
