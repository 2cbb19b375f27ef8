"""Profile-likelihood intervals for a fit's standard deviations, correlations and coefficients."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
from scipy import special
from scipy.optimize import brentq

from mixladder.engines import integrated
from mixladder.engines.factors import Block, lower
from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.engines.independent import independent_sets
from mixladder.engines.integrated.likelihood import Likelihood, Parametrisation
from mixladder.engines.likelihoods import gaussian_likelihood, integrated_problem, integrated_values
from mixladder.engines.optimiser import Objective, Point
from mixladder.engines.profile import Profile, Quantity
from mixladder.fitting.fit import Fit
from mixladder.fitting.wald import CONFIDENCE
from mixladder.model.encoding import Encoding
from mixladder.model.residuals import Structure
from mixladder.progress import with_progress

type Interval = tuple[float, float]

MOST_WORK = 300_000
_TINY, _COMPLEX_STEP = 1e-150, 1e-30
_MOST_DOUBLINGS = 10
_NEARLY_WALD = 1e-3  # so straight a profile ends, to about the square of this, where one point of it shows


def affordable(fit: Fit) -> bool:
    """Whether the intervals take no more than a few tenths of a second. docs/inference.md states this rule."""
    groupings = fit.design.groupings
    size = 2_000.0 + sum(grouping.effects for grouping in groupings)
    if independent_sets(fit.design) is None:
        size += sum(grouping.effects for grouping in groupings[1:]) ** 2 / 2
    if not fit.is_linear or fit.structure:
        terms = sum(len(each.terms) for part in fit.predictors.values() for each in part.groupings)
        size += 10_000 + 10 * fit.n * fit.quadrature_points**terms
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


def _loadings(block: Block, transform: np.ndarray, count: int) -> np.ndarray:
    """For each term, the matrix that takes the parameters to its row of the covariance's root, in its own units."""
    row, column = lower(block.size)
    loadings = np.zeros((block.size, block.size, count))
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


def _own_encoding(fit: Fit) -> Encoding:
    """That whose origins lie between the engine's effects and the fit's."""
    return fit.centred.encoding if fit.from_middle else replace(fit.encoding, origins={})


def _gaussian_intervals(fit: Fit, height: float) -> Iterator[Interval]:
    centred = fit.centred
    likelihood, optimum = gaussian_likelihood(centred.design), np.append(fit.optimiser.parameters, 0.0)
    system, changes = likelihood.system, centred.random_uncentring(_own_encoding(fit))
    profile = Profile(_with_sigma(likelihood, fit.method == "reml"), system.factors, optimum, height)
    for block in sorted(system.factors.blocks, key=lambda block: system.order[block.grouping]):
        transform = changes[system.order[block.grouping]] @ system.transforms[block.grouping]
        yield from _block_intervals(
            profile, _loadings(block, transform[block.terms, block.terms], len(optimum))
        )
    yield (sigma := _interval(profile, _deviation(lambda _: (1.0, np.zeros(len(optimum))))))
    if structure := centred.design.structure:
        for quantity in _structure_quantities(structure, system.factors.count):
            yield _interval(profile, quantity) if quantity else sigma


def _integrated_intervals(fit: Fit, height: float) -> Iterator[Interval]:
    centred = fit.centred
    model = Parametrisation(integrated_problem(centred.design))
    likelihood = Likelihood(model, fit.quadrature_points)
    optimum = model.parameters(integrated_values(centred.values))
    unit_sigma, parts = np.zeros(len(optimum) + 1), list(fit.predictors)
    profile = Profile(
        lambda at: likelihood.evaluate(at)._replace(extra=unit_sigma), model.factors, optimum, height
    )
    for placed in sorted(
        model.blocks, key=lambda each: (parts.index(each.member.part), each.member.position)
    ):
        changes = fit.predictors[placed.member.part].random_uncentring(_own_encoding(fit))
        transform = changes[placed.member.position][placed.terms] @ placed.transform
        yield from _block_intervals(profile, _loadings(placed.block, transform, len(optimum)))

    def sigma(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The last parameter is its logarithm, less a constant."""
        value = fit.sigma * np.exp(parameters[-1] - optimum[-1])
        return value, value * np.eye(len(parameters))[-1]

    yield _interval(profile, _deviation(sigma))


def _height(level: float) -> float:
    return float(special.ndtri((1 + level) / 2))


@np.errstate(all="ignore")
def variance_intervals(fit: Fit, level: float = CONFIDENCE) -> np.ndarray:
    """The lower and upper end for each row of `variance_components`, by the fit's own method."""
    intervals = (_gaussian_intervals if fit.is_linear else _integrated_intervals)(fit, _height(level))
    rows = range(len(fit.variance_components))
    return np.reshape([next(intervals) for _ in with_progress(rows, "Profiling", "intervals")], (-1, 2))


class CoefficientProfile:
    """The likelihood along a weighted sum of the mean's coefficients. By ML, since REML's has none to profile."""

    def __init__(self, fit: Fit, weights: np.ndarray) -> None:
        self.weights = np.asarray(weights, dtype=float) @ fit.uncentring
        self.fit = fit.centred if fit.method == "ml" else fit.centred.refit(method="ml")
        self.fit.require_usable()
        self.estimate = float(self.weights @ self.fit.coefficients)
        self.se = float(np.sqrt(self.weights @ self.fit.covariance @ self.weights))

    def _best(self, value: float) -> tuple[float, bool]:
        fit, design = self.fit, self.fit.design.constrained(self.weights, value)
        if fit.is_linear:
            # With the outcome's own lag there may be two maxima, one of them near a variance of zero.
            likelihood = gaussian_likelihood(design)
            starts = [None, *[np.array(fit.optimiser.parameters)] * (fit.status == "converged")]
            found = max((likelihood.solve(False, start) for start in starts), key=lambda each: each.loglik)
            return found.loglik, found.search.optimum.converged
        moved = fit.coefficients + fit.covariance @ self.weights * (value - self.estimate) / self.se**2
        kept = [fit.terms.index(term) for term in design.terms]
        start = replace(fit.values, coefficients=moved[kept])
        estimate = integrated.solve(
            integrated_problem(design), fit.quadrature_points, integrated_values(start)
        )
        return estimate.loglik, estimate.search.optimum.converged

    @np.errstate(all="ignore")
    def height(self, value: float) -> float:
        """The square root of the rise in deviance when the sum is held at this value."""
        loglik, converged = self._best(value)
        # A search that stopped short would overstate the rise, and so narrow the interval.
        return max(2 * (self.fit.loglik - loglik), 0.0) ** 0.5 if converged else np.nan

    def p(self, value: float = 0.0) -> float:
        """By the likelihood-ratio test."""
        return float(2 * special.ndtr(-self.height(value)))

    def _end(self, step: float, height: float) -> float:
        @cache
        def excess(distance: float) -> float:
            return self.height(self.estimate + distance * step) - height if distance else -height

        try:
            if abs(excess(height)) < _NEARLY_WALD:
                return self.estimate + step * height**2 / (height + excess(height))
            for outside in height * 2.0 ** np.arange(_MOST_DOUBLINGS):
                if not excess(outside) <= 0:
                    inside = outside / 2 if outside > height else 0.0
                    return float(self.estimate + step * brentq(excess, inside, outside, xtol=1e-5))
        except ValueError:  # the model cannot be refitted at some value on the way
            return np.nan
        return step * np.inf

    def interval(self, level: float = CONFIDENCE) -> Interval:
        """An end that could not be found is NaN."""
        return self._end(-self.se, _height(level)), self._end(self.se, _height(level))
