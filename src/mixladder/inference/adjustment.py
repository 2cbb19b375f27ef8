"""P-values that allow for the other comparisons of their family."""

import numpy as np
import pandas as pd

METHODS = {
    "tukey": "Tukey's method",
    "holm": "Holm's method",
    "bonferroni": "Bonferroni's method",
    "sidak": "Šidák's method",
    "fdr": "Benjamini and Hochberg's method",
    "none": "no method",
}


def adjusted_p(family: pd.DataFrame, method: str) -> pd.Series:
    """For tests with a statistic, df and p. One without a p-value does not count as a comparison."""
    tests = family.dropna(subset="p")
    if len(tests) < 2 or method == "none":
        return family["p"]
    # Both libraries are slow to import, and two arms need neither.
    if method == "tukey":
        from scipy.stats import studentized_range

        means = (1 + np.sqrt(1 + 8 * len(tests))) / 2  # the number that has this many pairs
        p = studentized_range.sf(np.sqrt(2) * tests["statistic"].abs(), means, tests["df"])
        p = np.clip(p, tests["p"], len(tests) * tests["p"])  # bounds that outlast the integral's precision
    else:
        from statsmodels.stats.multitest import multipletests

        p = multipletests(tests["p"], method="fdr_bh" if method == "fdr" else method)[1]
    return pd.Series(p, index=tests.index).reindex(family.index)
