"""Maximising the likelihood, with as many quadrature points as the answer needs."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import groupby, pairwise

import numpy as np
from scipy.linalg import block_diag

from mixladder.engines.integrated.laplace import JointLaplace
from mixladder.engines.integrated.likelihood import Likelihood, Parametrisation
from mixladder.engines.integrated.problem import Estimate, Problem, Values
from mixladder.engines.optimiser import Objective, Point, descend, error_directions, positive_inverse
from mixladder.engines.search import Search, search
from mixladder.errors import MixladderError

MOST_POINTS = 100
# Two or three points have an error of the same order as one, and so show nothing about it.
_LADDER = (1, 5, 7, 11, 15, 21, 31, 45, 67, 99, 141)
# Half of what is promised, since the next number of points has an error of its own.
_LOGLIK_MOVE, _ESTIMATE_MOVE = 0.005, 0.025
_MOST_CELLS, _ALWAYS_AFFORDED = 10_000_000, 130  # rows times nodes, and nodes
_MOST_DENSE_EFFECTS, _MOST_PAIRS = 3_000, 20_000_000  # of crossed groupings


def _affords(model: Parametrisation, points: int, times: int = 1) -> bool:
    if model.crossed:
        terms = sum(map(len, model.slots[1:]))
        pairs = np.square(np.bincount(model.groupings[0].codes) * terms).sum()
        effects = sum(each.count * each.z.shape[1] for each in model.groupings[1:])
        if effects > _MOST_DENSE_EFFECTS or pairs > _MOST_PAIRS * times:
            return False
    return model.nodes(points) <= times * max(_ALWAYS_AFFORDED, _MOST_CELLS // max(len(model.order), 1000))


def _approach(likelihood: Likelihood, objective: Objective, start: np.ndarray) -> tuple[Point, np.ndarray]:
    """A point near the optimum, and a guess at the Hessian there. A guess holds only nearby, so it is renewed."""
    point = objective(start)
    hessian = likelihood.hessian(point)
    for _ in range(10):
        inverse = positive_inverse(hessian)
        if not (gain := point.gradient @ inverse @ point.gradient / 2) > 5:
            break
        point = descend(objective, point, inverse, gain / 20)
        hessian = likelihood.hessian(point)
    return point, hessian


def _enough(
    ladder: list[int], at: Callable[[int], Likelihood], point: Point, hessian: np.ndarray
) -> tuple[int, bool]:
    """The first points with which the next would move nothing, and whether there are any. `point` has the first."""
    inverse = positive_inverse(hessian)
    for points, more in pairwise(ladder):
        finer = at(more).evaluate(point.parameters)
        change = finer.gradient - point.gradient
        move = np.sqrt(change @ inverse @ change / 2)  # in standard errors, of whichever contrast moves most
        if abs(finer.deviance - point.deviance) / 2 < _LOGLIK_MOVE and move < _ESTIMATE_MOVE:
            return points, True
        point = finer
    return ladder[-1], False


class _Outgrown(Exception):
    """The search has reached variances well beyond those for which its points were chosen."""


def _watched(likelihood: Likelihood, start: Point) -> Objective:
    def sizes(parameters: np.ndarray) -> np.ndarray:
        return np.array(
            [1 + np.linalg.norm(parameters[block.parameters]) for block in likelihood.model.factors.blocks]
        )

    largest, lowest = 1.5 * sizes(start.parameters), start.deviance

    def objective(parameters: np.ndarray) -> Point:
        nonlocal lowest
        if (point := likelihood.evaluate(parameters)).deviance < lowest:
            lowest = point.deviance
            if (sizes(parameters) > largest).any():
                raise _Outgrown(point)
        return point

    return objective


def _search(likelihood: Likelihood, rough: Likelihood, objective: Objective, start: np.ndarray) -> Search:
    """Restarts come from afar, and so are made with the rough likelihood. Most return to the same boundary."""
    factors, tried = likelihood.model.factors, []

    def recorded(parameters: np.ndarray) -> Point:
        tried.append(objective(parameters))
        return tried[-1]

    def starter(counted: Objective, first: np.ndarray) -> tuple[Point, np.ndarray]:
        if not tried:
            return _approach(likelihood, counted, first)
        lowest = min(tried, key=lambda each: np.nan_to_num(each.deviance, nan=np.inf))
        point, hessian = _approach(rough, rough.evaluate, first)
        if likelihood.points != rough.points:
            first = descend(rough.evaluate, point, positive_inverse(hessian)).parameters
            if factors.singular(first) and factors.singular(first) == factors.singular(lowest.parameters):
                return lowest, hessian
            point, hessian = _approach(likelihood, counted, first)
        return point if np.isfinite(point.deviance) else lowest, hessian

    return search(recorded, factors, start, starter)


def _searched(model: Parametrisation, points: int | None, start: Values | None) -> tuple[Search, int, bool]:
    at = lru_cache(3)(partial(Likelihood, model))
    ladder = (
        [points]
        if points
        else [each for each in _LADDER if each == 1 or (each <= MOST_POINTS and _affords(model, each))]
    )
    # Where extra zeros flatten a group's mode, Laplace's approximation has spikes that draw a search to them.
    spiked = model.problem.family.zero_part == "zero_inflation" and ladder[-1] > 1
    rough = at(min(ladder[-1], _LADDER[1]) if spiked else 1)

    parameters = model.start() if start is None else model.factors.inflate(model.parameters(start), 1e-4)
    if points == 1 or not model.groupings or model.coefficients.runaway:
        return _search(at(1), at(1), at(1).evaluate, parameters), 1, True
    if points:
        parameters = parameters if start else _approach(rough, rough.evaluate, parameters)[0].parameters
        return _search(at(points), rough, at(points).evaluate, parameters), points, True
    point, hessian = _approach(rough, rough.evaluate, parameters)
    most, points, found = ladder[-1], rough.points, None
    # One more than can be afforded for a whole search may still be tried once, as a check.
    ladder += [each for each in _LADDER[len(ladder) :][:1] if _affords(model, each, times=8)]
    while True:
        needed, settled = _enough(ladder[ladder.index(points) :], at, point, hessian)
        if found and min(needed, most) == points:
            return found, points, settled
        points, found = min(needed, most), None
        try:
            likelihood = at(points)
            watched = (
                likelihood.evaluate
                if points == most
                else _watched(likelihood, likelihood.evaluate(point.parameters))
            )
            found = _search(likelihood, rough, watched, point.parameters)
            point, hessian = found.optimum.point, found.optimum.hessian
        except _Outgrown as outgrown:
            [point] = outgrown.args
            hessian = likelihood.hessian(point)


def solve(problem: Problem, points: int | None = None, start: Values | None = None) -> Estimate:
    """The estimates by maximum likelihood. Without `points`, those are added until the answer stops moving."""
    model = Parametrisation(problem)
    if points is not None and not 1 <= points <= MOST_POINTS:
        raise MixladderError(f"quadrature_points is {points}, and must be from 1 to {MOST_POINTS}.")
    if points and points > 1 and not _affords(model, points, times=20):
        raise MixladderError(
            f"{points} quadrature points are too many for a model with so many random effects. "
            "Leave out quadrature_points, and as many will be used as are needed and can be afforded."
        )
    with np.errstate(all="ignore"):
        found, points, settled = _searched(model, points, start)
    parameters, coefficients = found.optimum.point.parameters, model.coefficients
    (a, slopes), errors = model.orthogonal(parameters), error_directions(found.optimum)
    covariances = model.covariances(parameters, parameters)
    halves = [model.covariances(parameters, error) for error in errors.T]
    singular = model.factors.singular(parameters)
    return Estimate(
        coefficients=coefficients.by_part(coefficients.transform @ a),
        covariances=covariances,
        loglik=-float(found.optimum.point.deviance) / 2,
        parameters=len(parameters),
        points=points,
        settled=settled,
        errors=coefficients.transform @ (slopes[:, None] * errors[model.factors.count :]),
        covariance_errors={
            part: [
                np.reshape([half[part][k] + half[part][k].T for half in halves], (len(halves), *each.shape)).T
                for k, each in enumerate(own)
            ]
            for part, own in covariances.items()
        },
        search=found,
        singular=[
            (b.member.part, b.member.position, b.position) for b in model.blocks if b.block in singular
        ],
        runaway=coefficients.runaway,
    )


def conditional_effects(problem: Problem, values: Values) -> dict[str, list[tuple[np.ndarray, np.ndarray]]]:
    """By part and grouping, the effects' modes (levels, terms) and their covariances, given the data."""
    model = Parametrisation(problem)
    found: dict[str, dict[int, tuple[np.ndarray, np.ndarray]]] = {part: {} for part in problem.predictors}
    if model.groupings:
        parameters, laplace = (
            model.parameters(values),
            JointLaplace(model.groupings, model.slots, model.units),
        )
        with np.errstate(all="ignore"):
            laplace(*model.coefficients.at(model.orthogonal(parameters)[0]), model.loadings(parameters))
        standard = laplace.conditional()
    for (part, position, grouping), [*blocks] in groupby(model.blocks, lambda each: each.member):
        root = block_diag(*(each.transform @ each.block.factor(parameters) for each in blocks))
        first, levels = blocks[0].block, np.empty(grouping.count, int)
        levels[grouping.codes[model.order]] = model.groupings[first.grouping].codes
        (modes, covariances), own = (
            standard[first.grouping],
            slice(first.terms.start, blocks[-1].block.terms.stop),
        )
        found[part][position] = modes[levels, own] @ root.T, root @ covariances[levels, own, own] @ root.T
    return {part: [own[position] for position in sorted(own)] for part, own in found.items()}
