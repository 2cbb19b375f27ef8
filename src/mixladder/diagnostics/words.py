"""What a reader is told that the checks look at."""

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.diagnostics.checks import RESIDUAL
from mixladder.diagnostics.covariates import FITTED
from mixladder.wording.labels import column_label, effects_label, grouping_label
from mixladder.wording.privacy import identifiers

FEATURES = {
    "mean": "mean",
    "sd": "standard deviation",
    "skewness": "skewness",
    "lowest": "lowest value",
    "highest": "highest value",
    "zeros": "share of zeros",
    "sd_between": "spread between groups' means",
    "sd_within": "spread within groups",
}


def level_name(group: str, term: str | None, sample: Sample) -> str:
    return "residuals" if group == RESIDUAL else effects_label(group, str(term), sample)


def covariate_label(name: str, sample: Sample) -> str:
    return "fitted values" if name == FITTED else column_label(name, sample)


def measure_label(variable: str, level: object, sample: Sample) -> str:
    """A row of the comparison of those who left with those who stayed."""
    return column_label(variable, sample) + ("" if pd.isna(level) else f" ({level})")


def is_cluster(grouping: str, sample: Sample) -> bool:
    """Whether the design calls these groups clusters. Any others may be people, whose names are private."""
    declared = {column for cluster in sample.clusters for column in cluster.columns} - identifiers(sample)
    return declared.issuperset(column.strip("`") for column in grouping.split(":"))


def group_name(grouping: str, level: str, rank: int, sample: Sample) -> str:
    """As in "school 31". One that may be a person goes by its rank in `influence.csv`."""
    label = grouping_label(grouping, sample)
    return f"{label} {level}" if is_cluster(grouping, sample) else f"one {label} (rank {rank})"
