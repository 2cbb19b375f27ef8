"""P-values and intervals that allow for the other comparisons of their family."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

METHODS = {
    "tukey": "Tukey's method",
    "dunnett": "Dunnett's method",
    "holm": "Holm's method",
    "bonferroni": "Bonferroni's method",
    "sidak": "Šidák's method",
    "fdr": "Benjamini and Hochberg's method",
    "none": "no method",
}
_MOST_QUANTILES = 9  # of the studentised range, each of which takes a tenth of a second
_FARTHEST = 12.0  # in standard deviations


def _means(pairs: int) -> float:
    """The number of means that has this many pairs."""
    return (1 + (1 + 8 * pairs) ** 0.5) / 2


def _loadings(covariance: np.ndarray) -> np.ndarray:
    """The λ whose products are nearest to the correlations, as for comparisons with one control (Hsu 1992)."""
    sd = np.sqrt(covariance.diagonal())
    correlation, loadings = covariance / np.outer(sd, sd), np.full(len(sd), 0.7)
    for _ in range(60):
        np.fill_diagonal(correlation, loadings**2)
        values, vectors = np.linalg.eigh(correlation)
        loadings = np.minimum(np.abs(vectors[:, -1]) * np.sqrt(max(values[-1], 0.0)), 0.995)
    return loadings


def _dunnett_tail(covariance: np.ndarray) -> Callable[[float, float], float]:
    """The chance, given df, that the largest |t| exceeds a value. Given the control, the others are independent."""
    from scipy.interpolate import CubicSpline

    control, limits = np.linspace(-_FARTHEST, _FARTHEST, 481), np.linspace(0, _FARTHEST, 121)[:, None]
    within = np.zeros((len(limits), len(control)))
    for loading in _loadings(covariance):
        sides = (
            special.ndtr((side * loading * control - limits) / np.sqrt(1 - loading**2)) for side in (-1, 1)
        )
        within += np.log1p(-np.minimum(sum(sides), 1 - 1e-16))
    normal = CubicSpline(limits[:, 0], np.log(-np.expm1(within) @ special.softmax(-(control**2) / 2)))

    def tail(limit: float, df: float) -> float:
        df = min(df, 1e7)
        low, high = np.log(special.chdtri(df, [1 - 1e-14, 1e-14]) / df)
        logs = np.linspace(low, high, 801)  # of the variance's estimate
        beyond = np.exp(normal(np.minimum(limit * np.exp(logs / 2), _FARTHEST)))
        return float(beyond @ special.softmax(df * (logs - np.exp(logs)) / 2))

    return tail


def _tukey_p(tests: pd.DataFrame) -> np.ndarray:
    from scipy.integrate import IntegrationWarning  # slow to import, and two arms need none of it
    from scipy.stats import studentized_range

    with warnings.catch_warnings(action="ignore", category=IntegrationWarning):  # given where p is all but 1
        return studentized_range.sf(np.sqrt(2) * tests["statistic"].abs(), _means(len(tests)), tests["df"])


def adjusted_p(family: pd.DataFrame, method: str) -> pd.Series:
    """For any method but Dunnett's. A test without a p-value does not count as a comparison."""
    tests = family.dropna(subset="p")
    if len(tests) < 2 or method == "none":
        return family["p"]
    if method == "tukey":  # within bounds that outlast the integral's precision
        p = np.clip(_tukey_p(tests), tests["p"], len(tests) * tests["p"])
    else:
        from statsmodels.stats.multitest import multipletests

        p = multipletests(tests["p"], method="fdr_bh" if method == "fdr" else method)[1]
    return pd.Series(p, index=tests.index).reindex(family.index)


def dunnett(tests: pd.DataFrame, covariance: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """For estimates with this covariance, the adjusted p-values and what `interval_multiples` would give."""
    from scipy.optimize import brentq

    tail = _dunnett_tail(covariance)
    p = [tail(abs(t), df) for t, df in zip(tests["statistic"], tests["df"], strict=True)]
    widest = interval_multiples(tests["df"].to_numpy(), 2 * len(tests), "bonferroni", level)
    multiples = [
        brentq(lambda limit, df: tail(limit, df) - (1 - level), 0, most, (df,))
        for df, most in zip(tests["df"], widest, strict=True)
    ]
    return np.clip(p, tests["p"], len(tests) * tests["p"]), np.array(multiples)


def _tukey_multiples(df: np.ndarray, pairs: int, level: float) -> np.ndarray:
    from scipy.stats import studentized_range

    def logarithm(reciprocal_df: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(studentized_range.ppf(level, _means(pairs), 1 / reciprocal_df) / np.sqrt(2))

    distinct, places = np.unique(1 / df, return_inverse=True)
    if len(distinct) <= _MOST_QUANTILES:
        return np.exp(logarithm(distinct))[places]
    curve = np.polynomial.Chebyshev.interpolate(logarithm, _MOST_QUANTILES - 1, distinct[[0, -1]])
    return np.exp(curve(1 / df))


def interval_multiples(df: np.ndarray, comparisons: int, method: str, level: float) -> np.ndarray:
    """The standard errors on each side of intervals that all hold at once, in families of this size.

    The stepwise methods have no intervals of their own and take Bonferroni's, as in emmeans.
    """
    if method == "tukey":
        return _tukey_multiples(df, comparisons, level)
    each = 1 - level ** (1 / comparisons) if method == "sidak" else (1 - level) / comparisons
    return special.stdtrit(df, 1 - each / 2)
