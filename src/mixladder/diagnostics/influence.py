"""How far the fixed effects move when each subject or cluster is left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from msgspec import structs

from mixladder.diagnostics.deletion import Deletion
from mixladder.diagnostics.subsets import design_rows
from mixladder.engines.independent import independent_sets
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.solving import fit_design
from mixladder.model.basis import independent
from mixladder.model.groupings import Grouping, level_codes
from mixladder.progress import with_progress

MOST_REFITS = 200
MOST_WORK = 5_000_000  # in rows of a Gaussian fit, for all of one grouping's refits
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
    design, subject = fit.design, fit.options.subject
    if not (fit.options.residuals and subject):
        return list(design.groupings)
    keys = tuple(design.table[name] for name in subject)
    codes, count = level_codes(keys)
    if any(grouping.count == count for grouping in design.groupings):
        return list(design.groupings)
    return [
        Grouping(":".join(subject), subject, codes, count, np.empty((fit.n, 0)), (), (), keys),
        *design.groupings,
    ]


def _affordable(fit: Fit, groups: int) -> bool:
    crossed = independent_sets(fit.design) is None
    cost = SLOWER if fit.structure or crossed or fit.family != "gaussian" else 1
    if structure := fit.design.structure:
        cost += structure.count
    if fit.quadrature_points > 1:
        cost += fit.quadrature_points ** len(fit.groupings[0].terms)
    return groups <= MOST_REFITS and groups * fit.n * cost <= MOST_WORK


def _refits(fit: Fit, grouping: Grouping) -> Iterator[np.ndarray]:
    options = structs.replace(
        fit.options, quadrature_points=fit.quadrature_points, degrees_of_freedom="satterthwaite"
    )
    whole, failed = replace(fit.design, options=options), np.full(len(fit.terms), np.nan)
    for level in with_progress(range(grouping.count), f"Influence of {grouping.name}", "refits"):
        design = design_rows(whole, np.flatnonzero(grouping.codes != level))
        if len(independent(design.upper, fit.parsed.fixed.intercept)[0]) <= len(fit.terms):
            yield failed
        else:
            [refit] = fit_design(design, (fit.method,))
            yield refit.coefficients - fit.coefficients if refit.usable else failed


def _summarised(fit: Fit, grouping: Grouping, changes: np.ndarray, exact: bool) -> Influence:
    se, levels = np.sqrt(fit.covariance.diagonal()), grouping.levels.rename("level")
    shifts = changes / se
    distances = (shifts @ np.linalg.inv(fit.covariance / np.outer(se, se)) * shifts).mean(axis=1)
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


def influence(fit: Fit, exact: bool | None = None) -> dict[str, Influence]:
    """For each grouping, by name: Cook's distance and the change in each estimate on leaving out each group.

    By default up to 200 groups are refitted, unless that would be slow. Otherwise the variances are held fixed.
    `exact` insists on one way or the other.
    """
    fit.require_usable()
    if not (groupings := groupings_of(fit)) or not fit.terms:
        raise MixladderError(
            "Influence needs a model with fixed effects, and with subjects or clusters to leave out."
        )
    deletion, found = cache(lambda: Deletion(fit)), {}
    for grouping in groupings:
        refit = _affordable(fit, grouping.count) and grouping.count > 2 if exact is None else exact
        changes = np.array(list(_refits(fit, grouping))) if refit else deletion().changes(grouping.codes)
        found[grouping.name] = _summarised(fit, grouping, changes, refit)
    return found
