"""The result of one check, as a row of `checks.csv` and perhaps of `concerns.csv`."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

type Kind = Literal["misfit", "fragile", "sample", "fit"]

# Every check, the weightiest first.
NAMES = {
    "convergence": "Convergence",
    "estimable": "Estimable terms",
    "imputation": "Gaps in the predictors",
    "question": "The study's question",
    "influence": "Single groups",
    "family": "Choice of family",
    "transform": "Transform of the outcome",
    "sensitivity": "Variations of the study",
    "robust": "Robust standard errors",
    "data": "The data",
    "clusters_lost": "Clusters lost to gaps",
    "subjects_lost": "Subjects lost to gaps",
    "time_shape": "Shape of change",
    "dispersion": "Dispersion",
    "zeros": "Zeros",
    "few_groups": "Number of groups",
    "mediator": "Controls",
    "autocorrelation": "Autocorrelation",
    "spread": "Equal spread",
    "residual_shape": "Normal residuals",
    "simulation": "Simulated data",
    "collinearity": "Overlap between predictors",
    "dropout": "Dropout",
    "effect_shape": "Normal random effects",
    "singular": "Random effects",
    "sampler": "Sampler",
    "cross_validation": "Cross-validation",
    "prior": "Priors",
    "bootstrap": "Bootstrap",
    "power": "Power",
}


class Remedy(NamedTuple):
    advice: str
    lines: str = ""  # of a study file; empty where none would help


@dataclass(frozen=True)
class Verdict:
    check: str
    outcome: Literal["passed", "unclear", "concern", "not_possible"]
    text: str
    kind: Kind | None = None
    advice: str = ""
    remedy: str = ""
    changes_answer: bool = False
    model: str | None = None  # where it is not the primary one


def concern(
    kind: Kind,
    check: str,
    text: str,
    remedy: Remedy | None = None,
    *,
    changes_answer: bool = False,
    model: str | None = None,
) -> Verdict:
    return Verdict(check, "concern", text, kind, *(remedy or Remedy("")), changes_answer, model)
