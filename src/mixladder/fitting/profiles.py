"""Profile-likelihood intervals for a fit's standard deviations and correlations."""

import copy
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
from scipy import special

from mixladder.engines.factors import Block, lower
from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.engines.independent import independent_sets
from mixladder.engines.likelihoods import gaussian_likelihood, general_likelihood
from mixladder.engines.optimiser import Objective, Point
from mixladder.engines.profile import Profile, Quantity
from mixladder.engines.system import System
from mixladder.fitting.fit import Fit
from mixladder.fitting.wald import CONFIDENCE
from mixladder.model.residuals import Structure
from mixladder.progress import with_progress

type Interval = tuple[float, float]

HEIGHT = float(special.ndtri((1 + CONFIDENCE) / 2))
MOST_WORK = 300_000
_TINY, _COMPLEX_STEP = 1e-150, 1e-30


def affordable(fit: Fit) -> bool:
    """Whether the intervals take no more than a few tenths of a second. docs/inference.md states this rule."""
    groupings = fit.design.groupings
    size = 2_000.0 + sum(grouping.effects for grouping in groupings)
    if independent_sets(fit.design) is None:
        size += sum(grouping.effects for grouping in groupings[1:]) ** 2 / 2
    if fit.family != "gaussian" or fit.structure:
        nodes = fit.quadrature_points ** len(groupings[0].terms) if groupings else 1
        size += 10_000 + 10 * fit.n * nodes
    return len(fit.variance_components) ** 2 * size <= MOST_WORK


def _with_sigma(likelihood: GaussianLikelihood, reml: bool) -> Objective:
    """The deviance with one more parameter, log σ less its best value. `extra` is log σ, then its gradient."""
    # Each row adds log σ² to the deviance, so claiming twice as many reveals the gradient of that.
    doubled = copy.copy(likelihood)
    doubled.rows *= 2
    profiled, heavier, freedom = likelihood.objective(reml), doubled.objective(reml), likelihood.freedom(reml)

    def evaluate(parameters: np.ndarray) -> Point:
        point, shift = profiled(parameters[:-1]), parameters[-1]
        slopes = (heavier(parameters[:-1]).gradient - point.gradient) / (2 * likelihood.rows)
        excess = np.expm1(-2 * shift)
        return Point(
            parameters,
            point.deviance + freedom * (excess + 2 * shift),
            np.concatenate([point.gradient, [-2 * freedom * excess]]),
            np.concatenate([[np.log(likelihood.sigma(point, reml)) + shift], slopes, [1.0]]),
            point.rounding,
        )

    return evaluate


def _deviation(relative: Callable[[np.ndarray], tuple[float, np.ndarray]]) -> Quantity:
    """σ times a function of the parameters."""

    def at(point: Point) -> tuple[float, np.ndarray]:
        sigma, (value, gradient) = np.exp(point.extra[0]), relative(point.parameters)
        return sigma * value, sigma * (gradient + value * point.extra[1:])

    return Quantity(at, 0.0, np.inf)


def _loadings(system: System, block: Block, count: int) -> np.ndarray:
    """For each term, the matrix that takes the parameters to its row of the covariance's root, in its own units."""
    row, column = lower(block.size)
    loadings = np.zeros((block.size, block.size, count))
    transform = system.transforms[block.grouping][block.terms, block.terms]
    loadings[:, column, np.arange(count)[block.parameters]] = transform[:, row]
    return loadings


def _length(loading: np.ndarray) -> Quantity:
    def relative(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        row = loading @ parameters
        length = np.sqrt(row @ row) + _TINY
        return length, row @ loading / length

    return _deviation(relative)


def _angle(first: np.ndarray, second: np.ndarray) -> Quantity:
    """The angle whose cosine is the correlation. Unlike that, it moves at first order near ±1."""

    def at(point: Point) -> tuple[float, np.ndarray]:
        a, b = first @ point.parameters, second @ point.parameters
        aa, ab, bb = a @ a + _TINY, a @ b, b @ b + _TINY
        off_a, off_b = b - a * (ab / aa), a - b * (ab / bb)
        area = np.sqrt(aa * (off_a @ off_a)) + _TINY
        return np.arctan2(area, ab), -(off_a @ first + off_b @ second) / area

    return Quantity(at, 0.0, np.pi)


def _structure_quantities(structure: Structure, first: int) -> list[Quantity | None]:
    """Its correlations, then each level's standard deviation; None where that is σ itself."""

    def entry(position: int) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
        def relative(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            steps = 1j * _COMPLEX_STEP * np.eye(len(parameters))
            values = structure.values((parameters + steps)[:, first:-1])[:, position]
            return values[0].real, values.imag / _COMPLEX_STEP

        return relative

    def correlation(position: int) -> Quantity:
        return Quantity(lambda point: entry(position)(point.parameters), lowest, 1.0)

    correlations, scales = structure.split(np.arange(structure.count))
    # car1 cannot go below zero, nor compound symmetry far below it.
    lowest = float(structure.values(np.full(structure.count, -50.0))[0]) if len(correlations) == 1 else -1.0
    quantities: list[Quantity | None] = [correlation(position) for position in correlations]
    for positions in scales:
        quantities += [None, *(_deviation(entry(int(position))) for position in positions[1:])]
    return quantities


def _interval(profile: Profile, quantity: Quantity) -> Interval:
    return float(profile.end(quantity, -1)), float(profile.end(quantity, 1))


def _block_intervals(profile: Profile, loadings: np.ndarray) -> Iterator[Interval]:
    intervals = []
    for loading in loadings:
        intervals.append(_interval(profile, _length(loading)))
        yield intervals[-1]
    for a, b in combinations(range(len(loadings)), 2):
        # A standard deviation of zero goes with any correlation.
        free = 0.0 in (intervals[a][0], intervals[b][0])
        narrow, wide = (0.0, np.pi) if free else _interval(profile, _angle(loadings[a], loadings[b]))
        yield float(np.cos(wide)), float(np.cos(narrow))


def _profile(fit: Fit) -> tuple[Profile, System]:
    optimum = np.array(fit.optimiser.parameters)
    if fit.family == "gaussian":
        gaussian = gaussian_likelihood(fit.design)
        objective, system = _with_sigma(gaussian, fit.method == "reml"), gaussian.system
        return Profile(objective, system.factors, np.append(optimum, 0.0), HEIGHT), system
    general, unit_sigma = general_likelihood(fit.design), np.zeros(len(optimum) + 1)

    def evaluate(parameters: np.ndarray) -> Point:
        return general.evaluate(parameters)._replace(extra=unit_sigma)

    return Profile(evaluate, general.system.factors, optimum, HEIGHT), general.system


def _intervals(fit: Fit) -> Iterator[Interval]:
    profile, system = _profile(fit)
    count = len(profile.best.parameters)
    for block in sorted(system.factors.blocks, key=lambda block: system.order[block.grouping]):
        yield from _block_intervals(profile, _loadings(system, block, count))
    if fit.family == "gaussian":
        yield (sigma := _interval(profile, _deviation(lambda _: (1.0, np.zeros(count)))))
    if structure := fit.design.structure:
        for quantity in _structure_quantities(structure, system.factors.count):
            yield _interval(profile, quantity) if quantity else sigma


@np.errstate(all="ignore")
def variance_intervals(fit: Fit) -> np.ndarray:
    """The lower and upper end for each row of `variance_components`, by the fit's own method."""
    intervals, rows = _intervals(fit), range(len(fit.variance_components))
    return np.reshape([next(intervals) for _ in with_progress(rows, "Profiling", "intervals")], (-1, 2))
