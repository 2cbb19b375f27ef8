"""A model's parameters as they are reported, each with its prior."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.model.basis import inverse_triangle, orthogonaliser
from mixladder.model.design import Design
from mixladder.model.encoding import INTERCEPT
from mixladder.syntax.priors import CLASSES, Prior, parse_prior

_WIDTH = 2.5  # of a fixed effect's default prior, in standard deviations of the outcome
_RESERVED = {*CLASSES, "chain", "draw"}


@dataclass(frozen=True)
class Parameter:
    name: str  # "coa", "sd(age | id)", "cor((Intercept), age | id)", "sigma" or "overdispersion"
    kind: str  # its class of prior
    prior: Prior
    terms: tuple[str, ...] = ()
    grouping: int | None = None
    block: tuple[int, ...] = ()  # the positions of the grouping's terms that are correlated with its own
    positions: tuple[int, ...] = ()  # of its own terms
    source: str | None = None  # the key of `priors` that set its prior

    @property
    def beta_shape(self) -> float:
        """Under LKJ, a correlation's canonical partial correlation is a symmetric beta of this shape on (-1, 1)."""
        return self.prior.arguments[0] + (len(self.block) - 2 - self.block.index(self.positions[0])) / 2


def spelling(name: str) -> str:
    """One form for the ways to write a name: with any spaces, order of an interaction, or plain Intercept."""
    plain = re.sub(r"\bIntercept\b", INTERCEPT, name.replace(INTERCEPT, "Intercept")).replace(" ", "")
    return ":".join(sorted(plain.split(":")))


def _outcome_scale(design: Design) -> tuple[float, float]:
    """The outcome's mean and standard deviation, on the scale of the linear predictor."""
    if design.family.name == "gaussian":
        return float(design.shared[-1].mean()), float(design.shared[-1].std(ddof=1))
    trials = np.broadcast_to(design.response.trials, len(design.y))
    mean = design.family.link(np.array((design.y.sum() + 0.5) / (trials.sum() + 1)))
    return float(mean - design.offset.mean()), 1.0


def _defaults(design: Design) -> Iterator[Parameter]:
    """A term's scale is the outcome's over the spread that its column has beyond the others.

    So the intercept's prior widens with the distance from the data to the origin.
    """
    rows, (mean, spread) = len(design.y), _outcome_scale(design)
    basis = inverse_triangle(design.upper[:-1, :-1]) * np.sqrt(rows)
    constant = basis @ (basis.T @ design.x.mean(axis=0))
    if np.allclose(design.x @ constant, 1):
        centres = mean * np.where(np.abs(constant * design.x.mean(axis=0)) > 1e-6, constant, 0.0)
    else:  # The fixed effects cannot carry the mean, so the other parts of the model must be free to.
        centres, spread = np.zeros(len(basis)), float(np.hypot(mean, spread))
    for term, centre, scale in zip(design.terms, centres, np.linalg.norm(basis, axis=1), strict=True):
        prior = Prior("normal", (float(centre), float(_WIDTH * spread * scale)))
        yield Parameter(f"`{term}`" if term in _RESERVED else term, "fixed", prior, (term,))
    for k, grouping in enumerate(design.groupings):
        for block in grouping.blocks:
            scales = np.linalg.norm(orthogonaliser(grouping.z.T[list(block)], rows), axis=1)
            for a, scale in zip(block, scales, strict=True):
                prior, term = Prior("half_student_t", (3.0, float(spread * scale))), grouping.terms[a]
                yield Parameter(f"sd({term} | {grouping.name})", "sd", prior, (term,), k, block, (a,))
            for pair in combinations(block, 2):
                terms = tuple(grouping.terms[a] for a in pair)
                name = f"cor({', '.join(terms)} | {grouping.name})"
                yield Parameter(name, "correlation", Prior("lkj", (1.0,)), terms, k, block, pair)
    if design.family.name == "gaussian":
        yield Parameter("sigma", "sigma", Prior("half_student_t", (3.0, spread)))
    if design.family.has_dispersion:
        yield Parameter("overdispersion", "overdispersion", Prior("exponential", (1.0,)))


def _keys(parameter: Parameter, design: Design) -> list[str]:
    """The keys that can set its prior, the most particular first. Correlations have theirs together."""
    if parameter.grouping is None:
        return [parameter.name, parameter.kind]
    group = design.groupings[parameter.grouping].name
    own = [parameter.name, f"sd({group})"] if parameter.kind == "sd" else [f"cor({group})"]
    return [*own, parameter.kind]


def build_parameters(design: Design, priors: Mapping[str, str]) -> tuple[Parameter, ...]:
    """The fixed effects, each block's standard deviations and correlations, then any σ or overdispersion.

    Keys of `priors` that name nothing in this model are passed over; see `require_used`.
    """
    stated, parameters = {spelling(key): key for key in priors}, []
    for parameter in _defaults(design):
        keys = (stated.get(spelling(key)) for key in _keys(parameter, design))
        if source := next(filter(None, keys), None):
            parameter = replace(parameter, prior=parse_prior(priors[source], parameter.kind), source=source)
        parameters.append(parameter)
    return tuple(parameters)


def prior_keys(design: Design) -> list[str]:
    return [key for parameter in _defaults(design) for key in _keys(parameter, design)]


def require_used(priors: Mapping[str, str], keys: list[str]) -> None:
    known = list(dict.fromkeys([*keys, *CLASSES]))
    for key in priors:
        if spelling(key) not in map(spelling, known):
            advice = did_you_mean(key, known) or f" There are {listing(known, most=15)}."
            raise MixladderError(
                f'priors names "{key}", which is no class or parameter that is sampled.{advice}'
            )
