"""Every check of a fit, at every level."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from mixladder.diagnostics.checks import Level, verdict
from mixladder.diagnostics.covariates import covariate
from mixladder.diagnostics.levels import effect_levels, row_level
from mixladder.diagnostics.shape import shape
from mixladder.diagnostics.spread import spread
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.syntax.evaluate import require_columns

CHECKS = (shape, spread)  # each takes a level and yields its departures
COLUMNS = ("group", "term", "check", "against", "size", "p", "verdict", "finding")


@dataclass(frozen=True)
class Diagnosis:
    levels: tuple[Level, ...]  # the rows first
    checks: pd.DataFrame  # a row a check, with `COLUMNS`


def diagnose(fit: Fit, against: str | Sequence[str] | None = None) -> Diagnosis:
    """Check a fit's residuals and random effects for skew, tails and unequal spread.

    Spread is checked against the fitted values and the columns named in `against`: by default the predictors.
    """
    if not fit.usable:
        raise MixladderError(f"A fit that is {fit.status.replace('_', ' ')} has no residuals worth checking.")
    names = fit.parsed.predictors if against is None else [against] if isinstance(against, str) else against
    require_columns(names, fit.design.table.columns)
    if gaps := [name for name in names if fit.design.table[name].hasnans]:
        raise MixladderError(f'"{gaps[0]}" is missing for some rows of the fit. Leave it out of `against`.')
    return diagnose_estimates(fit, fit.residuals, fit.random_effects, names)


def diagnose_estimates(
    fit: Fit, residuals: pd.DataFrame, random_effects: pd.DataFrame, against: Sequence[str]
) -> Diagnosis:
    """As `diagnose`, with residuals and random effects that were computed earlier."""
    covariates = [covariate(name, fit.design.table[name]) for name in against]
    levels = (row_level(fit, residuals, covariates), *effect_levels(fit, random_effects, covariates))
    found = [(level, departure) for level in levels for check in CHECKS for departure in check(level)]
    rows = [
        {"group": level.group, "term": level.term, "verdict": verdict(departure, len(found))}
        | asdict(departure)
        for level, departure in found
    ]
    checks = pd.DataFrame(rows, columns=COLUMNS)
    checks["finding"] = checks["finding"].mask(checks["verdict"].isin(["fine", "too few"]))
    return Diagnosis(levels, checks)
