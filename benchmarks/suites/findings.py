"""The default findings of studies whose truth is known.

Each study of `benchmarks/known_truths.py` and `benchmarks/further_truths.py` is drawn 400 times and analysed as its
author would write it. Bias is in standard deviations of the estimate. A false alarm is a concern of kind `misfit`
about a true model, in the first 100 draws. A rate meets its target if chance can explain its distance from it.
"""

from collections.abc import Iterator

from benchmarks.calibrate import calibration, named
from benchmarks.harness import Peers, Result


def run(peers: Peers) -> Iterator[Result]:
    for name in named("findings"):
        yield from calibration(name, 400)
