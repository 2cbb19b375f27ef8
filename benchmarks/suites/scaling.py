"""Ten times the rows.

The study of the `workflow` suite, at one million rows and at ten million.
"""

from collections.abc import Iterator

from benchmarks.harness import Peers, Result, growth_data
from benchmarks.suites.workflow import run_workflow


def run(peers: Peers) -> Iterator[Result]:
    costs = []
    for subjects in (200_000, 2_000_000):
        peers.save(growth_data(subjects, 15))
        costs.append(run_workflow(peers.scratch))
    for work, unit, small, large in zip(("Time", "Memory"), ("s", "GB"), *costs, strict=True):
        measured = f"{large / small:.1f} times ({large:.3g} {unit} against {small:.3g} {unit})"
        yield Result(work, measured, "at most 12 times", large <= 12 * small)
