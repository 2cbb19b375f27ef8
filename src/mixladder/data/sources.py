"""From a study's files to one typed table of the columns that it uses."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from mixladder.data.fetch import locate
from mixladder.data.ingest import IngestSettings
from mixladder.data.join import join
from mixladder.data.readers import reading
from mixladder.data.sample import Note, Origin
from mixladder.data.typed import typed_column
from mixladder.data.wording import quoted
from mixladder.errors import MixladderError, did_you_mean


def _read(path: Path, settings: IngestSettings, keys: tuple[str, ...]) -> tuple[pd.DataFrame, Origin]:
    with reading(path) as reader:
        header = reader.header(path)
        names = [name for name in header if name in settings.columns]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise MixladderError(f"{path.name} has several columns called {quoted(twice)}. Keep one of each.")
        for name in keys:
            if name not in header:
                raise MixladderError(f'"{name}" is not a column of {path.name}.{did_you_mean(name, header)}')
        raw = reader.read(path, names)
    if not raw.num_rows:
        raise MixladderError(f"{path.name} has no rows of data.")
    return typed_table(raw, path.name, header, settings, untyped=not reader.states_types)


def typed_table(
    raw: pa.Table, file: str, header: list[str], settings: IngestSettings, untyped: bool
) -> tuple[pd.DataFrame, Origin]:
    """The columns that the study uses, each in its type, indexed by row number."""
    names = [name for name in header if name in settings.columns]
    columns: dict[str, pd.Series] = {}
    notes: list[Note] = []
    for name in names:
        try:
            columns[name], noted = typed_column(
                name, raw[name], settings.columns[name], settings.missing, untyped
            )
        except MixladderError as error:
            raise MixladderError(f"{file}: {error}") from None
        notes += noted
    labels = {
        name: label.decode() for name in names if (label := (raw.field(name).metadata or {}).get(b"label"))
    }
    table = pd.DataFrame(columns, copy=False)
    table.index = pd.RangeIndex(1, len(table) + 1)
    return table, Origin(file, tuple(header), labels, tuple(notes))


def read_sources(settings: IngestSettings, downloads: Path) -> tuple[pd.DataFrame, tuple[Origin, ...]]:
    """The table, indexed by the main file's row numbers, and its origins with the main file first.

    A column that no file has is left for `prepare` to name, since that may generate it.
    """
    path = locate(settings.path, settings.url, settings.sha256, downloads)
    table, origin = _read(path, settings, settings.join[0].by if settings.join else ())
    origins = [origin]
    for entry in settings.join:
        other, origin = _read(Path(entry.path), settings, entry.by)
        for name in entry.by:
            if name not in table:
                raise MixladderError(f'{origin.file} is joined by "{name}", which the data do not have.')
        table, unmatched = join(table, other, entry.by, origin.file)
        origins.append(Origin(origin.file, origin.header, origin.labels, origin.notes, unmatched))
    if isinstance(settings.missing, dict):
        header = [name for origin in origins for name in origin.header]
        for name in settings.missing:
            if name not in header:
                raise MixladderError(
                    f'data.missing names "{name}", which is not a column.{did_you_mean(name, header)}'
                )
    return table, tuple(origins)
