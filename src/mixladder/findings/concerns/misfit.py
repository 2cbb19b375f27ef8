"""Whether the primary model describes the data: its shape of time, its residuals and what it simulates."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mixladder.diagnostics.checks import ALARM_RATE, HINT_RATE, RESIDUAL
from mixladder.diagnostics.covariates import FITTED
from mixladder.diagnostics.words import FEATURES, covariate_label, level_name
from mixladder.errors import listing
from mixladder.findings.concerns import remedies
from mixladder.findings.concerns.lines import Doubted, written
from mixladder.findings.concerns.verdicts import Remedy, Verdict, concern
from mixladder.wording.labels import column_label, time_label
from mixladder.wording.numbers import count, number, p_value
from mixladder.wording.prose import capitalised

_UNSURE = "Standard errors may be too small or too large."
_MEASURES = {"skew": "skewness", "tails": "excess kurtosis"}
_PASSED = {
    "dispersion": "The outcome varied about as much as its family allowed.",
    "zeros": "There were about as many zeros as the model expected.",
    "autocorrelation": "A subject's neighbouring residuals were correlated much as the model implied.",
    "spread": "The spread was much the same across fitted values and predictors.",
    "residual_shape": "The residuals were close to normal.",
    "effect_shape": "The random effects were close to normal.",
}
# A bounded scale fails on these by its nature, and the checks of the residuals judge the skew.
_OF_SINGLE_VALUES = ("lowest", "highest", "skewness")
_LARGE_GAP = 0.1  # between a feature and its simulations' median, as a share of the latter
_FEW_ZEROS = 0.01


def time_shape(model: Doubted, found: Any, changed: str) -> Verdict:
    """`changed` says which conclusion is another under the freer shape, if any is."""
    time = column_label(found.time, model.sample)
    rival = (
        f"A separate mean for each value of {time}" if found.shape == "categorical" else f"A curve in {time}"
    )
    fits = f"{rival} fitted better ({p_value(found.p, named=True)})"
    if not found.p < HINT_RATE:
        return Verdict("time_shape", "passed", f"{rival} did not fit clearly better.")
    if found.slight and not changed:
        return Verdict("time_shape", "passed", f"{fits}, but the means differed only slightly.")
    if found.p >= ALARM_RATE and not changed:
        return Verdict("time_shape", "unclear", f"{fits}, which could be chance.")
    scale = model.fit.design.family.scale_words
    text = (
        f"The model missed the shape of change. {fits}, with means up to {number(found.largest_gap)} {scale}"
    ).rstrip() + f" away, at {time_label(found.at_time, model.sample, found.time)}. {changed}"
    patch = model.changed("by_time", formula=found.formula)
    advice = "Give each time its own mean." if found.shape == "categorical" else "Let the trajectory curve."
    if model.is_rung:
        shape = "categorical" if found.shape == "categorical" else "spline"
        patch = {"design": {"time_as": shape} | ({"knots": []} if model.sample.knots else {})}
        advice += " If it should bend at a known time, use time_as: piecewise, with that time in knots."
    return concern(
        "misfit", "time_shape", text.strip(), Remedy(advice, written(patch)), changes_answer=bool(changed)
    )


def _clause(model: Doubted, rows: pd.DataFrame, verb: str) -> str:
    """What the rows of one topic and level found."""
    first = rows.iloc[0]
    check, size, subject = (
        first["check"],
        first["size"],
        level_name(first["group"], first["term"], model.sample),
    )
    if check == "spread":
        across = (
            f"{covariate_label(row.against, model.sample)} ({row.size:.1f}-fold)" for row in rows.itertuples()
        )
        return f"the {subject} {verb} unequally spread across {listing(across, 3)}"
    if check in _MEASURES:
        sizes = ", ".join(f"{_MEASURES[row.check]} {number(row.size, 1)}" for row in rows.itertuples())
    elif check == "autocorrelation":
        sizes = f"by {number(abs(size), 2)} more than the model implied"
    else:
        subject, sizes = (
            "outcomes",
            f"{number(size, 1)} times the {'zeros' if check == 'zeros' else 'variance'} expected",
        )
    return f"the {subject} {verb} {listing(rows['finding'])} ({sizes})"


def _described(model: Doubted, rows: pd.DataFrame, verb: str = "were") -> str:
    levels = list(rows.groupby(["group", "term"], sort=False, dropna=False))[:2]
    return capitalised("; ".join(_clause(model, own, verb) for _, own in levels))


def _risk_and_remedy(model: Doubted, topic: str, found: pd.DataFrame) -> tuple[str, Remedy]:
    """`found` holds every topic's concerns, since one fault can show in several."""
    rows, findings = found[found["topic"] == topic], set(found["finding"])
    follows_level, risk = (found["against"] == FITTED).any(), _UNSURE
    if topic in ("dispersion", "zeros"):
        # A hurdle is the only part that can make zeros rarer.
        remedy = remedies.dispersed(model) if "overdispersed" in findings else None
        remedy = remedy or (remedies.inflated(model) if "too often zero" in findings else None)
        remedy = remedy or (remedies.hurdled(model) if "too seldom zero" in findings else None)
    elif topic == "autocorrelation":
        remedy = remedies.correlated(model, rows["size"].iloc[0] > 0) or remedies.sloped(model)
    elif topic == "spread":
        against = rows[rows["group"] == RESIDUAL].sort_values("size", ascending=False)["against"].tolist()
        remedy = remedies.refamilied(model)
        remedy = remedy or (remedies.transformed(model, lopsided=True) if against[:1] == [FITTED] else None)
        remedy = remedy or remedies.own_variances(model, (name for name in against if name != FITTED))
    elif topic == "residual_shape":
        risk = "Average effects usually withstand this; predictions for single observations do not."
        lopsided = follows_level or (rows["check"] == "skew").any()
        remedy = remedies.refamilied(model) or remedies.transformed(model, lopsided)
    else:
        risk = "Average effects usually withstand this; predictions for single groups do not."
        remedy = remedies.robust(model) or Remedy("Look for a few unusual groups, or a missing predictor.")
    return risk, remedy or remedies.last_resort(model)


def residuals(model: Doubted, checks: pd.DataFrame) -> Iterator[Verdict]:
    """One verdict for each topic of `diagnose`."""
    shapes = checks["group"].eq(RESIDUAL).map({True: "residual_shape", False: "effect_shape"})
    checks = checks.assign(topic=shapes.where(checks["check"].isin(_MEASURES), checks["check"]))
    # The effects of a singular fit repeat each other.
    alike = checks[["group", "check", "against"]].assign(size=checks["size"].abs().round(4))
    checks = checks[~alike.duplicated()]
    found = checks[checks["verdict"] == "concern"]
    # The wrong family distorts the residuals in every way, so the rest wait until it is mended.
    skewed = ((found["topic"] == "residual_shape") & (found["check"] == "skew")).any()
    is_lopsided = len(found) and (
        remedies.suited_family(model.fit) or (skewed and remedies.transformed(model, True))
    )
    signs = ("residual_shape", "spread") if is_lopsided else ("dispersion", "zeros")
    wrong_family = [topic for topic in signs if topic in set(found["topic"])]
    for topic, rows in checks.groupby("topic", sort=False):
        clear, possible = (rows[rows["verdict"] == verdict] for verdict in ("concern", "possible"))
        if len(clear) and topic in (wrong_family[:1] or [topic]):
            risk, remedy = _risk_and_remedy(model, topic, found)
            remedy = remedy._replace(advice=f"{risk} {remedy.advice}")
            yield concern("misfit", topic, f"{_described(model, clear)}.", remedy)
        elif len(clear):
            text = f"{_described(model, clear)}, perhaps for the same reason."
            yield Verdict(topic, "unclear", text)
        elif len(possible):
            yield Verdict(topic, "unclear", f"{_described(model, possible, 'were perhaps')}.")
        elif (rows["verdict"] == "too few").all():
            yield Verdict(topic, "unclear", "There were too few values to judge.")
        else:
            yield Verdict(topic, "passed", _PASSED[topic])


def simulation(model: Doubted, features: pd.DataFrame, explained: bool) -> Verdict:
    """It is no further concern where the residuals have `explained` what is wrong."""
    beyond = features[features["verdict"] == "concern"]
    if beyond.empty:
        return Verdict("simulation", "passed", "The data were within the range that the model simulated.")
    gaps = (beyond["observed"] - beyond["median"]).abs()
    scale = beyond["median"].abs().where(beyond["feature"] != "mean", float("inf"))
    is_large = (gaps > _LARGE_GAP * scale) & ((beyond["feature"] != "zeros") | (gaps > _FEW_ZEROS))
    large = beyond[is_large & ~beyond["feature"].isin(_OF_SINGLE_VALUES)]
    if large.empty or explained:
        named = listing(beyond["feature"].map(FEATURES), len(FEATURES))
        return Verdict("simulation", "unclear", f"Simulations did not reproduce the outcome's {named}.")
    named = listing(
        (
            f"{FEATURES[row.feature]} ({number(row.observed)}, against {number(row.median)})"
            for row in large.itertuples()
        ),
        2,
    )
    above = set(large.loc[large["observed"] > large["median"], "feature"])
    remedy = remedies.refamilied(model) or (remedies.dispersed(model) if above - {"zeros"} else None)
    remedy = remedy or (remedies.inflated(model) if "zeros" in above else None)
    remedy = remedy or remedies.transformed(model, "skewness" in set(beyond["feature"]))
    text = f"None of {count(large['draws'].iloc[0], 'simulation')} from the model reproduced the outcome's {named}."
    return concern("misfit", "simulation", text, remedy or remedies.last_resort(model))
