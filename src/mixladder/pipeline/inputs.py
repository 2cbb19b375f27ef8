"""The files that a job reads when it works on fitted models."""

from pathlib import Path

from mixladder.pipeline.jobs import Analysis
from mixladder.study.ladders import RUNGS


def rungs_before(analysis: Analysis, model: str) -> tuple[str, ...]:
    """The rungs that a model may prove to repeat. One of the user's own has none."""
    return tuple(RUNGS[: RUNGS.index(model)]) if analysis.study.design.ladder and model in RUNGS else ()


def fits_behind(analysis: Analysis, *models: str) -> tuple[Path, ...]:
    """The models' fits, with those of the earlier rungs that may have to stand in for them."""
    names = (name for model in models for name in (*rungs_before(analysis, model), model))
    return tuple(map(analysis.layout.fit, dict.fromkeys(names)))


def sample_and_fits(analysis: Analysis, *models: str) -> tuple[Path, ...]:
    return (*analysis.outputs_of("prepare"), *fits_behind(analysis, *models))
