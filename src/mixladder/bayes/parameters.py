"""A model's parameters as they are reported, each with its prior."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, combinations, pairwise

import numpy as np

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.fitting.estimates import Estimates, in_part
from mixladder.model.basis import inverse_triangle, orthogonaliser, triangle
from mixladder.model.design import Design
from mixladder.model.encoding import INTERCEPT
from mixladder.model.groupings import MOST_TERMS, Grouping
from mixladder.model.residuals.matrices import Unstructured, UnstructuredByArm
from mixladder.syntax.priors import CLASSES, Prior, parse_prior

COEFFICIENTS = {"mean": "fixed", "dispersion": "dispersion", "zero": "zero"}
"""The class of each linear predictor's coefficients, in the order in which a family takes the predictors."""

DISPERSION_POWERS = {"sigma": 1.0, "overdispersion": -2.0}
"""A family's constant dispersion is this power of the parameter."""

RESIDUAL = "Residual"
"""Unstructured residuals are sampled as a grouping of this name, with an effect for each subject at each visit."""

_FLOOR = (
    1e-3  # σ then, as a share of the outcome's spread: the likelihood needs one, and this adds a millionth
)
_WIDTH = 2.5  # of a coefficient's default prior, in standard deviations of the outcome
_FARTHEST = 1e4  # times that a random term's column may exceed what it has beyond the others of its block
_LOG_SIZE = 1.0  # with that width, it gives the log dispersion about the prior that a constant one has
_RESERVED = {"fixed", "sd", "correlation", *DISPERSION_POWERS, "chain", "draw"}


@dataclass(frozen=True)
class Parameter:
    name: str  # such as "coa", "zero(coa)", "threshold(1|2)", "sd(age | id)" or "sigma"
    kind: str  # its class of prior
    prior: Prior
    terms: tuple[str, ...] = ()
    grouping: int | None = None
    block: tuple[int, ...] = ()  # the positions of the grouping's terms that are correlated with its own
    positions: tuple[int, ...] = ()  # of its own terms, among its grouping's or its kind's
    keys: tuple[str, ...] = ()  # those of `priors` that can set its prior, the most particular first
    source: str | None = None  # the one that did
    typical: float = 1.0  # where the search for a positive one starts

    @property
    def positive(self) -> bool:
        return self.kind == "sd" or self.kind in DISPERSION_POWERS

    @property
    def beta_shape(self) -> float:
        """Under LKJ, a correlation's canonical partial correlation is a symmetric beta of this shape on (-1, 1)."""
        return self.prior.arguments[0] + (len(self.block) - 2 - self.block.index(self.positions[0])) / 2


def spelling(name: str) -> str:
    """One form for the ways to write a name: with any spaces, order of an interaction, or plain Intercept."""
    plain = re.sub(r"\bIntercept\b", INTERCEPT, name.replace(INTERCEPT, "Intercept")).replace(" ", "")
    return ":".join(sorted(plain.split(":")))


def coefficient_basis(design: Design, part: str) -> np.ndarray:
    """T such that a predictor's columns X T are orthonormal on average. Thresholds add a first column of -1."""
    own = design.predictors[part]
    ordered = part == "mean" and design.family.ordered
    upper = triangle(np.vstack([-np.ones(len(design.y)), own.x.T])) if ordered else own.upper[:-1, :-1]
    return inverse_triangle(upper) * np.sqrt(len(design.y))


def residual_spread(design: Design, part: str) -> float:
    """That of the outcome about its least-squares line, or 1 on a scale without units."""
    has_units = part == "mean" and design.family.scale == "outcome"
    return abs(design.upper[-1, -1]) / len(design.y) ** 0.5 if has_units else 1.0


def _middle_and_spread(design: Design, part: str) -> tuple[float, float]:
    """Of a linear predictor less its offset, as far as the outcome alone shows them."""
    family, y = design.family, design.y
    if part == "dispersion":
        return float(
            np.log(design.shared[-1].std(ddof=1))
        ) if family.dispersion_name == "sigma" else _LOG_SIZE, 1.0
    if part == "zero" or family.ordered:
        return 0.0, 1.0
    if family.scale == "outcome":
        return float(design.shared[-1].mean()), float(design.shared[-1].std(ddof=1))
    trials = np.broadcast_to(design.response.trials, len(y))[y > 0 if family.zero_part else ...].sum()
    mean = (y.sum() + family.discrete / 2) / (trials + family.discrete)
    return float(family.link(np.array(mean)) - design.offset.mean()), 1.0


def _coefficients(design: Design, part: str) -> tuple[list[Parameter], float]:
    """With the spread that the part's other priors are scaled to.

    A term's scale is that spread over what its column has beyond the others. So the intercept's prior widens with
    the distance from the data to the origin.
    """
    own, kind, basis = design.predictors[part], COEFFICIENTS[part], coefficient_basis(design, part)
    (middle, spread), scales = _middle_and_spread(design, part), np.linalg.norm(basis, axis=1)
    centres, thresholds = np.zeros(len(own.terms)), []
    if len(basis) > len(own.terms):
        prior, scales = (
            Prior("student_t", (3.0, float(own.offset.mean()), float(_WIDTH * scales[0]))),
            scales[1:],
        )
        thresholds = [
            Parameter(f"threshold({low}|{high})", "threshold", prior, positions=(at,), keys=("threshold",))
            for at, (low, high) in enumerate(pairwise(design.response.categories))
        ]
    elif np.allclose(own.x @ (constant := basis @ (basis.T @ own.x.mean(axis=0))), 1):
        centres = middle * np.where(np.abs(constant * own.x.mean(axis=0)) > 1e-6, constant, 0.0)
    else:  # The coefficients cannot carry the middle, so the rest of the model must be free to.
        spread = float(np.hypot(middle, spread))
    found = []
    for at, term in enumerate(own.terms):
        name = f"{kind}({term})" if part != "mean" else f"`{term}`" if term in _RESERVED else term
        prior = Prior("normal", (float(centres[at]), float(_WIDTH * spread * scales[at])))
        found.append(Parameter(name, kind, prior, (term,), positions=(at,), keys=(name, kind)))
    return found + thresholds, spread


def _residual_grouping(design: Design) -> Grouping:
    """A block of correlated terms for each arm."""
    assert design.structure
    correlation, (cells, *others) = design.structure.correlation, design.structure.scales or [None]
    if not isinstance(correlation, Unstructured) or not cells or others or len(cells.levels) > MOST_TERMS:
        raise MixladderError(
            f"The only residual structure that can be sampled is unstructured, with up to {MOST_TERMS} variances and "
            "a variance_by that describes subjects. For a variance by group, give a dispersion formula."
        )
    visits = correlation.schedules.values() if isinstance(correlation, UnstructuredByArm) else [cells.levels]
    blocks = tuple(tuple(range(*ends)) for ends in pairwise(accumulate(map(len, visits), initial=0)))
    columns, subjects = design.spec.subject or design.groupings[0].columns, correlation.series.subjects
    z, keys = np.eye(len(cells.levels))[cells.codes], tuple(design.table[name] for name in columns)
    return Grouping(RESIDUAL, columns, subjects, int(subjects.max()) + 1, z, cells.levels, blocks, keys)


def _residual_covariance(design: Design, fit: Estimates, grouping: Grouping) -> np.ndarray:
    assert design.structure and design.structure.correlation
    (coefficients, (ratios,)), matrix = (
        design.structure.split(fit.values.residual_values),
        np.eye(len(grouping.terms)),
    )
    earlier, later = np.reshape(
        [pair for block in grouping.blocks for pair in combinations(block, 2)], (-1, 2)
    ).T
    matrix[earlier, later] = design.structure.correlation.between(coefficients, earlier, later)
    return matrix * np.outer(ratios, ratios) * fit.sigma**2


def _spreads(
    k: int, grouping: Grouping, spread: float, typical: float, residual: bool
) -> Iterator[Parameter]:
    """A grouping's standard deviations and correlations. The latter have their prior together."""
    for block in grouping.blocks:
        scales = np.linalg.norm(orthogonaliser(grouping.z.T[list(block)], len(grouping.z)), axis=1)
        for a, scale in zip(block, np.ones(len(block)) if residual else scales, strict=True):
            prior, term = Prior("half_student_t", (3.0, float(spread * scale))), grouping.terms[a]
            name, size = f"sd({term} | {grouping.name})", np.sqrt(np.mean(grouping.z[:, a] ** 2)) or 1.0
            if scale * size > _FARTHEST and len(block) > 1:
                raise MixladderError(
                    f"The random terms of {grouping.name} are all but collinear, as when a date has a slope, so any "
                    "prior on their correlation would decide the result. Subtract a value near the data, as in "
                    "I(date - 20240101)."
                )
            keys = name, f"sd({grouping.name})", "sigma" if residual else "sd"
            yield Parameter(name, "sd", prior, (term,), k, block, (a,), keys, typical=typical / size)
        for pair in combinations(block, 2):
            terms, both = tuple(grouping.terms[a] for a in pair), (f"cor({grouping.name})", "correlation")
            name = f"cor({', '.join(terms)} | {grouping.name})"
            yield Parameter(name, "correlation", Prior("lkj", (1.0,)), terms, k, block, pair, both)


def _with_prior(parameter: Parameter, priors: Mapping[str, str]) -> Parameter:
    stated = {spelling(key): key for key in priors}
    if source := next(filter(None, (stated.get(spelling(key)) for key in parameter.keys)), None):
        return replace(parameter, prior=parse_prior(priors[source], parameter.kind), source=source)
    return parameter


@dataclass(frozen=True, eq=False)
class BayesianModel:
    design: Design
    parameters: tuple[
        Parameter, ...
    ]  # the coefficients, each grouping's spreads, then any constant dispersion
    groupings: tuple[
        Grouping, ...
    ]  # of every linear predictor, the mean's first; the others' names say whose
    parts: tuple[str, ...]  # the predictor of each

    @property
    def keys(self) -> list[str]:
        return [key for parameter in self.parameters for key in parameter.keys]

    @property
    def random(self) -> range:
        """The positions of the groupings that the formulas have."""
        return range(bool(self.design.structure), len(self.groupings))

    @property
    def fixed_sigma(self) -> float:
        """Zero unless the first grouping stands for the residuals."""
        return _FLOOR * residual_spread(self.design, "mean") if self.design.structure else 0.0

    def places(self, *kinds: str) -> list[int]:
        return [at for at, parameter in enumerate(self.parameters) if parameter.kind in kinds]

    def estimates(self, fit: Estimates) -> np.ndarray:
        """The parameters as a likelihood fit has them."""
        covariances = [each for part in fit.predictors.values() for each in part.random_covariances]
        if self.design.structure:
            covariances.insert(0, _residual_covariance(self.design, fit, self.groupings[0]))
        vectors = {COEFFICIENTS[name]: part.coefficients for name, part in fit.predictors.items()}
        vectors["threshold"] = np.array(fit.threshold_values)

        def estimate(parameter: Parameter) -> float:
            if parameter.kind in DISPERSION_POWERS:
                return fit.dispersion ** (1 / DISPERSION_POWERS[parameter.kind])
            if parameter.grouping is None:
                return vectors[parameter.kind][parameter.positions]
            covariance = covariances[parameter.grouping]
            product = np.sqrt(covariance.diagonal()[list(parameter.positions)].prod())
            return product if parameter.positive else covariance[parameter.positions] / (product or np.nan)

        return np.array([estimate(parameter) for parameter in self.parameters])


def build_model(design: Design, priors: Mapping[str, str]) -> BayesianModel:
    """Keys of `priors` that name nothing in this model are passed over; see `require_used`."""
    parameters: list[Parameter] = []
    groupings = [_residual_grouping(design)] if design.structure else []
    spreads, parts = {}, ["mean"] * len(groupings)
    for part, predictor in design.predictors.items():
        coefficients, spreads[part] = _coefficients(design, part)
        parameters += coefficients
        groupings += [replace(each, name=in_part(each.name, part)) for each in predictor.groupings]
        parts += [part] * len(predictor.groupings)
    for k, (grouping, part) in enumerate(zip(groupings, parts, strict=True)):
        residual = bool(design.structure) and not k
        parameters += _spreads(k, grouping, spreads[part], residual_spread(design, part) / 2, residual)
    if (name := design.family.dispersion_name) and "dispersion" not in design.parts and not design.structure:
        sigma = name, Prior("half_student_t", (3.0, spreads["mean"]))
        name, prior = sigma if name == "sigma" else ("overdispersion", Prior("exponential", (1.0,)))
        parameters.append(Parameter(name, name, prior, keys=(name,), typical=residual_spread(design, "mean")))
    stated = tuple(_with_prior(each, priors) for each in parameters)
    return BayesianModel(design, stated, tuple(groupings), tuple(parts))


def require_used(priors: Mapping[str, str], keys: list[str]) -> None:
    known = list(dict.fromkeys([*keys, *CLASSES]))
    for key in priors:
        if spelling(key) not in map(spelling, known):
            advice = did_you_mean(key, known) or f" There are {listing(known, most=15)}."
            raise MixladderError(
                f'priors names "{key}", which is no class or parameter that is sampled.{advice}'
            )
