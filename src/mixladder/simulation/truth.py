"""What a fitted model's parameters truly are, when its data were simulated.

A model may spell the true one differently, with time shifted, predictors centred or terms to spare. If its
columns can give the true linear predictor exactly, the weights that do so are its true coefficients. The same goes
for random effects. Otherwise the parameter has another meaning, and no true value.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mixladder.fitting.estimates import FittedStructure
from mixladder.fitting.fit import Fit
from mixladder.model.design import Design
from mixladder.model.drawing import covariance_root
from mixladder.model.groupings import Grouping, is_nested
from mixladder.results import Results
from mixladder.simulation.parameters import time_unit
from mixladder.simulation.stated import Simulated, draw_study
from mixladder.simulation.steps import TruthSettings
from mixladder.steps import Outputs

COLUMNS = ("group", "term", "term2", "quantity", "truth", "estimate", "lower", "upper")
_EXACT = 1e-9


def exact_weights(columns: np.ndarray, target: np.ndarray) -> np.ndarray | None:
    """W with columns @ W = target, for a target of one column or several; None if there is none."""
    lengths = np.linalg.norm(columns, axis=0)
    lengths[lengths == 0] = 1.0
    scaled, size = columns / lengths, np.linalg.norm(target, axis=0)
    weights = np.linalg.lstsq(scaled, target)[0]
    if (np.linalg.norm(target - scaled @ weights, axis=0) > _EXACT * size).any():
        return None
    weights[np.abs(weights) < 1e-12 * size] = 0.0  # rounding error, so that a null effect is exactly that
    return (weights.T / lengths).T


def _implied_covariances(
    groupings: Sequence[Grouping], simulated: Simulated, part: str, rows: np.ndarray
) -> list[np.ndarray] | None:
    """The true covariance of each of a part's groupings, if they can express the true random effects."""
    planned = simulated.planned[rows]
    implied = [np.zeros((len(grouping.terms),) * 2) for grouping in groupings]
    own = simulated.parameters.predictors.get(part)
    for true, covariance in (
        zip(simulated.parts[part].groupings, own.random_covariances, strict=True) if own else ()
    ):
        if not covariance.any():
            continue
        codes = true.codes[planned]
        for grouping, total in zip(groupings, implied, strict=True):
            if is_nested(codes, grouping.codes) and is_nested(grouping.codes, codes):
                root = exact_weights(grouping.z, true.z[planned] @ covariance_root(covariance))
                if root is not None:
                    total += root @ root.T
                    break
        else:
            return None
    for grouping, total in zip(groupings, implied, strict=True):
        left_out = np.abs(total)
        for block in grouping.blocks:
            left_out[np.ix_(block, block)] = 0.0
        if (left_out > _EXACT * np.sqrt(np.outer(total.diagonal(), total.diagonal()))).any():
            return None
    return implied


def true_coefficients(design: Design, simulated: Simulated, rows: np.ndarray) -> dict[str, np.ndarray] | None:
    """Those of each part of a model of the drawn outcome, and its thresholds; None if they mean something else."""
    family, found = design.family, {}
    if family.title != simulated.response.family.title:
        return None
    # Through a link, to leave out a random effect or a change of dispersion alters what the coefficients mean.
    for name in {"mean"} if family.exact else simulated.parts.keys() | design.predictors.keys():
        part, true = design.predictors.get(name), simulated.parts.get(name)
        if (
            not family.exact
            and _implied_covariances(part.groupings if part else (), simulated, name, rows) is None
        ):
            return None
        linear = true.linear[simulated.planned[rows]] if true else np.log(simulated.parameters.dispersion)
        columns = [*part.x.T] if part else []
        columns += [np.ones(len(rows))] * (family.ordered or not part)
        target = linear - (part.offset if part else 0.0) + np.zeros(len(rows))
        if (weights := exact_weights(np.reshape(columns, (-1, len(rows))).T, target)) is None:
            return None
        found[name] = weights
    if family.ordered:
        found |= {
            "mean": found["mean"][:-1],
            "thresholds": simulated.parameters.thresholds - found["mean"][-1],
        }
    return found


def _implied_structure(fit: Fit, simulated: Simulated) -> FittedStructure | None:
    """The fit's structure with its true values, if it includes the true structure."""
    own, true, stated = fit.structure, simulated.design.structure, simulated.design.spec
    if own is None:
        return None
    correlations, ratios = np.zeros(len(own.names)), {}
    if true:
        values, by_scale = true.split(simulated.parameters.residual_values)
        ratios = {(s.column, s.levels): tuple(each) for s, each in zip(true.scales, by_scale, strict=True)}
        if true.correlation:
            same_visits = own.visits == true.correlation.visits
            same_clock = stated.residuals != "car1" or fit.spec.time == stated.time
            if fit.spec.residuals != stated.residuals or not (same_visits and same_clock):
                return None
            correlations = values ** (time_unit(fit.design.structure) / time_unit(true))
    scales = tuple(
        replace(scale, ratios=ratios.pop((scale.column, scale.levels), (1.0,) * len(scale.levels)))
        for scale in own.scales
    )
    return None if ratios else replace(own, correlations=tuple(correlations), scales=scales)


def _true_spreads(fit: Fit, simulated: Simulated, rows: np.ndarray) -> pd.Series | float:
    """For the rows of `variance_components`."""
    structure = _implied_structure(fit, simulated)
    unmodelled = fit.is_linear and "dispersion" in simulated.parts
    if unmodelled or (structure is None and (fit.structure or simulated.design.structure)):
        return np.nan
    true = {}
    for name, part in fit.predictors.items():
        covariances = _implied_covariances(fit.design.predictors[name].groupings, simulated, name, rows)
        if covariances is None:
            return np.nan
        pairs = zip(part.groupings, covariances, strict=True)
        true[name] = tuple(replace(grouping, covariance=each.tolist()) for grouping, each in pairs)
    parts = {name: replace(part, groupings=true[name]) for name, part in fit.parts.items()}
    dispersion = simulated.parameters.dispersion
    fit = replace(fit, parts=parts, groupings=true["mean"], structure=structure, dispersion=dispersion)
    return fit.variance_components["sd_or_correlation"]


def truth_table(fit: Fit, components: pd.DataFrame, simulated: Simulated, rows: np.ndarray) -> pd.DataFrame:
    """Each estimate beside its true value, or NaN.

    `components` are the fit's variance components, with any intervals. `rows` places its rows in the simulated table.
    """
    design, family = fit.design, fit.family_object
    same = np.array_equal(design.y, simulated.y[rows]) and len(fit.thresholds) == len(
        simulated.parameters.thresholds
    )
    true = (true_coefficients(design, simulated, rows) if same else None) or {}
    tables = [
        fit.fixed.reset_index(names="term").assign(quantity="coefficient", truth=true.get("mean", np.nan)),
        fit.thresholds.reset_index(names="term").assign(
            quantity="threshold", truth=true.get("thresholds", np.nan)
        ),
    ]
    for name, part in fit.parts.items():
        if part.terms:
            own = fit.other_effects.loc[name].reset_index(names="term")
            tables.append(own.assign(group=name, quantity="coefficient", truth=true.get(name, np.nan)))
    components = components.rename(columns={"sd_or_correlation": "estimate"})
    is_correlation = components["term2"].notna() | components["variance"].isna()
    spreads = _true_spreads(fit, simulated, rows) if true else np.nan
    tables.append(components.assign(quantity=np.where(is_correlation, "correlation", "sd"), truth=spreads))
    if family.dispersion_name and not family.normal and "dispersion" not in fit.parts:
        value = np.exp(true["dispersion"][0]) if "dispersion" in true else simulated.parameters.dispersion
        own = {
            "quantity": family.dispersion_name,
            "truth": value if true else np.nan,
            "estimate": fit.dispersion,
        }
        tables.append(pd.DataFrame([own]))
    return pd.concat(tables, ignore_index=True).reindex(columns=COLUMNS)


def compare_with_truth(settings: TruthSettings, results: Results) -> Outputs:
    simulated, tables = draw_study(settings.simulation, settings.seed), []
    for name in settings.models:
        if (model := results.profiled(name)).usable:
            fit = model.fit(data=results.data)
            rows = fit.design.index.to_numpy() - 1
            tables.append(truth_table(fit, model.variance_components, simulated, rows).assign(model=name))
    table = pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=["model", *COLUMNS])
    inside = table["truth"].between(table["lower"], table["upper"]).map({True: "yes", False: "no"})
    return {
        "truth": table.assign(covered=inside.where(table[["truth", "lower", "upper"]].notna().all(axis=1)))
    }
