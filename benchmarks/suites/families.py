"""Counts, yes/no outcomes and correlated residuals.

The growth study at 10,000 rows, with up to seven waves. Counts and yes/no outcomes have a random slope and use
Laplace's approximation on both sides; residual structures are fitted by REML. None of these peers has quadrature
for a random slope, so its time stands alone.
"""

from collections.abc import Iterator

import pandas as pd

import mixladder
from benchmarks.harness import Peers, Result, growth_data, timed
from benchmarks.races import Race, Rival


def _races(data: pd.DataFrame) -> Iterator[Race]:
    for outcome, family in ("k", "poisson"), ("event", "binomial"):
        formula = f"{outcome} ~ a + b * t + (t | id)"
        rivals = (
            Rival("glmmTMB", f"glmmTMB({formula}, data, {family})", 5),
            Rival("lme4", f"glmer({formula}, data, {family})", 5, repeats=0),
        )
        yield Race(family.capitalize(), formula, data, rivals, {"family": family, "quadrature_points": 1})
    fixed, within = "y ~ a + b * t", "form = ~ I(wave + 1) | id"
    schedule = {"subject": "id", "time": "wave"}
    lme = Rival("nlme", f"lme({fixed}, data, ~ 1 | id, correlation = corAR1(form = ~ wave | id))", 5)
    yield Race(
        "AR(1) with random intercepts", f"{fixed} + (1 | id)", data, (lme,), schedule | {"residuals": "ar1"}
    )
    named = data.assign(id="P" + data.id.astype(str))
    for kind, short, structure in (
        ("ar1", "ar1", f"corAR1({within})"),
        ("unstructured", "us", f"corSymm({within}), weights = varIdent(form = ~ 1 | wave)"),
    ):
        rivals = (
            Rival("nlme", f"gls({fixed}, data, correlation = {structure})", 5, repeats=3 * (kind == "ar1")),
            Rival("mmrm", f"mmrm({fixed} + {short}(visit | id), data)", 2),
        )
        yield Race(
            f"Residuals `{kind}`, no random effects", fixed, named, rivals, schedule | {"residuals": kind}
        )


def run(peers: Peers) -> Iterator[Result]:
    data = growth_data(2_000, 13)
    data = data.assign(event=(data.k > 1).astype(int), visit="V" + data.wave.astype(str))
    for race in _races(data):
        yield from race.run(peers)
    seconds = timed(
        lambda: mixladder.fit("event ~ a + b * t + (t | id)", data, quadrature_points=13).fixed, 3
    )[0]
    yield Result("Binomial, by quadrature on 13 by 13 points", f"{seconds:.3g} s", "", None)
