"""Latent classes and parallel growth: their speed, and studies whose truth is known.

The times are CPU seconds from the data frame to the table, after a warm-up. lcmm 2.2.2 is not run here: it took
209 CPU seconds to make the reference values of two, three and four classes, with 30 starts each.

Each simulated study has 150 subjects at five times, who leave at random given their last outcome.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import mixladder
from benchmarks.harness import ROOT, Peers, Result
from mixladder.seeds import generator

SUBJECTS, TIMES, REPLICATES = 150, 5, 400
SLOPES, LOG_ODDS = 0.5, 0.8  # the true correlation of slopes, and the effect of x on the class
DESIGN = {"outcome": "a", "subject": "id", "time": "t"}
EFFECTS = np.array([[1, 0.2, 0.4, 0], [0.2, 1, 0.1, SLOPES], [0.4, 0.1, 1, 0.2], [0, SLOPES, 0.2, 1]])


def study(name: str, replicate: int, apart: float = 0.0) -> pd.DataFrame:
    """Two outcomes, each missing at a tenth of the visits. A second class's slope of `a` is steeper by `apart`."""
    rng, t = generator(1, name, replicate), np.arange(TIMES)
    effects = rng.multivariate_normal(np.zeros(4), EFFECTS, SUBJECTS) * [1, 0.35, 1, 0.35]
    x = rng.normal(size=SUBJECTS)
    effects[:, 1] += apart * (rng.random(SUBJECTS) < expit(LOG_ODDS * x - 1))
    y = effects[:, None, ::2] + effects[:, None, 1::2] * t[:, None]
    y += rng.multivariate_normal([0, 0], [[0.5, 0.2], [0.2, 0.5]], (SUBJECTS, TIMES))
    y[rng.random(y.shape) < 0.1] = np.nan
    leaves = rng.random((SUBJECTS, TIMES)) < expit(np.nan_to_num(y[..., 0]) / 3 - 3)
    y[leaves.cumsum(axis=1) > leaves] = np.nan
    own = np.arange(SUBJECTS).repeat(TIMES)
    return pd.DataFrame(
        {"id": own, "t": np.tile(t, SUBJECTS), "x": x[own], "a": y[..., 0].ravel(), "b": y[..., 1].ravel()}
    )


def replicated(table: str, apart: float = 0.0, row: int = 0, **keys: Any) -> pd.DataFrame:
    """One row of a table for each replicate, which is empty if the table is."""
    analyses = (
        mixladder.analyse(study(table, each, apart), design=DESIGN, seed=each, **keys)
        for each in range(REPLICATES)
    )
    return pd.concat(each.tables[table].reindex([row]) for each in analyses)


def coverage(work: str, rows: pd.DataFrame, truth: float) -> Result:
    rows = rows.dropna(subset="estimate")
    share = ((rows["lower"] <= truth) & (truth <= rows["upper"])).mean()
    return Result(work, f"{share:.1%} of {len(rows)}", "92% to 98%", bool(0.92 <= share <= 0.98))


def seconds(**classes: int) -> float:
    rows = pd.read_csv(ROOT / "config/data/pbcseq.csv")
    rows, start = rows.assign(a=np.log(rows["bili"]), t=rows["year"]), time.process_time()
    mixladder.analyse(rows, design=DESIGN, classes={"up_to": 4} | classes).tables["classes"]
    return time.process_time() - start


def run(peers: Peers) -> Iterator[Result]:
    _, fits = seconds(replicates=0), seconds(replicates=0)
    yield Result("One to four classes of pbcseq", f"{fits:.2f} s, against 209 s", "4 s", fits <= 4)
    yield Result("The same, with the three bootstrap tests", f"{seconds():.1f} s", "", None)
    slopes = replicated("parallel_correlations", parallel=["a", "b"])
    yield coverage("Intervals that hold the correlation of slopes", slopes, SLOPES)
    odds = replicated(
        "class_predictors", apart=1.8, classes={"up_to": 2, "replicates": 0, "predictors": ["x"]}
    )
    yield coverage("Intervals that hold a predictor's odds ratio", odds, np.exp(LOG_ODDS))
    second = replicated("classes", row=1, classes={"up_to": 2})
    share = second["passes"].mean()
    yield Result(
        "A second class found by the test, in studies of one",
        f"{share:.1%} of {REPLICATES}",
        "7%",
        bool(share <= 0.07),
    )
    yield Result("And by BIC", f"{second['chosen'].mean():.1%}", "", None)
