"""Influence for many subjects.

Cook's distance and the change in every estimate on leaving out each of 200,000 subjects (a million rows), with the
variances held fixed, from a fitted model. The schools and the raters are drawn at random.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import mixladder
from benchmarks.harness import Peers, Result, timed
from mixladder.diagnostics.influence import influence

SUBJECTS, WAVES, TARGET_SECONDS = 200_000, 5, 10
_MODELS = {
    "Random slopes": ("(time | id)", None),
    "Subjects in 2,000 schools": ("(time | id) + (1 | school)", None),
    "Subjects crossed with 250 raters": ("(1 | id) + (1 | rater)", None),
    "AR(1) residuals": ("(1 | id)", "ar1"),
}


def _study() -> pd.DataFrame:
    generator, (ids, time) = np.random.default_rng(1), np.divmod(np.arange(SUBJECTS * WAVES), WAVES)
    school, rater = generator.integers(2000, size=SUBJECTS)[ids], generator.integers(250, size=len(ids))
    x, level, slope, of_school, of_rater = generator.normal(size=(5, SUBJECTS))
    y = (
        level[ids]
        + (1 + slope[ids] / 3) * time
        + of_school[school]
        + of_rater[rater]
        + generator.normal(size=len(ids))
    )
    return pd.DataFrame({"id": ids, "time": time, "school": school, "rater": rater, "x": x[ids], "y": y})


def run(peers: Peers) -> Iterator[Result]:
    data = _study()
    for work, (random, residuals) in _MODELS.items():
        fit = mixladder.fit(f"y ~ x * time + {random}", data, residuals=residuals, time="time")
        seconds = timed(partial(influence, fit), 1)[0]
        yield Result(work, f"{seconds:.2g} s", f"{TARGET_SECONDS} s", seconds <= TARGET_SECONDS)
