"""The sample flow: the rows, subjects and clusters read, and those removed at each step."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.data.groups import groups_of
from mixladder.data.sample import Grouping
from mixladder.errors import MixladderError
from mixladder.syntax.labels import as_labels


@dataclass(frozen=True)
class _Stage:
    step: str  # "read", "join", "keep", "missing" or "analysed"
    reason: str
    rows: np.ndarray | slice  # the positions, among the rows read, of those left after it


class Flow:
    """A table that loses rows, with the record of why."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.read = self.table = table
        self.rows: np.ndarray | slice = slice(None)
        self._stages: list[_Stage] = []

    def record(self, step: str, reason: str) -> None:
        self._stages.append(_Stage(step, reason, self.rows))

    def keep(self, rows: np.ndarray, step: str, reason: str) -> None:
        if not rows.any():
            raise MixladderError(f"No rows are left to analyse after this step: {reason}.")
        self.table = self.table[rows]
        self.rows = np.flatnonzero(rows) if isinstance(self.rows, slice) else self.rows[rows]
        self.record(step, reason)

    def require(self, columns: list[str]) -> None:
        """Remove the rows with a gap, counting each under the first of the columns that it lacks."""
        for name in columns:
            if not (observed := self.table[name].notna().to_numpy()).all():
                self.keep(observed, "missing", f'"{name}" is missing')

    def _counts(self, columns: tuple[str, ...] | None, arms: np.ndarray, width: int) -> np.ndarray:
        """By stage, the groups left in all and then in each arm. With no columns, the rows."""
        groups = groups_of(self.read, columns) if columns else None
        counts: list[list[int]] = []
        for place, stage in enumerate(self._stages):
            if place and stage.rows is self._stages[place - 1].rows:
                counts.append(counts[-1])
            elif groups is None:
                own = arms[stage.rows]
                counts.append([len(own), *(np.count_nonzero(own == arm) for arm in range(width))])
            else:
                # The last row and column take the rows whose group or arm is missing.
                seen = np.zeros((width + 1, groups.count + 1), dtype=bool)
                seen[arms[stage.rows], groups.codes[stage.rows]] = True
                counts.append([seen[:, :-1].any(axis=0).sum(), *seen[:-1, :-1].sum(axis=1)])
        return np.array(counts)

    def by_level(self, groupings: tuple[Grouping, ...], arm: str | None) -> pd.DataFrame:
        """A row for each step, level and arm, where the arm "" is all of them."""
        labels = as_labels(self.read[arm]).cat.remove_unused_categories().array if arm else None
        arms = np.full(len(self.read), -1, dtype=np.int8) if labels is None else labels.codes
        names = [] if labels is None else list(labels.categories)
        known = {each.name: each.columns for each in groupings if set(each.columns) <= set(self.read.columns)}
        levels: list[tuple[str, tuple[str, ...] | None]] = [("rows", None), *known.items()]
        counts = [(level, self._counts(columns, arms, len(names))) for level, columns in levels]
        rows = [
            (
                at + 1,
                stage.step,
                stage.reason,
                name,
                level,
                left[max(at - 1, 0), of] - left[at, of],
                left[at, of],
            )
            for at, stage in enumerate(self._stages)
            for of, name in enumerate(["", *names])
            for level, left in counts
        ]
        return pd.DataFrame(rows, columns=["order", "step", "reason", "arm", "level", "removed", "remaining"])


def summarised(by_level: pd.DataFrame, subject: str | None) -> pd.DataFrame:
    """A row for each step, with its rows and subjects. The subjects are empty in a study that names none."""
    overall = by_level[by_level["arm"] == ""].set_index("order")
    rows = overall[~overall.index.duplicated()]
    subjects = overall[overall.index.duplicated() & (overall["level"] == subject)].reindex(rows.index)
    counts = {
        "rows_removed": rows["removed"],
        "subjects_removed": subjects["removed"].astype("Int64"),
        "rows": rows["remaining"],
        "subjects": subjects["remaining"].astype("Int64"),
    }
    return rows[["step", "reason"]].assign(**counts).reset_index(drop=True)
