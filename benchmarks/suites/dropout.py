"""Assumptions about those who left.

The antidepressant trial and Beat the Blues, each under the four assumptions and its deltas, with the jackknife and the
tipping point. The time is from the data frames to the tables, after a warm-up. rbmi 1.5.2 is not run here: it
took about 70 s to make the reference values of the same work.
"""

from collections.abc import Iterator

import pandas as pd

import mixladder
from benchmarks.harness import Peers, Result, shared_data, timed


def run(peers: Peers) -> Iterator[Result]:
    blues = shared_data("BtheB").melt(["id", "treatment", "bdi.pre"], [f"bdi.{n}m" for n in (2, 3, 5, 8)])
    blues["month"] = blues["variable"].str[4].astype(int)
    roles = ("outcome", "subject", "time", "focal", "controls")
    trials = [
        (shared_data("antidepressant"), ("CHANGE", "PATIENT", "VISIT", "THERAPY", "BASVAL"), [2, 5]),
        (blues, ("value", "id", "month", "treatment", "bdi.pre"), [3]),
    ]

    def work() -> list[pd.DataFrame]:
        studies = (
            mixladder.analyse(frame, design=dict(zip(roles, names, strict=True)), dropout={"delta": deltas})
            for frame, names, deltas in trials
        )
        return [study.tables["dropout_assumptions"] for study in studies]

    seconds, _ = timed(work, repeats=3)
    yield Result("Both trials", f"{seconds:.2f} s, against about 70 s", "under 1 s", seconds < 1)
