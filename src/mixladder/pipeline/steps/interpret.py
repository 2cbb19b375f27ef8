"""Say and show what the primary model finds."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.layout import Layout
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.ladders import RUNGS
from mixladder.study.plan import primary_model
from mixladder.study.settings import InterpretSettings


def fits_behind(analysis: Analysis, model: str) -> tuple[Path, ...]:
    """A rung may prove to repeat an earlier one, whose fit then stands in for it."""
    is_rung = analysis.study.design.ladder and model in RUNGS
    return tuple(map(analysis.layout.fit, RUNGS[: RUNGS.index(model) + 1] if is_rung else (model,)))


def tasks(analysis: Analysis) -> Iterator[Task]:
    primary = primary_model(analysis.study)
    inputs = (*analysis.outputs_of("prepare"), *fits_behind(analysis, primary))
    yield Task(InterpretSettings(primary=primary), inputs)


def outputs(layout: Layout) -> list[Path]:
    return [layout.sections("interpret"), layout.table("predictions"), layout.table("ratios")]


STEP = Step("interpret", "Interpreting the primary model", tasks, outputs)
