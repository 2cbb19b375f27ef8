"""Agreement with lme4 on random designs.

Seeded designs of 4 to 150 groups: unbalanced, with one, nested or crossed groupings, correlated or independent
slopes, true variances at or near zero, correlations near 1, and predictors and outcomes on scales from 0.001 to
10,000 with large offsets. Each is fitted by ML or REML, here and by `lmer` with its default settings.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import mixladder
from benchmarks.harness import Peers, Result

DESIGNS, TOLERANCE = 1000, 1e-4
_RANDOM_PARTS = (
    "(1 | g)",
    "(t | g)",
    "(t | g)",
    "(t || g)",
    "(t + x | g)",
    "(1 | g) + (1 | top)",
    "(t | g) + (t | top)",
    "(t | g) + (1 | other)",
    "(1 | g) + (1 | other) + (1 | top)",
    "(t | g) + (x | other)",
)


def random_design(seed: int) -> tuple[str, pd.DataFrame, str]:
    """A formula, its data and a method."""
    rng = np.random.default_rng(seed)
    groups = int(rng.choice([4, 6, 10, 20, 50, 150]))
    sizes = 1 + rng.poisson(rng.choice([3, 6, 20]) * rng.lognormal(0, rng.choice([0, 1]), groups))
    sizes[:3] += 5
    g = np.repeat(np.arange(groups), sizes)
    n = len(g)
    frame = pd.DataFrame(
        {"g": g, "top": g % max(2, groups // 4), "other": rng.integers(0, rng.integers(3, 15), n)}
    )
    t, x = rng.uniform(0, 4, n), rng.normal(size=n) + rng.normal(size=groups)[g]
    y = 1 + 0.5 * t - x + rng.normal(size=n)
    for name in frame.columns:
        common, own = rng.normal(size=(2, groups + 15, 3))
        share = rng.choice([0, 0.5, 0.98, 1])
        effects = (share * common[:, :1] + np.sqrt(1 - share**2) * own) * rng.choice([0, 0.05, 0.3, 1, 5], 3)
        y += (effects[frame[name]] * np.column_stack([np.ones(n), t, x])).sum(axis=1)
    for name, values in {"t": t, "x": x, "y": y}.items():
        frame[name] = (values + rng.choice([0, 0, 0, 10, 2000])) * rng.choice([1, 1, 1, 1e-3, 1e4])
    return f"y ~ t + x + {rng.choice(_RANDOM_PARTS)}", frame, str(rng.choice(["ml", "reml"]))


def shortfalls(gains: np.ndarray, peer: str, tolerance: float) -> Iterator[Result]:
    """From our log-likelihood less the peer's, by seed."""
    lower, compared = np.flatnonzero(gains < -tolerance), np.isfinite(gains).sum()
    seeds = f" (seeds {', '.join(map(str, lower))})" if len(lower) else ""
    work = f"Log-likelihood below {peer}'s by over {tolerance:g}"
    yield Result(work, f"{len(lower)} of {compared}{seeds}", "none", not len(lower))
    yield Result("Above it by as much", f"{(gains > tolerance).sum()} of {compared}", "", None)


def run(peers: Peers) -> Iterator[Result]:
    designs = [random_design(seed) for seed in range(DESIGNS)]
    cases = [
        {
            "data": peers.save(frame, str(seed)),
            "call": f"lmer({formula}, data, REML = {str(method == 'reml').upper()})",
            "repeats": 0,
        }
        for seed, (formula, frame, method) in enumerate(designs)
    ]
    answer = peers.ask("fit.R", package="lme4", cases=cases)
    fits = [mixladder.fit(*design) for design in designs]
    gains = np.array([fit.loglik for fit in fits]) - np.array(
        [case["loglik"] for case in answer["cases"]], float
    )
    yield from shortfalls(gains, answer["version"], TOLERANCE)
    statuses = pd.Series([fit.status for fit in fits]).value_counts()
    yield Result(
        "Our statuses", ", ".join(f"{count} {status}" for status, count in statuses.items()), "", None
    )
