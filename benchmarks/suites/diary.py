"""False findings in a diary study.

Each replicate has 60 subjects and 14 days. A daily predictor varies as much between subjects as within them.
Subjects with a higher mean have a higher outcome (0.5 a unit), and each has a slope of their own (SD 0.3), but
those slopes average zero. The table goes through `prepare` and the generated ladder, and a finding is p < 0.05 for
the predictor's within-subject term in the primary model. The second row is the same data with `split: false`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.harness import Peers, Result
from mixladder import analyse

REPLICATES, SUBJECTS, DAYS = 2000, 60, 14
UNSPLIT_REPLICATES = 200
DESIGN = {"outcome": "mood", "subject": "id", "time": "day", "focal": ["stress"]}


def diary(seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    subject, day = np.divmod(np.arange(SUBJECTS * DAYS), DAYS)
    usual, level, slope = (rng.normal(size=(3, SUBJECTS)) * [[1], [0.5], [0.3]])[:, subject]
    today, noise = rng.normal(size=(2, len(day)))
    mood = 0.5 * usual + level + slope * today + noise
    return pd.DataFrame({"id": subject, "day": day, "stress": usual + today, "mood": mood})


def _finds_effect(seed: int, split: bool) -> bool:
    fit = analyse(diary(seed), design=DESIGN | {"split": split}).fits["C"]  # with no controls, D is C
    return bool(fit.fixed["p"]["stress_within" if split else "stress"] < 0.05)


def run(peers: Peers) -> Iterator[Result]:
    rate = float(np.mean([_finds_effect(seed, True) for seed in range(REPLICATES)]))
    yield Result(
        "A within-subject effect is found", f"{rate:.1%} of {REPLICATES:,}", "at most 7%", rate <= 0.07
    )
    rate = float(np.mean([_finds_effect(seed, False) for seed in range(UNSPLIT_REPLICATES)]))
    yield Result("An effect is found without the split", f"{rate:.1%} of {UNSPLIT_REPLICATES}", "", None)
