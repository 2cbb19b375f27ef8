"""The tables and records that ingest and prepare leave in a results folder."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from mixladder.data.sample import Origin, Sample
from mixladder.files import read_json, writing
from mixladder.layout import Layout

_ORIGINS = b"mixladder.origins"


def _write_table(path: Path, frame: pd.DataFrame, metadata: dict[bytes, bytes]) -> None:
    table = pa.Table.from_pandas(frame, nthreads=1)
    with writing(path) as partial:
        parquet.write_table(
            table.replace_schema_metadata(table.schema.metadata | metadata),
            partial,
            compression="none",
            write_statistics=False,
            use_dictionary=[field.name for field in table.schema if pa.types.is_dictionary(field.type)],
            # Levels keep their order only while they fit in one dictionary page.
            dictionary_pagesize_limit=(1 << 31) - 1,
            row_group_size=max(len(frame), 1),
        )


def _read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    with parquet.ParquetFile(path) as file:
        return file.read(columns, use_threads=False, use_pandas_metadata=True)


def write_ingested(layout: Layout, table: pd.DataFrame, origins: tuple[Origin, ...]) -> None:
    _write_table(layout.ingested, table, {_ORIGINS: msgspec.json.encode(origins)})


def read_ingested(layout: Layout) -> tuple[pd.DataFrame, tuple[Origin, ...]]:
    table = _read_table(layout.ingested)
    origins = msgspec.json.decode(table.schema.metadata[_ORIGINS], type=tuple[Origin, ...])
    return table.to_pandas(use_threads=False, split_blocks=True), origins


def write_analysis(layout: Layout, table: pd.DataFrame) -> None:
    _write_table(layout.analysis, table, {})


def read_analysis(layout: Layout, columns: Iterable[str] | None = None) -> pd.DataFrame:
    wanted = None if columns is None else list(dict.fromkeys(columns))
    return _read_table(layout.analysis, wanted).to_pandas(use_threads=False)


def read_sample(layout: Layout) -> Sample:
    return read_json(layout.sample, Sample)


def read_flow(layout: Layout) -> pd.DataFrame:
    """The sample flow, with the columns of `flow.Step`."""
    return pd.read_csv(layout.sample_flow, dtype={"subjects": "Int64", "subjects_removed": "Int64"})
