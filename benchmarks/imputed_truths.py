"""Studies with gaps that depend on the outcome, so that complete rows mislead. In the form of `known_truths`."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from benchmarks.known_truths import Case, long, over_time, people, trajectories


def _blanked(rng: Generator, values: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    gaps = rng.random(values.shape) < expit(log_odds)
    return np.where(gaps, None if values.dtype.kind == "U" else np.nan, values)


def diary_with_gaps(rng: Generator, n: int = 80) -> pd.DataFrame:
    """Stress goes unreported on bad days. Its effect differs by person, and between people it is reversed."""
    day = np.arange(6)
    stress = rng.normal(0, 0.8, (n, 1)) + rng.normal(0, 1, (n, len(day)))
    usual = stress.mean(axis=1, keepdims=True)
    mood = rng.normal(0.6, 0.3, (n, 1)) * (stress - usual) - 0.4 * usual + trajectories(rng, n, day, 0.1, 0.7)
    return long(id=people(n), day=day, stress=_blanked(rng, stress, -1.2 + mood), mood=mood)


def schools_with_gaps(rng: Generator, schools: int = 90, pupils: int = 10) -> pd.DataFrame:
    """Schools that do badly do not say what kind they are."""
    kind, prior = rng.integers(0, 3, (schools, 1)), rng.normal(0, 1, (schools, pupils))
    score = np.array([0, 0.8, -0.4])[kind] + 0.5 * prior + rng.normal(0, 0.5, (schools, 1))
    score += rng.normal(0, 1, score.shape)
    kinds = np.array(["academy", "church", "state"])[kind]
    stated = _blanked(rng, kinds, -0.9 - 1.3 * score.mean(axis=1, keepdims=True))
    return long(school=people(schools), kind=stated, prior=prior, score=score)


def recovery_with_gaps(rng: Generator, clinics: int = 50, patients: int = 12) -> pd.DataFrame:
    """A yes/no outcome. Fitness is unknown more often for those who were not treated and did not recover."""
    fitness, treated = rng.normal(0, 1, (clinics, patients)), rng.integers(0, 2, (clinics, patients))
    chance = expit(-0.2 + 0.6 * treated + 0.8 * fitness + rng.normal(0, 0.7, (clinics, 1)))
    recovered = (rng.random(chance.shape) < chance).astype(int)
    fitness = _blanked(rng, fitness, -2 + 2 * (1 - treated) * (1 - recovered))
    return long(clinic=people(clinics), treated=treated, fitness=fitness, recovered=recovered)


_SCHOOLS = {"outcome": "score", "clusters": ["school"], "focal": ["kind"], "controls": ["prior"]}
_RECOVERY = {"models": {"main": {"formula": "recovered ~ treated + fitness + (1 | clinic)"}}}
CASES = {
    "diary_with_gaps": Case(
        diary_with_gaps,
        {"impute": {}, **over_time("mood", "day", ["stress"])},
        {("within", "stress"): 0.6, ("between", "stress"): -0.4},
        needs="imputation",
    ),
    "schools_with_gaps": Case(
        schools_with_gaps,
        {"impute": {}, "design": _SCHOOLS},
        {("difference", "kind"): 0.8},
        needs="imputation",
    ),
    "recovery_with_gaps": Case(
        recovery_with_gaps,
        {"impute": {}, **_RECOVERY},
        {("difference", "treated"): 0.6, ("difference", "fitness"): 0.8},
        needs="imputation",
    ),
}
