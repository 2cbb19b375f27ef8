"""What the job `clusters` is given and writes. Planning imports this, so it stays light."""

from msgspec import Struct

TABLE_NAMES = (
    "cluster_anova",
    "cluster_pairs",
    "cluster_tests",
    "variance_partition",
    "variance_partition_curve",
    "design_effect",
    "pooling",
    "contextual_effects",
    "cross_level_slopes",
)


class ClusterSettings(Struct, frozen=True):
    primary: str
    ladder: bool
    seed: int
