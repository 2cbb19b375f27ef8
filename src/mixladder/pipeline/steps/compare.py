"""Write the tables across models."""

from collections.abc import Iterator
from pathlib import Path

from mixladder.layout import Layout
from mixladder.pipeline.inputs import sample_and_fits
from mixladder.pipeline.jobs import Analysis, Step, Task
from mixladder.study.blocks.models import model_names
from mixladder.study.settings import CompareSettings

TABLES = (
    "models",
    "comparison",
    "fixed_effects",
    "variance_components",
    "likelihood_ratio_tests",
    "explained_variance",
)


def tasks(analysis: Analysis) -> Iterator[Task]:
    models = model_names(analysis.study)
    yield Task(CompareSettings(models=models), sample_and_fits(analysis, *models))


def outputs(layout: Layout) -> list[Path]:
    return [*map(layout.table, TABLES), layout.sections("compare")]


STEP = Step("compare", "Comparing the models", tasks, outputs, in_tables=True)
