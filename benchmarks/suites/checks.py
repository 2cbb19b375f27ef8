"""False alarms and planted faults in the diagnostics.

The studies of `tests/faults.py` have 100 to 150 subjects, or more where over half leave because of their last outcome.
Each is simulated 100 times, fitted and checked. A true model should seldom raise any concern, and a planted fault
should be named.
"""

import runpy
from collections.abc import Iterator

from benchmarks.harness import ROOT, Peers, Result
from mixladder.diagnostics.replicates import simulation_check

REPLICATES, SIMULATION_REPLICATES = 100, 10
MOST_ALARMS, FEWEST_FOUND = 0.03, 0.9


def _alarms(work: str, raised: list[bool]) -> Result:
    measured = f"a concern in {sum(raised)} of {len(raised)}"
    return Result(work, measured, f"at most {MOST_ALARMS:.0%}", sum(raised) <= MOST_ALARMS * len(raised))


def run(peers: Peers) -> Iterator[Result]:
    faults, beyond = runpy.run_path(str(ROOT / "tests/faults.py")), []
    for name, study in faults["TRUE"].items():
        # The checks get seeds of their own, or their draws would repeat those that made the data.
        fits = {REPLICATES + seed: fit for seed in range(REPLICATES) if (fit := study(seed)).usable}
        yield _alarms(
            f"True model: {name}", [bool(faults["findings"](fit, seed)) for seed, fit in fits.items()]
        )
        checks = [simulation_check(fits[seed], seed=seed) for seed in list(fits)[:SIMULATION_REPLICATES]]
        beyond += [(check.features["verdict"] == "concern").any() for check in checks]
    yield _alarms("Simulation checks of those true models", beyond)
    for name, (study, finding) in faults["PLANTED"].items():
        fits = {REPLICATES + seed: fit for seed in range(REPLICATES) if (fit := study(seed)).usable}
        found = sum(finding in faults["findings"](fit, seed) for seed, fit in fits.items())
        target = f"at least {FEWEST_FOUND:.0%}"
        yield Result(
            f"Fault: {name}", f"found in {found} of {len(fits)}", target, found >= FEWEST_FOUND * len(fits)
        )
