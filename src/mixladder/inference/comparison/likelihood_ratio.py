"""Tests between nested models."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from mixladder.fitting.rubin import pooled_chi_squares
from mixladder.inference.comparison.candidates import Candidate, comparable_sets, originals
from mixladder.inference.comparison.nesting import bounded_parameters, constraints

FEW_GROUPS = 40
NO_GAIN = 1e-6  # a smaller difference of deviances is the optimiser's last digits
COLUMNS = (
    *("smaller", "larger", "test", "statistic", "df", "denominator_df", "p"),
    *("deviance_change", "variances_added", "p_naive", "adjacent", "method"),
)


def nested_tests(candidates: Sequence[Candidate]) -> pd.DataFrame:
    """A row for each nested pair of distinct models, with `COLUMNS`; `adjacent` if no model lies between.

    `test` is "chi_square", "mixture", "conservative", "liberal", "F" or, if pooled, "D1" or "D2".
    `p_naive` always refers the change
    in deviance to a chi-square on `df`.
    """
    rows = []
    for comparable in comparable_sets(candidates):
        distinct = list(dict.fromkeys(originals(comparable).values()))
        below = {large: [small for small in distinct if small.simpler_than(large)] for large in distinct}
        rows += [
            _test(small, large) | {"adjacent": not any(small in below[between] for between in below[large])}
            for large in distinct
            for small in below[large]
        ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _chi_square_tail(statistic: float, df: int) -> float:
    return float(chdtrc(df, statistic)) if df else float(statistic == 0)


def gain(fall_in_deviance: float) -> float:
    """The test's statistic. It is exactly 0 where an added variance is estimated at zero."""
    return 0.0 if fall_in_deviance < NO_GAIN else fall_in_deviance


def mixture_p(statistic: float, df: int) -> float:
    """For `df` added parameters, one of which cannot be below zero (Stram and Lee 1994)."""
    return (_chi_square_tail(statistic, df) + _chi_square_tail(statistic, df - 1)) / 2


def _test(small: Candidate, large: Candidate) -> dict[str, object]:
    change = small.ml.deviance - large.ml.deviance
    statistic = gain(change)
    df = large.ml.parameters - small.ml.parameters
    added = bounded_parameters(small.spaces, large.spaces)
    naive = _chi_square_tail(statistic, df)
    row = {"smaller": small.name, "larger": large.name, "deviance_change": change, "variances_added": added}
    row |= {"statistic": statistic, "df": df, "p": naive, "p_naive": naive, "method": "ml"}
    extra_fixed = large.spaces.fixed.shape[1] - small.spaces.fixed.shape[1]
    same_offset = np.array_equal(small.spaces.offset, large.spaces.offset)
    if (larger := large.ml.centred.imputations) and (smaller := small.ml.centred.imputations):
        if extra_fixed == df and same_offset:
            test = large.fit.centred.joint_test(constraints(small.spaces, large.spaces))
            return row | test._asdict() | {"test": "D1", "method": large.method}
        return row | pooled_chi_squares(smaller.deviances - larger.deviances, df)._asdict() | {"test": "D2"}
    if added == 1:
        return row | {"test": "mixture", "p": mixture_p(statistic, df)}
    if added > 1:
        return row | {"test": "conservative"}
    fewest_groups = min(large.group_counts.values(), default=large.ml.n)
    if fewest_groups >= FEW_GROUPS or extra_fixed < df:
        return row | {"test": "chi_square"}
    if not large.ml.is_linear or large.reml is None or not large.reml.usable or not same_offset:
        return row | {"test": "liberal"}
    f = large.reml.centred.joint_test(constraints(small.spaces, large.spaces))
    return row | {
        "test": "F",
        "statistic": f.statistic,
        "denominator_df": f.denominator_df,
        "p": f.p,
        "method": "reml",
    }
