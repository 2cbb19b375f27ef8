"""The parametric bootstrap against lme4's.

1,000 outcomes are drawn from model E of the alcohol study and refitted by ML, here and by `bootMer`, each on one core
and after a warm-up. Times are CPU times, and ours includes the table of intervals. Every one of our refits is then
checked against a fit from scratch.
"""

import statistics
import time
import timeit
from collections.abc import Iterator

import numpy as np

import mixladder
from benchmarks.harness import Peers, Result, faster, shared_data
from mixladder.inference.bootstrap.api import bootstrap
from mixladder.inference.bootstrap.refits import refitter
from mixladder.inference.bootstrap.resampling import simulations

FORMULA, REPLICATES, TOLERANCE = "alcuse ~ coa + peer * age_14 + (age_14 | id)", 1000, 1e-6


def run(peers: Peers) -> Iterator[Result]:
    data = shared_data("alcohol1_pp")
    fit = mixladder.fit(FORMULA, data, "ml")
    errors = bootstrap(fit, REPLICATES).intervals["se"]["fixed"].to_numpy()
    seconds = timeit.repeat(lambda: bootstrap(fit, REPLICATES), timer=time.process_time, number=1, repeat=5)
    answer = peers.ask("bootstrap.R", data=peers.save(data), formula=FORMULA, replicates=REPLICATES)
    yield faster("1,000 refits", statistics.median(seconds), answer["version"], answer["seconds"], 20)
    gap = np.abs(errors / answer["errors"] - 1).max()
    yield Result(
        "Largest difference in a fixed effect's standard error", f"{gap:.1%}", "10%, as by chance", gap < 0.1
    )
    refit, short = refitter(fit), 0
    for y in simulations(fit, range(1, REPLICATES + 1), 1, ()):
        quick, full = refit(y), mixladder.fit(FORMULA, data.assign(alcuse=y), "ml")
        short += quick is None or quick.loglik < full.loglik - TOLERANCE
    yield Result(
        "Refits below a full fit's log-likelihood by over 1e-6", f"{short} of {REPLICATES}", "none", not short
    )
