"""Gaussian fits.

`mixladder.fit` by ML, from a data frame and a formula to the table of estimates, standard errors and
Satterthwaite's degrees of freedom. The peers stop at the standard errors. Growth models are
`y ~ a + b * t + (t | id)`, with five rows a subject on average.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.harness import Peers, Result, growth_data, shared_data
from benchmarks.races import Race, Rival

GROWTH = "y ~ a + b * t"


def _race(work: str, formula: str, data: pd.DataFrame, target: float, repeats: int = 3) -> Race:
    return Race(
        work, formula, data, (Rival("lme4", f"lmer({formula}, data, REML = FALSE)", target, repeats),)
    )


def _growth(work: str, data: pd.DataFrame, fixed: str = GROWTH) -> Race:
    large = len(data) > 90_000
    race = _race(
        work, f"{fixed} + (t | id)", data, 20, repeats=1 if len(data) > 500_000 else 3 if large else 7
    )
    return Race(work, race.formula, data, (*race.rivals, Rival("mixedlm-rs", fixed, 2 if large else None)))


def _races() -> Iterator[Race]:
    rng = np.random.default_rng(7)
    alcohol = "alcuse ~ coa * age_14 + peer * age_14 + (age_14 | id)"
    yield _race("Alcohol model D, 246 rows", alcohol, shared_data("alcohol1_pp"), 2, 15)
    yield _race("Sleep, 180 rows", "Reaction ~ Days + (Days | Subject)", shared_data("sleepstudy"), 2, 15)
    for subjects in (2_000, 20_000, 200_000):
        yield _growth(f"Growth, {5 * subjects:,} rows", growth_data(subjects, 11))
    data = growth_data(20_000, 12)
    messy = data.assign(id="P" + data.id.astype(str), site=rng.choice(list("ABCDEF"), 20_000)[data.id])
    work = "100,000 shuffled rows, text identifiers and a six-level predictor"
    yield _growth(work, messy.sample(frac=1, random_state=1), f"{GROWTH} + site")
    wide = data.assign(**{f"x{j}": rng.normal(size=len(data)) for j in range(47)})
    yield _growth("100,000 rows, 50 predictors", wide, GROWTH + "".join(f" + x{j}" for j in range(47)))
    long = data.assign(id=data.index % 40, y=data.y + rng.normal(size=40)[data.index % 40] * (1 + data.t / 4))
    yield _growth("100,000 rows in 40 long series", long.assign(y=long.y + rng.normal(size=40)[long.id]))
    jsp = shared_data("jsp")
    jsp = jsp.assign(
        **{f"{name}_z": stats.norm.ppf((jsp[name].rank() - 0.5) / len(jsp)) for name in ("math", "raven")}
    )
    three = "math_z ~ raven_z * year + gender * year + (year | id) + (year | school)"
    yield _race("Three levels (JSP mathematics, singular), 3,236 rows", three, jsp, 3, 7)
    crossed = "y ~ service + (1 | s) + (1 | d) + (1 | dept)"
    yield _race("Crossed (InstEval), 73,421 rows", crossed, shared_data("InstEval"), 3)


def run(peers: Peers) -> Iterator[Result]:
    for race in _races():
        yield from race.run(peers)
