"""From a study's files to one typed table of the columns that it uses."""

from pathlib import Path

import pandas as pd
from msgspec.structs import replace

from mixladder.data.formats.frames import open_frame
from mixladder.data.formats.opened import require_column
from mixladder.data.formats.readers import open_file
from mixladder.data.ingest.fetch import locate
from mixladder.data.ingest.file import DataFile
from mixladder.data.ingest.join import join
from mixladder.data.ingest.settings import IngestSettings
from mixladder.data.sample import Origin
from mixladder.errors import MixladderError, did_you_mean
from mixladder.study.names import find_column

type Ingested = tuple[pd.DataFrame, tuple[Origin, ...]]


def read_frame(frame: pd.DataFrame, settings: IngestSettings, name: str = "the data") -> Ingested:
    """As `read_sources`, with a frame in place of the main file."""
    if settings.simulate:
        settings = replace(settings, missing=())  # whatever looks like a code was drawn
    return _joined(DataFile(name, open_frame(frame), settings, settings.reading.decimal, settings.wide))


def read_sources(settings: IngestSettings, downloads: Path) -> Ingested:
    """The table, indexed by the main file's row numbers, and its origins with the main file first.

    A wide file's rows are numbered as they are once long. A column that no file has is left for `prepare`
    to name, since that may generate it.
    """
    path, reading = locate(settings.path, settings.url, settings.sha256, downloads), settings.reading
    return _joined(DataFile(path.name, open_file(path, reading), settings, reading.decimal, settings.wide))


def _joined(main: DataFile) -> Ingested:
    settings = main.settings
    others = [
        DataFile(
            Path(entry.path).name, open_file(Path(entry.path), entry.reading), settings, entry.reading.decimal
        )
        for entry in settings.join
    ]
    header = [name for file in (main, *others) for name in file.header]
    for name in settings.missing if isinstance(settings.missing, dict) else ():
        if all(find_column(name, file.header) is None for file in (main, *others)):
            raise MixladderError(
                f'data.missing names "{name}", which is not a column.{did_you_mean(name, header)}'
            )
    exact = set(header) - {name for entry in settings.join for name in entry.by}
    table, origin = main.read(exact)
    origins = [origin]
    for entry, file in zip(settings.join, others, strict=True):
        for name in entry.by:
            require_column(name, file.header, file.name)
            if name not in table:
                raise MixladderError(f'{file.name} is joined by "{name}", which the data do not have.')
        other, origin = file.read(exact)
        table, unmatched = join(table, other, entry.by, origin.file)
        origins.append(replace(origin, unmatched=unmatched))
    return table, tuple(origins)
