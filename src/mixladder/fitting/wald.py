"""t and F tests of contrasts of the fixed effects, by Satterthwaite's method or Kenward and Roger's.

`changes` is `Solution.covariance_changes`. Without any, the degrees of freedom are infinite.
`adjusted` is Kenward and Roger's covariance, and asks for their method.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mixladder.model.drawing import covariance_root

CONFIDENCE = 0.95
TEST_COLUMNS = ("estimate", "se", "df", "statistic", "p", "lower", "upper")
_COLUMNS = pd.Index(TEST_COLUMNS)


class FTest(NamedTuple):
    statistic: float
    df: int
    denominator_df: float
    p: float


def variances(contrasts: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return ((contrasts @ covariance) * contrasts).sum(axis=-1)


def satterthwaite(contrasts: np.ndarray, covariance: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """2 v² / var(v), for the variance v of each contrast."""
    if not len(changes):
        return np.full(len(contrasts), np.inf)
    with np.errstate(invalid="ignore", divide="ignore"):
        return 2 / ((variances(contrasts, changes) / variances(contrasts, covariance)) ** 2).sum(axis=0)


def t_table(
    estimate: np.ndarray,
    se: np.ndarray,
    df: np.ndarray,
    index: pd.Index | None = None,
    level: float = CONFIDENCE,
) -> pd.DataFrame:
    with np.errstate(invalid="ignore", divide="ignore"):
        statistic = estimate / se
    p, margin = 2 * special.stdtr(df, -np.abs(statistic)), special.stdtrit(df, (1 + level) / 2) * se
    values = np.array([estimate, se, df, statistic, p, estimate - margin, estimate + margin])
    return pd.DataFrame(values.T, index=index, columns=_COLUMNS.view(), copy=False)


def f_p_value(statistic: float, df: int, denominator_df: float) -> float:
    if np.isinf(denominator_df):
        return float(special.chdtrc(df, df * statistic))
    return float(special.fdtrc(df, denominator_df, statistic))


def _matched_moments(spread: np.ndarray, changes: np.ndarray) -> tuple[float, float]:
    """Kenward and Roger's (1997) scale for the statistic and its denominator degrees of freedom, in their notation."""
    rank, relative = len(spread), np.linalg.solve(spread, changes)
    a1, a2 = (np.einsum("kaa->k", relative) ** 2).sum(), np.einsum("kab,kba->", relative, relative)
    if a1 >= rank * a2 * (1 - 1e-9):  # The F test is exact, and the general form may be 0/0.
        return 1.0, float(2 * rank / a2)
    b, g = (a1 + 6 * a2) / (2 * rank), ((rank + 1) * a1 - (rank + 4) * a2) / ((rank + 2) * a2)
    c1, c2, c3 = np.array([g, rank - g, rank + 2 - g]) / (3 * rank + 2 * (1 - g))
    rho = ((1 - a2 / rank) / (1 - c2 * b)) ** 2 * (1 + c1 * b) / (1 - c3 * b) / rank
    denominator = 4 + (rank + 2) / (rank * rho - 1)
    return float(denominator * (1 - a2 / rank) / (denominator - 2)), float(denominator)


def f_test(
    contrasts: np.ndarray,
    coefficients: np.ndarray,
    covariance: np.ndarray,
    changes: np.ndarray,
    adjusted: np.ndarray | None = None,
    denominator_df: float | None = None,
) -> FTest:
    """The test that all contrasts are zero. Satterthwaite's method is extended as by Fai and Cornelius (1996)."""
    scales = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    scaled = contrasts * scales
    lengths = np.linalg.norm(scaled, axis=1)
    contrasts, scaled, lengths = contrasts[lengths > 0], scaled[lengths > 0], lengths[lengths > 0]
    if not len(contrasts):
        return FTest(np.nan, 0, np.nan, np.nan)
    # The rank is judged free of units, since the contrasts' variances may differ by many powers of ten.
    parts = np.linalg.svd(scaled / lengths[:, None], full_matrices=False)
    rank = int((parts.S > 1e-10).sum())
    basis = parts.Vh[:rank] / scales
    estimates, spread = basis @ coefficients, basis @ covariance @ basis.T
    if adjusted is not None:
        scale, denominator = _matched_moments(spread, basis @ changes @ basis.T)
        statistic = scale * float(estimates @ np.linalg.solve(basis @ adjusted @ basis.T, estimates)) / rank
        return FTest(statistic, rank, denominator, f_p_value(statistic, rank, denominator))
    statistic = float(estimates @ np.linalg.lstsq(spread, estimates, rcond=0)[0]) / rank
    if denominator_df is not None:
        return FTest(statistic, rank, denominator_df, f_p_value(statistic, rank, denominator_df))
    stated = contrasts if rank == len(contrasts) else basis
    axes = np.linalg.svd((stated * scales) @ parts.Vh[:rank].T @ covariance_root(spread)).U
    each = satterthwaite(axes.T @ stated, covariance, changes)
    if rank == 1 or np.isinf(each).all() or np.ptp(each) < 1e-8:
        denominator = float(each.mean())
    elif (each <= 2).any():
        denominator = 2.0
    else:
        expected = (each / (each - 2)).sum()
        denominator = float(2 * expected / (expected - rank))
    return FTest(statistic, rank, denominator, f_p_value(statistic, rank, denominator))
