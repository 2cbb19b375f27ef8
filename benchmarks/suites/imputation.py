"""Imputation, against jomo's substantive-model-compatible imputation.

CPU seconds for each effectively independent data set of a settled chain, by the coefficient that mixes worst. Ours
include fitting the model to each data set, and jomo's do not.
"""

import time
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

import mixladder
from benchmarks.harness import ROOT, Peers, Result, faster
from mixladder.missing.imputation.chain import Chain
from mixladder.missing.imputation.datasets import find_gaps
from mixladder.missing.imputation.steps import impute_settings

FORMULA = "lpo ~ iqv * ses + ssi + (iqv | sch)"
DATASETS, SETTLING, BETWEEN = 300, 300, 10  # jomo's iterations


def effective(estimates: np.ndarray) -> np.ndarray:
    """For each column, summing its autocorrelations up to the first that is not positive."""
    about = estimates - estimates.mean(axis=0)
    lags = np.array([(about[lag:] * about[:-lag]).mean(axis=0) for lag in range(1, 30)]) / about.var(axis=0)
    return len(about) / (1 + 2 * (lags * np.cumprod(lags > 0, axis=0)).sum(axis=0))


def run(peers: Peers) -> Iterator[Result]:
    data = pd.read_csv(ROOT / "config/data/brandsma.csv")[["sch", "lpo", "iqv", "ses", "ssi"]]
    analysis = mixladder.analyse(data, models={"main": {"formula": FORMULA}}, impute={})
    rounds = Chain(find_gaps(impute_settings(analysis.study), analysis), np.random.default_rng(1)).rounds()
    next(islice(rounds, 10, None))
    start = time.process_time()
    ours = np.array([fit.coefficients for _, fit in islice(rounds, DATASETS)])
    seconds = time.process_time() - start
    plan = {"datasets": DATASETS, "settling": SETTLING, "between": BETWEEN}
    answer = peers.ask(
        "jomo.R", data=peers.save(data), formula=FORMULA, level=[1, 1, 1, 1, 2], cluster="sch", **plan
    )
    theirs = np.array(answer["estimates"])
    settled = answer["seconds"] * DATASETS * BETWEEN / (SETTLING + DATASETS * BETWEEN)
    each = seconds / effective(ours).min(), settled / effective(theirs).min()
    yield faster("An independent imputation of brandsma", each[0], answer["version"], each[1], 10)
    errors = np.sqrt(sum(one.var(axis=0) / effective(one) for one in (ours, theirs)))
    apart = np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) / errors
    measured = f"{', '.join(f'{one:.1f}' for one in apart)} Monte Carlo errors from jomo's"
    yield Result("Its pooled coefficients", measured, "within 3", bool(apart.max() < 3))
