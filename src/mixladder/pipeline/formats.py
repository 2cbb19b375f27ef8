"""How each kind of output is kept on disk. Its name or else its suffix decides."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype
from pyarrow import feather

from mixladder.data.stored import read_ingested, read_rows, write_analysis, write_ingested, write_rows
from mixladder.files import write_json
from mixladder.layout import Layout

_FORMULA_START = r"[\t\r]|\s*[=+\-@]"


def _typed(layout: Layout, path: str) -> Path:
    """A table as later jobs read it, since a CSV file loses its types and may have been edited."""
    return layout.home / Path(path).with_suffix(".arrow")


def _as_text(cells: pd.Series) -> pd.Series:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return cells.mask(cells.str.match(_FORMULA_START, na=False), "'" + cells)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """A table with no columns still gets a header, without which pandas and R refuse the file."""
    safe = table.copy(deep=False) if len(table.columns) else pd.DataFrame(columns=["model"])
    for name in table.select_dtypes(["category", "string", "object"]):
        if infer_dtype(table[name]) in ("string", "categorical", "mixed"):
            safe[name] = _as_text(table[name].astype("str"))
    safe.columns = pd.Index(_as_text(pd.Series(safe.columns, dtype="str")))
    safe.to_csv(path, index=False, lineterminator="\n")


def _write_parquet(path: Path, name: str, table: pd.DataFrame) -> None:
    """Residuals keep their rows' numbers. Labels keep their order only while they fit in one dictionary page."""
    labels = [*table.select_dtypes("category"), *table.columns.intersection(["group", "term"])]
    index = None if name == "residuals" else False
    options = {
        "use_dictionary": labels,
        "dictionary_pagesize_limit": (1 << 31) - 1,
        "write_statistics": False,
    }
    table.to_parquet(path, index=index, compression=None, **options)


def write_output(layout: Layout, name: str, path: str, value: Any) -> Iterator[Path]:
    """Write it, and yield each file that this makes. An output that was not made is an empty table or file."""
    file = layout.folder / path
    file.parent.mkdir(parents=True, exist_ok=True)
    if value is None and file.suffix in (".csv", ".parquet", ".arrow"):
        value = pd.DataFrame()
    match name, file.suffix:
        case "ingested", _:
            write_ingested(layout, *value)
        case "analysis", _:
            write_analysis(layout, value)
        case "fit", _:
            from mixladder.fitting.storage import write_model  # reading the data needs none of its imports

            write_model(file, value)
        case _, ".csv":
            write_csv(file, value)
            (typed := _typed(layout, path)).parent.mkdir(parents=True, exist_ok=True)
            columns = pa.Table.from_pandas(value, preserve_index=False, nthreads=1)
            feather.write_feather(columns, typed, compression="uncompressed")
            yield typed
        case _, ".parquet":
            _write_parquet(file, name, value)
        case _, ".arrow":
            write_rows(file, value)
        case _, ".json":
            write_json(file, value)
        case _, ".nc" if value is not None:
            value.to_netcdf(file, engine="h5netcdf")
        case _:
            file.write_bytes(value.encode() if isinstance(value, str) else value or b"")
    yield file


def read_output(layout: Layout, name: str, path: str) -> Any:
    """JSON stays bytes, for `Results.record` to decode."""
    file = layout.folder / path
    match name, file.suffix:
        case "ingested", _:
            return read_ingested(layout)
        case _, ".csv":
            return feather.read_table(_typed(layout, path), use_threads=False).to_pandas(use_threads=False)
        case _, ".parquet":
            return pd.read_parquet(file)
        case _, ".arrow":
            return read_rows(file)[0]
        case _, ".nc":
            import xarray as xr  # slow to import

            return xr.open_datatree(file, engine="h5netcdf")
        case _, ".svg":
            return file.read_text(encoding="utf-8")
    return file.read_bytes()
