"""More designs with known truths, in the form of `known_truths`. Each study is written as its author would."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit
from scipy.stats import norm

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


def piecewise_change(rng: Generator, n: int = 120) -> pd.DataFrame:
    """Treatment works until month 2 and no further. People differ in both slopes, and the worst off leave."""
    t, arm = np.arange(7), people(n) % 2
    early = (-0.3 - 0.25 * arm + rng.normal(0, 0.3, (n, 1))) * t.clip(max=2)
    y = early + 0.05 * (t - 2).clip(0) + trajectories(rng, n, t)
    return long(id=people(n), t=t, arm=ARMS[arm], y=y)[stays(rng, y, -3, 0.8)]


def own_event(rng: Generator, n: int = 120) -> pd.DataFrame:
    """Two in three have an event, at which they jump and turn by amounts of their own."""
    t, onset = np.arange(8), np.where(people(n) % 3, rng.uniform(0.5, 6.5, (n, 1)), np.nan)
    turn = rng.normal(0.6, 0.4, (n, 1)) + rng.normal(-0.2, 0.15, (n, 1)) * (t - onset)
    y = 0.1 * t + np.where(t >= onset, turn, 0) + trajectories(rng, n, t)
    return long(id=people(n), t=t, onset=onset, y=y)


def cross_level_moderator(rng: Generator, n: int = 80) -> pd.DataFrame:
    """Worriers react more to a bad day. Between people, stress goes with mood whatever the worry."""
    day, worry = np.arange(10), rng.normal(3, 1, (n, 1))
    usual, today = rng.normal(0, 1, (n, 1)) + 0.4 * worry, rng.normal(0, 1, (n, 10))
    today -= today.mean(axis=1, keepdims=True)
    reaction = -0.4 + 0.2 * worry + rng.normal(0, 0.3, (n, 1))
    mood = reaction * today + 0.8 * usual + trajectories(rng, n, day, 0.08, 0.7)
    return long(id=people(n), day=day, worry=worry, stress=usual + today, mood=mood)


def risk_difference(rng: Generator, n: int = 160) -> pd.DataFrame:
    """People differ so widely that the effect on a population is far from that on a typical one."""
    t, arm, age = np.arange(5), people(n) % 2, rng.normal(0, 1, (n, 1))
    log_odds = 0.3 - 0.35 * arm * t + 0.8 * age + rng.normal(0, 1.8, (n, 1))
    return long(id=people(n), t=t, arm=ARMS[arm], age=age, ill=1 * (rng.logistic(size=(n, 5)) < log_odds))


_PEOPLE = 0.3 + np.hypot(0.8, 1.8) * norm.ppf(np.arange(0.5, 10_000) / 10_000)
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
    "piecewise_change": Case(
        piecewise_change,
        over_time("y", "t", ["arm"], time_as="piecewise", knots=[2]),
        {_ARM: -0.5, ("difference_in_slope", "arm"): -0.25, ("slope", "t"): -0.425},
    ),
    "own_event": Case(
        own_event,
        over_time("y", "t", [], event="onset"),
        {("jump", "onset"): 0.6, ("change_in_slope", "onset"): -0.2},
    ),
    "cross_level_moderator": Case(
        cross_level_moderator,
        over_time("mood", "day", ["stress"], moderators=["worry"]),
        {("moderation", "stress"): 0.2},
    ),
    "risk_difference": Case(
        risk_difference,
        over_time("ill", "t", ["arm"], controls=["age"]),
        {("risk_difference", "arm"): float(np.mean(expit(_PEOPLE - 1.4) - expit(_PEOPLE)))},
    ),
    "named_visits": Case(named_visits, {"design": _MMRM}, {("difference", "arm"): -0.8}),
}
