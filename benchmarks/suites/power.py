"""The time of a power estimate.

1,000 replicates of the shipped power study at 200 subjects, with five waves, random slopes and dropout. Each
replicate draws new arms, dropouts and outcomes, and is fitted by REML and tested by Satterthwaite's method.
The time is that of `mixladder.power` on one core, after a warm-up.
"""

from collections.abc import Iterator

import yaml

from benchmarks.harness import ROOT, Peers, Result, timed
from mixladder.simulation.api import power

MOST_SECONDS = 5


def run(peers: Peers) -> Iterator[Result]:
    truth = yaml.safe_load((ROOT / "config/examples/power.yaml").read_text())["data"]["simulate"]
    seconds, _ = timed(lambda: power(truth, 200, replicates=1000), repeats=3)
    yield Result(
        "1,000 replicates of 200 subjects", f"{seconds:.1f} s", f"{MOST_SECONDS} s", seconds <= MOST_SECONDS
    )
