"""Coverage of the fixed effects' 95% intervals in each family.

2,000 replicates of a two-arm study with 200 subjects, five waves and 5% dropout a wave, drawn from and fitted
with `y ~ arm * wave + (1 | id)` at the default settings. A share of 95% has a Monte Carlo standard error of 0.5
points. The target is missed if any fit fails.
"""

from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Peers, Result
from mixladder.simulation.api import power

REPLICATES, SUBJECTS, BOUNDS = 2000, 200, (0.93, 0.97)
_STUDY = {
    "formula": "y ~ arm * wave + (1 | id)",
    "groups": {"id": SUBJECTS},
    "waves": {"wave": range(5)},
    "predictors": {"arm": {"values": [0, 1], "per": "id"}},
    "dropout": 0.05,
    "fixed": {"(Intercept)": 0.3, "arm": -0.4, "wave": 0.1, "arm:wave": -0.1},
}
_FAMILIES: dict[str, dict[str, Any]] = {
    "gaussian": {"random": {"id": 1}, "sigma": 1},
    "binomial": {"random": {"id": 1.2}},
    "poisson": {"random": {"id": 0.6}},
    "negative_binomial": {"random": {"id": 0.6}, "size": 2},
}


def run(peers: Peers) -> Iterator[Result]:
    for family, keys in _FAMILIES.items():
        table = power(_STUDY | keys | {"family": family}, SUBJECTS, replicates=REPLICATES)
        shares = ", ".join(
            f"{term} {share:.2%}" for term, share in zip(table["term"], table["coverage"], strict=True)
        )
        failed = round(table["failed"].max() * REPLICATES)
        met = bool(table["coverage"].between(*BOUNDS).all()) and not failed
        yield Result(family.replace("_", " "), f"{shares}; {failed} failed", "93 to 97%", met)
