"""A text file, perhaps compressed, as blocks of UTF-8. chardet finds its encoding, and Arrow converts it."""

import codecs
import io
import lzma
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

import chardet
import pyarrow as pa

from mixladder.errors import MixladderError

_BLOCK_BYTES = 1 << 20
# A few labels are too little to tell one old code page from another, so the rarer ones must be stated.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise MixladderError(f"it holds {len(names)} files. Unpack the one with the data.")
        return archive.open(names[0])


_UNPACKED: dict[str, Callable[[Path], pa.NativeFile]] = {
    ".gz": lambda path: pa.input_stream(path, "gzip"),
    ".bz2": lambda path: pa.input_stream(path, "bz2"),
    ".zst": lambda path: pa.input_stream(path, "zstd"),
    ".xz": lambda path: pa.input_stream(lzma.LZMAFile(path)),  # noqa: SIM115 (the stream closes it)
    ".zip": lambda path: pa.input_stream(_only_member(path)),
}


@dataclass
class TextFile:
    path: Path
    encoding: str | None  # unless it is stated, None for as long as all is ASCII

    @property
    def is_unicode(self) -> bool:
        return not self.encoding or self.encoding.lower().startswith("utf")

    def _decoded(self, given: int = 0) -> Iterator[bytes]:
        """The blocks after the first `given`. The encoding shows in the first block that is not plain ASCII."""
        raw = _UNPACKED.get(self.path.suffix.lower(), pa.input_stream)(self.path)
        source = (self.encoding or "utf-8").lower().removesuffix("-sig")
        with raw, pa.transcoding_input_stream(raw, source, "utf-8") as file:
            for place, block in islice(enumerate(iter(lambda: file.read(_BLOCK_BYTES), b"")), given, None):
                if not self.encoding and not (place and block.isascii()):
                    found = chardet.detect(block, max_bytes=len(block), include_encodings=_ENCODINGS)
                    if found["encoding"] != "ascii":
                        self.encoding = found["encoding"] or "utf-8"
                        yield from self._decoded(place)
                        return
                yield block if place else block.removeprefix(codecs.BOM_UTF8)

    def blocks(self) -> Iterator[bytes]:
        """Each ends where a line does, and only a small file has a small one."""
        held: list[bytes | memoryview] = []
        for block in self._decoded():
            end = block.find(b"\n") + 1 or block.find(b"\r") + 1
            if held and end and 2 * len(block) > _BLOCK_BYTES:
                yield b"".join([*held, block[:end]])
                held = [memoryview(block)[end:]]
            else:
                held.append(block)
        yield b"".join(held)


def lines_of(blocks: Iterable[bytes]) -> Iterator[str]:
    for block in blocks:
        yield from io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")
