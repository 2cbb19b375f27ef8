"""The tables and records that ingest and prepare leave in a results folder."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from mixladder.data.sample import Origin, Sample
from mixladder.files import read_json, writing
from mixladder.layout import Layout
from mixladder.syntax.labels import categorical

_ORIGINS = b"mixladder.origins"
_PAGE_ROWS = 1 << 16


def _as_array(column: pd.Series) -> pa.Array:
    """Without the checks and the marks of presence that a column with no gaps does not need."""
    if isinstance(labels := column.array, pd.Categorical):
        gaps = labels.codes < 0 if labels.codes.min(initial=0) < 0 else None
        levels = pa.array(labels.categories)
        return pa.DictionaryArray.from_arrays(labels.codes, levels, gaps, labels.ordered, safe=False)
    return pa.array(column.to_numpy(), from_pandas=bool(np.isnan(column.to_numpy().min(initial=0))))


def _as_table(frame: pd.DataFrame) -> pa.Table:
    plain = [name for name, dtype in frame.dtypes.items() if dtype in (float, "category")]
    table = pa.Table.from_pandas(frame.drop(columns=plain), nthreads=1)
    for name in plain:
        array = _as_array(frame[name])
        field = pa.field(name, array.type, nullable=array.null_count > 0)
        table = table.add_column(list(frame).index(name), field, array)
    return table


def _as_frame(table: pa.Table) -> pd.DataFrame:
    """Arrow's own conversion of labels would check each of 200,000 identifiers again."""
    levels = {}
    for place, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):
            labels = table[place].combine_chunks()
            levels[field.name] = labels.dictionary, field.type.ordered
            table = table.set_column(
                place, field.name, labels.indices.fill_null(-1) if labels.null_count else labels.indices
            )
    frame = table.to_pandas(use_threads=False, split_blocks=True)
    for name, (labels, ordered) in levels.items():
        frame[name] = pd.Series(categorical(frame[name].to_numpy(), labels, ordered), frame.index, copy=False)
    return frame


def write_rows(path: Path, table: pd.DataFrame, origins: tuple[Origin, ...] = ()) -> None:
    """As an Arrow file, which is read back without decoding or copying."""
    columns = _as_table(table)
    schema = columns.schema.with_metadata(columns.schema.metadata | {_ORIGINS: msgspec.json.encode(origins)})
    with writing(path) as partial, pa.ipc.new_file(partial, schema) as file:
        file.write_table(columns)


def read_rows(path: Path) -> tuple[pd.DataFrame, tuple[Origin, ...]]:
    with pa.memory_map(str(path)) as file:
        table = pa.ipc.open_file(file).read_all()
    origins = msgspec.json.decode(table.schema.metadata[_ORIGINS], type=tuple[Origin, ...])
    return _as_frame(table), origins


def write_ingested(layout: Layout, table: pd.DataFrame, origins: tuple[Origin, ...]) -> None:
    write_rows(layout.ingested, table, origins)


def read_ingested(layout: Layout) -> tuple[pd.DataFrame, tuple[Origin, ...]]:
    return read_rows(layout.ingested)


def write_analysis(layout: Layout, table: pd.DataFrame) -> None:
    columns = _as_table(table)
    with writing(layout.analysis) as partial:
        parquet.write_table(
            columns,
            partial,
            compression="none",
            write_statistics=False,
            use_dictionary=[field.name for field in columns.schema if pa.types.is_dictionary(field.type)],
            # Levels keep their order only while they fit in one dictionary page.
            dictionary_pagesize_limit=(1 << 31) - 1,
            row_group_size=max(len(table), 1),
            write_batch_size=_PAGE_ROWS,
            max_rows_per_page=_PAGE_ROWS,
        )


def read_analysis(layout: Layout, columns: Iterable[str] | None = None) -> pd.DataFrame:
    """The numbers are read one column at a time, since all at once would hold three copies of them."""
    with parquet.ParquetFile(layout.analysis) as file:
        schema = file.schema_arrow
        stored = [name for name in schema.names if name not in schema.pandas_metadata["index_columns"]]
        names = stored if columns is None else [name for name in dict.fromkeys(columns) if name in stored]
        numeric = [name for name in names if schema.field(name).type == pa.float64()]
        rest = [name for name in names if name not in numeric]
        others = _as_frame(file.read(rest, use_threads=False, use_pandas_metadata=True))
        numbers = np.empty((len(numeric), file.metadata.num_rows))
        for row, name in zip(numbers, numeric, strict=True):
            row[:] = file.read([name], use_threads=False)[name].to_numpy()
    frame = pd.DataFrame(numbers.T, others.index, numeric, copy=False)
    return pd.concat([frame, others.copy()], axis=1)[names]


def read_sample(layout: Layout) -> Sample:
    return read_json(layout.sample, Sample)
