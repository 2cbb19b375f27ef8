"""How each predictor enters the ladder: whole, or as a part for each level at which it varies."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from mixladder.data.groups import values_of
from mixladder.data.prepare.generated import Generator
from mixladder.data.prepare.structure import Level
from mixladder.data.prepare.trend import Trend
from mixladder.data.sample import MOST_LEVELS_APART, Note, Part, Predictor
from mixladder.errors import MixladderError
from mixladder.study.spec import Design

ALL_BUT_EQUAL = 0.99  # the correlation over groups above which two columns say the same
KEEPS_TIME = 0.95  # the share of a control's change that is linear in time, above which it is a clock
_ROUNDING = 1e-7
_FEWEST_WHOLE = 6  # subjects, whose means would hardly be equal by chance


def _differ(means: np.ndarray, values: np.ndarray) -> bool:
    """In a balanced design every group has the same mean, which would only repeat the intercept."""
    return bool(np.ptp(means) > _ROUNDING * np.ptp(values))


class Predictors:
    """`lags` gives, for each predictor that is the lag of the outcome or of another predictor, which."""

    def __init__(self, made: Generator, design: Design, time: str | None, lags: Mapping[str, str]) -> None:
        self.made, self.design, self.time, self.lags = made, design, time, lags
        self.notes: list[Note] = []
        self._unit = made.levels[0]
        self._varying = {name: self._levels_varying(name) for name in design.predictors}
        self._usual: dict[str, tuple[list[str], float]] = {}  # what each split column has taken from it
        self._added = dict.fromkeys((level.grouping.name for level in made.levels), 0)

    def _levels_varying(self, name: str) -> list[Level]:
        values, own = values_of(self.made.table[name]), self.made.columns[name].level
        levels = (level for level in self.made.levels if level.grouping.name != own)
        return [level for level in levels if not level.groups.hold_constant(values)]

    def _names_varying(self, name: str) -> tuple[str, ...]:
        return tuple(level.grouping.name for level in self._varying[name])

    def _describing(self, level: Level) -> list[str]:
        return [
            name for name in self.design.predictors if level.grouping.name not in self._names_varying(name)
        ]

    def _by_group(self, name: str, level: Level) -> np.ndarray:
        """The columns of a predictor that describes the level's groups, with a row for each group."""
        rows = level.groups.representatives
        return np.column_stack([self.made.values(name, label)[rows] for _, _, label in self.made.terms(name)])

    def _stand_in(self, means: np.ndarray, level: Level) -> str | None:
        """The design's predictor, if any, that is these groups' means by another name."""
        for name in self._describing(level):
            if len(self.made.terms(name)) == 1:
                with np.errstate(invalid="ignore", divide="ignore"):
                    if abs(np.corrcoef(means, self._by_group(name, level)[:, 0])[0, 1]) > ALL_BUT_EQUAL:
                        return name
        return None

    def explain(self, values: np.ndarray) -> bool:
        """Whether the predictors that describe subjects already say all that these values of theirs do."""
        columns = [self._by_group(name, self._unit) for name in self._describing(self._unit)]
        if not columns or np.ptp(values) == 0:
            return bool(np.ptp(values) == 0)
        x, y = np.hstack(columns), values - values.mean()
        x = x - x.mean(axis=0)
        left = y - x @ np.linalg.lstsq(x, y)[0]
        return bool(left @ left < (1 - ALL_BUT_EQUAL**2) * (y @ y))

    def _has_room(self, level: Level) -> bool:
        """Whether the intercept and one more column would still leave half of the groups for their variance."""
        described = sum(len(self.made.terms(name)) for name in self._describing(level))
        return 2 * (described + self._added[level.grouping.name] + 2) < level.groups.count

    @cached_property
    def _trend(self) -> Trend:
        return Trend(self._unit.groups, self.made.values(str(self.time)))

    @cached_property
    def _nest(self) -> list[Level]:
        """The subject, and each cluster that holds the level before it whole."""
        nest = [self._unit]
        for level in self.made.levels[1:]:
            if nest[-1].groups.lie_within(level.groups):
                nest.append(level)
        return nest

    def _is_balanced(self, values: np.ndarray) -> bool:
        """Whether subjects' means differ only through missed visits, as in a crossover."""
        groups = self._unit.groups
        means, whole = self._trend.means(values), groups.sizes == groups.sizes.max()
        if whole.sum() >= max(_FEWEST_WHOLE, groups.count / 4) and np.ptp(values[whole[groups.codes]]) > 0:
            means = means[whole]
        return not _differ(means, values)

    def _shares(self, values: np.ndarray, focal: bool) -> tuple[list[tuple[Level, np.ndarray]], float]:
        """By group, from the outermost level in, what each level adds to the one above; or else the mean."""
        usual, subjects = self._trend.usual(values), self._unit.groups.representatives
        if self._is_balanced(values):
            return [], float(values.mean())
        shares, above = [], np.zeros(len(usual))
        for level in reversed(self._nest):
            owners = level.groups.codes[subjects]
            sizes = np.bincount(owners)
            means, share = np.bincount(owners, usual) / sizes, np.bincount(owners, usual - above) / sizes
            is_wanted = self._has_room(level) or (focal and level is self._unit)
            if is_wanted and _differ(share, values) and not self._stand_in(means, level):
                shares.append((level, share))
                self._added[level.grouping.name] += 1
                above += share[owners]
        return shares, 0.0 if shares else float(usual.mean())

    def _between(self, column: str, label: str | None, focal: bool) -> list[Part]:
        shares, mean = self._shares(self.made.values(column), focal)
        parts: list[Part] = []
        for level, share in shares:
            group, of_subjects = level.grouping.name, level is self._unit
            less = f", less that of {parts[-1].group}" if parts else ""
            title = f"{self.made.columns[column].label} (mean of {'subject' if of_subjects else group}{less})"
            name = self.made.per_group(
                f"{column}_{'between' if of_subjects else 'cluster'}", title, column, level, share
            )
            parts.append(Part(name, "between" if of_subjects else "between_clusters", group, label))
        self._usual[column] = [part.column for part in parts], mean
        return parts[::-1]

    def _split(self, name: str) -> tuple[Part, ...]:
        """No parts for a control that differs only within subjects, since it is then its own within part."""
        group, focal = self._unit.grouping.name, name in self.design.focal
        if (source := self.lags.get(name)) in self._usual:
            return (Part(self.made.remainder(name, *self._usual[source]), "within", group),)
        columns = self.made.numeric(name)
        between = [part for column, label in columns for part in self._between(column, label, focal)]
        limit = 1 - _ROUNDING if focal else KEEPS_TIME
        if (
            between
            and len(columns) == 1
            and self._trend.share_of_time(self.made.values(columns[0][0])) > limit
        ):
            text = (
                f"{name} changes in step with time, so the ladder uses only how subjects differ in it. Its change "
                "counts as that of time."
            )
            self.notes.append(Note(text))
            return tuple(between)
        if not between and not focal:
            return ()
        within = []
        for column, label in columns:
            # Of several labels, one may be held by the same subjects throughout.
            if _differ(
                self.made.values(left := self.made.remainder(column, *self._usual[column])),
                self.made.values(column),
            ):
                within.append(Part(left, "within", group, label))
        return (*within, *between)

    def _with_time(self, name: str) -> Predictor:
        varies_within, lag_of = self._names_varying(name), self.lags.get(name)
        changes, subjects = self._unit.grouping.name in varies_within, self._unit.groups.representatives
        if len(self.made.columns[name].levels) > MOST_LEVELS_APART:
            return Predictor(name, varies_within)
        if changes and self.design.split and lag_of != self.design.outcome and (parts := self._split(name)):
            between = (part.column for part in parts if part.kind != "within")
            centred = tuple(self.made.centred(column, subjects)[0] for column in between)
            return Predictor(name, varies_within, centred, parts, lag_of=lag_of)
        centred = self.made.centred(name, slice(None) if changes else subjects)
        return Predictor(name, varies_within, centred, lag_of=lag_of)

    def _without_time(self, name: str) -> Predictor:
        varying, varies_within = self._varying[name], self._names_varying(name)
        if name in self.design.context and len(varying) == len(self.made.levels):
            raise MixladderError(
                f'design.context names "{name}", which varies within each {varies_within[0]}, so it does not '
                "describe them. Move it to focal or controls, or take its mean with a variable."
            )
        terms = self.made.terms(name)
        if not varying or name not in self.design.focal or len(terms) >= MOST_LEVELS_APART:
            return Predictor(name, varies_within)
        level = varying[0]
        means = [level.groups.summarise(self.made.values(name, label), "mean") for _, _, label in terms]
        if len(terms) == 1 and (stand_in := self._stand_in(means[0], level)):
            return Predictor(name, varies_within, mean_as=stand_in)
        parts = tuple(
            Part(self.made.cluster_means(column, level, each), "between_clusters", level.grouping.name, label)
            for (column, label), each in zip(self.made.numeric(name), means, strict=True)
            if _differ(each, self.made.values(column))
        )
        return Predictor(name, varies_within, parts=parts)

    def all(self) -> dict[str, Predictor]:
        """A lag comes after its source, on whose mean it is centred."""
        describe = self._with_time if self.time else self._without_time
        found = {name: describe(name) for name in sorted(self.design.predictors, key=self.lags.__contains__)}
        return {name: found[name] for name in self.design.predictors}

    def first_outcome(self) -> str | None:
        """Beside the outcome's own lag, where each subject's series starts (Wooldridge, 2005).

        That start depends on the subject's random effects, and a model that ignores this overstates the carry-over.
        """
        lag = next((name for name, source in self.lags.items() if source == self.design.outcome), None)
        if lag is None or self.made.columns[lag].levels or not self.time:
            return None
        codes, times = self._unit.groups.codes, self.made.values(self.time)
        values = self.made.values(lag)[pd.Series(times).groupby(codes).idxmin().to_numpy()]
        if self.explain(values):
            return None
        outcome = str(self.design.outcome)
        label = f"{self.made.columns[outcome].label} (first value)"
        return self.made.per_group(f"{outcome}_first", label, lag, self._unit, values)

    def entry(self, first: np.ndarray, last: np.ndarray, origin: float) -> str | None:
        """The time of entry, from each subject's first and last times, where cohorts could pass for change."""
        is_staggered = 2 * (first == first.min()).sum() < len(first)
        is_wanted = is_staggered and first.std(ddof=1) > np.median(last - first) / 4
        if not (is_wanted if self.design.cohort is None else self.design.cohort) or self.explain(first):
            return None
        time = self.design.time or str(self.design.visit)
        label = self.made.columns[time].label
        self.notes.append(
            Note(
                f"Subjects enter at different values of {label}, so the ladder adjusts for the time of entry. Change "
                "is then that within subjects, and not a difference between cohorts."
            )
        )
        return self.made.per_group(f"{time}_entry", f"{label} at entry", time, self._unit, first - origin)
