"""Whether a fit can be trusted, in a word and in sentences."""

from typing import NamedTuple

import numpy as np

from mixladder.engines.factors import SINGULAR, Block
from mixladder.engines.glm import explain_offset
from mixladder.engines.identifiability import RESIDUAL
from mixladder.engines.search import Search
from mixladder.engines.system import System
from mixladder.errors import listing
from mixladder.fitting.estimates import Status
from mixladder.model.design import Design
from mixladder.model.encoding import INTERCEPT

_NO_RESIDUAL = 1e6  # past this ratio of standard deviations, the residual is rounding error
_MOST_ROUNDING = 0.01  # in the deviance
_WIDEST_OFFSET = 20  # exposures that differ by a factor of 500 million


class Verdict(NamedTuple):
    status: Status
    explanation: str


def _effect(term: str) -> str:
    return "intercept" if term == INTERCEPT else f"slope of {term}"


def explain_confounding(design: Design, groupings: list[int]) -> str:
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
    structure = f"{design.options.residuals} residuals" if design.options.residuals else "residual variances"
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


def _explain_boundary(design: Design, system: System, theta: np.ndarray, block: Block) -> str:
    position = system.order[block.grouping]
    grouping, covariance = design.groupings[position], system.covariances(theta)[position]
    terms = grouping.terms[block.terms]
    signal = (
        covariance.diagonal()[block.terms] * (grouping.z[:, block.terms] ** 2).sum(axis=0) / grouping.count
    )
    if absent := [_effect(term) for term, size in zip(terms, signal, strict=True) if size < SINGULAR**2]:
        return (
            f"The levels of {grouping.name} differ so little in their {listing(absent)} "
            "that the variance is estimated at zero."
        )
    if block.size == 2:
        sign = "+1" if covariance[block.terms, block.terms][0, 1] > 0 else "-1"
        return (
            f"The {listing(map(_effect, terms))} of {grouping.name} are estimated to have a correlation of {sign}: "
            "the data show only one way in which its levels differ."
        )
    return (
        f"One of the {block.size} random effects of {grouping.name} is estimated to follow exactly from the others: "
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


def judge(design: Design, system: System, search: Search, unidentifiable: str) -> Verdict:
    theta = search.optimum.point.parameters
    if unidentifiable:
        return Verdict("unidentifiable", unidentifiable)
    largest = np.abs(theta[: system.factors.count]).max(initial=0)
    imprecise = search.optimum.point.rounding > _MOST_ROUNDING
    if largest > _NO_RESIDUAL or imprecise or not search.optimum.converged:
        return Verdict("not_converged", _explain_failure(imprecise or largest > _NO_RESIDUAL / 100))
    if search.singular:
        reasons = [
            _explain_boundary(design, system, theta, block) for block in system.factors.singular(theta)
        ]
        return Verdict("singular", " ".join([*reasons, "The fixed effects are still valid."]))
    return Verdict("converged", "")


def separated(design: Design, runaway: np.ndarray) -> Verdict:
    """`runaway` is the direction of the coefficients in which the likelihood rises for ever."""
    if np.ptp(design.offset) > _WIDEST_OFFSET:  # Newton's steps then crawl, as they do under separation.
        return Verdict("not_converged", explain_offset(design.offset))
    sizes = np.abs(runaway) * np.ptp(design.x, axis=0)
    terms = [term for term, size in zip(design.terms, sizes, strict=True) if size > 0.01 * sizes.max()]
    outcome = "is always the same" if design.family.name == "binomial" else "is always zero"
    return Verdict(
        "not_converged",
        f"There is separation: for some values of {listing(terms or design.terms)} the outcome {outcome}, so the "
        "best estimate is infinite. Merge sparse levels, leave out that predictor, or sample with a prior.",
    )
