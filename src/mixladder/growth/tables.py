"""Cells that the tables of classes and of parallel growth have in common."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mixladder.errors import listing
from mixladder.fitting.wald import t_table


def z_table(estimate: np.ndarray, se: np.ndarray, level: float) -> pd.DataFrame:
    return t_table(estimate, se, np.full(len(se), np.inf), level=level)[
        ["estimate", "se", "lower", "upper", "p"]
    ]


def ignored(groupings: Iterable[str]) -> str | None:
    """The groupings besides the subjects, which these models have no effects for."""
    return listing(names) if (names := list(groupings)) else None
