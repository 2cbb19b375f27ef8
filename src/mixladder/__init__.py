"""A ladder of multilevel models, from a data file to a report."""

from importlib import import_module
from typing import Any

# Exported lazily, so that a job imports only what it uses.
_EXPORTS = {
    "MixladderError": "mixladder.errors",
    "Fit": "mixladder.fitting.fit",
    "compare": "mixladder.inference.comparison",
    "diagnose": "mixladder.diagnostics.diagnosis",
    "icc": "mixladder.inference.explained",
    "r_squared": "mixladder.inference.explained",
    "fit": "mixladder.fitting.api",
    "sample": "mixladder.bayes.api",
    "pymc_model": "mixladder.bayes.api",
    "load": "mixladder.fitting.storage",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'mixladder' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_EXPORTS[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*globals(), *_EXPORTS])
