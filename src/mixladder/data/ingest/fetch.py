"""Finding a study's data file: on disk, or downloaded once, and checked against its hash either way."""

import hashlib
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from mixladder.errors import MixladderError

MOST_BYTES = 20 << 30
_PATIENCE_SECONDS = 60
_CHUNK_BYTES = 1 << 20


def _changed(name: str, sha256: str) -> MixladderError:
    return MixladderError(
        f"{name} is not the file that data.sha256 describes: its SHA-256 is {sha256}. "
        "If the data were meant to change, put that in the study file."
    )


class _Limit:
    """What pooch takes for a progress bar, and so tells of the stated size and of each chunk."""

    total = received = 0

    def update(self, size: int) -> None:
        self.received += size
        if max(self.total, self.received) > MOST_BYTES:
            raise MixladderError(f"The file at data.url is over {MOST_BYTES >> 30} GB, which is the limit.")

    def reset(self) -> None:
        self.received = 0

    close = reset


def _download(url: str, shown: str, sha256: str | None, target: Path) -> None:
    import pooch  # slow to import, and most studies have a local file

    get = pooch.HTTPDownloader(_Limit(), _CHUNK_BYTES, timeout=_PATIENCE_SECONDS)
    try:
        # pooch logs the address that it is given, so only the downloader gets the one with credentials.
        pooch.retrieve(shown, sha256, target.name, target.parent, downloader=lambda _, *to: get(url, *to))
    except MixladderError:
        raise
    except (OSError, ValueError) as error:  # their own messages repeat the address
        if found := re.search(r"but got ([0-9a-f]{64})", str(error)):
            raise _changed(shown, found[1]) from None
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the server answered {status}" if status else getattr(error, "strerror", None)
        raise MixladderError(
            f"Cannot download {shown} ({cause or type(error).__name__}). Check data.url and the connection, "
            "or fetch the file yourself and give its data.path."
        ) from None


def locate(path: str | None, url: str | None, sha256: str | None, downloads: Path) -> Path:
    """The file at `path` or, when there is none, the one at `url`, which is kept under `downloads`."""
    if path and (local := Path(path)).is_file():
        with local.open("rb") as file:
            if sha256 and (found := hashlib.file_digest(file, "sha256").hexdigest()) != sha256.lower():
                raise _changed(local.name, found)
        return local
    if not url:
        raise MixladderError(f"There is no data file at {path}.")
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https"):
        raise MixladderError("data.url must be an address that starts with https:// or http://.")
    name = Path(path).name if path else PurePosixPath(unquote(parts.path)).name
    name = re.sub(r"[^\w.-]", "_", name)[-60:].strip(".") or "data"
    target = downloads / (name if "." in name else f"{name}.csv")
    _download(url, f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}", sha256, target)
    return target
