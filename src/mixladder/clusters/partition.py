"""How the variance divides between levels, and whether the clusters' part of it matters."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from mixladder.clusters.anova import RESIDUAL
from mixladder.clusters.rows import at, averaged_rows, grouping_of, plain_columns, span
from mixladder.errors import MixladderError, did_you_mean
from mixladder.fitting.fit import Fit
from mixladder.fitting.solving import fit_design
from mixladder.inference.comparison.likelihood_ratio import gain, mixture_p
from mixladder.model.design import Design
from mixladder.model.encoding import INTERCEPT

PARTITION = ("group", "units", "variance", "share", "method")
CURVE = ("predictor", "value", "group", "variance", "share")
TEST = ("group", "statistic", "p", "p_naive")
DESIGN_EFFECT = ("rows", "design_effect", "effective_rows", "design_effect_equal_sizes", "method")
_CURVE_POINTS, _CURVE_ROWS = 41, 2000


def variance_partition(fit: Fit) -> pd.DataFrame:
    """A row with `PARTITION` for each grouping and the residual; on the latent scale unless Gaussian.

    With random slopes, a grouping's variance is its mean over the rows.
    """
    rows = [(each.name, each.count, each.mean_variance) for each in fit.groupings]
    table = pd.DataFrame([*rows, (RESIDUAL, fit.n, fit.residual_variance)], columns=PARTITION[:3])
    return table.assign(share=table["variance"] / table["variance"].sum(), method=fit.method)


def slope_predictors(fit: Fit) -> list[str]:
    """The predictors that have a partition curve."""
    return list(
        dict.fromkeys(name for term in fit.parsed.random for name in plain_columns(fit, term.effects))
    )


def partition_curve(fit: Fit, predictor: str) -> pd.DataFrame:
    """The partition along a predictor with a random slope, with `CURVE`. Other slopes are averaged over."""
    if predictor not in (choices := slope_predictors(fit)):
        raise MixladderError(
            f'"{predictor}" has no random slope of its own.{did_you_mean(predictor, choices)}'
        )
    fit = fit.centred
    rows, names, found = averaged_rows(fit, _CURVE_ROWS), [each.name for each in fit.groupings], []
    for value in span(fit, predictor, _CURVE_POINTS):
        pairs = zip(fit.random_matrices(at(rows, predictor, value)), fit.random_covariances, strict=True)
        variances = [*(((z @ spread) * z).sum(axis=1).mean() for z, spread in pairs), fit.residual_variance]
        found += [
            (predictor, value, name, variance, variance / sum(variances))
            for name, variance in zip([*names, RESIDUAL], variances, strict=True)
        ]
    return pd.DataFrame(found, columns=CURVE)


def _require_intercepts(fit: Fit) -> None:
    if not fit.groupings or any(each.terms != (INTERCEPT,) for each in fit.groupings):
        raise MixladderError("That needs a model with random intercepts and no random slopes.")


def cluster_effect(fit: Fit, group: str | None = None) -> pd.Series:
    """The likelihood-ratio test, by ML, that a grouping's random intercepts are all zero, with `TEST`.

    Zero is the edge of a variance's range, so `p` is half of `p_naive`, which refers to a chi-square on 1 df.
    """
    _require_intercepts(fit)
    tested = grouping_of(fit, group)
    full = fit if fit.method == "ml" else fit.refit(method="ml")

    def without(design: Design) -> Design:
        return replace(design, groupings=tuple(x for x in design.groupings if x.name != tested.name))

    reduced = fit_design(fit.design.changed(without), ("ml",))[0]
    statistic = gain(reduced.deviance - full.deviance) if reduced.usable and full.usable else np.nan
    return pd.Series(
        [tested.name, statistic, mixture_p(statistic, 1), float(chdtrc(1, statistic))], index=TEST
    )


def is_plain(fit: Fit) -> bool:
    """Whether the model is Gaussian with one residual variance, as least squares has it."""
    return fit.family_object.exact and not fit.structure


def design_effect(fit: Fit) -> pd.Series:
    """How many times clustering multiplies the variance of the outcome's mean, with `DESIGN_EFFECT`.

    It is 1 + Σ (m - 1) ρ over the groupings, where ρ is a grouping's share of the variance and m is the size
    of the average row's cluster. `design_effect_equal_sizes` takes the average cluster's size for m.
    """
    _require_intercepts(fit)
    if not is_plain(fit):
        raise MixladderError("The design effect is for Gaussian models with no residual structure.")
    shares = variance_partition(fit)["share"].to_numpy()[:-1]
    sizes = [np.bincount(grouping.codes) for grouping in fit.design.groupings]
    effect = 1 + shares @ [own @ own / fit.n - 1 for own in sizes]
    equal = 1 + shares @ [own.mean() - 1 for own in sizes]
    return pd.Series([fit.n, effect, fit.n / effect, equal, fit.method], index=DESIGN_EFFECT)
