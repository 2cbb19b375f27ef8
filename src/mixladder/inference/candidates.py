"""Models to compare, and which of them may be compared with which."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mixladder.fitting.fit import Fit
from mixladder.inference.nesting import Spaces, fixed_within, random_within, spaces_of
from mixladder.model.design import Design


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model's fits, with the little that a comparison needs from its rows."""

    name: str
    ml: Fit
    reml: Fit | None
    method: str
    spaces: Spaces
    outcome_r2: float  # the squared correlation of the outcome with its prediction from the fixed effects
    mean_squares: dict[tuple[str, str], float]  # of each random effect's column, by group and term

    def by(self, method: str) -> Fit:
        return self.reml if method == "reml" and self.reml is not None else self.ml

    @property
    def fit(self) -> Fit:
        return self.by(self.method)

    @property
    def status(self) -> str:
        """That of the ML fit, unless the model's own fit failed."""
        return self.ml.status if self.fit.usable else self.fit.status

    def within(self, other: "Candidate") -> bool:
        """Whether this is `other`, or a special case of it. Both must be of one comparable set."""
        return (
            self.ml.family == other.ml.family
            and fixed_within(self.spaces, other.spaces)
            and random_within(self.spaces, other.spaces)
        )

    def same_as(self, other: "Candidate") -> bool:
        return self.ml.parameters == other.ml.parameters and self.within(other) and other.within(self)

    def simpler_than(self, other: "Candidate") -> bool:
        return self.ml.parameters < other.ml.parameters and self.within(other)


def candidate(name: str, ml: Fit, reml: Fit | None, method: str, design: Design) -> Candidate:
    fit = reml if method == "reml" and reml is not None else ml
    predicted = design.x @ fit.coefficients + design.offset
    outcome_r2 = float(np.corrcoef(design.y, predicted)[0, 1] ** 2) if np.ptp(predicted) > 0 else 0.0
    mean_squares = {
        (grouping.name, term): float(column @ column / len(column))
        for grouping in design.groupings
        for term, column in zip(grouping.terms, grouping.z.T, strict=True)
    }
    return Candidate(name, ml, reml, method, spaces_of(design), outcome_r2, mean_squares)


def comparable_sets(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    """The converged and singular models, by their rows, outcome values and kind of likelihood."""
    sets: dict[tuple[str, bool], list[Candidate]] = {}
    for each in candidates:
        if each.ml.usable and each.fit.usable:
            is_density = each.ml.family == "gaussian"  # which cannot be set against a probability
            sets.setdefault((each.ml.rows_digest, is_density), []).append(each)
    return list(sets.values())


def originals(comparable: list[Candidate]) -> dict[Candidate, Candidate]:
    """For each model, the first that is the same model, however it is written."""
    return {
        each: next(first for first in comparable if first is each or first.same_as(each))
        for each in comparable
    }
