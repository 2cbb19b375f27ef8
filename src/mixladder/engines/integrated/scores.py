"""The rows' log density and its first derivatives at the speed that a sampler needs.

On a few hundred rows NumPy's calls cost more than their work. So one kernel, compiled once for all families, steps
through a density's program.
"""

import math
from collections.abc import Sequence

import numpy as np

from mixladder.engines.kernels.compiled import kernel, routine
from mixladder.families import Family, Given
from mixladder.families.expressions import Expression, Program, derivative, split
from mixladder.families.ordinal import FAR

SLOTS = ("mean", "dispersion", "zero", "lower", "upper")
_OPERATIONS = (
    *(
        "add",
        "subtract",
        "multiply",
        "divide",
        "where",
        "minimum",
        "maximum",
        "negative",
        "square",
        "absolute",
    ),
    *("less", "less_equal", "greater", "greater_equal", "exp", "log", "log1p", "expit", "log_expit_given"),
    *("log_complement", "log_ndtr", "gammaln", "psi"),
)


@routine
def _log_ndtr(x: float) -> float:
    if x > -30:
        tail = math.erfc(abs(x) / math.sqrt(2)) / 2
        return math.log1p(-tail) if x > 0 else math.log(tail)
    r = 1 / (x * x)
    return -x * x / 2 + math.log((1 - r * (1 - r * (3 - r * (15 - 105 * r)))) / (-x * math.sqrt(2 * math.pi)))


@routine
def _digamma(x: float) -> float:
    near = 0.0
    while 0 <= x < 10:
        near, x = near - 1 / x, x + 1
    r = 1 / (x * x)
    return (
        near + math.log(x) - 0.5 / x - r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r * (1 / 240 - r / 132))))
    )


@routine
def _apply(code: int, out: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray, count: int) -> None:
    """The codes are positions in `_OPERATIONS`. The commonest have loops of their own, which are vectorised."""
    for i in range(count if code < 2 else 0):
        out[i] = a[i] + b[i] if code == 0 else a[i] - b[i]
    for i in range(count if code == 2 else 0):
        out[i] = a[i] * b[i]
    for i in range(count if code == 3 else 0):
        out[i] = a[i] / b[i]
    for i in range(count if code > 3 else 0):
        x, y = a[i], b[i]
        if code < 10:
            chosen = (y if x else c[i], min(x, y), max(x, y), -x, x * x, abs(x))
            out[i] = chosen[code - 4]
        elif code < 14:
            out[i] = (x < y, x <= y, x > y, x >= y)[code - 10]
        elif code < 17:
            out[i] = math.exp(x) if code == 14 else math.log(x) if code == 15 else math.log1p(x)
        elif code < 19:
            out[i] = 1 / (1 + math.exp(min(-x, 700.0))) if code == 17 else min(x, math.log(y))
        elif code < 21:
            out[i] = math.log(-math.expm1(x)) if code == 19 else _log_ndtr(x)
        else:
            out[i] = math.lgamma(x) if code == 21 else _digamma(x)


@kernel
def _add_scores(
    steps: np.ndarray,
    ends: np.ndarray,
    registers: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    slots: np.ndarray,
    scores: np.ndarray,
) -> float:
    """A step is a code, its register, its arguments' and whether it is the same in all rows.

    `ends` has the registers that the slots go into, or -1, and those that their derivatives and the density come from.
    """
    registers, total = registers.copy(), 0.0
    for k in range(len(slots)):
        for i in range(len(rows) if ends[0, k] >= 0 else 0):
            registers[ends[0, k], i] = slots[k, rows[i]]
    for step in steps:
        out, a, b, c = registers[step[1]], registers[step[2]], registers[step[3]], registers[step[4]]
        _apply(step[0], out, a, b, c, 1 if step[5] else len(out))
        for i in range(1, len(out) if step[5] else 0):
            out[i] = out[0]
    for k in range(len(slots)):
        for i in range(len(rows) if ends[0, k] >= 0 else 0):
            scores[k, rows[i]] += counts[i] * registers[ends[1, k], i]
    for i in range(len(rows)):
        total += counts[i] * registers[ends[1, -1], i]
    return total


class _Share:
    """Some of the density's terms, on rows that each stand for `counts` equal ones."""

    def __init__(self, term: object, data: dict[str, np.ndarray], uniform: set[str], distinct: bool) -> None:
        self.program = program = Program([*(derivative(term, slot) for slot in SLOTS), term])
        self.rows, self.counts = np.arange(len(data["y"])), np.ones(len(data["y"]))
        if distinct:
            _, self.rows, counts = np.unique([*data.values()], axis=1, return_index=True, return_counts=True)
            self.counts = counts.astype(float)
        self.data = {name: each[self.rows] for name, each in data.items()}
        self.compiled = all(operation.name in _OPERATIONS for operation, _, _ in program.steps)
        self.registers = np.outer([number or 0.0 for number in program.numbers], np.ones(len(self.rows)))
        same, steps = [number is not None for number in program.numbers], []
        for name, place in program.inputs.items():
            self.registers[place], same[place] = self.data.get(name, 0.0), name in uniform
        for operation, place, sources in program.steps if self.compiled else ():
            same[place] = all(same[source] for source in sources)
            steps.append([_OPERATIONS.index(operation.name), place, *(sources * 3)[:3], same[place]])
        self.steps = np.array(steps, np.int64).reshape(-1, 6)
        self.ends = np.array([[*(program.inputs.get(slot, -1) for slot in SLOTS), -1], program.outputs])

    def add(self, slots: np.ndarray, scores: np.ndarray) -> float:
        if self.compiled:
            return _add_scores(self.steps, self.ends, self.registers, self.rows, self.counts, slots, scores)
        with np.errstate(all="ignore"):
            *by_slot, density = self.program(self.data | dict(zip(SLOTS, slots[:, self.rows], strict=False)))
        for score, own in zip(scores, by_slot, strict=False):
            score[self.rows] += self.counts * own
        return float((self.counts * density).sum())


class Scores:
    def __init__(
        self, family: Family, y: np.ndarray, given: Given, varying: Sequence[str] = ("mean",)
    ) -> None:
        """`given` has the trials and limits. The parts that are not `varying` must be the same in all rows."""
        fixed = {"y": y, "trials": given.trials, "below": given.below, "above": given.above}
        data = {name: np.broadcast_to(np.float64(each), len(y)) for name, each in fixed.items()}
        uniform = {"dispersion", "zero"} - set(varying)
        moving, rest = split(split(family.expression(), SLOTS)[0], varying)
        self.shares = [
            _Share(term, data, uniform, term is rest)
            for term in (moving, rest)
            if isinstance(term, Expression)
        ]
        self.categories = y.astype(int) + np.array([[0], [1]]) if family.ordered else None

    def __call__(
        self, predictors: np.ndarray, thresholds: np.ndarray | None = None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The log-likelihood less its terms in the data alone, and its derivatives by the arguments.

        `predictors` (3, rows) holds η, the log dispersion and the zero part. Of the derivatives by one that is not
        varying, only the sum over the rows has a meaning.
        """
        if self.categories is not None:
            cuts = np.concatenate([[-FAR], thresholds, [FAR]])
            predictors = np.concatenate([predictors, cuts[self.categories]])
        scores = np.zeros(predictors.shape)
        total = sum([share.add(predictors, scores) for share in self.shares])
        if self.categories is None:
            return total, scores, scores[0, :0]
        return total, scores[:3], np.bincount(self.categories.ravel(), scores[3:].ravel(), len(cuts))[1:-1]
