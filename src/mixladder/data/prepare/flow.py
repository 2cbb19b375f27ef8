"""The sample flow: the rows, subjects and clusters read, and those removed at each step."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.data.groups import groups_of, keys_of
from mixladder.data.sample import grouping_name
from mixladder.errors import MixladderError

_BY_LEVEL = ["order", "step", "reason", "arm", "level", "removed", "remaining"]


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

    def _counts(self, columns: tuple[str, ...], arms: np.ndarray, width: int) -> np.ndarray:
        """By stage, the groups left in all and then in each arm. With no columns, the rows."""
        groups = groups_of(self.read, columns) if columns else None
        # A group or an arm that is missing is counted in a cell of its own, before the others.
        cells = (groups.codes + 1) * (width + 1) + (arms + 1) if groups else arms + 1
        counts: list[list[int]] = []
        for place, stage in enumerate(self._stages):
            if place and stage.rows is self._stages[place - 1].rows:
                counts.append(counts[-1])
            elif groups is None:
                own = cells[stage.rows]
                counts.append([len(own), *(int(np.count_nonzero(own == arm + 1)) for arm in range(width))])
            else:
                seen = np.zeros((groups.count + 1) * (width + 1), dtype=bool)
                seen[cells[stage.rows]] = True
                by_arm = seen.reshape(-1, width + 1)[1:].T.copy()
                counts.append([int(np.count_nonzero(each)) for each in (by_arm.any(axis=0), *by_arm[1:])])
        return np.array(counts)

    def tables(
        self, subject: tuple[str, ...], others: Iterable[tuple[str, ...]], arm: str | None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row for each step; and one for each step, level and arm, where the arm "" is all of them."""
        arms, names = np.full(len(self.read), -1, dtype=np.int8), []
        if arm:
            groups = groups_of(self.read, [arm])
            arms, names = groups.codes.astype(np.int8), keys_of(self.read, [arm], groups)[0]
        known = (
            each for each in dict.fromkeys([(), subject, *others]) if set(each) <= set(self.read.columns)
        )
        left = {columns: self._counts(columns, arms, len(names)) for columns in known}
        lost = {columns: -np.diff(each, axis=0, prepend=each[:1]) for columns, each in left.items()}
        by_level = [
            (
                at + 1,
                stage.step,
                stage.reason,
                name,
                grouping_name(level) or "rows",
                lost[level][at, of],
                counts[at, of],
            )
            for at, stage in enumerate(self._stages)
            for of, name in enumerate(["", *names])
            for level, counts in left.items()
        ]
        unknown = [None] * len(self._stages)
        is_known = subject and subject in left
        overall = {
            "step": [stage.step for stage in self._stages],
            "reason": [stage.reason for stage in self._stages],
            "rows_removed": lost[()][:, 0],
            "subjects_removed": pd.array(lost[subject][:, 0] if is_known else unknown, "Int64"),
            "rows": left[()][:, 0],
            "subjects": pd.array(left[subject][:, 0] if is_known else unknown, "Int64"),
        }
        return pd.DataFrame(overall), pd.DataFrame(by_level, columns=_BY_LEVEL)
