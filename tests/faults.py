"""Simulated studies for which a model is true, or wrong in one known way."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import mixladder
from mixladder.diagnostics.diagnosis import diagnose


def _study(generator, subjects, waves):
    ids, time = np.divmod(np.arange(subjects * waves), waves)
    level, slope = generator.normal(size=(2, subjects))[:, ids]
    rater = generator.integers(12, size=len(ids))
    data = pd.DataFrame({"id": ids, "time": time, "x": ids % 2, "rater": rater})
    return data, 0.3 * data["x"].to_numpy() + 0.6 * level + 0.1 * time, 0.1 * slope * time


def gaussian(seed, rho=0.0, fan=0.0, random="(time | id)", power=1, **options):
    generator, waves = np.random.default_rng(seed), 7
    data, eta, slopes = _study(generator, 100, waves)
    root = np.linalg.cholesky(rho ** np.abs(np.subtract.outer(range(waves), range(waves))))
    errors = (generator.normal(size=(100, waves)) @ root.T).ravel() * (1 + fan * data["time"])
    data["y"] = eta + 3 * slopes * ("time" in random) + np.sign(errors) * np.abs(errors) ** power
    data = data[generator.random(len(data)) < 0.9]
    return mixladder.fit(f"y ~ x * time + {random}", data, subject="id", time="time", **options)


def counts(seed, family="poisson", size=None, zeros=0.0, base=1.0, random="(1 | id)"):
    generator = np.random.default_rng(seed)
    data, eta, slopes = _study(generator, 150, 4)
    eta = base + eta + 2 * slopes * ("time" in random)
    eta += generator.normal(0, 0.5, 12)[data["rater"]] * ("rater" in random)
    if family == "binomial":
        data["y"] = generator.binomial(1, expit(2 * (eta - base) - 1))
    else:
        frailty = generator.gamma(size, 1 / size, len(eta)) if size else 1
        data["y"] = generator.poisson(np.exp(eta) * frailty) * (generator.random(len(eta)) >= zeros)
    return mixladder.fit(f"y ~ x + time + {random}", data, family=family)


def proportions(seed, spread=0.0):
    generator = np.random.default_rng(seed)
    data, eta, _ = _study(generator, 100, 4)
    data["n"] = generator.integers(5, 20, len(eta))
    data["y"] = generator.binomial(data["n"], expit(eta - 1 + generator.normal(0, spread, len(eta))))
    return mixladder.fit("cbind(y, n - y) ~ x + time + (1 | id)", data)


def leaving(seed, subjects=400, waves=7, rho=0.0, random="(time | id)", family=None, **options):
    """Those whose last outcome was high are likely to leave, and under half stay to the end."""
    generator = np.random.default_rng(seed)
    data, eta, slopes = _study(generator, subjects, waves)
    root = np.linalg.cholesky(rho ** np.abs(np.subtract.outer(range(waves), range(waves))))
    eta = eta * ("id" in random) + 2 * slopes * ("time" in random)
    if family:
        y = generator.poisson(np.exp(1 + eta))
    else:
        y = eta + 0.5 * (generator.normal(size=(subjects, waves)) @ root.T).ravel()
    scores = np.asarray((y - y.mean()) / y.std()).reshape(subjects, waves)
    goes_on = generator.random(scores.shape) > expit(-1.8 + 2.5 * scores)
    seen = np.cumprod(np.column_stack([np.ones(subjects), goes_on[:, :-1]]), axis=1).ravel() == 1
    rows = data.assign(y=y)[seen]
    return mixladder.fit(
        f"y ~ x * time + {random}", rows, subject="id", time="time", family=family, **options
    )


# How each of the further families is drawn about a linear predictor, and what it is fitted with.
FAMILIES = {
    "ordinal": (
        lambda rng, eta: np.digitize(2 * eta + rng.logistic(size=len(eta)), [-1, 0.5, 2]),
        {"family": "ordinal"},
    ),
    "gamma": (lambda rng, eta: rng.gamma(3, np.exp(eta) / 3), {"family": "gamma"}),
    "beta": (lambda rng, eta: rng.beta(9 * expit(eta), 9 * expit(-eta)), {"family": "beta"}),
    "zero-inflated": (
        lambda rng, eta: rng.poisson(np.exp(1 + eta)) * (rng.random(len(eta)) > 0.25),
        {"family": "poisson", "zero_inflation": "~ 1"},
    ),
    "gamma with a hurdle": (
        lambda rng, eta: rng.gamma(3, np.exp(eta) / 3) * (rng.random(len(eta)) > 0.25),
        {"family": "gamma", "hurdle": "~ 1"},
    ),
    "censored": (lambda rng, eta: (eta + rng.normal(size=len(eta))).clip(0), {"censored": {"below": 0}}),
    "location-scale": (
        lambda rng, eta: (
            eta + rng.normal(size=len(eta)) * np.exp(0.4 * rng.normal(size=len(eta) // 6).repeat(6))
        ),
        {"dispersion": "~ 1 + (1 | id)"},
    ),
}


def in_family(seed, name, **changes):
    generator, (draw, options) = np.random.default_rng(seed), FAMILIES[name]
    data, eta, _ = _study(generator, 100, 6)
    data["y"] = draw(generator, np.asarray(eta))
    return mixladder.fit("y ~ x + time + (1 | id)", data, **options | {"quadrature_points": 5} | changes)


def findings(fit, seed=100):
    checks = diagnose(fit, time="time", seed=seed).checks
    return set(checks.loc[checks["verdict"] == "concern", "finding"])


TRUE = {
    "random slopes": gaussian,
    "subjects as fixed effects": lambda seed: gaussian(seed, random="factor(id)"),
    "ar1": lambda seed: gaussian(seed, rho=0.6, random="(1 | id)", residuals="ar1"),
    "unstructured": lambda seed: gaussian(seed, rho=0.6, fan=0.4, random="1", residuals="unstructured"),
    "a variance by wave": lambda seed: gaussian(seed, fan=0.4, variance_by="time"),
    "poisson": counts,
    "rare counts with slopes": lambda seed: counts(seed, base=-1, random="(time | id)"),
    "crossed counts": lambda seed: counts(seed, random="(1 | id) + (1 | rater)"),
    "negative binomial": lambda seed: counts(seed, "negative_binomial", size=2),
    "yes/no": lambda seed: counts(seed, "binomial"),
    "proportions": proportions,
    **{name: partial(in_family, name=name) for name in FAMILIES},
}
LEAVING = {
    "leaving, with random slopes": leaving,
    "leaving, with three waves": partial(leaving, subjects=1000, waves=3),
    "leaving, with ar1": partial(leaving, rho=0.6, random="(1 | id)", residuals="ar1"),
    "leaving, unstructured": partial(leaving, waves=5, rho=0.7, random="1", residuals="unstructured"),
    "leaving, with counts": partial(leaving, random="(1 | id)", family="poisson"),
}
TRUE |= LEAVING
PLANTED = {
    "ar1 errors of 0.5 about random slopes": (lambda seed: gaussian(seed, rho=0.5), "correlated over time"),
    "ar1 errors fitted as compound": (
        lambda seed: gaussian(seed, rho=0.5, random="1", residuals="compound"),
        "correlated over time",
    ),
    "a growing spread under ar1": (
        lambda seed: gaussian(seed, rho=0.5, fan=0.4, random="1", residuals="ar1"),
        "unequally spread",
    ),
    "negative binomial counts fitted as Poisson": (lambda seed: counts(seed, size=3), "overdispersed"),
    "15% of counts set to zero": (lambda seed: counts(seed, zeros=0.15), "too often zero"),
    "ar1 errors among subjects who leave": (
        partial(leaving, rho=0.6, random="(1 | id)"),
        "correlated over time",
    ),
    "gamma values fitted as Gaussian": (
        partial(in_family, name="gamma", family="gaussian", quadrature_points=None),
        "skewed to the right",
    ),
    "a spread that differs by subject": (
        partial(in_family, name="location-scale", dispersion=None, quadrature_points=None),
        "heavy-tailed",
    ),
    "overdispersed proportions": (lambda seed: proportions(seed, spread=0.7), "overdispersed"),
}
