"""One data file as a study sees it: the columns that it uses, typed, long, and under its own names."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec.structs import replace

from mixladder.data.columns.missing import Missing, check_codes
from mixladder.data.columns.numerals import Notation
from mixladder.data.columns.times import SECONDS, natural_unit, seconds_of
from mixladder.data.columns.typed import Interpreter
from mixladder.data.formats.opened import Opened, require_within_limits
from mixladder.data.formats.stubs import note_stub, wide_columns
from mixladder.data.ingest.repeats import telling_apart
from mixladder.data.ingest.settings import LABEL_ROLES, IngestSettings
from mixladder.data.ingest.wide import stack
from mixladder.data.sample import Note, Origin
from mixladder.data.wording import counted, quoted
from mixladder.errors import MixladderError
from mixladder.study.names import find_column
from mixladder.study.spec import Wide


@dataclass
class DataFile:
    name: str
    opened: Opened
    settings: IngestSettings
    decimal: str | None = None
    wide: Wide | None = None
    notes: list[Note] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)  # of the durations, by the study's names

    @property
    def header(self) -> list[str]:
        return [*self.opened.header, *(self.wide.made if self.wide else ())]

    @cached_property
    def _measures(self) -> dict[str, dict[float, str]]:
        return wide_columns(self.wide, self.opened.header, "the file") if self.wide else {}

    def _used(self, elsewhere: Collection[str]) -> dict[str, str]:
        """The study's name for each column that it uses. Names that other files spell exactly are theirs."""
        used: dict[str, str] = {}
        header = self.header
        for name in self.settings.columns:
            column = find_column(name, header) if name in header or name not in elsewhere else None
            if column is not None and used.setdefault(column, name) != name:
                raise MixladderError(
                    f"the study spells one column as {quoted([used[column], name])}. Use one."
                )
        return {column: used[column] for column in header if column in used}

    def _missing(self, *columns: str) -> Missing:
        stated = self.settings.missing
        if not isinstance(stated, dict):
            return Missing(stated or (), all_real=stated == ())
        lists = [codes for name, codes in stated.items() if find_column(name, self.header) in columns]
        codes = tuple(code for each in lists for code in each)
        return Missing(codes, named=bool(lists), all_real=bool(lists) and not codes)

    def _needs_text(self, column: str, measure: str, name: str) -> bool:
        """Whether a column's spelling matters even if it has fractions. A code such as 99.9 may be its only one."""
        is_labels, codes = self.settings.columns[name] in LABEL_ROLES, self._missing(column, measure).codes
        return is_labels or self.decimal == "," or any("." in code for code in codes)

    def _raw(self, feeds: list[tuple[str, str]], used: dict[str, str]) -> dict[str, pa.ChunkedArray]:
        """`feeds` pairs each column of the file with that of the long table which it goes into."""
        header = self.opened.header
        # One column is read in any case, to count the rows.
        columns = list(dict.fromkeys(column for column, _ in feeds)) or header[:1]
        if twice := [column for column, _ in feeds if header.count(column) > 1]:
            raise MixladderError(f"it has several columns called {quoted(twice)}. Keep one of each.")
        as_text = {column for column, measure in feeds if self._needs_text(column, measure, used[measure])}
        places = list(map(header.index, columns))
        values = self.opened.read(places, [place for place in places if header[place] not in as_text])
        if not values or not len(values[0]):
            raise MixladderError("it has no rows of data.")
        return dict(zip(columns, values, strict=True))

    def _filled(self, raw: Collection[pa.ChunkedArray]) -> np.ndarray | None:
        """Which rows are not empty, if any are."""
        if self.opened.states_types or not all(values.null_count for values in raw):
            return None
        filled = np.any([values.is_valid().to_numpy() for values in raw], axis=0)
        if filled.all() or not filled.any():
            return None
        empty = counted(int((~filled).sum()), "row")
        self.notes.append(Note(f"{self.name} has {empty} with nothing in the study's columns, passed over."))
        return filled

    def _count_durations(self, raw: dict[str, pa.ChunkedArray], columns: list[str], name: str) -> None:
        """Put a measure's durations into one unit. For `elapsed`, which has its own, they become moments."""
        seconds = {x: found for x in columns if (found := seconds_of(raw[x])) is not None}
        if seconds and self.settings.columns[name] == "dates":
            raw |= {
                x: pa.chunked_array(pa.array(pd.to_datetime(own, unit="s"))) for x, own in seconds.items()
            }
        elif seconds:
            unit = self.units[name] = natural_unit(np.concatenate(list(seconds.values())))
            raw |= {x: pa.chunked_array([own / SECONDS[unit]]) for x, own in seconds.items()}
            self.notes.append(Note(f'"{name}" holds lengths of time, which are counted in {unit}.'))

    def _typed(
        self, raw: dict[str, pa.ChunkedArray], feeds: list[tuple[str, str]], used: dict[str, str]
    ) -> dict[tuple[str, str], pd.Series]:
        opened, typed = self.opened, {}
        notation = Notation.of(raw.values(), self.decimal, opened.separator)
        for column, measure in feeds:
            name, role = used[column] if column == measure else column, self.settings.columns[used[measure]]
            missing = self._missing(column, measure)
            interpreter = Interpreter(name, role, missing, notation, opened.states_types, self.notes)
            typed[column, measure] = interpreter.column(raw[column], opened.value_labels.get(column)).rename(
                name
            )
        return typed

    def _long(
        self, wide: Wide, table: pd.DataFrame, typed: dict[tuple[str, str], pd.Series], used: dict[str, str]
    ) -> pd.DataFrame:
        """Each row once for every time, with the measures in `typed` stacked. The index repeats the file's."""
        measures = self._measures
        times, subjects = sorted({time for columns in measures.values() for time in columns}), len(table)
        require_within_limits(subjects * len(times), len(used))
        table, added = table.take(np.arange(subjects).repeat(len(times))), {}
        taken = {*used, *(column for columns in measures.values() for column in columns.values())}
        for measure in filter(used.__contains__, measures):
            columns = measures[measure]
            parts = {time: typed[column, measure] for time, column in columns.items()}
            labels = [self.opened.value_labels.get(column, {}) for column in columns.values()]
            added[used[measure]] = stack(measure, parts, times, labels)
            if measure not in wide.columns:
                self.notes += note_stub(measure, columns, [x for x in self.opened.header if x not in taken])
        for made, values in (wide.time, np.tile(times, subjects)), (wide.subject, table.index):
            if made in used:
                interpreter = Interpreter(used[made], self.settings.columns[used[made]])
                added[used[made]] = interpreter.column(pa.chunked_array([np.asarray(values)])).array
        return pd.concat([table, pd.DataFrame(added, table.index, copy=False)], axis=1)

    def _table(self, used: dict[str, str]) -> tuple[pd.DataFrame, tuple[str, ...]]:
        """The table and, if visits repeat, the file's columns that would tell them apart."""
        measures = self._measures
        plain = [column for column in used if column in self.opened.header]
        spread = [measure for measure in measures if measure in used]
        feeds = [(x, x) for x in plain] + [
            (x, measure) for measure in spread for x in measures[measure].values()
        ]
        raw = self._raw(feeds, used)
        for measure in (*plain, *spread):
            self._count_durations(raw, [x for x, fed in feeds if fed == measure], used[measure])
        typed, rows = self._typed(raw, feeds, used), pd.RangeIndex(len(next(iter(raw.values()))))
        table = pd.DataFrame({used[x]: typed[x, x] for x in plain}, rows, copy=False).set_axis(rows + 1)
        apart = telling_apart(
            self.opened, table, self.settings.subject, None if self.wide else self.settings.time
        )
        filled = self._filled(raw.values())
        if self.wide:
            table = self._long(self.wide, table, typed, used)
        for column in (*plain, *spread):
            name, is_time = used[column], self.settings.columns[used[column]] == "time"
            self.notes += check_codes(name, table[name], self._missing(column), is_time)
        table = table if filled is None else table[filled[table.index - 1]]
        return (table.set_axis(pd.RangeIndex(1, len(table) + 1)) if self.wide else table), apart

    def read(self, elsewhere: Collection[str] = ()) -> tuple[pd.DataFrame, Origin]:
        """`elsewhere` holds the columns of the study's other files."""
        try:
            used = self._used(elsewhere)
            table, apart = self._table(used)
        except MixladderError as error:
            named = str(error).startswith("Cannot read")
            raise MixladderError(str(error) if named else f"{self.name}: {error}") from None
        notes = [replace(note, text=f"{self.name}: {note.text}") for note in dict.fromkeys(self.opened.notes)]
        roles = self.settings.columns
        codes = {name: self._missing(column).removed(roles[name]) for column, name in used.items()}
        labels = {name: self.opened.labels[x] for x, name in used.items() if x in self.opened.labels}
        labels |= {name: f"{labels.get(name, name)} ({unit})" for name, unit in self.units.items()}
        return table, Origin(
            self.name,
            header=tuple(dict.fromkeys([*self.header, *used.values()])),
            labels=labels,
            notes=(*notes, *self.notes),
            telling_apart=apart,
            codes={name: each for name, each in codes.items() if each},
        )
