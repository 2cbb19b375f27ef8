"""The textbook mixed model, with its n by n covariance: the oracle for the fast likelihood."""

import numpy as np
import pandas as pd


def expanded(grouping):
    """Z with a column for each level and term."""
    indicators = np.eye(grouping.count)[grouping.codes]
    return (indicators[:, :, None] * grouping.z[:, None, :]).reshape(len(indicators), -1)


def random_part(groupings, covariances):
    """Z G Z'."""
    return sum(
        (grouping.codes[:, None] == grouping.codes) * (grouping.z @ np.asarray(covariance) @ grouping.z.T)
        for grouping, covariance in zip(groupings, covariances, strict=True)
    )


def loglik(x, y, covariance, reml):
    """The log-likelihood with β at its generalised least-squares estimate, that estimate and its covariance."""
    precision = np.linalg.inv(covariance)
    information = x.T @ precision @ x
    beta = np.linalg.solve(information, x.T @ precision @ y)
    residual = y - x @ beta
    deviance = np.linalg.slogdet(covariance)[1] + residual @ precision @ residual + len(y) * np.log(2 * np.pi)
    if reml:
        deviance += np.linalg.slogdet(information)[1] - x.shape[1] * np.log(2 * np.pi)
    return -deviance / 2, beta, np.linalg.inv(information)


def loglik_of(fit):
    design = fit.design
    covariance = random_part(design.groupings, fit.random_covariances) + fit.sigma**2 * np.eye(fit.n)
    return loglik(design.x, design.y - design.offset, covariance, fit.method == "reml")[0]


RANDOM_PARTS = [
    "(1 | pupil)",
    "(t | pupil)",
    "(t + x || pupil)",
    "(t + x | pupil) + (1 | room)",
    "(t | pupil) + (t | room) + (1 | school)",
    "(1 | pupil) + (1 | rater)",
    "(t | pupil) + (t + x | rater) + (1 | day)",
    "(t | pupil) + (x | room) + (t || school) + (t | rater) + (1 | day)",
    "(0 + t | room) + (1 | room) + (0 + x | rater)",
]


def random_study(seed, pupils=110):
    """Unbalanced rows of pupils in rooms in schools, crossed with raters and days, in no order."""
    rng = np.random.default_rng(seed)
    pupil = rng.permutation(np.repeat(np.arange(pupils), rng.integers(1, 6, pupils)))
    n, room = len(pupil), rng.integers(0, 20, pupils)[pupil]
    frame = pd.DataFrame({"pupil": pupil, "room": room, "school": room // 4})
    frame = frame.assign(rater=rng.integers(0, 9, n), day=rng.integers(0, 4, n))
    frame = frame.assign(
        t=rng.uniform(0, 4, n), x=rng.normal(2, 1, n), arm=rng.choice(list("abc"), pupils)[pupil]
    )
    frame["y"] = 1 + 0.5 * frame.t + rng.normal(size=n)
    for group in ("pupil", "room", "school", "rater", "day"):
        effects = rng.normal(0, [0.8, 0.3], (max(pupils, 20), 2))[frame[group]]
        frame["y"] += effects[:, 0] + effects[:, 1] * frame.t
    return frame
