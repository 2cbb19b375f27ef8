"""The model of one column given others, at its own level and with a random intercept for each level above.

A number is normal, on the log scale if that is clearly less skewed. Labels are a run of probits, each for one
label against the later ones. Each is drawn by Gibbs sampling, with weak priors on standardised columns.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import special

from mixladder.data.groups import Groups
from mixladder.missing.imputation.derived import Columns
from mixladder.missing.imputation.gaps import Variable

_PRIOR_PRECISION = 0.25  # of each coefficient
_PRIOR_SQUARE = 0.05  # what one made-up observation adds to each sum of squares
_PASSES = 3


def _skew(values: np.ndarray) -> float:
    return abs(float(((values - values.mean()) ** 3).mean() / values.std() ** 3))


class Coding:
    """A variable as standardised numbers or as indicators."""

    def __init__(self, variable: Variable, times: np.ndarray | None = None) -> None:
        self.variable, self._times, seen = variable, times, variable.observed
        is_number = variable.support is None
        self._logged = bool(is_number and seen.min() > 0 and _skew(np.log(seen)) < _skew(seen) - 0.5)
        seen = np.log(seen) if self._logged else seen
        self._mean, self._sd = seen.mean(), seen.std() or 1.0

    def scores(self, values: np.ndarray) -> np.ndarray:
        return ((np.log(np.maximum(values, self._least)) if self._logged else values) - self._mean) / self._sd

    @cached_property
    def _least(self) -> float:
        """An outcome that its own model draws may be below zero."""
        return float(self.variable.observed.min()) if self.variable.role == "outcome" else 0.0

    def values(self, scores: np.ndarray) -> np.ndarray:
        values = self._mean + self._sd * scores
        return np.exp(values) if self._logged else values

    def columns(self, values: np.ndarray) -> np.ndarray:
        """With `times`, also their products with it, whose means tell of a subject's rate of change."""
        support = self.variable.support
        if support is None or self.variable.role == "outcome":
            columns = self.scores(values)[None]
        else:
            columns = 2.0 * (values == support[1:, None]) - 2 / len(support)
        return columns if self._times is None else np.vstack([columns, columns * self._times])


class _Linear:
    """y = X b + the intercepts of each level above + noise."""

    def __init__(self, above: Sequence[Groups]) -> None:
        self._above, self._variances = above, [0.3] * len(above)
        self._effects = [np.zeros(each.count) for each in above]
        self.coefficients, self.sd = np.zeros(0), 1.0

    def _intercepts(self) -> list[np.ndarray]:
        return [effects[each.codes] for effects, each in zip(self._effects, self._above, strict=True)]

    def means(self, x: np.ndarray) -> np.ndarray:
        return sum(
            self._intercepts(), self.coefficients @ x if len(self.coefficients) else np.zeros(x.shape[1])
        )

    def draw(
        self, x: np.ndarray, y: np.ndarray, rows: np.ndarray | slice, generator: np.random.Generator
    ) -> None:
        """A yes/no `y` is the sign of a normal value. The finest intercepts are integrated out of b's draw."""
        own, y = x[:, rows], y[rows]
        codes, gram = [each.codes[rows] for each in self._above], own @ own.T
        sizes = [
            np.bincount(each, minlength=level.count) for each, level in zip(codes, self._above, strict=True)
        ]
        sums = (
            np.array([np.bincount(codes[0], column, len(sizes[0])) for column in own])
            if codes
            else own[:, :0]
        )
        for _ in range(_PASSES):
            target = y
            if y.dtype == bool:
                signs, means = 2.0 * y - 1, self.means(x)[rows]
                tail = special.log_ndtr(signs * means) - generator.exponential(size=len(y))
                target = means - signs * special.ndtri_exp(tail)
            left, noise = target - sum(each[rows] for each in self._intercepts()[1:]), self.sd**2
            precision, right = gram, own @ left
            if codes:
                shrunk = sums / (sizes[0] + noise / self._variances[0])
                precision = gram - shrunk @ sums.T
                right = right - shrunk @ np.bincount(codes[0], left, len(sizes[0]))
            root = np.linalg.cholesky(precision / noise + _PRIOR_PRECISION * np.eye(len(own)))
            whitened = np.linalg.solve(root, right / noise) + generator.standard_normal(len(own))
            self.coefficients = np.linalg.solve(root.T, whitened)
            left = target - self.means(x)[rows]
            for k, (each, size) in enumerate(zip(codes, sizes, strict=True)):
                left, weight = left + self._effects[k][each], size + noise / self._variances[k]
                effects = generator.normal(
                    np.bincount(each, left, len(size)) / weight, self.sd / np.sqrt(weight)
                )
                self._effects[k], left = effects, left - effects[each]
                squares = float(effects @ effects) + _PRIOR_SQUARE
                self._variances[k] = squares / generator.chisquare(len(size) + 1)
            if y.dtype != bool:
                self.sd = np.sqrt((left @ left + _PRIOR_SQUARE) / generator.chisquare(len(left) + 1))


class Regression:
    """A column that varies within the units enters by its means. With `context`, so do its means above them."""

    def __init__(self, own: Coding, given: Sequence[Coding], levels: Sequence[Groups], context: bool) -> None:
        self.coding, self.variable, self.given = own, own.variable, given
        units, self._rows = self.variable.units, self.variable.units.representatives
        above = [each for each in levels if each.count < units.count and units.lie_within(each)]
        self._over = {
            each.variable.name: [
                level if not level.lie_within(each.variable.units) else None
                for level in (units, *above * context)
                if level is units or not level.lie_within(each.variable.units)
            ]
            for each in given
        }
        owners, support = (
            [Groups(each.codes[self._rows], each.count) for each in above],
            self.variable.support,
        )
        self._stages = [_Linear(owners) for _ in range(1 if support is None else len(support) - 1)]
        self._made: dict[str, tuple[np.ndarray, list[np.ndarray]]] = {}

    def _x(self, columns: Columns) -> np.ndarray:
        found = [np.ones(len(self._rows))]
        for each in self.given:
            values = columns[name := each.variable.name]
            if name not in self._made or self._made[name][0] is not values:
                self._made[name] = (
                    values,
                    [
                        (np.bincount(level.codes, column) / level.sizes)[level.codes[self._rows]]
                        if level
                        else column[self._rows]
                        for column in each.columns(values)
                        for level in self._over[name]
                    ],
                )
            found += self._made[name][1]
        return np.array(found)

    def draw(self, columns: Columns, generator: np.random.Generator) -> None:
        x, values, support = self._x(columns), columns[self.variable.name][self._rows], self.variable.support
        if support is None:
            self._stages[0].draw(x, self.coding.scores(values), slice(None), generator)
        for stage, value in zip(self._stages, () if support is None else support, strict=False):
            stage.draw(x, values == value, np.flatnonzero(values >= value), generator)

    def means(self, columns: Columns) -> np.ndarray:
        """By stage and unit."""
        x = self._x(columns)
        return np.reshape([stage.means(x) for stage in self._stages], (-1, x.shape[1]))

    def propose(
        self, means: np.ndarray, current: np.ndarray, memory: float, generator: np.random.Generator
    ) -> np.ndarray:
        """Values that leave this model's distribution as it is, and are correlated with `current` by `memory`."""
        noise, support = generator.standard_normal(means.shape), self.variable.support
        if support is not None:
            return support[np.vstack([means + noise > 0, np.ones(len(current))]).argmax(axis=0)]
        step = np.sqrt(1 - memory**2) * self._stages[0].sd * noise[0]
        return self.coding.values(means[0] + memory * (self.coding.scores(current) - means[0]) + step)

    def log_density(self, columns: Columns) -> np.ndarray:
        """Each unit's, shared out among its rows."""
        means, values = self.means(columns), columns[self.variable.name][self._rows]
        if (support := self.variable.support) is None:
            density = -(((self.coding.scores(values) - means[0]) / self._stages[0].sd) ** 2) / 2
        else:
            signs = np.where(values == support[:-1, None], 1, -1)
            density = (special.log_ndtr(signs * means) * (values >= support[:-1, None])).sum(axis=0)
        return (density / self.variable.units.sizes)[self.variable.units.codes]
