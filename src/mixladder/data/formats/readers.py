"""The file formats, one row of `READERS` each."""

import csv
import lzma
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pyarrow as pa

from mixladder.data.formats.opened import ITS_ENCODING, Opened
from mixladder.errors import MixladderError, listing
from mixladder.study.spec import Reading

_PACKED = ("", ".gz", ".bz2", ".xz", ".zst", ".zip")
_TEXT = (*(end + packed for packed in _PACKED for end in (".csv", ".tsv", ".tab", ".txt", ".dat")), ".zip")
_UNREADABLE = (
    pa.ArrowException,
    OSError,
    EOFError,
    csv.Error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
)


@dataclass(frozen=True)
class Reader:
    """`function` opens the file. It is named, not imported, so that only one format's library is loaded."""

    format: str
    endings: tuple[str, ...]
    module: str  # in `formats`
    function: str
    arguments: tuple[str, ...] = ()


READERS = (
    Reader("CSV", _TEXT, "delimited", "open_delimited"),
    Reader("a workbook", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "sheets", "open_workbook"),
    Reader("SPSS", (".sav", ".zsav"), "statistical", "open_statistical", ("read_sav",)),
    Reader("SPSS portable", (".por",), "statistical", "open_statistical", ("read_por",)),
    Reader("Stata", (".dta",), "statistical", "open_statistical", ("read_dta",)),
    Reader("SAS", (".sas7bdat",), "statistical", "open_statistical", ("read_sas7bdat",)),
    Reader("SAS transport", (".xpt",), "statistical", "open_statistical", ("read_xport",)),
    Reader("Parquet", (".parquet", ".pq"), "columnar", "open_parquet"),
    Reader("Feather", (".feather", ".arrow"), "columnar", "open_feather"),
)


@contextmanager
def _naming(path: Path, reader: Reader) -> Iterator[None]:
    """Whatever goes wrong in reading becomes an error that names the file."""
    start = f"Cannot read {path.name} as {reader.format}"
    try:
        yield
    except MixladderError as error:
        raise MixladderError(f"{start}: {error}") from None
    except (UnicodeError, *_UNREADABLE) as error:
        remedy = "Mend the file, or save it again."
        if isinstance(error, UnicodeError) or any(word in str(error) for word in ("UTF8", "encoding")):
            remedy = f"State {ITS_ENCODING}."
        raise MixladderError(f"{start} ({str(error).rstrip('.')}). {remedy}") from None


def open_file(path: Path, reading: Reading | None = None) -> Opened:
    if not path.is_file():
        raise MixladderError(f"There is no data file at {path}.")
    reader = next((reader for reader in READERS if path.name.lower().endswith(reader.endings)), None)
    if reader is None:
        endings = [reader.endings[0] for reader in READERS]
        raise MixladderError(
            f"Cannot tell the format of {path.name}: the names that can be read end in the likes of "
            f"{listing(endings, most=len(endings))}."
        )
    with _naming(path, reader):
        function = getattr(import_module(f"mixladder.data.formats.{reader.module}"), reader.function)
        opened: Opened = function(path, reading or Reading(), *reader.arguments)

    def read(places: list[int], numeric: Collection[int] = ()) -> list[pa.ChunkedArray]:
        with _naming(path, reader):
            return opened.read(places, numeric) if places else []

    return replace(opened, read=read)
