"""The coefficients of every part, on orthogonal columns, and their estimates without the random effects."""

from collections.abc import Mapping
from itertools import accumulate, combinations_with_replacement

import numpy as np
from scipy.linalg import block_diag

from mixladder.engines.integrated.problem import PARTS, Problem
from mixladder.engines.integrated.rows import Rows
from mixladder.errors import MixladderError
from mixladder.families import Given
from mixladder.families.ordinal import FAR
from mixladder.model.basis import inverse_triangle, triangle

_MOST_STEPS, _START_STEPS = 25, 5


def explain_offset(offset: np.ndarray) -> str:
    return (
        f"The offset runs from {offset.min():g} to {offset.max():g}, which is too wide for the scale of the link. "
        "An exposure goes in as its logarithm, as in offset(log(weeks))."
    )


class Coefficients:
    """Each slot is `offsets[slot] + a[spans[slot]] @ columns[slot]`, and the model's coefficients are `transform @ a`.

    A slot that is the same in all rows has a single column of one entry.
    """

    def __init__(self, problem: Problem, order: np.ndarray, random: tuple[str, ...]) -> None:
        family, size = problem.family, len(order)
        data = {"y": problem.y, "trials": problem.trials, "below": problem.below, "above": problem.above}
        slots = (
            *random,
            *(part for part in family.parts if part not in random),
            *("lower", "upper") * family.ordered,
        )
        self.rows = Rows(family, slots, random, data)[order]
        rough = family.start(self.rows.inputs["y"], self.rows.inputs["trials"])
        self.units = dict.fromkeys(slots, 1.0) | (
            {"mean": float(np.exp(rough.dispersion))} if family.normal else {}
        )
        self.columns: dict[str, np.ndarray] = {}
        self.offsets: dict[str, np.ndarray | float] = {}
        transforms, centre = {}, np.empty(0)
        for part in family.parts:
            self.columns[part], self.offsets[part], transforms[part] = np.ones((1, 1)), 0.0, np.ones((1, 1))
            if predictor := problem.predictors.get(part):
                x = predictor.x.T.take(order, axis=1)
                if family.ordered:
                    x -= (centre := x.mean(axis=1))[:, None]
                transforms[part] = (
                    inverse_triangle(triangle(x)) * np.sqrt(size) * self.units[part] if len(x) else x[:, :0]
                )
                self.columns[part] = transforms[part].T @ x
                self.offsets[part] = np.broadcast_to(predictor.offset, size)[order]
        if family.ordered:
            y, transforms["thresholds"] = self.rows.inputs["y"], np.eye(len(rough.thresholds))
            for slot, own, end in ("lower", y - 1, -FAR * (y == 0)), ("upper", y, FAR * (y == y.max())):
                self.columns[slot], self.offsets[slot] = 1.0 * (np.arange(y.max())[:, None] == own), end
        ordered = {part: transforms[part] for part in PARTS if part in transforms}
        ends = accumulate(map(len, ordered.values()))
        self.parts = {
            part: slice(end - len(ordered[part]), end) for part, end in zip(ordered, ends, strict=True)
        }
        self.spans = {slot: self.parts[slot if slot in self.parts else "thresholds"] for slot in slots}
        self.transform = block_diag(*ordered.values())
        if family.ordered:
            self.transform[self.parts["thresholds"], self.parts["mean"]] = centre @ ordered["mean"]
        self.start, self.runaway = self._without_effects(self._projected(rough))

    def _projected(self, rough: Given) -> np.ndarray:
        a = np.zeros(len(self.transform))
        for part in self.rows.family.parts:
            columns, target = self.columns[part], rough.eta if part == "mean" else getattr(rough, part)
            a[self.parts[part]] = (columns * (target - self.offsets[part])).mean(axis=1) / self.units[
                part
            ] ** 2
        if self.rows.family.ordered:
            a[self.parts["thresholds"]] = rough.thresholds + np.mean(self.offsets["mean"])
        return a

    def at(self, a: np.ndarray) -> tuple[Rows, np.ndarray]:
        """The rows with their other slots set, and the random slots before their effects are added."""
        slots = {
            slot: (self.offsets[slot] + a[span] @ self.columns[slot]).squeeze()[()]
            for slot, span in self.spans.items()
        }
        eta = np.array([slots.pop(slot) for slot in self.rows.random])
        return Rows(self.rows.family, self.rows.slots, self.rows.random, {**self.rows.inputs, **slots}), eta

    def gradient(self, by_eta: np.ndarray) -> np.ndarray:
        gradient = np.zeros(len(self.transform))
        for (slot, span), by_slot in zip(self.spans.items(), by_eta, strict=True):
            columns = self.columns[slot]
            gradient[span] += columns @ by_slot if columns.shape[1] > 1 else by_slot.sum()
        return gradient

    def derivatives(self, a: np.ndarray, eta: np.ndarray | None = None) -> list[np.ndarray]:
        """ℓ, ℓ' and ℓ'' by all slots, at the given random slots or else with no effects."""
        rows, fixed = self.at(a)
        others = [
            np.broadcast_to(rows.inputs[slot], rows.inputs["y"].shape) for slot in rows.slots[len(fixed) :]
        ]
        slots = np.array([*(fixed if eta is None else eta), *others])
        return Rows(rows.family, rows.slots, rows.slots, rows.inputs).kernel(slots, rows.slots, rows.slots)

    def information(self, second: np.ndarray) -> np.ndarray:
        """Minus the second derivative by the coefficients, from the rows' ℓ''."""
        half = np.zeros(self.transform.shape)
        for (r, first), (s, other) in combinations_with_replacement(enumerate(self.rows.slots), 2):
            columns = np.broadcast_to(self.columns[other], (len(self.columns[other]), second.shape[-1]))
            half[self.spans[first], self.spans[other]] -= (
                (self.columns[first] * second[r, s]) @ columns.T / (1 + (r == s))
            )
        return half + half.T

    @np.errstate(all="ignore")
    def _without_effects(self, a: np.ndarray) -> tuple[np.ndarray, Mapping[str, np.ndarray] | None]:
        """Newton's method with step halving, and under separation the direction in which it runs away.

        It leaves alone the parts that may rightly end at infinity, where they give a simpler model.
        """
        family, history = self.rows.family, []
        held = {"dispersion"} if family.limit else set()
        held |= {"zero"} if family.zero_part == "zero_inflation" else set()
        free = np.r_[*(span for part, span in self.parts.items() if part not in held)]
        kernel, score, second = self.derivatives(a)
        if not np.isfinite(kernel.sum()):
            raise MixladderError(explain_offset(np.asarray(self.offsets["mean"])))
        for _ in range(_MOST_STEPS if len(free) else 0):
            history.append(a)
            curvatures, directions = np.linalg.eigh(self.information(second)[np.ix_(free, free)])
            step, reached = np.zeros(len(a)), kernel.sum()
            curvatures = np.maximum(np.abs(curvatures), 1e-15 * np.abs(curvatures).max())
            step[free] = directions @ (self.gradient(score)[free] @ directions / curvatures)
            if not max(self._moves(step).values()) > 1e-4:
                return a, None
            for share in 0.5 ** np.arange(30):
                kernel, score, second = self.derivatives(a + share * step)
                if kernel.sum() >= reached - 1e-10 * abs(reached) and np.isfinite(second.sum()):
                    break
            else:
                return a, None  # a start will do
            a = a + share * step
        # Where the likelihood has a maximum, Newton's steps have long since shrunk.
        moves = self._moves(step := a - history[-_START_STEPS]) if history else {}
        direction = self.by_part(self.transform @ step) if history else {}
        runaway = {part: direction[part] for part in family.parts if moves.get(part, 0) > 0.01}
        return (history[_START_STEPS], runaway) if runaway else (a, None)

    def _moves(self, step: np.ndarray) -> dict[str, float]:
        return {
            slot: np.abs(step[span] @ self.columns[slot]).max() / self.units[slot]
            for slot, span in self.spans.items()
        }

    def by_part(self, coefficients: np.ndarray) -> dict[str, np.ndarray]:
        return {part: coefficients[span] for part, span in self.parts.items()}
