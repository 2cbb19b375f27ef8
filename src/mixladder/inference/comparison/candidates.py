"""Models to compare, and which of them may be compared with which."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import StoredModel
from mixladder.inference.comparison.nesting import Spaces, spaces_of, spaces_within
from mixladder.model.design import Design

SAME_DEVIANCE = 1e-4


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

    def within(self, other: Candidate) -> bool:
        """Whether this is `other`, or a special case of it. Both must be of one comparable set."""
        own, wider = self.ml.family_object, other.ml.family_object
        return (
            own.name in (wider.name, wider.limit)
            and own.link is wider.link
            and (own.zero_part == "hurdle") == (wider.zero_part == "hurdle")
            and spaces_within(self.spaces, other.spaces)
        )

    def same_as(self, other: Candidate) -> bool:
        """A random intercept and compound symmetry are the same only while the correlation is positive."""
        if self.ml.parameters != other.ml.parameters:
            return False
        ways = self.within(other) + other.within(self)
        return ways == 2 or (ways == 1 and abs(self.ml.deviance - other.ml.deviance) < SAME_DEVIANCE)

    @property
    def group_counts(self) -> dict[frozenset[str], int]:
        """By their columns, the size of each grouping and that of the subjects whose residuals are correlated."""
        counts = {frozenset(grouping.columns): grouping.count for grouping in self.ml.groupings}
        if self.spaces.serial:
            counts[frozenset(self.ml.spec.subject)] = self.spaces.serial.subjects
        return counts

    def simpler_than(self, other: Candidate) -> bool:
        return self.ml.parameters < other.ml.parameters and self.within(other)


def candidate(name: str, ml: Fit, reml: Fit | None, method: str, design: Design) -> Candidate:
    fit = reml if method == "reml" and reml is not None else ml
    predicted = design.centred.x @ fit.centred.coefficients + design.offset
    outcome_r2 = float(np.corrcoef(design.y, predicted)[0, 1] ** 2) if np.ptp(predicted) > 0 else 0.0
    mean_squares = {
        (grouping.name, term): float(column @ column / len(column))
        for grouping in design.groupings
        for term, column in zip(grouping.terms, grouping.z.T, strict=True)
    }
    return Candidate(name, ml, reml, method, spaces_of(design.centred), outcome_r2, mean_squares)


def stored_candidate(model: StoredModel, data: pd.DataFrame) -> Candidate:
    return candidate(
        model.name, model.fit("ml"), model.fit("reml"), model.method, model.fit(data=data).design
    )


def first_written_as(model: StoredModel, earlier: Iterable[StoredModel], data: pd.DataFrame) -> str | None:
    """The name of the first of the `earlier` models that is this one, written another way."""
    own = model.fit("ml")
    for other in earlier:
        if other.ml and other.fit().usable and other.ml.rows_digest == own.rows_digest:
            fits_alike = abs(other.ml.deviance - own.deviance) < SAME_DEVIANCE
            if fits_alike and stored_candidate(other, data).same_as(stored_candidate(model, data)):
                return other.name
    return None


def likelihood_kind(fit: Fit) -> str:
    """One of "density", for a plain Gaussian model, "exact", "laplace" and "quadrature"."""
    if fit.is_linear:
        return "density"
    if not any(part.groupings for part in fit.predictors.values()):
        return "exact"
    return "laplace" if fit.quadrature_points == 1 else "quadrature"


def _measure(fit: Fit) -> tuple:
    """What a likelihood is of: the rows' values, and which of them have a probability and which a density."""
    family = fit.family_object
    return fit.rows_digest, family.discrete, not family.discrete and family.zero_part, fit.spec.censored


def comparable_sets(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    """The converged and singular models, by their rows, outcome values and kind of likelihood.

    Laplace's approximation is set apart where it is asked for, since points are otherwise added until none matters.
    An exact likelihood can be set against either, and joins the first that is listed.
    """
    usable = [each for each in candidates if each.ml.usable and each.fit.usable]
    is_rough = {
        each: each.ml.spec.quadrature_points == 1
        for each in usable
        if likelihood_kind(each.ml) in ("laplace", "quadrature")
    }
    first = {_measure(each.ml): rough for each, rough in reversed(is_rough.items())}
    sets: dict[tuple, list[Candidate]] = {}
    for each in usable:
        measure = _measure(each.ml)
        sets.setdefault((measure, is_rough.get(each, first.get(measure))), []).append(each)
    return list(sets.values())


def originals(comparable: list[Candidate]) -> dict[Candidate, Candidate]:
    """For each model, the first that is the same model, however it is written."""
    return {
        each: next(first for first in comparable if first is each or first.same_as(each))
        for each in comparable
    }
