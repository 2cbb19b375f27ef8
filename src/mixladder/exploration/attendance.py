"""Who was lost: the subjects seen at each visit, their patterns of gaps, and how those who left had fared."""

import re

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from mixladder.data.prepare.enrolment import KEPT
from mixladder.data.sample import Sample
from mixladder.exploration.cohort import Cohort, Parts, visit_labels, visits_of
from mixladder.exploration.growth import means_by_cell
from mixladder.exploration.outcome import observed_outcome

MOST_PATTERNS = 12
_KINDS = {"complete": "1+", "never": "0+", "dropout": "1+0+", "late": "0+1+0*", "intermittent": "[01]+"}


def _last_visits(seen: np.ndarray) -> np.ndarray:
    """-1 for a subject who was never seen."""
    return np.where(seen.any(axis=1), seen.shape[1] - 1 - seen[:, ::-1].argmax(axis=1), -1)


def _attendance(outcomes: np.ndarray, visits: pd.DataFrame, arms: Parts) -> pd.DataFrame:
    """By arm and visit: how many were `seen`, and how many had `left`, being seen neither then nor later."""
    seen, parts = ~np.isnan(outcomes), []
    last = _last_visits(seen)
    for group, rows in arms.items():
        counts, enrolled = seen[rows].sum(axis=0), len(last[rows])
        left = np.bincount(last[rows] + 1, minlength=len(counts) + 1).cumsum()[:-1]
        numbers = {"enrolled": enrolled, "seen": counts, "share": counts / enrolled, "left": left}
        parts.append(pd.DataFrame({"group": group, **visits, **numbers}))
    return pd.concat(parts, ignore_index=True)


def _patterns(outcomes: np.ndarray, arms: Parts) -> pd.DataFrame:
    """By arm, the subjects of each kind of pattern, and then of the commonest patterns: 1 is a visit, 0 a gap."""
    size = outcomes.shape[1]
    bits, codes = np.unique(~np.isnan(outcomes) @ (1 << np.arange(size)[::-1]), return_inverse=True)
    found = pd.DataFrame({"pattern": [f"{each:0{size}b}" for each in bits.tolist()]})
    found["kind"] = [
        next(kind for kind, form in _KINDS.items() if re.fullmatch(form, x)) for x in found.pattern
    ]
    commonest, parts = np.lexsort((-bits, -np.bincount(codes)))[:MOST_PATTERNS], []
    for group, rows in arms.items():
        own = found.assign(subjects=np.bincount(codes[rows], minlength=len(bits)))
        kinds = own.groupby("kind")["subjects"].sum().reindex(list(_KINDS), fill_value=0).reset_index()
        both = pd.concat([kinds.assign(pattern=""), own.iloc[commonest]])
        parts.append(both.assign(group=group, share=both["subjects"] / len(codes[rows])))
    return pd.concat(parts, ignore_index=True)[["group", "pattern", "kind", "subjects", "share"]]


def _leavers(outcomes: np.ndarray, visits: pd.DataFrame, arms: Parts) -> pd.DataFrame:
    """By arm and visit, the outcome of those last seen then against those seen again.

    The interval pools their variances, since a handful of leavers say little of their own.
    """
    last, records = _last_visits(~np.isnan(outcomes)), []
    for group, rows in arms.items():
        own, ends = outcomes[rows], last[rows]
        for visit in np.intersect1d(ends, np.arange(len(visits) - 1)):
            values = own[:, visit]
            left, stayed = (pd.Series(values[x]) for x in (ends == visit, (ends > visit) & ~np.isnan(values)))
            squares = sum(((side - side.mean()) ** 2).sum() for side in (left, stayed))
            records.append(
                (group, *visits.iloc[visit], len(left), left.mean(), len(stayed), stayed.mean(), squares)
            )
    columns = ["group", *visits, "left", "mean_left", "stayed", "mean_stayed", "squares"]
    table = pd.DataFrame(records, columns=columns)
    n, mean, others, their_mean, squares = (table[name].astype(float) for name in columns[-5:])
    df = n + others - 2
    se, difference = (squares.where(squares > 0) / df * (1 / n + 1 / others)) ** 0.5, mean - their_mean
    margin, p = stdtrit(df, 0.975) * se, 2 * stdtr(df, -abs(difference) / se)
    return table[columns[:-1]].assign(
        difference=difference, lower=difference - margin, upper=difference + margin, p=p
    )


def losses(cohort: Cohort, data: pd.DataFrame, outcome: str, sample: Sample) -> dict[str, pd.DataFrame]:
    """A subject is seen at a visit if it has the `outcome`. Rows that `keep` removes count only at baseline."""
    rows, count = cohort.rows, cohort.subjects.count
    if outcome not in rows:  # it was worked out from the sample
        rows = rows.join(data[outcome])
    observed = rows[outcome].notna().to_numpy()
    kept = np.asarray(rows.get(KEPT, True)) | (cohort.baseline & observed)
    values = np.full(len(rows), np.nan)
    values[kept & observed] = observed_outcome(rows[kept & observed], sample, outcome)
    kept &= (cohort.subjects.codes >= 0) & ~np.isnan(cohort.clock)
    bands, labels = visits_of(cohort.clock[kept], count, visit_labels(sample))
    visits = pd.DataFrame({"visit": labels, "time": bands.lowest, "until": bands.highest})
    outcomes = means_by_cell(cohort.subjects.codes[kept], bands, values[kept], count)
    return {
        "attendance": _attendance(outcomes, visits, cohort.arms).assign(by=cohort.arm),
        "attendance_patterns": _patterns(outcomes, cohort.arms),
        "leavers": _leavers(outcomes, visits[["visit", "time"]], cohort.arms).assign(variable=outcome),
    }
