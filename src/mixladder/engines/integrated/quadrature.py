"""Adaptive Gauss-Hermite quadrature over the effects of one grouping, and then over those that it is nested in.

A group's effects u are standard normal, and add v'u to a row's η, for its loadings v. The integrand is exp g(u), with
g = ℓ - |u|²/2. It is evaluated at u = centre + R x for the nodes x. A name that starts with `by_`
is a derivative of the log-likelihood.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from mixladder.engines.integrated.groups import Groups, inverse_roots
from mixladder.engines.integrated.rows import Integral, Rows

MOST_STEPS, MOST_HALVINGS = 100, 30
SETTLED = 1e-10  # twice what a Newton step gains; the error after that step is of this size too
_LOOSE, _CLOSE, _MOST_MOVES = (
    0.1,
    0.02,
    25,
)  # outer nodes that fit less than loosely are moved until they are close
_CELLS_AT_ONCE = 2**15  # rows times nodes, so that the arrays stay in the cache


@cache
def hermite_grid(points: int, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Log weights and nodes (nodes, dimensions) that integrate a function shaped like exp(-|x|²/2) to about 1."""
    places, weights = np.polynomial.hermite_e.hermegauss(points)
    grid = np.array(list(product(range(points), repeat=dimensions)), int)
    return (np.log(weights / weights.sum()) + places**2 / 2)[grid].sum(axis=1), places[grid]


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("abj,bj->aj", matrices, vectors)


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("abj,bcj->acj", left, right)


def _log_determinants(roots: np.ndarray) -> np.ndarray:
    return np.log(roots.diagonal()).sum(axis=1)


class Placement(NamedTuple):
    centres: np.ndarray
    roots: np.ndarray


class Innermost:
    """The centre is the mode, and R R' the inverse curvature there, so that one node is Laplace's approximation.

    A density that is not log-concave can have almost no curvature at its mode, and yet no more mass in its tails
    than the effects' own distribution. So several nodes are never spread much wider than that; the integrand itself
    is left as it is. The gradient is exact for any number of nodes: it follows centre and R as they move.
    """

    def __init__(self, groups: Groups, points: int) -> None:
        self.groups, self.identity = groups, np.eye(len(groups.slots))[:, :, None]
        self.log_weights, grid = hermite_grid(points, len(groups.slots))
        self.nodes = np.column_stack([np.ones(len(grid)), grid])  # each x̃ = (1, x)
        self.squares = (self.nodes[:, :, None] * self.nodes[:, None]).reshape(len(grid), -1)
        self.pairs = np.ix_(groups.slots, groups.slots)
        self.last: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None  # η, ℓ' and ℓ'' at the last modes

    def _modes(self, rows: Rows, eta: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Newton's method, with each group's step halved by itself. The first is linearised at the last modes."""
        groups = self.groups
        u = step = np.zeros((len(v), groups.count))
        if self.last:
            last, score, second = self.last
            roots = groups.roots(v, second)
            gradient = groups.total(v * (score + _times(second, eta - last))[groups.slots])
            step = _times(roots, _times(roots.swapaxes(0, 1), gradient))
        height = np.full(groups.count, -np.inf)
        for _ in range(MOST_STEPS):
            for _ in range(MOST_HALVINGS):
                trial = u + step
                moved = eta + groups.by_slot(v * groups.spread(trial))
                kernel, score, second = rows.kernel(moved, rows.random, rows.random)
                reached = groups.total(kernel) - (trial * trial).sum(axis=0) / 2
                if (rose := reached > height - 1e-9 * (1 + np.abs(reached))).all():
                    break
                step = np.where(rose, step, step / 2)
            else:
                break
            u, height, roots = trial, reached, groups.roots(v, second)
            pull = _times(roots.swapaxes(0, 1), groups.total(v * score[groups.slots]) - u)
            step = _times(roots, pull)
            if not (pull * pull).max() > SETTLED:
                return u + step
        if self.last:
            self.last = None
            return self._modes(rows, eta, v)
        return u * np.nan

    def lines(self, eta: np.ndarray, v: np.ndarray) -> np.ndarray:
        """With η at the modes, what gives it at a node when multiplied by x̃: (random slots, 1 + terms, rows)."""
        slopes = self.groups.by_slot(v[:, None] * self.groups.spread(self.placement.roots))
        return np.concatenate([eta[:, None], slopes], axis=1)

    def _moments(self, rows: Rows, lines: np.ndarray, at_mode: np.ndarray) -> tuple[np.ndarray, ...]:
        """The sum of the nodes' weights, relative to the mode's height; and under them, E x̃x̃' and E ℓ' x̃."""
        groups, (centres, roots), size = self.groups, self.placement, self.nodes.shape[1]
        places = np.concatenate([centres[:, None], roots], axis=1)
        penalties = _product(places.swapaxes(0, 1), places).reshape(size * size, -1) / 2
        sums, scores = np.zeros(penalties.shape), np.zeros((len(rows.slots), size, lines.shape[-1]))
        count = max(2, _CELLS_AT_ONCE // lines.shape[-1])
        for part in (slice(first, first + count) for first in range(0, len(self.nodes), count)):
            nodes, squares = self.nodes[part], self.squares[part]
            kernel, score = rows.kernel(nodes @ lines, rows.slots)
            weights = np.exp(
                groups.total(kernel) - squares @ penalties - at_mode + self.log_weights[part, None]
            )
            added = nodes.T @ (score * groups.spread(weights))
            if not np.isfinite(added.sum()):  # A far node may overflow, where it has no weight.
                weights = np.nan_to_num(weights, posinf=np.nan)
                added = nodes.T @ np.nan_to_num(score * groups.spread(weights), posinf=0, neginf=0)
            sums += squares.T @ weights
            scores += added
        return sums[0], (sums / sums[0]).reshape(size, size, -1), scores / groups.spread(sums[0])

    def __call__(self, rows: Rows, eta: np.ndarray, loadings: Sequence[np.ndarray]) -> Integral:
        groups, slots, [v] = self.groups, self.groups.slots, loadings
        centres = self._modes(rows, eta, v)
        own_centres = groups.spread(centres)
        eta = eta + groups.by_slot(v * own_centres)
        kernel, score, second, third = rows.kernel(eta, rows.slots, rows.random, rows.random)
        roots = true_roots = groups.roots(v, second)
        if len(self.nodes) > 1 and roots.diagonal().max() > 1:
            roots = groups.roots(v, second, bounded=True)
        random = len(rows.random)
        self.placement = Placement(centres, roots)
        loglik = groups.total(kernel) - (centres * centres).sum(axis=0) / 2
        self.last = (eta, score[:random], second[:random]) if np.isfinite(loglik.sum()) else None
        if len(self.nodes) == 1:
            mean_score, mean_u, by_v = score, centres, 0.0
            by_curvature = -_product(roots, roots.swapaxes(0, 1)) / 2
        else:
            total, moments, scores = self._moments(rows, self.lines(eta, v), loglik)
            loglik, mean_score, crossed = loglik + np.log(total), scores[:, 0], scores[slots, 1:]
            mean_u = centres + _times(roots, moments[0, 1:])
            by_roots = groups.total(v[:, None] * crossed) - centres[:, None] * moments[0, 1:]
            turned = _product(roots.swapaxes(0, 1), by_roots - _product(roots, moments[1:, 1:]))
            turned = np.where(np.tri(len(v), dtype=bool)[:, :, None], turned.swapaxes(0, 1), turned)
            by_curvature = -_product(_product(roots, turned + self.identity), roots.swapaxes(0, 1)) / 2
            for b in reversed(range(len(v) if roots is not true_roots else 0)):
                column, pivot = roots[:, b] / roots[b, b], np.sqrt(np.clip(2 / roots[b, b] ** 2 - 1, 0, 1))
                by_curvature += by_curvature[b, b] * (pivot - 1) * column * column[:, None]
            by_v = np.einsum("abi,abi->ai", groups.spread(roots), crossed)
        own_curvature = groups.spread(by_curvature)
        by_eta = mean_score - np.einsum("kabi,abi->ki", third[:, *self.pairs], own_curvature * v * v[:, None])
        by_centres = groups.total(v * by_eta[slots]) - mean_u
        passed = groups.spread(_times(true_roots, _times(true_roots.swapaxes(0, 1), by_centres)))
        by_eta += _times(second, groups.by_slot(v * passed))
        by_v += by_eta[slots] * own_centres + score[slots] * passed
        by_v -= 2 * _times(own_curvature * second[self.pairs], v)
        return Integral(loglik + _log_determinants(roots), by_eta, [by_v], eta)


class Enclosing:
    """Integrates, over a further grouping, the integral over all that is nested in it.

    That inner integral has a copy of the rows for each node. The joint mode of all effects would be a poor centre:
    where groups are small it lies far from the mass of the outer effects. So the nodes are moved until the inner
    integral's gradient at them is, on average, that of their own normal density. They then stay for as long as they
    still fit, which makes the gradient exact.
    """

    def __init__(
        self, codes: Sequence[np.ndarray], slots: Sequence[np.ndarray], random: int, points: int
    ) -> None:
        self.groups, terms = Groups(codes[-1], slots[-1], random), len(slots[-1])
        self.log_weights, self.nodes = hermite_grid(outer_points(points), terms)
        self.usual = np.exp(self.log_weights - (self.nodes**2).sum(axis=1) / 2)
        copies = np.arange(len(self.nodes))[:, None]
        self.copied = np.tile(np.arange(len(codes[-1])), len(copies))
        inner = [(each + copies * (each.max() + 1)).ravel() for each in codes[:-1]]
        self.inner = nested_quadrature(inner, slots[:-1], random, points)
        self.firsts = Groups(codes[-2], slots[-2], random).codes[self.groups.starts]
        self.identity = np.eye(terms)[:, :, None]
        # With nodes this close together, the first move is a step of Newton's method.
        self.first = self.placement = Placement(
            np.zeros((terms, self.groups.count)), self.identity * np.full(self.groups.count, 0.01)
        )

    def _misfit(self, gradients: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
        """A share of the step and of the change of R that the nodes' gradients call for, in the units of R."""
        gradients = np.einsum("abj,akj->bkj", self.placement.roots, gradients) * self.usual[:, None] * share
        curvature = -self.nodes.T @ gradients
        change = inverse_roots((curvature + curvature.swapaxes(0, 1)) / 2 + (1 - share) * self.identity)
        return _times(change, _times(change.swapaxes(0, 1), gradients.sum(axis=1))), change

    def __call__(self, rows: Rows, eta: np.ndarray, loadings: Sequence[np.ndarray]) -> Integral:
        groups, v, shape = self.groups, loadings[-1], (-1, len(self.nodes), eta.shape[1])
        rows, inner_loadings = rows[self.copied], [np.tile(each, len(self.nodes)) for each in loadings[:-1]]
        slack, reach, last = _LOOSE, np.ones(groups.count), 0.0
        for move in range(_MOST_MOVES):
            centres, roots = self.placement
            u = centres[:, None] + self.nodes @ roots
            moved = eta[:, None] + groups.by_slot(v[:, None] * groups.spread(u))
            inner = self.inner(rows, moved.reshape(len(eta), -1), inner_loadings)
            by_eta = inner.by_eta.reshape(shape)
            share = 1.0 if move < 3 else 0.5  # Whole moves may swing to and fro about a one-sided integrand.
            step, change = self._misfit(groups.total(v[:, None] * by_eta[groups.slots]) - u, share)
            misfit = (
                np.maximum(np.abs(step).max(axis=0), np.abs(change - self.identity).max(axis=(0, 1))) / share
            )
            # The tighter a group's effects, the more of the Hessian cancels, and so the better its nodes must fit.
            if not (poor := misfit > slack * np.sqrt(roots.diagonal().min(axis=1))).any():
                break
            step, slack = _times(roots, step) * poor, _CLOSE
            reach = np.where((step * last).sum(axis=0) < 0, reach / 2, np.minimum(1.5 * reach, 1.0))
            last = step * np.minimum(1, reach / np.abs(step).max(axis=0))
            self.placement = Placement(centres + last, np.where(poor, _product(roots, change), roots))
        heights = np.add.reduceat(inner.loglik.reshape(len(self.nodes), -1), self.firsts, axis=1)
        heights += self.log_weights[:, None] - (u * u).sum(axis=0) / 2
        weights = np.exp(heights - (top := heights.max(axis=0)))
        loglik = top + np.log(total := weights.sum(axis=0)) + _log_determinants(roots)
        if not np.isfinite(loglik.sum()):
            self.placement = self.first
        shares = groups.spread(weights / total)

        def mean(by_node: np.ndarray) -> np.ndarray:
            return np.einsum("aki,ki->ai", by_node.reshape(shape), shares)

        by_loadings = [*map(mean, inner.by_loadings), mean(by_eta[groups.slots] * groups.spread(u))]
        return Integral(loglik, mean(by_eta), by_loadings, mean(inner.eta))


def outer_points(points: int) -> int:
    """Enclosing groups are larger and need fewer points, but under five their Hessian is wrong at any size."""
    return max(5, min(points, 5 + points // 3))


def nested_quadrature(
    codes: Sequence[np.ndarray], slots: Sequence[np.ndarray], random: int, points: int
) -> Innermost | Enclosing:
    """For groupings that are each nested in the next, and rows that are in their order."""
    if len(codes) > 1:
        return Enclosing(codes, slots, random, points)
    return Innermost(Groups(codes[0], slots[0], random), points)
