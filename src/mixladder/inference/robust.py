"""Cluster-robust standard errors: Bell and McCaffrey's (2002) CR2, with their Satterthwaite degrees of freedom.

The rows are whitened by the fitted covariance V, and the columns X scaled so that X'V⁻¹X = I. A cluster then enters
only through its leverage G = X'V⁻¹X and its score s = X'V⁻¹e, each over its own rows, and the covariance is the sum of
aa' for a = (I - G)^(-1/2) s. Nothing has the size of a cluster squared.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mixladder.data.sample import Sample
from mixladder.engines.gaussian.precision import Precision
from mixladder.engines.independent import batches, independent_sets
from mixladder.errors import MixladderError, listing
from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import StoredModel
from mixladder.fitting.wald import CONFIDENCE, TEST_COLUMNS, t_table
from mixladder.inference.steps import ModelsSettings
from mixladder.inference.tables import by_model
from mixladder.model.basis import inverse_triangle
from mixladder.model.groupings import is_nested, level_codes
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.syntax.evaluate import require_columns

_STUDY_COLUMNS = ("term", *TEST_COLUMNS, "se_model", "p_model", "changes_conclusion", "clusters", "note")
_FULL_LEVERAGE = 1e-8  # with less than this left, a cluster alone determines that combination of the effects


def robust_clusters(fit: Fit, cluster: Sequence[str] = ()) -> np.ndarray:
    """Each row's cluster: by these columns, or else the sets of rows that the model takes to be independent."""
    if not fit.is_linear and (fit.groupings or fit.parts or fit.categories or fit.family_object.censored):
        raise MixladderError(
            "Robust standard errors are for plain Gaussian models, and for others with no random effects, "
            "thresholds, censoring or second formula. Use the bootstrap for this one."
        )
    if not fit.terms:
        raise MixladderError("The model has no fixed effects to give standard errors for.")
    sets, table = independent_sets(fit.design), fit.design.table
    if not cluster:
        if sets is None:
            raise MixladderError(
                "Robust standard errors need independent clusters, and crossed groupings leave none."
            )
        return sets
    require_columns(tuple(cluster), table.columns)
    codes, count = level_codes(tuple(table[name] for name in cluster))
    inner = [grouping.codes for grouping in fit.design.groupings] if sets is None else [sets]
    if (
        count < 2
        or table[list(cluster)].isna().any(axis=None)
        or not all(is_nested(each, codes) for each in inner)
    ):
        raise MixladderError(
            f"{listing(cluster)} cannot be the cluster for robust standard errors. It needs a value in every row, "
            "two levels or more, and each of the model's groups wholly inside one level."
        )
    return codes


def _leverages(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues and vectors of each cluster's G = left · right, but for those that few rows make zero."""
    if 2 * right.shape[1] > right.shape[2]:
        return np.linalg.eigh(left @ right)
    span, upper = np.linalg.qr(right.mT)
    leverages, axes = np.linalg.eigh(span.mT @ left @ upper.mT)
    return leverages, span @ axes


def _whitened(fit: Fit, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """These columns, the same times the precision that is left, and the residuals, in units of the rows' noise."""
    design = fit.design
    if fit.is_linear:
        precision = Precision(design, fit.values)
        x = precision.whiten(x)
        return x, precision.times(x), precision.whiten((design.y - fit.linear_predictor)[None])
    given = fit.given()
    if ((information := design.family.curvature(design.y, given)) < 0).any():
        raise MixladderError(
            "Robust standard errors need every row to add information, and some here do not."
        )
    root = np.sqrt(np.maximum(information, 1e-300))
    return x * root, x * root, (design.family.score(design.y, given) / root)[None]


def robust(
    fit: Fit,
    contrasts: np.ndarray | None = None,
    cluster: str | Sequence[str] = (),
    level: float = CONFIDENCE,
) -> pd.DataFrame:
    """`fit.fixed` with cluster-robust standard errors, or such a row for each row of weights on the coefficients.

    The clusters are the outermost grouping unless `cluster` names columns. What rests on one cluster alone gets NaN.
    """
    codes, p = robust_clusters(fit, [cluster] if isinstance(cluster, str) else cluster), len(fit.terms)
    weights = (
        np.eye(p) if contrasts is None else np.atleast_2d(np.asarray(contrasts, dtype=float))
    ) @ fit.uncentring
    fit = fit.centred
    transform = inverse_triangle(fit.design.upper[:-1, :-1])
    x, solved, residual = _whitened(fit, transform.T @ fit.design.x.T)
    root = np.linalg.inv(np.linalg.cholesky(x @ solved.T)).T
    scaled = (weights @ transform @ root).T
    variance, trace, squares, alone = np.zeros((4, len(weights)))
    shared = np.zeros((len(weights), p, p))
    for rows in batches(codes, p * (p + len(weights)), 2 * p, 0):
        left = (solved.T[rows] @ root).mT
        leverages, axes = _leverages(left, x.T[rows] @ root)
        full = leverages > 1 - _FULL_LEVERAGE
        parts = axes.mT @ scaled
        alone += (parts**2 * full[:, :, None]).sum(axis=(0, 1))
        parts *= np.where(full, 0.0, np.maximum(1 - leverages, _FULL_LEVERAGE) ** -0.5)[:, :, None]
        variance += ((parts * (axes.mT @ (left @ residual.T[rows]))).sum(axis=1) ** 2).sum(axis=0)
        # The variance is a quadratic form in the errors, with the matrix diag(own) - U'U over the clusters.
        u = leverages[:, :, None] * parts
        own, lengths = (u * parts).sum(axis=1), (u * u).sum(axis=1)
        trace += (own - lengths).sum(axis=0)
        squares += (own * (own - 2 * lengths)).sum(axis=0)
        u = (axes @ u).transpose(2, 1, 0)
        shared += u @ u.mT
    with np.errstate(invalid="ignore", divide="ignore"):
        df = trace**2 / (squares + (shared**2).sum(axis=(1, 2)))
    known = np.where(alone > 1e-6 * (scaled**2).sum(axis=0), np.nan, 1.0)
    index = fit.fixed.index if contrasts is None else None
    return t_table(weights @ fit.coefficients, known * np.sqrt(variance), known * df, index, level)


def _study_table(fit: Fit, sample: Sample, level: float) -> pd.DataFrame:
    """That of `robust`, or one row whose `note` says why not.

    A model without random effects is clustered as the study is.
    """
    units = [each for each in (sample.subject, *sample.clusters) if each and not fit.groupings]
    cluster = min(units, key=lambda each: each.count).columns if units else ()
    try:
        clusters = len(np.unique(robust_clusters(fit, cluster)))
        table = robust(fit, cluster=cluster, level=level).join(fit.fixed[["se", "p"]].add_suffix("_model"))
    except MixladderError as error:
        return pd.DataFrame({"changes_conclusion": False, "note": [str(error)]})
    changes = ((table["p"] < 1 - level) != (table["p_model"] < 1 - level)) & table["p"].notna()
    return table.assign(changes_conclusion=changes, clusters=clusters, note="").reset_index()


def robust_effects(settings: ModelsSettings, results: Results) -> Outputs:
    def table(model: StoredModel) -> pd.DataFrame:
        return _study_table(model.fit(data=results.data), results.sample, settings.level)

    return {"robust_effects": by_model(map(results.model, settings.models), table, _STUDY_COLUMNS)}
