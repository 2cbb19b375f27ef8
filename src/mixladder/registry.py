"""Every step, each after those that it needs."""

from importlib import import_module
from importlib.util import find_spec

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


def _steps(package: str) -> tuple[Step, ...]:
    name = f"mixladder.{package}.steps"
    return import_module(name).STEPS if find_spec(name.removesuffix(".steps")) and find_spec(name) else ()


STEPS: tuple[Step, ...] = tuple(step for package in _PACKAGES for step in _steps(package))
