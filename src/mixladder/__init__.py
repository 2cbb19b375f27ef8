"""A ladder of multilevel models, from a data file to a report."""

from importlib import import_module
from typing import Any

# Exported lazily, so that a job imports only what it uses.
_MODULES = {
    "errors": ("MixladderError",),
    "analysis": ("analyse",),
    "fitting.api": ("fit",),
    "fitting.fit": ("Fit",),
    "fitting.storage": ("load",),
    "inference.bootstrap.api": ("bootstrap", "bootstrap_test"),
    "inference.comparison.api": ("compare",),
    "inference.comparison.explained": ("icc", "r_squared"),
    "inference.prediction.means": ("marginal_means",),
    "inference.profile": ("profile_intervals", "profile_fixed_effects"),
    "inference.robust": ("robust",),
    "inference.prediction.scales": ("ratios",),
    "diagnostics.collinearity": ("variance_inflation",),
    "diagnostics.diagnosis": ("diagnose",),
    "diagnostics.influence": ("influence",),
    "diagnostics.replicates": ("simulation_check",),
    "bayes.api": ("sample", "pymc_model"),
    "bayes.hypotheses": ("hypothesis",),
    "simulation.api": ("simulate", "power"),
}
_EXPORTS = {name: f"mixladder.{module}" for module, names in _MODULES.items() for name in names}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'mixladder' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_EXPORTS[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*globals(), *_EXPORTS])
