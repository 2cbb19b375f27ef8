"""Rubin's rules, with Barnard and Rubin's (1999) degrees of freedom and the joint tests of Li and others (1991)."""

from dataclasses import dataclass

import numpy as np

from mixladder.fitting.wald import FTest, f_p_value, f_test, variances

INFORMATION = ("fmi", "monte_carlo_error")


def _small_sample(large: np.ndarray, complete: np.ndarray, share: np.ndarray) -> np.ndarray:
    """`large` is the inverse of the large-sample degrees of freedom, and `share` that of the variance due to gaps."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return 1 / (large + (1 + 2 / (complete + 1)) / (complete * (1 - share)))


@dataclass(frozen=True, eq=False)
class Imputations:
    """What a pooled fit keeps of the fits to its data sets. The matrices are for `all_coefficients`."""

    count: int
    within: np.ndarray
    between: np.ndarray
    single: (
        np.ndarray
    )  # the covariance in one data set, which the pooled fit's `covariance_changes` belong to
    deviances: np.ndarray  # by data set; NaN for one that was left out

    @property
    def added(self) -> np.ndarray:
        return (1 + 1 / self.count) * self.between

    def tested(self, contrasts: np.ndarray, complete_df: np.ndarray) -> dict[str, np.ndarray]:
        """Each contrast's `df`, fraction of missing information, and the Monte Carlo error of its estimate."""
        added = np.maximum(variances(contrasts, self.added), 0)
        with np.errstate(invalid="ignore"):
            share = added / (added + variances(contrasts, self.within))
        df = _small_sample(share**2 / (self.count - 1), complete_df, share)
        fmi = share + (1 - share) * 2 / (df + 3)
        return {"df": df, "fmi": fmi, "monte_carlo_error": np.sqrt(added / (self.count + 1))}

    def jointly(self, contrasts: np.ndarray, coefficients: np.ndarray, complete_df: float) -> FTest:
        """D1, which takes every contrast to have lost the same share of its information."""
        statistic, rank, _, _ = f_test(contrasts, coefficients, self.within, np.empty(0), None, np.inf)
        if not rank:
            return FTest(np.nan, 0, np.nan, np.nan)
        scales = np.sqrt(np.maximum(self.within.diagonal(), 1e-300))
        rows = (contrasts * scales)[contrasts.any(axis=1)]
        basis = np.linalg.svd(rows / np.linalg.norm(rows, axis=1)[:, None]).Vh[:rank] / scales
        rise = np.trace(np.linalg.solve(basis @ self.within @ basis.T, basis @ self.added @ basis.T)) / rank
        rise, t = max(rise, 1e-12), rank * (self.count - 1)
        if rank == 1 or t <= 4:
            large = t * (1 + 1 / rank) * (1 + 1 / rise) ** 2 / 2
        else:
            large = 4 + (t - 4) * (1 + (1 - 2 / t) / rise) ** 2
        df = float(_small_sample(*np.array([1 / large, complete_df, rise / (1 + rise)])))
        return FTest(statistic / (1 + rise), rank, df, f_p_value(statistic / (1 + rise), rank, df))


def pooled_chi_squares(statistics: np.ndarray, df: int) -> FTest:
    """D2, from each data set's own statistic."""
    own = np.maximum(statistics[~np.isnan(statistics)], 0)
    count = len(own)
    rise = max((1 + 1 / count) * np.sqrt(own).var(ddof=1), 1e-12)
    statistic = max(float(own.mean() / df - (count + 1) / (count - 1) * rise) / (1 + rise), 0.0)
    denominator = float(df ** (-3 / count) * (count - 1) * (1 + 1 / rise) ** 2)
    return FTest(statistic, df, denominator, f_p_value(statistic, df, denominator))
