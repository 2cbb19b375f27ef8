"""The step that checks one model's residuals and random effects, and the step that gathers every model's checks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mixladder.data.sample import Sample
from mixladder.diagnostics.checks import Level
from mixladder.diagnostics.covariates import Covariate
from mixladder.diagnostics.diagnosis import COLUMNS, Diagnosis, diagnose
from mixladder.diagnostics.steps import ExamineSettings
from mixladder.diagnostics.subsets import at_rows, sampled_rows, subject_codes
from mixladder.fitting.fit import Fit
from mixladder.inference.comparison.candidates import first_written_as
from mixladder.results import Results
from mixladder.seeds import generator
from mixladder.steps import NoSettings, Outputs
from mixladder.wording.privacy import identifiers

MOST_ROWS = 100_000  # of a model other than the primary one
MOST_POINTS = 1500
EXTREMES = 10  # kept when points are thinned
MOST_QUANTILES = 200
MOST_PANELS = 5  # against covariates
_MARKS = {"mark": "str", "group": "str", "term": "str", "against": "str", "label": "str"}
_MARKS |= dict.fromkeys(("x", "y", "sd", "implied"), "float")


def _checked_columns(fit: Fit, sample: Sample) -> list[str]:
    """Time and the model's predictors, as the user's own columns, and never a subject's identifier."""
    sources = {name: column.source for name, column in sample.columns.items() if column.source}
    names = dict.fromkeys(sources.get(name, name) for name in (sample.time, *fit.parsed.predictors) if name)
    return [name for name in names if name not in identifiers(sample) and not fit.design.table[name].hasnans]


def _quantiles(level: Level) -> pd.DataFrame:
    """At ranks that are dense in the tails, where a quantile plot shows most."""
    size = len(level.values)
    lower = np.geomspace(1, max(size / 2, 1), MOST_QUANTILES // 2).astype(int) - 1
    ranks = np.arange(size) if size <= MOST_QUANTILES else np.union1d(lower, size - 1 - lower)
    points = {"x": ndtri((ranks + 0.5) / size), "y": np.sort(level.values)[ranks]}
    return pd.DataFrame(points).assign(mark="quantile", group=level.group, term=level.term)


def _thinned(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random sample of positions, and the most extreme. They go from the lowest up, to hide the data's order."""
    shown = np.arange(len(values))
    if len(values) > MOST_POINTS:
        extreme = np.argpartition(np.abs(values), -EXTREMES)[-EXTREMES:]
        shown = np.union1d(random.choice(len(values), MOST_POINTS - EXTREMES, replace=False), extreme)
    return shown[values[shown].argsort()]


def _against(
    residuals: np.ndarray, covariate: Covariate, shown: np.ndarray, random: np.random.Generator
) -> Iterator[pd.DataFrame]:
    filled = covariate.counts > 0
    centres, means = covariate.means(covariate.values)[filled], covariate.means(residuals)[filled]
    spreads = np.sqrt(np.maximum(covariate.means(residuals**2)[filled] - means**2, 0))
    positions = covariate.values[shown]
    if len(np.unique(positions)) <= len(centres):  # points that would lie on top of each other
        positions = positions + np.diff(centres).min() * random.uniform(-0.18, 0.18, len(shown))
    labels = [covariate.levels[at] for at in np.flatnonzero(filled)] if covariate.levels else None
    yield pd.DataFrame({"mark": "point", "against": covariate.name, "x": positions, "y": residuals[shown]})
    bands = {"x": centres, "y": means, "sd": spreads, "label": labels}
    yield pd.DataFrame({"mark": "band", "against": covariate.name} | bands)


def _marks(found: Diagnosis, primary: bool, random: np.random.Generator) -> Iterator[pd.DataFrame]:
    """Covariates are drawn if they are in doubt or, for the primary model, if there is room."""
    rows, checks = found.levels[0], found.checks
    yield from map(_quantiles, found.levels)
    doubted = checks[checks["verdict"].isin(["concern", "possible"])]
    unequal = set(doubted.loc[doubted["group"] == rows.group, "against"])
    wanted = [each for each in rows.covariates if each.name in unequal]
    spare = [each for each in rows.covariates if primary and each.name not in unequal]
    shown = _thinned(rows.values, random)
    for covariate in (wanted + spare)[: MOST_PANELS if primary else 1]:
        yield from _against(rows.values, covariate, shown, random)
    if found.autocorrelation and (primary or "autocorrelation" in set(doubted["check"])):
        lags = found.autocorrelation.lags.reset_index().rename(columns={"lag": "x", "observed": "y"})
        yield lags.assign(mark="lag")


def examine(settings: ExamineSettings, results: Results) -> Outputs:
    model, sample = results.model(settings.name), results.sample
    primary = settings.primary is not None and results.fitted(settings.primary).name == model.name
    earlier = map(results.model, settings.earlier)
    if not model.usable or (not primary and first_written_as(model, earlier, results.data)):
        return {"model_checks": pd.DataFrame(), "residual_marks": pd.DataFrame()}
    fit, random = model.fit(data=results.data), generator(settings.seed, results.key, "examine", model.name)
    if not primary and (codes := subject_codes(fit.design)) is not None:
        fit = at_rows(fit.centred, sampled_rows(codes, MOST_ROWS, random))
    subject, time = (sample.subject.columns, sample.time) if sample.subject else ((), None)
    if any(fit.design.table[name].hasnans for name in (*subject, time) if name):
        subject, time = (), None
    found = diagnose(fit, _checked_columns(fit, sample), time=time, subject=subject, seed=random)
    marks = pd.concat(_marks(found, primary, random), ignore_index=True)
    return {
        "model_checks": found.checks,
        "residual_marks": marks.reindex(columns=list(_MARKS)).astype(_MARKS),
    }


def gather(settings: NoSettings, results: Results) -> Outputs:
    tables = {name: results.output("model_checks", name) for name in results.parts("model_checks")}
    found = [table.assign(model=name) for name, table in tables.items() if len(table)]
    return {"residual_checks": pd.concat(found or [pd.DataFrame()]).reindex(columns=["model", *COLUMNS])}
