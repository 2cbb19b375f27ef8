"""The size of the default test of a cluster-level predictor.

Each replicate has 10 clusters of 20 rows and an intraclass correlation of 0.2. Half the clusters are in each of
two arms, which do not differ. The test is `mixladder.fit`'s own: REML, with Satterthwaite's degrees of freedom.
The other rows show what the same data give to tests that take less care.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr

import mixladder
from benchmarks.harness import Peers, Result
from mixladder.seeds import generator

CLUSTERS, SIZE, ICC, REPLICATES = 10, 20, 0.2, 5000
ALPHA, LOWEST, HIGHEST = 0.05, 0.04, 0.06


def p_values(replicate: int) -> tuple[float, float, float]:
    """By the default test, by the same statistic taken as normal, and by least squares."""
    rng, cluster = generator(1, "cluster_test_size", replicate), np.arange(CLUSTERS).repeat(SIZE)
    y = rng.normal(0, np.sqrt(ICC), CLUSTERS)[cluster] + rng.normal(0, np.sqrt(1 - ICC), len(cluster))
    frame = pd.DataFrame({"y": y, "arm": cluster % 2, "cluster": cluster})
    mixed, plain = (
        mixladder.fit(text, frame).fixed.loc["arm"] for text in ("y ~ arm + (1 | cluster)", "y ~ arm")
    )
    return mixed["p"], 2 * ndtr(-abs(mixed["statistic"])), plain["p"]


def run(peers: Peers) -> Iterator[Result]:
    default, normal, plain = (np.array([p_values(each) for each in range(REPLICATES)]) < ALPHA).mean(axis=0)
    yield Result(
        "True nulls rejected by the default test",
        f"{default:.2%} of {REPLICATES:,}",
        f"{LOWEST:.0%} to {HIGHEST:.0%}",
        bool(LOWEST <= default <= HIGHEST),
    )
    yield Result("With the statistic taken as normal", f"{normal:.2%}", "", None)
    yield Result("With the clusters ignored", f"{plain:.2%}", "", None)
