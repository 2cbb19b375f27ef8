"""Every check of a fit, at every level."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from mixladder.diagnostics.autocorrelation import Autocorrelation, autocorrelation
from mixladder.diagnostics.checks import Departure, Level, verdict
from mixladder.diagnostics.covariates import Covariate, covariate
from mixladder.diagnostics.departures import dispersion, is_counted, shape, spread, zeros
from mixladder.diagnostics.drawn import draw_given_data, quantile_residuals
from mixladder.diagnostics.levels import effect_levels, level_of_rows, row_level
from mixladder.diagnostics.leverage import whiten, whitened_groupings
from mixladder.diagnostics.subsets import subjects_and_times
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.model.groupings import is_nested
from mixladder.syntax.evaluate import require_columns
from mixladder.syntax.labels import is_number

COLUMNS = ("group", "term", "check", "against", "size", "p", "p_given_past", "verdict", "finding")
DRAWS, MANY_ROWS = 5, 20_000  # with fewer rows, one draw leaves too much to chance

type _Series = tuple[np.ndarray, np.ndarray] | None


@dataclass(frozen=True)
class Diagnosis:
    levels: tuple[Level, ...]  # the rows first
    checks: pd.DataFrame  # a row a check, with `COLUMNS`
    autocorrelation: Autocorrelation | None  # None without a time, or with too few rows a subject


def diagnose(
    fit: Fit,
    against: str | Sequence[str] | None = None,
    *,
    time: str | None = None,
    subject: str | Sequence[str] = (),
    seed: int | np.random.Generator = 1,
) -> Diagnosis:
    """Check a fit's residuals and random effects for skew, tails, spread, dispersion, zeros and autocorrelation.

    Spread is checked against the fitted values and the columns named in `against`: by default the predictors.
    Autocorrelation needs a `time`, unless the fit has one. The `subject` is by default the finest grouping.
    """
    fit.require_usable()
    names = fit.parsed.predictors if against is None else [against] if isinstance(against, str) else against
    subject, table = [subject] if isinstance(subject, str) else subject, fit.design.table
    needed = [*names, *subject, *([time] if time else [])]
    require_columns(needed, table.columns)
    if gaps := [name for name in needed if table[name].hasnans]:
        raise MixladderError(f'"{gaps[0]}" is missing for some rows of the fit. Leave it out of the checks.')
    if time and not is_number(table[time]):
        raise MixladderError(f'"{time}" does not hold numbers, so it cannot be the time. Recode it.')
    if time and subjects_and_times(fit, subject, time) is None:
        raise MixladderError("Autocorrelation needs a subject: the column whose rows may be correlated.")
    fit, generator = fit.centred, np.random.default_rng(seed)
    covariates, series = (
        [covariate(name, table[name]) for name in names],
        subjects_and_times(fit, subject, time),
    )
    first = (_from_predictions if fit.is_linear else _from_a_draw)(fit, covariates, series, generator)
    departures, draws, rows = first.departures(), [], []
    doubted = any(verdict(each, len(departures)) not in ("fine", "too few") for each in departures.values())
    if doubted and fit.is_linear and fit.groupings:
        count = DRAWS if fit.n <= MANY_ROWS else 1
        draws = [_from_a_draw(fit, covariates, series, generator).departures() for _ in range(count)]
    for key, departure in departures.items():
        again = np.median([each[key].p for each in draws if key in each] or np.nan)
        judged = {"p_given_past": again, "verdict": verdict(departure, len(departures), again)}
        rows.append({"group": key[0], "term": key[1]} | judged | asdict(departure))
    checks = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(("term", "against"), "str"))
    checks["finding"] = checks["finding"].mask(checks["verdict"].isin(["fine", "too few"]))
    return Diagnosis(first.levels, checks, first.serial)


@dataclass(frozen=True)
class _Values:
    """A fit's residuals and random effects, got in one way or the other."""

    levels: tuple[Level, ...]
    serial: Autocorrelation | None
    of_counts: tuple[Departure, ...] = ()

    def departures(self) -> dict[tuple[str | None, ...], Departure]:
        """By group, term, check and covariate."""
        found = [(self.levels[0], each) for each in self.of_counts]
        found += [(self.levels[0], self.serial.departure)] if self.serial else []
        found += [(level, each) for level in self.levels for each in (*shape(level), *spread(level))]
        return {(level.group, level.term, each.check, each.against): each for level, each in found}


def _from_predictions(
    fit: Fit, covariates: Sequence[Covariate], series: _Series, generator: np.random.Generator
) -> _Values:
    """The sharpest view of a Gaussian model. But a subject's later rows, or their absence, bear on each value."""
    design, serial = fit.design, None
    residual = design.y - fit.conditional_predictor
    effects = [modes for modes, _ in fit.conditional]
    errors = [np.sqrt(np.abs(spread.diagonal(axis1=1, axis2=2))) for _, spread in fit.conditional]
    if series:
        holding = next((each for each in whitened_groupings(fit) if is_nested(series[0], each.codes)), None)
        serial = autocorrelation(whiten(fit, np.vstack([design.x.T, residual])), *series, holding, generator)
    levels = row_level(fit, residual, covariates), *effect_levels(fit, effects, errors, covariates)
    return _Values(levels, serial)


def _from_a_draw(
    fit: Fit, covariates: Sequence[Covariate], series: _Series, generator: np.random.Generator
) -> _Values:
    family, y = fit.design.family, fit.design.y
    effects, given = draw_given_data(fit, generator)
    scores = quantile_residuals(fit, given, generator)
    fitted = family.mean(given._replace(eta=np.round(given.eta / fit.sigma, 6) * fit.sigma))
    errors = list(map(np.zeros_like, effects))
    levels = (
        level_of_rows(scores, fit.n, fitted, covariates),
        *effect_levels(fit, effects, errors, covariates),
    )
    serial = autocorrelation(scores[None], *series, None, generator) if series else None
    if is_counted(family, given):
        return _Values(levels, serial, (dispersion(family, y, given, scores), zeros(family, y, given)))
    return _Values(levels, serial)
