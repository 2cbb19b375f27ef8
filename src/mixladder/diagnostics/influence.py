"""How far the fixed effects move when each subject or cluster is left out."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from msgspec import structs

from mixladder.diagnostics.deletion import Deletion
from mixladder.engines.independent import independent_sets
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.model.groupings import Grouping, level_codes
from mixladder.progress import with_progress

MOST_REFITS = 200
MOST_WORK = 5_000_000  # in rows of a Gaussian fit, for all of one grouping's refits
MOST_TERMS = 20  # with more, a refit costs in proportion to their square
SLOWER = 10  # about how much more a row costs with a residual structure, crossed groupings or another family
MOST_TABULATED = 20_000
NOTABLE_SHIFT = 0.5  # standard errors


@dataclass(frozen=True)
class Influence:
    """For one grouping. A group without which the model cannot be fitted has NaN throughout."""

    grouping: Grouping
    exact: bool  # by refits, or else with the variances held fixed
    changes: pd.DataFrame  # by level and term: the estimate without the group, less that with it
    # by level: rows, cooks_distance, largest_shift in standard errors, its term, and matters
    groups: pd.DataFrame

    def table(self) -> pd.DataFrame:
        """Both tables as one, the largest Cook's distance first, for at most `MOST_TABULATED` groups."""
        distances = self.groups["cooks_distance"].fillna(np.inf).to_numpy()
        kept = np.argsort(-distances, kind="stable")[:MOST_TABULATED]
        method = "refit" if self.exact else "fixed_variances"
        table = (
            self.groups.iloc[kept].assign(method=method).join(self.changes.iloc[kept].add_prefix("change_"))
        )
        return table.reset_index().assign(group=self.grouping.name)[["group", "level", *table.columns]]


def notable_shift(groups: int) -> float:
    """An ordinary group moves an estimate by about 1/√groups of its standard error."""
    return max(NOTABLE_SHIFT, 3 / groups**0.5)


def groupings_of(fit: Fit) -> list[Grouping]:
    """The model's groupings, after the subjects if only the residual structure knows them."""
    design, subject = fit.design, fit.spec.subject
    if not (fit.spec.residuals and subject):
        return list(design.groupings)
    keys = tuple(design.table[name] for name in subject)
    codes, count = level_codes(keys)
    if any(grouping.count == count for grouping in design.groupings):
        return list(design.groupings)
    return [
        Grouping(":".join(subject), subject, codes, count, np.empty((fit.n, 0)), (), (), keys),
        *design.groupings,
    ]


def affordable_refits(fit: Fit) -> int:
    """How many times the model can be fitted again in a second or two."""
    cost = SLOWER if fit.structure or independent_sets(fit.design) is None or not fit.is_linear else 1
    if structure := fit.design.structure:
        cost += structure.count
    if fit.quadrature_points > 1 and fit.groupings:
        cost += fit.quadrature_points ** len(fit.groupings[0].terms)
    return int(MOST_WORK / (fit.n * cost * max(1, len(fit.terms) / MOST_TERMS) ** 2))


def without(fit: Fit, grouping: Grouping, level: int) -> Fit:
    """The model refitted without one group. A `MixladderError` says why that cannot be done."""
    refit = fit.refit(rows=np.flatnonzero(grouping.codes != level))
    refit.require_usable("Without that group, the model")
    return refit


def _refitted(fit: Fit, grouping: Grouping) -> np.ndarray:
    spec = structs.replace(
        fit.spec, quadrature_points=fit.quadrature_points, degrees_of_freedom="satterthwaite"
    )
    quick = replace(fit, spec=spec, source=replace(fit.design, spec=spec))
    changes = np.full((grouping.count, len(fit.terms)), np.nan)
    for level in with_progress(range(grouping.count), f"Influence of {grouping.name}", "refits"):
        with suppress(MixladderError):
            changes[level] = without(quick, grouping, level).coefficients - fit.coefficients
    return changes


def _summarised(fit: Fit, grouping: Grouping, centred: np.ndarray, exact: bool) -> Influence:
    """`centred` holds the changes in the coefficients of `fit.centred`."""
    covariance, levels = fit.centred.covariance, grouping.levels.rename("level")
    scaled = centred / (se := np.sqrt(covariance.diagonal()))
    distances = (scaled @ np.linalg.inv(covariance / np.outer(se, se)) * scaled).mean(axis=1)
    changes = centred @ fit.uncentring.T
    shifts = changes / np.sqrt(fit.covariance.diagonal())
    most = np.abs(shifts).argmax(axis=1)
    largest = shifts[np.arange(len(most)), most]
    columns = {
        "rows": np.bincount(grouping.codes),
        "cooks_distance": distances,
        "largest_shift": largest,
        "term": pd.Categorical.from_codes(np.where(np.isnan(largest), -1, most), pd.Index(fit.terms)),
        "matters": ~(np.abs(largest) <= notable_shift(grouping.count)),
    }
    return Influence(grouping, exact, pd.DataFrame(changes, levels, fit.terms), pd.DataFrame(columns, levels))


def influence(fit: Fit, exact: bool | None = None, most_refits: int = MOST_REFITS) -> dict[str, Influence]:
    """For each grouping, by name: Cook's distance and the change in each estimate on leaving out each group.

    By default up to `most_refits` groups are refitted, unless that would be slow. Otherwise the variances are
    held fixed. `exact` insists on one way or the other.
    """
    fit.require_usable()
    if not (groupings := groupings_of(fit.centred)) or not fit.terms:
        raise MixladderError(
            "Influence needs a model with fixed effects, and with subjects or clusters to leave out."
        )
    deletion, found = cache(lambda: Deletion(fit.centred)), {}
    most = min(most_refits, affordable_refits(fit.centred))
    for grouping in groupings:
        refit = 2 < grouping.count <= most if exact is None else exact
        changes = _refitted(fit.centred, grouping) if refit else deletion().changes(grouping.codes)
        found[grouping.name] = _summarised(fit, grouping, changes, refit)
    return found
