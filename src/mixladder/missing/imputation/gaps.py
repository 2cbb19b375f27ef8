"""Which rows imputation keeps, which columns it fills, and at what level each varies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mixladder.data.groups import Groups, groups_of, values_of
from mixladder.data.prepare.enrolment import KEPT
from mixladder.data.sample import grouping_name
from mixladder.data.transforms import Lag
from mixladder.errors import MixladderError
from mixladder.missing.imputation.derived import Columns, Derived, earlier_rows, followers, remade, sources
from mixladder.missing.imputation.steps import ImputeSettings
from mixladder.model.design import Design
from mixladder.results import Results
from mixladder.syntax.evaluate import holds
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Name, columns_of

MOST_LABELS = 30
FEW_VALUES = 5  # a number with no more is imputed as labels are, and so keeps to them


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    role: str  # "predictor", "outcome" or "auxiliary"
    level: str  # "row", or a grouping's name
    units: Groups
    known: np.ndarray  # by unit, with NaN for a gap
    support: np.ndarray | None  # its values, if it is discrete

    @cached_property
    def gaps(self) -> np.ndarray:
        return np.flatnonzero(np.isnan(self.known))

    @cached_property
    def observed(self) -> np.ndarray:
        return self.known[~np.isnan(self.known)]

    def filled(self, values: np.ndarray) -> np.ndarray:
        """By row, with these in the gaps."""
        own = self.known.copy()
        own[self.gaps] = values
        return own[self.units.codes]


class Gaps:
    """`design` is the primary model's on the complete rows. With `supplied`, that data set is taken as it is."""

    def __init__(
        self, settings: ImputeSettings, results: Results, design: Design, supplied: pd.DataFrame | None = None
    ) -> None:
        self.design, self.sample, self._settings, self._like = design, results.sample, settings, results.data
        table = results.enrolled if supplied is None else supplied
        self._read = table = table[table[KEPT]].drop(columns=KEPT) if KEPT in table else table
        self._transforms = followers(table, results.transforms)
        response = design.formula.response
        self.outcome = response.name if isinstance(response, Name) else ""
        outcomes = set(sources(columns_of(response), results.transforms))
        for name, each in results.transforms.items():
            if isinstance(each, Lag) and outcomes & {*sources([name], results.transforms)}:
                self._transforms.pop(name, None)
        self.lags = {name for name, each in results.transforms.items() if isinstance(each, Lag)}
        formulas = (design.formula, *design.spec.parts.values())
        self.modelled = tuple(dict.fromkeys(name for each in formulas for name in each.predictors))
        groupings = [each.columns for each in self.sample.groupings] + [
            each.columns for each in design.groupings
        ]
        self._groupings = {frozenset(columns): columns for columns in groupings}
        self._identifiers = {name for columns in self._groupings for name in columns}
        self._predictors = self._behind(*self.modelled)
        self._given = self._never_imputed()
        self.table = table[self._kept_rows()]
        self.derived = Derived(self.table, self.sample, self._transforms, self._like, self._identifiers)
        self.columns: Columns = {str(name): values_of(column) for name, column in self.table.items()}
        if self._imputes_outcome:  # on the model's own scale, whatever it was made from
            making = self.derived.after(self._behind(self.outcome), [self.outcome])
            self.columns = remade(self.columns, making)
            self.derived.recipes.pop(self.outcome, None)

    def _behind(self, *names: str | None) -> list[str]:
        return sources(filter(None, names), self._transforms)

    @cached_property
    def _imputes_outcome(self) -> bool:
        """Correlated residuals allow for missed visits best, unless auxiliary columns say more of them."""
        design, asked = self.design, self._settings.asked
        is_wanted = self._settings.outcomes and (asked.auxiliary or not design.structure) and not asked.column
        is_free = not {*self._behind(self.outcome)} & {*self._predictors} and not self.sample.first_outcome
        return bool(self.outcome and is_wanted and is_free and not design.family.censored)

    def _never_imputed(self) -> list[str]:
        design, spec = self.design, self.design.spec
        in_parts = {name for part in spec.parts.values() for name in part.predictors}
        offsets = (node for part in design.predictors.values() for node in part.formula.offsets)
        names = [*sorted(self._identifiers), self.sample.time, self.sample.visit, spec.variance_by]
        names += (*(name for name in spec.columns_read if name not in in_parts), *columns_of(*offsets))
        names += columns_of(design.formula.response) * (not self._imputes_outcome)
        fixed = self._predictors if self._settings.asked.column else self.lags.intersection(self._predictors)
        return [name for name in self._behind(*names, *fixed) if name in self._read]

    @cached_property
    def _labelled(self) -> set[str]:
        """The columns that a formula or a variable makes labels of."""
        levels = self.design.encoding.levels
        nodes = (node for part in self.design.predictors.values() for node in part.formula.variables)
        return set(self._behind(*columns_of(*(node for node in nodes if str(node) in levels))))

    def _kept_rows(self) -> np.ndarray:
        table = self._read
        kept = table[self._given].notna().all(axis=1).to_numpy(copy=True)
        if keep := self.design.spec.keep:
            if not set(columns_of(condition := parse(keep))) <= set(table.columns):
                raise MixladderError(f"Imputation needs the condition {keep} on the data's own columns.")
            kept &= holds(condition, table)
        # A visit or a label at which nobody has an outcome has no effect to impute one from.
        seen = table[self._behind(*columns_of(self.design.formula.response))].notna().all(axis=1) & kept
        for name in self._labelled:
            if not seen.all() and (table[name].dtype == "category" or table[name].nunique() <= MOST_LABELS):
                kept &= (table[name].isin(table[name][seen]) | table[name].isna()).to_numpy()
        for name, lag in self._transforms.items():
            if isinstance(lag, Lag) and self._is_modelled(name):
                rows, known = earlier_rows(table, lag), table[name].notna().to_numpy()
                while (lost := kept & ~known & ~np.append(kept, False)[rows]).any():
                    kept &= ~lost
        return kept

    def _is_modelled(self, name: str) -> bool:
        others = {other: each for other, each in self._transforms.items() if other != name}
        return name in sources(self.modelled, others)

    @cached_property
    def levels(self) -> dict[str, Groups]:
        """Finest first."""
        found = {grouping_name(own): groups_of(self.table, own) for own in self._groupings.values()}
        ordered = sorted(found.items(), key=lambda pair: -pair[1].count)
        rows = Groups(np.arange(len(self.table)), len(self.table))
        return {"row": rows} | {name: groups for name, groups in ordered if groups.count < rows.count}

    def _variable(self, name: str, role: str) -> Variable | None:
        values, is_label = self.columns[name], name in self.table and self.table[name].dtype == "category"
        if not len(support := np.unique(values[(known := ~np.isnan(values))])):
            raise MixladderError(
                f'"{name}" has no observed value in the rows to impute. Take it out of the study.'
            )
        if is_label and len(support) > MOST_LABELS:
            if name in self._settings.asked.auxiliary or (role == "predictor" and not known.all()):
                raise MixladderError(
                    f'"{name}" has {len(support):,} labels, and imputation takes at most {MOST_LABELS}. Merge some.'
                )
            return None
        varying = (level for level, groups in reversed(self.levels.items()) if groups.hold_constant(values))
        units = self.levels[level := "row" if role == "outcome" else next(varying)]
        by_unit = np.full(units.count, np.nan)
        by_unit[units.codes[known]] = values[known]
        most = MOST_LABELS if is_label or name in self._labelled or name == self.sample.time else FEW_VALUES
        return Variable(name, role, level, units, by_unit, support if len(support) <= most else None)

    @cached_property
    def variables(self) -> list[Variable]:
        """In the order of the joint model: the predictors, the outcome given them, then each auxiliary column."""
        settings, roles = self._settings, dict.fromkeys(self._predictors, "predictor")
        own = (
            [self.outcome]
            if self._imputes_outcome
            else self._behind(*columns_of(self.design.formula.response))
        )
        roles |= dict.fromkeys(own, "outcome")
        taken = {*self._behind(*own), *self.lags}
        for name in self._behind(*settings.asked.auxiliary, *settings.others):
            roles.setdefault(name, "" if name in taken else "auxiliary")
        found = (
            self._variable(*each) for each in roles.items() if each[1] and each[0] not in self._identifiers
        )
        return [each for each in found if each and (len(each.gaps) or np.ptp(each.observed) > 0)]

    @cached_property
    def imputed(self) -> list[Variable]:
        """Those whose gaps are filled in the data sets. Another model's outcome only informs them."""
        others = self._behind(*self._settings.outcomes)
        return [
            each
            for each in self.variables
            if np.isnan(self.columns[each.name]).any()
            and (each.role != "auxiliary" or each.name not in others)
        ]

    def completed(self, cells: Mapping[str, np.ndarray], variables: Sequence[Variable]) -> Columns:
        filled = {each.name: each.filled(cells[each.name]) for each in variables}
        return remade(self.columns | filled, self.derived.recipes)

    def dataset(self, cells: Mapping[str, np.ndarray] | None = None) -> pd.DataFrame:
        """The analysis table with these values in each column's gaps."""
        columns = self.completed(cells or {}, self.imputed if cells else ())
        return self.derived.frame(columns, self._like.columns)
