"""t tests between every two clusters, on the pooled standard deviation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit
from statsmodels.stats.multitest import multipletests

from mixladder.clusters.anova import Cluster, clustered_design
from mixladder.errors import MixladderError

COLUMNS = ("cluster", "other", "difference", "se", "df", "p", "p_holm", "p_bonferroni")
ALPHA = 0.05
MOST_LISTED = 200  # clusters, which make 19,900 pairs


@dataclass(frozen=True)
class Pairs:
    """How many pairs there are, and how many differ at `ALPHA` after each correction."""

    total: int
    holm: int
    bonferroni: int


@dataclass(frozen=True)
class Pairwise:
    labels: pd.Index
    sizes: np.ndarray
    means: np.ndarray
    sd: float
    df: int

    def table(self) -> pd.DataFrame:
        """A row for each pair, with `COLUMNS`. `difference` is `cluster` minus `other`."""
        if len(self.means) > MOST_LISTED:
            raise MixladderError(
                f"The pairs of {len(self.means):,} clusters are too many to list; the limit is {MOST_LISTED} "
                "clusters. counts() says how many differ."
            )
        other, own = np.triu_indices(len(self.means), 1)
        difference = self.means[own] - self.means[other]
        se = self.sd * np.sqrt(1 / self.sizes[own] + 1 / self.sizes[other])
        p = 2 * stdtr(self.df, -abs(difference) / se)
        adjusted = (multipletests(p, method=method)[1] for method in ("holm", "bonferroni"))
        columns = (self.labels[own], self.labels[other], difference, se, self.df, p, *adjusted)
        return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))

    def _count_below(self, p: float) -> int:
        """Pairs with a smaller p-value. Among clusters of one size, that is a search in their sorted means."""
        order = np.lexsort((self.means, self.sizes))
        means, sizes = self.means[order], self.sizes[order]
        distinct, starts = np.unique(sizes, return_index=True)
        critical = -stdtrit(self.df, p / 2) * self.sd
        return sum(
            int(own.searchsorted(means - critical * np.sqrt(1 / sizes + 1 / size)).sum())
            for size, own in zip(distinct, np.split(means, starts[1:]), strict=True)
        )

    def counts(self) -> Pairs:
        """Exact for any number of clusters, without forming the pairs."""
        total = len(self.means) * (len(self.means) - 1) // 2
        before, holm = 0, (bonferroni := self._count_below(ALPHA / total))
        # Holm's procedure is Bonferroni's, repeated on the pairs that are left until it finds no more.
        while before < holm < total:
            before, holm = holm, self._count_below(ALPHA / (total - holm))
        return Pairs(total, holm, bonferroni)


def pairwise(data: pd.DataFrame, outcome: str, cluster: Cluster) -> Pairwise:
    """The comparisons of the clusters' means, to list with `table()` or sum up with `counts()`."""
    design, groups = clustered_design(data, outcome, cluster)
    means = np.bincount(groups.codes, design.y) / groups.sizes
    deviations, df = design.y - means[groups.codes], len(design.y) - groups.count
    sd = float(np.sqrt(deviations @ deviations / df))
    return Pairwise(design.groupings[0].levels, groups.sizes, means, sd, df)
