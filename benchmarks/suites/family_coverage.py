"""Coverage of the fixed effects' 95% intervals in each family.

1,000 replicates of a two-arm study with 200 subjects, five waves and 5% dropout a wave, drawn from and fitted
with `y ~ arm * wave + (1 | id)` at the default settings. A share of 95% has a Monte Carlo standard error of 0.7
points. The target is missed if any fit fails.
"""

from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Peers, Result
from mixladder.simulation.api import power

REPLICATES, SUBJECTS, BOUNDS = 1000, 200, (0.93, 0.97)
_STUDY: dict[str, Any] = {
    "formula": "y ~ arm * wave + (1 | id)",
    "groups": {"id": SUBJECTS},
    "waves": {"wave": range(5)},
    "predictors": {"arm": {"values": [0, 1], "per": "id"}},
    "dropout": 0.05,
    "fixed": {"(Intercept)": 0.3, "arm": -0.4, "wave": 0.1, "arm:wave": -0.1},
}
_COUNTS = {"random": {"id": 0.6}}
_SLOPES = {term: value for term, value in _STUDY["fixed"].items() if term != "(Intercept)"}
_ORDINAL = {
    "family": "ordinal",
    "fixed": _SLOPES,
    "thresholds": [-1.5, -0.5, 0.3, 1.2],
    "random": {"id": 1.2},
}
_TRIALS = {"formula": "cbind(y, rest) ~ arm * wave + (1 | id)", "trials": 10, "random": {"id": 0.6}}
_ZEROS = {"formula": "~ arm", "fixed": {"(Intercept)": -1, "arm": 0.5}}
_SPREAD = {"formula": "~ arm + (1 | id)", "fixed": {"(Intercept)": 0, "arm": 0.3}, "random": {"id": 0.3}}
FAMILIES: dict[str, dict[str, Any]] = {
    "Gaussian": {"random": {"id": 1}, "sigma": 1},
    "Binomial": {"family": "binomial", "random": {"id": 1.2}},
    "Binomial, probit": {"family": "binomial", "link": "probit", "random": {"id": 0.8}},
    "Binomial, cloglog": {"family": "binomial", "link": "cloglog", "random": {"id": 0.8}},
    "Poisson": _COUNTS | {"family": "poisson"},
    "Negative binomial": _COUNTS | {"family": "negative_binomial", "size": 2},
    "Ordinal": _ORDINAL,
    "Ordinal, probit": _ORDINAL | {"link": "probit"},
    "Ordinal, cloglog": _ORDINAL | {"link": "cloglog"},
    "Gamma": _COUNTS | {"family": "gamma", "dispersion": 3},
    "Beta": _COUNTS | {"family": "beta", "dispersion": 10},
    "Beta-binomial": _TRIALS | {"family": "beta_binomial", "dispersion": 6},
    "Zero-inflated Poisson": _COUNTS | {"family": "poisson", "zero_inflation": _ZEROS},
    "Hurdle negative binomial": _COUNTS | {"family": "negative_binomial", "size": 3, "hurdle": _ZEROS},
    "Hurdle gamma": _COUNTS | {"family": "gamma", "dispersion": 3, "hurdle": _ZEROS},
    "Location-scale": {"random": {"id": 1}, "dispersion": _SPREAD},
    "Censored Gaussian": {"random": {"id": 1}, "sigma": 1, "censored": {"below": 0}},
}


def run(peers: Peers) -> Iterator[Result]:
    for family, keys in FAMILIES.items():
        table = power(_STUDY | keys, SUBJECTS, replicates=REPLICATES)
        shares = ", ".join(
            f"{term} {share:.2%}" for term, share in zip(table["term"], table["coverage"], strict=True)
        )
        failed = round(table["failed"].max() * REPLICATES)
        met = bool(table["coverage"].between(*BOUNDS).all()) and not failed
        yield Result(family, f"{shares}; {failed} failed", "93 to 97%", met)
