"""A study's fit, opened again, that predicts for rows in the columns of the data file."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from mixladder.data.columns.missing import without_codes
from mixladder.data.stored import read_analysis, read_ingested
from mixladder.data.transforms import Transform, inputs_of, read_transforms
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.layout import Layout
from mixladder.study.names import find_column
from mixladder.syntax.evaluate import require_columns


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReopenedFit(Fit):
    transforms: dict[str, Transform] = field(default_factory=dict)  # in the order in which they apply
    header: Collection[str] = ()  # the columns of the data files
    codes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by column, as in data.missing

    def _as_read(self, new: pd.DataFrame) -> pd.DataFrame:
        """The rows as the file's were read: with the study's spelling of each name, and without its codes."""
        table, given = new.copy(deep=False), [name for name in new if isinstance(name, str)]
        raw = {
            *self.parsed.columns,
            *self.spec.columns,
            *(name for each in self.transforms.values() for name in inputs_of(each)),
        }
        for name in raw.intersection(self.header):
            if (column := find_column(name, given)) is not None:
                table[name] = without_codes(new[column], self.codes.get(name, ()))
        return table

    def _to_derive(self, wanted: Iterable[str], given: Collection[str]) -> list[str]:
        """A column that is given is taken as it is, unless it is raw material for a variable of the same name."""
        needed, names = set(wanted), []
        for name, transform in reversed(self.transforms.items()):
            if name in needed and (name not in given or name in self.header):
                names.append(name)
                needed.update(inputs_of(transform))
        return names[::-1]

    def _derived(self, new: pd.DataFrame, wanted: Collection[str], optional: Iterable[str]) -> pd.DataFrame:
        table, required = new.copy(deep=False), self._to_derive(wanted, new.columns)
        for name in self._to_derive([*wanted, *optional], new.columns):
            transform = self.transforms[name]
            if name in required or set(inputs_of(transform)) <= set(table.columns):
                try:
                    require_columns(inputs_of(transform), table.columns)
                    table[name] = transform.apply(table)
                except MixladderError as error:
                    raise MixladderError(f'Cannot work out "{name}" for the new rows: {error}') from None
        return table

    def _as_analysed(self, new: pd.DataFrame, random: bool) -> pd.DataFrame:
        """Derived columns are worked out with the sample's means, ranks and origin of time."""
        formulas = [part.parsed for part in self.predictors.values()]
        of_random = [name for each in formulas for name in (*each.predictors, *each.groups) if random]
        return self._derived(
            self._as_read(new), [name for each in formulas for name in each.fixed_columns], of_random
        )


def reopen(estimates: dict[str, Any], layout: Layout) -> Fit:
    """The fit with whatever is left of its study's `data` folder."""
    origins = read_ingested(layout)[1] if layout.ingested.exists() else ()
    transforms = read_transforms(layout) if layout.transforms.exists() else {}
    own_material = {name for name, transform in transforms.items() if name in inputs_of(transform)}
    return ReopenedFit(
        **estimates,
        source=read_analysis(layout) if layout.analysis.exists() else None,
        transforms=transforms,
        header=own_material.union(*(origin.header for origin in origins)),
        codes={name: codes for origin in origins for name, codes in origin.codes.items()},
    )
