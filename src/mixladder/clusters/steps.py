"""How the clusters differ. A study over time has the ladder for that, and gets only its clusters' effects."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.steps import NoSettings, Step, Task, figures, tables, working
from mixladder.study.plan import RUNGS, primary_model
from mixladder.study.spec import Study

_TABLES = (
    *("clustering", "variance_partition", "variance_partition_curve", "design_effect", "cluster_tests"),
    *("cluster_anova", "cluster_pairs", "pooling", "contextual_effects", "cross_level_slopes"),
    "random_effect_counts",
)
_WORKING = (
    "cluster_labels",
    "shown_pairs",
    "pooling_points",
    "line_points",
    "moderated_lines",
    "ranked_effects",
)


class ClusterSettings(Struct, frozen=True):
    primary: str
    ladder: bool
    seed: int


def _clusters(study: Study) -> Iterator[Task]:
    design, primary = study.design, primary_model(study)
    if design.clusters or (design.subject and not design.over_time):
        ladder = design.ladder and not design.over_time
        yield Task(ClusterSettings(primary, ladder, study.seed), models=(primary, *RUNGS[-1:] * ladder))


STEPS = (
    Step(
        "clusters",
        "Analysing the clusters",
        "mixladder.clusters.analysis:analyse_clusters",
        _clusters,
        tables(*_TABLES) | working(*_WORKING),
    ),
    Step(
        "draw_clusters",
        "Drawing the clusters",
        "mixladder.report.figures.clusters:draw",
        lambda study: [Task(NoSettings(), needs=("clusters",)) for _ in _clusters(study)],
        figures("pooling", "cluster_lines", "partition_curve", "simple_slopes", "caterpillar"),
    ),
)
