"""Every step, each after those that it needs."""

from importlib import import_module

from mixladder.steps import Step

_PACKAGES = (
    "missing.imputation",
    "exploration",
    "inference",
    "diagnostics",
    "clusters",
    "simulation",
    "bayes",
    "missing",
    "findings",
    "growth",
    "variations",
    "findings.concerns",
    "report",
)
STEPS: tuple[Step, ...] = tuple(
    step for package in _PACKAGES for step in import_module(f"mixladder.{package}.steps").STEPS
)
