"""The quantities that the bootstrap gives intervals for."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from mixladder.fitting.estimates import FittedGrouping, in_part
from mixladder.fitting.fit import Fit
from mixladder.inference.bootstrap.percentiles import LABELS
from mixladder.inference.bootstrap.refits import Refit, as_refit


@np.errstate(invalid="ignore", divide="ignore")
def _spreads(covariance: np.ndarray, grouping: FittedGrouping, name: str) -> dict[tuple, np.ndarray]:
    found, terms, sd = {}, grouping.terms, np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    for block in grouping.blocks:
        found |= {("sd", name, terms[a], ""): sd[:, a] for a in block}
        for a, b in combinations(block, 2):
            found["correlation", name, terms[a], terms[b]] = np.clip(
                covariance[:, a, b] / (sd[:, a] * sd[:, b]), -1, 1
            )
    return found


def quantities(fit: Fit, refits: Sequence[Refit]) -> pd.DataFrame:
    """A row for each refit and a column for each quantity, labelled by `LABELS`.

    docs/inference.md lists the kinds.
    """

    def stacked(part: Callable[..., object]) -> np.ndarray:
        """The fit's own goes first and is dropped, so that the array has a shape even with no refits."""
        return np.array([part(each) for each in (as_refit(fit), *refits)])[1:]

    found, dispersion = {}, stacked(lambda each: each.dispersion)
    for name, part in fit.predictors.items():
        beta = stacked(lambda each, name=name: each.predictors[name].coefficients)
        kind = "fixed" if name == "mean" else name
        found |= {(kind, "", term, ""): column for term, column in zip(part.terms, beta.T, strict=True)}
    cuts = zip(fit.thresholds.index, stacked(lambda each: each.thresholds).T, strict=True)
    found |= {("threshold", "", term, ""): column for term, column in cuts}
    for name, part in fit.predictors.items():
        for k, grouping in enumerate(part.groupings):
            covariance = stacked(lambda each, name=name, k=k: each.predictors[name].random_covariances[k])
            found |= _spreads(covariance, grouping, in_part(grouping.name, name))
    if (family := fit.family_object).dispersion_name and "dispersion" not in fit.parts:
        found["sd" if family.normal else family.dispersion_name, "Residual", "", ""] = dispersion
    if fit.structure:
        values = iter(stacked(lambda each: each.residual_values).T)
        found |= {
            ("correlation", "Residual correlation", name, ""): next(values) for name in fit.structure.names
        }
        for scale in fit.structure.scales:
            for position, level in enumerate(scale.levels):
                ratio = next(values) if position else 1
                found["sd", f"Residual by {scale.column}", level, ""] = dispersion * ratio
    fixed, random = stacked(lambda each: each.fixed_variance), stacked(lambda each: each.mean_variances)
    between = random.sum(axis=1)
    left = between + stacked(lambda each: each.residual_variance)
    found |= {
        ("icc", each.name, "", ""): own / left for each, own in zip(fit.groupings, random.T, strict=True)
    }
    found["r_squared", "", "marginal", ""] = fixed / (fixed + left)
    found["r_squared", "", "conditional", ""] = (fixed + between) / (fixed + left)
    return pd.DataFrame(found).rename_axis(columns=LABELS)


def own_quantities(fit: Fit) -> pd.Series:
    return quantities(fit, [as_refit(fit)]).iloc[0]
