"""A model's diagnostics: the verdicts in words, then the numbers and the figures."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from mixladder.data.sample import Sample
from mixladder.diagnostics.checks import RESIDUAL, Level
from mixladder.diagnostics.covariates import FITTED
from mixladder.diagnostics.diagnosis import Diagnosis
from mixladder.diagnostics.shape import shape
from mixladder.errors import listing
from mixladder.fitting.fit import Fit
from mixladder.report.blocks import Block, Concern, Paragraph, Row, Section, Table
from mixladder.report.identifiers import identifiers
from mixladder.report.labels import column_label, grouping_label, term_label
from mixladder.report.numbers import count, number, p_value, percent
from mixladder.report.sections.residual_plots import distribution_figure, spread_figure
from mixladder.syntax.tree import Name

HEAVY_TIES = 0.2  # the share of rows at one value beyond which no transformation gives a normal outcome
_MEASURES = {"skew": "skewness", "tails": "excess kurtosis", "spread": "ratio of spreads"}
_VERDICTS = {
    "fine": "No clear departure",
    "slight": "Slightly {}, unlikely to matter",
    "possible": "Perhaps {}, but it could be chance",
    "concern": "Clearly {}",
    "too few": "Too few values to judge",
}


def plotted_columns(fit: Fit, sample: Sample) -> list[str]:
    """Time and the model's predictors, as the user's own columns, and never a subject's identifier."""
    sources = {name: column.source for name, column in sample.columns.items() if column.source}
    names = dict.fromkeys(sources.get(name, name) for name in (sample.time, *fit.parsed.predictors) if name)
    return [name for name in names if name not in identifiers(sample) and not fit.design.table[name].hasnans]


def diagnostic_section(
    model: str, fit: Fit, diagnosis: Diagnosis, sample: Sample, folder: Path, seed: int
) -> Section:
    generator = np.random.default_rng(seed)
    checks, rows = diagnosis.checks, diagnosis.levels[0]
    titled = [(_title(level.group, level.term, sample), level) for level in diagnosis.levels]
    blocks = [
        Paragraph(" ".join([_overview(checks), *_unchecked(fit, diagnosis, sample)])),
        *_concerns(model, fit, checks, sample),
        _table(model, checks, sample),
        distribution_figure(titled, folder, model, generator),
    ]
    if rows.covariates:
        labels = [_covariate_label(covariate.name, sample) for covariate in rows.covariates]
        blocks.append(spread_figure(rows, labels, folder, model, generator))
    return Section("diagnostics", f"Model {model}", tuple(blocks), model)


def _level_name(group: str, term: str | None, sample: Sample) -> str:
    if group == RESIDUAL:
        return "residuals"
    effect = "intercepts" if term == "(Intercept)" else f"slopes of {term_label(str(term), sample)}"
    return f"{grouping_label(group, sample)} {effect}"


def _title(group: str, term: str | None, sample: Sample) -> str:
    return "Residuals" if group == RESIDUAL else f"Random {_level_name(group, term, sample)}"


def _covariate_label(name: str, sample: Sample) -> str:
    return "fitted values" if name == FITTED else column_label(name, sample)


def _overview(checks: pd.DataFrame) -> str:
    verdicts = checks["verdict"].value_counts()
    made = len(checks) - verdicts.get("too few", 0)
    if not made:
        return "There are too few values to check the model's assumptions."
    concerns, possible = verdicts.get("concern", 0), verdicts.get("possible", 0)
    found = f"{concerns or 'none'} {'find' if concerns > 1 else 'finds'} a departure"
    text = f"Of {count(made, 'check')} of skew, tails and spread, {found} both large and beyond chance."
    return text + (
        f" {count(possible, 'departure')} could be chance, but would matter if real." if possible else ""
    )


def _unchecked(fit: Fit, diagnosis: Diagnosis, sample: Sample) -> Iterator[str]:
    checked = {(level.group, level.term) for level in diagnosis.levels}
    effects = [(grouping.name, term) for grouping in fit.groupings for term in grouping.terms]
    if missing := [_level_name(*effect, sample) for effect in effects if effect not in checked]:
        yield f"The {listing(missing)} have no variance to speak of, so there is nothing in them to check."


def _evidence(checks: pd.DataFrame) -> str:
    return ", ".join(f"{_MEASURES[row.check]} {number(row.size, 2)}" for row in checks.itertuples())


def _concerns(model: str, fit: Fit, checks: pd.DataFrame, sample: Sample) -> Iterator[Block]:
    """One concern for the residuals' shape, one for the random effects' and one for spread."""
    found = checks[checks["verdict"] == "concern"]
    shapes, spreads = found[found["check"].isin(["skew", "tails"])], found[found["check"] == "spread"]
    of_rows = shapes["group"] == RESIDUAL
    follows_level = (spreads["against"] == FITTED).any()
    lopsided = follows_level or (shapes.loc[of_rows, "check"] == "skew").any()
    advice, remedy = _transformation(fit, lopsided) if len(found) else ("", None)
    if of_rows.any():
        yield Concern(
            f"In model {model}, {_shapes(shapes[of_rows], sample)}. Fixed effects usually withstand this; "
            f"tests of variances and ranges for single rows do not. {advice}",
            remedy,
        )
    if not of_rows.all():
        yield Concern(
            f"In model {model}, {_shapes(shapes[~of_rows], sample)}. Fixed effects usually withstand this; "
            "predictions for single groups do not. Look for a few unusual groups, or a missing predictor."
        )
    if not spreads.empty:
        text = (
            f"In model {model}, {_spreads(spreads, sample)}. Standard errors may be too small or too large."
        )
        yield Concern(f"{text} {advice}", remedy) if follows_level else Concern(text)


def _spreads(checks: pd.DataFrame, sample: Sample) -> str:
    return "; ".join(
        f"the spread of the {_level_name(group, term, sample)} changes with "
        + listing(
            f"{_covariate_label(row.against, sample)} ({number(row.size, 1)}-fold)"
            for row in rows.itertuples()
        )
        for (group, term), rows in checks.groupby(["group", "term"], sort=False, dropna=False)
    )


def _shapes(checks: pd.DataFrame, sample: Sample) -> str:
    return "; ".join(
        f"the {_level_name(group, term, sample)} are {listing(rows['finding'])} ({_evidence(rows)})"
        for (group, term), rows in checks.groupby(["group", "term"], sort=False, dropna=False)
    )


def _transformation(fit: Fit, lopsided: bool) -> tuple[str, str | None]:
    """Advice on the outcome's scale, and the line of the study file that follows it.

    The outcome's skew is blamed only if the residuals are `lopsided`: skewed, or wider at one end.
    """
    values, counts = np.unique(fit.design.y, return_counts=True)
    if (tied := counts.max() / fit.n) > HEAVY_TIES:
        return f"{percent(tied)} of the outcome's values are equal, so no transformation can mend it.", None
    outcome = fit.parsed.response
    skew, tails = shape(Level(RESIDUAL, None, fit.design.y, fit.n, ()))
    skewed = lopsided and skew.large
    if not isinstance(outcome, Name) or not (skewed or tails.large):
        return "Look for unusual rows, or for a term that the model lacks.", None
    if values[0] > 0 and skewed and skew.size > 0:
        name, recipe = f"log_{outcome.name}", f"expression: {_yaml(f'log({outcome})')}"
    else:
        name, recipe = f"{outcome.name}_z", f"normalise: {_yaml(outcome.name)}"
    remedy = f"variables: {{{_yaml(name)}: {{{recipe}}}}}"
    return f"See whether the conclusions hold with {name} as the outcome.", remedy


def _yaml(text: str) -> str:
    return text if text.isidentifier() else json.dumps(text, ensure_ascii=False)


def _table(model: str, checks: pd.DataFrame, sample: Sample) -> Table:
    rows = []
    for (group, term), level in checks.groupby(["group", "term"], sort=False, dropna=False):
        rows.append(Row((_title(group, term, sample),), heading=True))
        for row in level.itertuples():
            by = "" if pd.isna(row.against) else f" by {_covariate_label(row.against, sample)}"
            words = _VERDICTS[row.verdict].format(row.finding)
            rows.append(Row((row.check.capitalize() + by, words, number(row.size, 2), p_value(row.p))))
    note = (
        "Size is the skewness for skew and the excess kurtosis for tails (0 if normal). For spread it is the "
        "widest band's over the narrowest's (1 if equal). Verdicts allow for the number of checks."
    )
    header = ("Check", "Verdict", "Size", "p")
    return Table(f"{model}_checks", f"Checks of model {model}'s assumptions.", header, tuple(rows), (note,))
