"""The models that are not sampled, and why."""

import numpy as np

from mixladder.bayes.parameters import BayesianModel
from mixladder.errors import MixladderError
from mixladder.model.groupings import nested_and_crossed
from mixladder.study.spec import Sampling

MOST_CROSSED_EFFECTS = 600
MOST_LATENT_EFFECTS = 10_000
# Rough figures, for an estimate of the time: gradients a draw, and operations a second.
_GRADIENTS, _DENSE_SPEED, _SPARSE_SPEED, _ROW_SPEED = 10, 1e10, 2e8, 5e6


def _too_large(what: str, seconds: float, limit: int) -> MixladderError:
    duration = f"{seconds / 3600:,.0f} hours" if seconds > 7200 else f"{max(seconds / 60, 2):.0f} minutes"
    return MixladderError(
        f"{what} random effects. Sampling would take about {duration} on one core, and its limit is {limit:,}. "
        "Use the likelihood fit, or sample a subset of the rows."
    )


def require_sampleable(model: BayesianModel, sampling: Sampling) -> None:
    design, gradients = model.design, _GRADIENTS * sampling.chains * (sampling.draws + sampling.tune)
    if not model.parameters:
        raise MixladderError("The model has no effects, so there is nothing to sample.")
    if design.family.exact:
        nested, crossed = ([model.groupings[k] for k in part] for part in nested_and_crossed(model.groupings))
        if (effects := sum(grouping.effects for grouping in crossed)) > MOST_CROSSED_EFFECTS:
            links = np.minimum(np.bincount(nested[0].codes), effects).astype(float)
            what = f"{crossed[0].name} is crossed with {nested[0].name}, which gives {effects:,} crossed"
            seconds = gradients * (effects**3 / _DENSE_SPEED + links @ links / _SPARSE_SPEED)
            raise _too_large(what, seconds, MOST_CROSSED_EFFECTS)
    elif (effects := sum(grouping.effects for grouping in model.groupings)) > MOST_LATENT_EFFECTS:
        seconds = 3 * gradients * len(design.y) / _ROW_SPEED
        raise _too_large(f"This {design.family.title} model has {effects:,}", seconds, MOST_LATENT_EFFECTS)
