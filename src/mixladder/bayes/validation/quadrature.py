"""Predictive densities of any family, with a unit's effects b = Λu integrated out by adaptive quadrature.

Every unit and draw has an integral of its own, and all are computed at once: arrays end in (units or rows, draws).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mixladder.engines.integrated.quadrature import hermite_grid
from mixladder.families import Family, Given

POINTS = {1: 15, 2: 7, 3: 5, 4: 3, 5: 3}
"""For each random effect, by their number. Beyond these it is Laplace's approximation."""

_REACH = 0.1  # for each point beyond the first, how much leaving out a row may add to the nodes' mean square
_STEP, _SETTLED, _LEAST_CURVATURE = 1e-5, 1e-3, 0.25


def _inverse_root(curvature: np.ndarray) -> np.ndarray:
    """The upper triangle R whose R R' is the inverse, once a curvature that is too small has been raised."""
    root = np.zeros_like(curvature)
    for a in range(len(root)):
        lower = np.einsum("kj...,k...->j...", root, curvature[a])
        root[:, a] = -np.einsum("kj...,j...->k...", root, lower)
        root[a, a] = 1.0
        root[:, a] /= np.sqrt(np.maximum(curvature[a, a] - (lower**2).sum(axis=0), _LEAST_CURVATURE))
    return root


@dataclass(frozen=True, eq=False)
class Integrand:
    family: Family
    y: np.ndarray
    given: Given  # with u at zero
    loadings: dict[str, np.ndarray]  # for each linear predictor that u enters, ZΛ (effects, rows, draws)
    starts: np.ndarray  # where each unit's rows begin, and where the last one's end

    @cached_property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def _given(self, u: np.ndarray) -> Given:
        fields = {"eta" if part == "mean" else part: loading for part, loading in self.loadings.items()}
        shifts = {name: np.einsum("a...,a...", each, u[:, self.owners]) for name, each in fields.items()}
        return self.given._replace(
            **{name: getattr(self.given, name) + each for name, each in shifts.items()}
        )

    def at(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log density, and each unit's with that of u."""
        logs = self.family.log_density(self.y, self._given(u))
        return logs, np.add.reduceat(logs, self.starts[:-1]) - (u * u).sum(axis=0) / 2

    def gradient(self, u: np.ndarray) -> np.ndarray:
        given = self._given(u)
        pulls = sum(each * self.family.score(self.y, given, part) for part, each in self.loadings.items())
        return np.add.reduceat(pulls, self.starts[:-1], axis=1) - u

    def mode(self) -> tuple[np.ndarray, np.ndarray]:
        """By Newton's method with step halving, and the root of the inverse curvature there."""
        q, _, draws = next(iter(self.loadings.values())).shape
        u = np.zeros((q, len(self.starts) - 1, draws))
        value, nudges = self.at(u)[1], _STEP * np.eye(q)[..., None, None]
        for _ in range(100):
            gradient = self.gradient(u)
            root = _inverse_root(np.array([gradient - self.gradient(u + each) for each in nudges]) / _STEP)
            half = np.einsum("ab...,a...->b...", root, gradient)
            if not ((half**2).sum(axis=0) > _SETTLED).any():
                break
            step = np.nan_to_num(np.einsum("ab...,b...->a...", root, half))
            for _ in range(50):
                if not (worse := ~((reached := self.at(u + step)[1]) >= value - 1e-9)).any():
                    break
                step[:, worse] /= 2
            u, value = u + step, reached
        return u, root

    def integrals(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log of each unit's, the same without each row on the unit's nodes, and the rows for which those do."""
        (mode, root), owners = self.mode(), self.owners
        points, (own, peak) = POINTS.get(len(mode), 1), self.at(mode)
        whole, rest, squares = np.zeros_like(peak), np.zeros_like(own), np.zeros_like(own)
        for weight, node in zip(*hermite_grid(points, len(mode)), strict=True):
            logs, total = self.at(mode + np.einsum("ab...,b->a...", root, node))
            total += weight - peak
            without = np.exp(total[owners] - logs + own)
            whole, rest, squares = whole + np.exp(total), rest + without, squares + node @ node * without
        scale = peak + np.log(root.diagonal()).sum(axis=-1)
        served = (np.abs(squares / rest - len(mode)) < _REACH * (points - 1)).all(axis=1)
        return scale + np.log(whole), scale[owners] - own + np.log(rest), served


@np.errstate(all="ignore")
def general_densities(
    integrand: Callable[[np.ndarray, np.ndarray], Integrand], rows: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's log density given its unit's other rows, and each unit's. `integrand` takes rows and starts."""
    units = integrand(rows, starts)
    if not units.loadings:
        logs = units.family.log_density(units.y, units.given)
        return logs, np.add.reduceat(logs, starts[:-1])
    whole, rest, served = units.integrals()
    others = np.diff(starts)[units.owners] - 1
    rest[others == 0] = 0.0
    # Leaving out one of these rows moves its unit's effects so far that the others need nodes of their own.
    moving = np.flatnonzero(~served & (others > 0))
    batches = np.split(moving, np.flatnonzero(np.diff(np.cumsum(others[moving]) // len(rows))) + 1)
    for batch in filter(len, batches):
        kept = [
            np.r_[starts[unit] : i, i + 1 : starts[unit + 1]]
            for i, unit in zip(batch, units.owners[batch], strict=True)
        ]
        rest[batch] = integrand(
            rows[np.concatenate(kept)], np.append(0, np.cumsum(others[batch]))
        ).integrals()[0]
    return whole[units.owners] - rest, whole
