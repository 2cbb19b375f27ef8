"""Models to compare, and which of them may be compared with which."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import StoredModel
from mixladder.inference.comparison.nesting import Spaces, covariance_within, fixed_within, spaces_of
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
        return (
            (self.ml.family == other.ml.family or self.lacks_dispersion_of(other))
            and fixed_within(self.spaces, other.spaces)
            and covariance_within(self.spaces, other.spaces)
        )

    def lacks_dispersion_of(self, other: Candidate) -> bool:
        return (self.ml.family, other.ml.family) == ("poisson", "negative_binomial")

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
            counts[frozenset(self.ml.options.subject)] = self.spaces.serial.subjects
        return counts

    def simpler_than(self, other: Candidate) -> bool:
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
    """One of "density", "exact", "laplace" and "quadrature". The last three are probabilities."""
    if fit.family == "gaussian":
        return "density"
    return "exact" if not fit.groupings else "laplace" if fit.quadrature_points == 1 else "quadrature"


def comparable_sets(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    """The converged and singular models, by their rows, outcome values and kind of likelihood.

    An exact probability can be set against either approximation, and joins the first that is listed.
    """
    usable = [each for each in candidates if each.ml.usable and each.fit.usable]
    keys = [(each.ml.rows_digest, likelihood_kind(each.ml)) for each in usable]
    approximations = {rows: kind for rows, kind in reversed(keys) if kind in ("laplace", "quadrature")}
    sets: dict[tuple[str, str], list[Candidate]] = {}
    for each, (rows, kind) in zip(usable, keys, strict=True):
        sets.setdefault((rows, approximations.get(rows, kind) if kind == "exact" else kind), []).append(each)
    return list(sets.values())


def originals(comparable: list[Candidate]) -> dict[Candidate, Candidate]:
    """For each model, the first that is the same model, however it is written."""
    return {
        each: next(first for first in comparable if first is each or first.same_as(each))
        for each in comparable
    }
