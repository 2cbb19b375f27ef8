"""More designs with known truths, in the form of `known_truths`. Each study is written as its author would."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.known_truths import Case, long, over_time, people, rate, stays, trajectories

ARMS = np.array(["control", "treated"])


def crossover(rng: Generator, n: int = 48) -> pd.DataFrame:
    """AB/BA with unequal sequences and a period effect. Some who did badly do not come back."""
    period = np.arange(2)
    treated = (period + (people(n) % 3 == 0)) % 2
    y = 0.5 * treated + 0.8 * period + rng.normal(0, 1.5, (n, 1)) + rng.normal(0, 0.7, (n, 2))
    return long(id=people(n), period=period + 1, drug=ARMS[treated], y=y)[stays(rng, y, -2.5, 0.5)]


def _wedge(rng: Generator, clinics: int, periods: int) -> tuple[np.ndarray, np.ndarray]:
    """Who is treated, and each clinic's mean, by period. The trend bends, and clinics have good and bad periods."""
    period = np.arange(periods)
    treated = (period > people(clinics) % (periods - 1)).astype(int)
    noise = trajectories(rng, clinics, period, 0.08, 0.3)
    return treated, 0.4 * treated + 1.5 * (period >= periods / 2) + noise


def stepped_wedge(rng: Generator, clinics: int = 20, patients: int = 12, periods: int = 6) -> pd.DataFrame:
    """The same patients throughout."""
    treated, means = _wedge(rng, clinics, periods)
    own = trajectories(rng, clinics * patients, np.arange(periods), 0.1, 0.8).reshape(clinics, patients, -1)
    ids = np.arange(clinics * patients).reshape(clinics, patients, 1)
    care, y = ARMS[treated][:, None], means[:, None] + own
    return long(clinic=people(clinics)[:, None], id=ids, period=np.arange(periods), care=care, y=y)


def wedge_of_new_patients(
    rng: Generator, clinics: int = 20, patients: int = 15, periods: int = 6
) -> pd.DataFrame:
    treated, means = _wedge(rng, clinics, periods)
    y = means[..., None] + rng.normal(0, 1, (clinics, periods, patients))
    return long(id=people(clinics)[:, None], period=people(periods), care=ARMS[treated][..., None], y=y)


def pre_post_in_schools(rng: Generator, schools: int = 16, pupils: int = 20) -> pd.DataFrame:
    """Schools are randomised, and differ in how much their pupils gain."""
    after, arm = np.arange(2), people(schools)[:, None] % 2
    gain = 0.5 + 0.3 * arm + rng.normal(0, 0.35, (schools, 1, 1))
    level = rng.normal(0, 0.5, (schools, 1, 1)) + rng.normal(0, 1, (schools, pupils, 1))
    score = level + gain * after + rng.normal(0, 0.6, (schools, pupils, 2))
    ids = np.arange(schools * pupils).reshape(schools, pupils, 1)
    return long(school=people(schools)[:, None], id=ids, after=after, arm=ARMS[arm], score=score)


def counts_with_exposure(rng: Generator, n: int = 150) -> pd.DataFrame:
    """Overdispersed attacks, over spells that grow shorter on treatment."""
    t, arm = np.arange(4), people(n) % 2
    weeks = rng.uniform(2, 8, (n, 4)) * (1 - 0.15 * arm * t)
    own = rng.normal(0, 0.6, (n, 1)) + rng.normal(0, 0.15, (n, 1)) * t
    mean = weeks * np.exp(-0.2 - (0.05 + 0.15 * arm) * t + own)
    return long(
        id=people(n), t=t, arm=ARMS[arm], weeks=weeks, attacks=rng.negative_binomial(3, 3 / (3 + mean))
    )


def unequal_spacing(rng: Generator, n: int = 160) -> pd.DataFrame:
    """Visits planned for months 0, 1, 3, 6 and 12 come early or late, some are missed, and the worst off leave."""
    planned, arm = np.array([0, 1, 3, 6, 12]), people(n) % 2
    month = planned * rng.uniform(0.8, 1.2, (n, 5))
    y = (0.1 - 0.06 * arm) * month + trajectories(rng, n, month, 0.08, 0.5)
    comes = ((rng.random((n, 5)) > 0.1) | (planned == 0)).ravel()
    y_seen = pd.DataFrame(np.where(comes.reshape(n, 5), y, np.nan)).ffill(axis=1).to_numpy()
    return long(id=people(n), month=month, arm=ARMS[arm], y=y)[comes & stays(rng, y_seen, -2.8, 0.8)]


def rating_scale(rng: Generator, n: int = 200) -> pd.DataFrame:
    """Four unevenly spaced categories, which most people reach the top of."""
    t, arm = np.arange(4), people(n) % 2
    own = rng.normal(0, 1.5, (n, 1)) + rng.normal(0, 0.4, (n, 1)) * t
    latent = (0.5 + 0.3 * arm) * t + own + rng.logistic(size=(n, 4))
    return long(id=people(n), t=t, arm=ARMS[arm], rating=1 + np.digitize(latent, [-1.5, -0.5, 1.5]))


def named_visits(rng: Generator, n: int = 160) -> pd.DataFrame:
    """A trial whose visits are labels that the alphabet puts out of order. The effect comes late."""
    visits, arm = np.array(["Week 2", "Week 4", "Week 8", "Week 12"]), people(n) % 2
    base = rng.normal(0, 1, (n, 1))
    effect = np.array([0, -0.1, -0.3, -0.8])
    change = 0.4 * base + arm * effect + trajectories(rng, n, np.arange(4), 0.3, 0.6)
    return long(id=people(n), visit=visits, arm=ARMS[arm], base=base, change=change)[
        stays(rng, change, -2.8, 0.8)
    ]


_ARM = ("difference_in_change", "arm")
_MMRM = {"outcome": "change", "subject": "id", "visit": "visit", "focal": ["arm"], "controls": ["base"]}
CASES = {
    "crossover": Case(crossover, over_time("y", "period", ["drug"]), {("within", "drug"): 0.5}),
    "stepped_wedge": Case(
        stepped_wedge, over_time("y", "period", ["care"], clusters=["clinic"]), {("within", "care"): 0.4}
    ),
    "wedge_of_new_patients": Case(
        wedge_of_new_patients, over_time("y", "period", ["care"], repeats=True), {("within", "care"): 0.4}
    ),
    "pre_post_in_schools": Case(
        pre_post_in_schools, over_time("score", "after", ["arm"], clusters=["school"]), {_ARM: 0.3}
    ),
    "counts_with_exposure": Case(
        counts_with_exposure, over_time("attacks", "t", ["arm"], offset="log(weeks)"), {_ARM: rate(-0.15)}
    ),
    "unequal_spacing": Case(unequal_spacing, over_time("y", "month", ["arm"]), {_ARM: rate(-0.06)}),
    "rating_scale": Case(rating_scale, over_time("rating", "t", ["arm"]), {_ARM: rate(0.3)}),
    "named_visits": Case(named_visits, {"design": _MMRM}, {("difference", "arm"): -0.8}),
}
