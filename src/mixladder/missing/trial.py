"""A trial as a row for each subject and a column for each visit, with everyone who was randomised."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import qr

from mixladder.data.prepare.types import CONTROL_ARMS
from mixladder.data.visits import positions
from mixladder.data.wording import as_typed
from mixladder.errors import MixladderError, listing
from mixladder.fitting.fit import Fit
from mixladder.missing.jackknife import Trial
from mixladder.missing.steps import DropoutSettings
from mixladder.results import Results
from mixladder.syntax.labels import as_labels, is_number

MOST_VISITS, MOST_ARMS, FEWEST_SEEN = 20, 10, 2


def _independent(x: np.ndarray) -> np.ndarray:
    """A matrix that makes the columns orthonormal, less any that the others imply."""
    sizes = np.linalg.norm(x, axis=0)
    _, values, vectors = np.linalg.svd(qr(x / np.where(sizes, sizes, 1), mode="r")[0][: x.shape[1]])
    rank = np.count_nonzero(values > 1e-9 * values[0])
    return vectors[:rank].T / values[:rank] / np.where(sizes, sizes, 1)[:, None]


def _columns(values: pd.Series) -> np.ndarray:
    if is_number(values):
        return (values - values.mean()).to_numpy(dtype=float)[:, None]
    return pd.get_dummies(as_labels(values).cat.remove_unused_categories(), drop_first=True).to_numpy(float)


@dataclass(frozen=True)
class Arranged:
    trial: Trial
    x_reference: np.ndarray  # the MMRM's design had each subject been in the reference arm
    reference_group: np.ndarray  # likewise, its covariance
    model: str  # the study's model that is the MMRM; empty if none is


class Schedule:
    """Who was seen when. Making one refuses a study whose dropout cannot be analysed."""

    def __init__(self, settings: DropoutSettings, results: Results, rows: pd.DataFrame | None = None) -> None:
        sample = self.sample = results.sample
        self.rows = rows = results.data if rows is None else rows
        self.arm, *self.controls = (*sample.focal, *sample.controls)
        self.clock, subject = str(sample.spec.clock or sample.time), sample.subject
        if not (subject and sample.over_time and sample.outcome) or sample.occasions:
            raise MixladderError(
                "dropout needs subjects with an outcome, and one row for each at each visit."
            )
        self.keys = list(subject.columns)
        place = positions(rows[self.clock], sample.visits) if sample.visits else np.arange(MOST_VISITS + 1)
        used, self.visit = np.unique(place, return_inverse=True)
        if not 1 < len(used) <= MOST_VISITS or used[0] < 0:
            raise MixladderError(
                f"dropout needs 2 to {MOST_VISITS} planned visits. Name the column that holds them as design.visit."
            )
        self.visits = [sample.visits[each] for each in used]
        self.subjects = self._everyone(settings, results)
        self.subject = self.subjects.index.get_indexer(self._index(rows))
        self.arms = as_labels(self.subjects[self.arm]).cat.remove_unused_categories()
        self.y = np.full((len(self.subjects), len(used)), np.nan)
        self.y[self.subject, self.visit] = rows[sample.outcome] if is_number(rows[sample.outcome]) else 0
        self._require_arms(settings.states_reference)

    def _index(self, table: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(table[self.keys].astype(str))

    def varies(self, name: str, within: np.ndarray | pd.Index) -> bool:
        return bool(self.rows[name].groupby(pd.factorize(within)[0]).nunique().max() > 1)

    def _everyone(self, settings: DropoutSettings, results: Results) -> pd.DataFrame:
        """A row for each subject whose arm and controls are known, with or without an outcome."""
        own, enrolled = self._index(self.rows), results.enrolled.dropna(subset=self.keys)
        for name in (self.arm, *self.controls):
            if self.varies(name, own):
                raise MixladderError(
                    f'dropout needs "{name}" at the visits that were missed, but it changes within subjects. Use its '
                    "value at baseline."
                )
        others = enrolled[~self._index(enrolled).isin(own)].copy()
        for name, transform in results.transforms.items():
            if name not in others and len(others):
                with suppress(KeyError, MixladderError):  # it is made from something that only visits have
                    others[name] = transform.apply(others)
        both = pd.concat(
            [self.rows, others.reindex(columns=self.rows.columns)] if len(others) else [self.rows]
        )
        subjects = both.set_index(self._index(both)).groupby(level=self.keys, sort=False).first()
        subjects.index = pd.MultiIndex.from_frame(subjects.index.to_frame())
        for name in filter(None, (settings.asked.by, settings.asked.since)):
            stated = enrolled[name].groupby(pd.factorize(every := self._index(enrolled))[0])
            if stated.nunique().max() > 1:
                raise MixladderError(
                    f'dropout needs one value of "{name}" for each subject, and some have more.'
                )
            subjects[name] = stated.first().set_axis(every.unique()).reindex(subjects.index)
        return subjects.dropna(subset=[self.arm, *self.controls])

    def _require_arms(self, states_reference: bool) -> None:
        arms = self.arms.cat.categories
        if not 1 < len(arms) <= MOST_ARMS:
            raise MixladderError(
                f'dropout takes the first focal predictor for the arm, but "{self.arm}" has {len(arms):,} values.'
            )
        controls = [arm for arm in arms if arm.casefold() in CONTROL_ARMS]
        if controls and arms[0] not in controls and not states_reference:
            raise MixladderError(
                f'dropout would take "{arms[0]}" for the reference arm, and not "{controls[0]}". Name the reference:\n'
                f"  data: {{categorical: {{{as_typed(self.arm)}: [{as_typed(controls[0])}]}}}}"
            )
        seen = (
            pd.DataFrame(~np.isnan(self.y), columns=self.visits).groupby(self.arms.array, observed=True).sum()
        )
        for arm, counts in seen.iterrows():
            if len(few := counts.index[counts < FEWEST_SEEN]):
                who = "only one subject" if counts[few].any() else "nobody"
                raise MixladderError(
                    f'dropout cannot be analysed: in the arm "{arm}", {who} was seen at {self.clock} '
                    f"{listing(few)}. Leave that visit out with data.keep."
                )

    def _grid(self, names: list[str], as_reference: bool) -> pd.DataFrame:
        """The columns for every subject at every visit."""
        subject, visit = (each.ravel() for each in np.indices(self.y.shape))
        at_visit = np.unique(self.visit, return_index=True)[1][visit]
        reference = self.subject[np.argmin(self.arms.cat.codes.to_numpy()[self.subject])]
        columns = {}
        for name in names:
            if not self.varies(name, self.visit):
                columns[name] = self.rows[name].array[at_visit]
            else:
                is_arm = as_reference and not self.varies(name, self.arms.cat.codes.to_numpy()[self.subject])
                columns[name] = self.subjects[name].array[
                    np.full_like(subject, reference) if is_arm else subject
                ]
        return pd.DataFrame(columns)

    def can_follow(self, fit: Fit) -> bool:
        """Whether the model says what is expected at a visit that was missed."""
        names = fit.parsed.fixed.columns
        known = (not self.varies(name, self.subject) or not self.varies(name, self.visit) for name in names)
        by = fit.spec.variance_by
        return all(known) and not (by and self.varies(by, self.subject))

    def arranged(self, fit: Fit | None, model: str) -> Arranged:
        """With that fit's mean and covariances, or else with the arm and each control at each visit."""
        indicators = pd.get_dummies(self.arms, drop_first=True).to_numpy(float)
        controls = np.hstack(
            [np.ones((len(self.y), 1)), *(_columns(self.subjects[name]) for name in self.controls)]
        )
        ancova = np.hstack([indicators, controls @ _independent(controls) * len(controls) ** 0.5])
        groups = [np.zeros(len(self.y), dtype=int)] * 2
        if fit is None:
            by_visit = np.eye(len(self.visits))
            as_reference = ancova * (np.arange(ancova.shape[1]) >= indicators.shape[1])
            designs = [np.kron(each, by_visit) for each in (ancova, as_reference)]
        else:
            by = [fit.spec.variance_by] if fit.spec.variance_by else []
            grids = [self._grid([*fit.parsed.fixed.columns, *by], each) for each in (False, True)]
            designs = [fit.centred.fixed_matrix(grid) for grid in grids]
            if by:
                codes = pd.factorize(pd.concat(grids)[by[0]])[0]
                groups = list(codes.reshape(2, *self.y.shape)[..., 0])
        if np.isnan(designs).any() or np.min(groups) < 0:
            raise MixladderError(
                f"Model {model} cannot say what is expected of every subject at every visit, as dropout needs."
            )
        basis = _independent(designs[0][~np.isnan(self.y).ravel()])
        own, reference = ((each @ basis).reshape(*self.y.shape, -1) for each in designs)
        return Arranged(Trial(self.y, own, groups[0], ancova), reference, groups[1], model if fit else "")
