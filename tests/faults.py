"""Simulated studies for which a model is true, or wrong in one known way."""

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
}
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
    "overdispersed proportions": (lambda seed: proportions(seed, spread=0.7), "overdispersed"),
}
