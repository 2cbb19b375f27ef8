"""A study's bootstrap as tables. docs/inference.md describes their columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mixladder.inference.bootstrap.percentiles import LABELS, BootstrapTest, percentile_intervals, ratio_test
from mixladder.inference.bootstrap.settings import Batch

INTERVALS = ("estimate", "se", "bias", "lower", "upper", "replicates")


def bootstrap_tables(parts: Sequence[Sequence[Batch]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The intervals and the tests, from each job's batches. What could not be done has one row, with a `note`."""
    intervals: list[dict[str, object]] = []
    tests: list[dict[str, object]] = []
    for batches in zip(*parts, strict=True):
        first, draws = batches[0], np.array([row for batch in batches for row in batch.draws], dtype=float)
        estimates = np.array(first.estimates, dtype=float)
        if first.smaller:
            result = {} if first.omitted else ratio_test(estimates[0], draws[:, 0])._asdict()
            tests.append({"smaller": first.smaller, "larger": first.model, "note": first.omitted} | result)
        elif first.omitted:
            intervals.append({"model": first.model, "note": first.omitted})
        else:
            labelled = pd.Series(estimates, pd.MultiIndex.from_tuples(first.labels, names=LABELS))
            table = percentile_intervals(labelled, pd.DataFrame(draws)).reset_index()
            failed = np.isnan(draws).all(axis=1).sum()
            intervals += table.assign(model=first.model, failed=failed, note="").to_dict("records")
    counts = {"replicates": "Int64", "failed": "Int64"}
    return (
        pd.DataFrame(intervals, columns=["model", *LABELS, *INTERVALS, "failed", "note"]).astype(counts),
        pd.DataFrame(tests, columns=["smaller", "larger", *BootstrapTest._fields, "note"]).astype(counts),
    )
