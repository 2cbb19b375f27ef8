"""Parquet and Feather. A column's label is its field's "label" metadata."""

from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
from pyarrow import ipc, parquet

from mixladder.data.formats.opened import Opened, require_within_limits
from mixladder.study.spec import Reading


def _labels(schema: pa.Schema) -> dict[str, str]:
    return {field.name: text.decode() for field in schema if (text := (field.metadata or {}).get(b"label"))}


def open_parquet(path: Path, reading: Reading) -> Opened:
    schema = parquet.read_schema(path)

    def read(places: list[int], numeric: Collection[int] = ()) -> list[pa.ChunkedArray]:
        names = [schema.names[place] for place in places]
        with parquet.ParquetFile(path) as file:
            require_within_limits(file.metadata.num_rows, len(places))
            return file.read(names, use_threads=False).select(names).columns

    return Opened(schema.names, read, True, _labels(schema))


def open_feather(path: Path, reading: Reading) -> Opened:
    with pa.OSFile(str(path)) as file:
        schema = ipc.open_file(file).schema

    def read(places: list[int], numeric: Collection[int] = ()) -> list[pa.ChunkedArray]:
        with pa.OSFile(str(path)) as file:
            reader = ipc.open_file(
                file, options=ipc.IpcReadOptions(use_threads=False, included_fields=places)
            )
            batches, count = [], 0
            for batch in map(reader.get_batch, range(reader.num_record_batches)):
                batches.append(batch)
                require_within_limits(count := count + len(batch), len(places))
        table = pa.Table.from_batches(batches, reader.schema)
        return [table[schema.names[place]] for place in places]

    return Opened(schema.names, read, True, _labels(schema))
