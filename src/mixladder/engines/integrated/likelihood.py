"""The deviance and its gradient, for a number of quadrature points.

The parameters are θ, then the coefficients' departures from their start. A constant dispersion whose limit is a model
too is 1/φ² instead, so that the limit is an ordinary point.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product
from math import prod
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mixladder.engines.factors import Block, Factors, cholesky_of, lower
from mixladder.engines.integrated.coefficients import Coefficients
from mixladder.engines.integrated.crossed import CrossedQuadrature
from mixladder.engines.integrated.groups import inverse_roots
from mixladder.engines.integrated.laplace import JointLaplace
from mixladder.engines.integrated.problem import Problem, Values
from mixladder.engines.integrated.quadrature import nested_quadrature, outer_points
from mixladder.engines.integrated.rows import Integral, Rows
from mixladder.engines.optimiser import Point
from mixladder.model.basis import orthogonaliser
from mixladder.model.groupings import Grouping, is_nested, nested_and_crossed

_LARGEST_DISPERSION = 1e12
_ROWS_AT_ONCE = 2**14
_NO_EXTRA = np.empty(0)


class Member(NamedTuple):
    """A grouping of one part."""

    part: str
    position: int
    grouping: Grouping


class Placed(NamedTuple):
    """A block of correlated terms, whose covariance is (transform Λ)(transform Λ)'."""

    member: Member
    position: int  # among the grouping's blocks
    block: Block
    transform: np.ndarray

    @property
    def terms(self) -> tuple[np.ndarray, ...]:
        return np.ix_(*[self.member.grouping.blocks[self.position]] * 2)


def _levels(problem: Problem) -> tuple[list[list[Member]], int]:
    """The parts' groupings, gathered where they divide the rows alike, in order of elimination; and how many nest."""
    levels: list[list[Member]] = []
    for part, predictor in problem.predictors.items():
        for position, new in enumerate(predictor.groupings):
            alike = (each for each in levels if each[0].grouping.count == new.count)
            level = next((each for each in alike if is_nested(new.codes, each[0].grouping.codes)), [])
            levels += [] if level else [level]
            level.append(Member(part, position, new))
    nested, crossed = nested_and_crossed([level[0].grouping for level in levels])
    return [levels[k] for k in nested + crossed], len(nested)


class Parametrisation:
    """A problem with its rows in the order of its groups, and each block of terms orthogonal.

    As in `System`, an average level's information about each of its effects is then one.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, (levels, nested) = problem, _levels(problem)
        self.crossed = nested < len(levels)
        keys = [level[0].grouping.codes for level in levels[:nested]]
        self.order = np.lexsort(keys) if keys else np.arange(len(problem.y))
        self.random = tuple(dict.fromkeys(member.part for level in levels for member in level))
        self.coefficients = Coefficients(problem, self.order, self.random)
        self.units = np.array([self.coefficients.units[slot] for slot in self.random])
        self.has_limit = bool(problem.family.limit) and "dispersion" not in problem.predictors
        self.factors = Factors([[len(b) for each in level for b in each.grouping.blocks] for level in levels])
        with np.errstate(all="ignore"):
            _, self.score, second = self.coefficients.derivatives(self.coefficients.start)
        self.weights = [max(-second[r, r].mean(), 1e-3 / unit**2) for r, unit in enumerate(self.units)]
        self.blocks: list[Placed] = []
        self.groupings = [self._merged(level) for level in levels]
        self.slots = [
            np.array([self.random.index(m.part) for m in level for _ in m.grouping.z.T]) for level in levels
        ]

    def _merged(self, level: list[Member]) -> Grouping:
        columns, first = [], level[0].grouping
        for member in level:
            for position, terms in enumerate(member.grouping.blocks):
                z = member.grouping.z.T[list(terms)].take(self.order, axis=1)
                transform = orthogonaliser(z, first.count / self.weights[self.random.index(member.part)])
                self.blocks.append(Placed(member, position, self.factors.blocks[len(self.blocks)], transform))
                columns += list(transform.T @ z)
        return replace(
            first, codes=first.codes[self.order], z=np.array(columns).T, blocks=(tuple(range(len(columns))),)
        )

    def start(self) -> np.ndarray:
        """Each block's variance is the excess of its levels' squared scores, within reason."""
        factors = []
        for placed in self.blocks:
            grouping, slot = self.groupings[placed.block.grouping], self.random.index(placed.member.part)
            scores = [
                np.bincount(grouping.codes, z * self.score[slot]) for z in grouping.z.T[placed.block.terms]
            ]
            most = self.weights[slot] * self.units[slot] ** 2 * len(self.order) / grouping.count
            factors.append(
                np.diag(np.sqrt(np.clip(np.mean(np.square(scores), axis=1) - 1, 0.5, max(most, 0.5))))
            )
        return self._parameters(factors, self.coefficients.start)

    def _parameters(self, factors: Sequence[np.ndarray], a: np.ndarray) -> np.ndarray:
        moved = a - self.coefficients.start
        if self.has_limit:
            moved[-1] = np.sqrt(max(np.exp(-a[-1]) - 1 / _LARGEST_DISPERSION, 0.0))
        return np.concatenate([self.factors.replace(np.empty(0), factors), moved])

    def parameters(self, values: Values) -> np.ndarray:
        factors = []
        for placed in self.blocks:
            back = np.linalg.inv(placed.transform)
            covariance = values.covariances[placed.member.part][placed.member.position][placed.terms]
            variances, directions = np.linalg.eigh(back @ covariance @ back.T)
            factors.append(cholesky_of(directions * np.sqrt(np.maximum(variances, 0))))
        coefficients = np.concatenate([values.coefficients[part] for part in self.coefficients.parts])
        return self._parameters(factors, np.linalg.solve(self.coefficients.transform, coefficients))

    def orthogonal(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients of the orthogonal columns, and the derivative of each by its parameter."""
        a = self.coefficients.start + parameters[self.factors.count :]
        slopes = np.ones(len(a))
        if self.has_limit:
            inverse = parameters[-1] ** 2 + 1 / _LARGEST_DISPERSION
            a[-1], slopes[-1] = -np.log(inverse), -2 * parameters[-1] / inverse
        return a, slopes

    def covariances(self, left: np.ndarray, right: np.ndarray) -> dict[str, list[np.ndarray]]:
        """By part and grouping, the product of the roots that two θ give; the covariances, if they are the same."""
        found = {
            part: [np.zeros((each.z.shape[1],) * 2) for each in predictor.groupings]
            for part, predictor in self.problem.predictors.items()
        }
        for placed in self.blocks:
            first, second = (placed.transform @ placed.block.factor(theta) for theta in (left, right))
            found[placed.member.part][placed.member.position][placed.terms] = first @ second.T
        return found

    def loadings(self, parameters: np.ndarray) -> list[np.ndarray]:
        flat = self.factors.expand(parameters)
        ends = np.cumsum([len(slots) ** 2 for slots in self.slots], dtype=int)
        factors = (
            flat[end - len(own) ** 2 : end].reshape(len(own), -1)
            for end, own in zip(ends, self.slots, strict=True)
        )
        return [np.dot(factor.T, each.z.T) for factor, each in zip(factors, self.groupings, strict=True)]

    def hessian(self, parameters: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """A guess at the deviance's, from the weights at the modes and with the groupings taken one at a time."""
        coefficients, (a, slopes) = self.coefficients, self.orthogonal(parameters)
        second = np.nan_to_num(coefficients.derivatives(a, eta)[2])
        information, hessian = coefficients.information(second), np.zeros((len(parameters),) * 2)
        for k, v in enumerate(self.loadings(parameters)):
            codes, slots, q = self.groupings[k].codes, self.slots[k], len(v)
            by_level = sparse.csc_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
            own = (by_level @ (-v[:, None] * v * second[np.ix_(slots, slots)]).reshape(q * q, -1).T).T
            roots = inverse_roots(np.eye(q)[:, :, None] + own.reshape(q, q, -1))
            inverses = np.einsum("acj,bcj->jab", roots, roots)
            for block in (each for each in self.factors.blocks if each.grouping == k):
                reliability = np.eye(block.size) - inverses[:, block.terms, block.terms]
                hessian[block.parameters, block.parameters] = _factor_information(
                    block.factor(parameters), reliability
                )
            if k == 0 or not self.crossed:
                shared = np.zeros((q, len(inverses), len(a)))
                for (term, slot), (other, name) in product(enumerate(slots), enumerate(coefficients.spans)):
                    products = coefficients.columns[name] * (v[term] * second[slot, other])
                    shared[term, :, coefficients.spans[name]] += by_level @ products.T
                shared = np.einsum("abj,ajp->bjp", roots, shared).reshape(q * len(inverses), -1)
                information -= shared.T @ shared
            if not self.crossed:  # What the inner effects leave of a row's weight; exactly so for intercepts.
                second = second * inverses.diagonal(axis1=1, axis2=2).min(axis=1)[codes]
        hessian[self.factors.count :, self.factors.count :] = 2 * information * np.outer(slopes, slopes)
        return hessian

    def nodes(self, points: int) -> int:
        """How many times the density of each row is evaluated."""
        outer = 1 if self.crossed or points == 1 else outer_points(points)
        return prod((outer if k else points) ** len(slots) for k, slots in enumerate(self.slots))


def _factor_information(factor: np.ndarray, reliability: np.ndarray) -> np.ndarray:
    """Σ tr(RΔRΔ) over the levels, as in `scoring`; and no less than suits a variance of zero."""
    row, column = lower(len(factor))
    halves = np.linalg.pinv(factor).T[row, :, None] * np.eye(len(factor))[column, None, :]
    changes = halves + halves.mT
    flat = reliability.reshape(len(reliability), -1)
    pairs = (flat.T @ flat).reshape((len(factor),) * 4)
    information = np.einsum("pbc,abcd,qda->pq", changes, pairs, changes)
    return information + np.diag(0.05 * len(reliability) / (1 + (factor**2).sum(axis=1))[row] ** 2)


type Integrator = Callable[[Rows, np.ndarray, Sequence[np.ndarray]], Integral]


def _integrators(model: Parametrisation, points: int) -> Iterator[tuple[slice, Integrator]]:
    """Nested groups are independent, and are taken a few at a time so that their arrays stay in the cache."""
    groupings, slots, random, size = model.groupings, model.slots, len(model.random), len(model.order)
    if len(groupings) > 1 and points == 1:
        yield slice(None), JointLaplace(groupings, slots, model.units)
    elif model.crossed:
        yield slice(None), CrossedQuadrature(groupings, slots, random, points)
    elif groupings:
        starts = np.flatnonzero(np.diff(groupings[-1].codes, prepend=-1))
        copies = model.nodes(points) // points ** len(slots[0])
        firsts = starts[np.diff(starts * copies // _ROWS_AT_ONCE, prepend=-1) > 0]
        for rows in (slice(*ends) for ends in pairwise([*firsts, size])):
            yield rows, nested_quadrature([each.codes[rows] for each in groupings], slots, random, points)


class Likelihood:
    def __init__(self, model: Parametrisation, points: int) -> None:
        self.model, self.points, self.integrators = model, points, list(_integrators(model, points))
        self.constant = model.coefficients.rows.constant()
        self.eta = np.zeros((len(model.random), len(model.order)))  # at the modes of the last evaluation
        # Where nodes stay put or are taken to, the deviance and its gradient agree only as well as the integral holds.
        self.rounding = 1e-3 if points > 1 and len(model.groupings) > 1 else 0.0

    @np.errstate(all="ignore")
    def evaluate(self, parameters: np.ndarray) -> Point:
        model, (a, slopes) = self.model, self.model.orthogonal(parameters)
        (rows, eta), loadings = model.coefficients.at(a), model.loadings(parameters)
        loglik, by_eta = rows.rest()
        by_factors = [np.zeros((len(v), len(v))) for v in loadings]
        for own, integrator in self.integrators if np.isfinite(loglik) else ():
            found = integrator(rows[own], eta[:, own], [v[:, own] for v in loadings])
            loglik += found.loglik.sum()
            by_eta[:, own] += found.by_eta
            self.eta[:, own] = found.eta
            for by_factor, grouping, by_v in zip(by_factors, model.groupings, found.by_loadings, strict=True):
                by_factor += grouping.z[own].T @ by_v.T
        by_theta = np.concatenate([_NO_EXTRA, *(each.ravel() for each in by_factors)])[model.factors.places]
        gradient = -2 * np.concatenate([by_theta, model.coefficients.gradient(by_eta) * slopes])
        if not np.isfinite(loglik + gradient.sum()):
            loglik, gradient = np.nan, gradient * np.nan
        return Point(parameters, -2 * (loglik + self.constant), gradient, _NO_EXTRA, self.rounding)

    def hessian(self, point: Point) -> np.ndarray:
        """A guess at it, just after the point was evaluated."""
        with np.errstate(all="ignore"):
            return self.model.hessian(point.parameters, self.eta)
