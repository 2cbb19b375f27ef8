"""One run at a time in an output folder. The operating system frees the lock, however the run ends."""

import fcntl
import weakref
from pathlib import Path

from mixladder.errors import MixladderError
from mixladder.ledger import Ledger
from mixladder.pipeline.jobs import Analysis


class _Lock:
    def __init__(self, folder: Path) -> None:
        home = Ledger(folder).home
        home.mkdir(parents=True, exist_ok=True)
        file = (home / "lock").open("ab")
        weakref.finalize(self, file.close)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MixladderError(
                f'Another run is already writing to "{folder}". Wait for it to end, or choose another "output".'
            ) from None


_HELD: weakref.WeakValueDictionary[Path, _Lock] = weakref.WeakValueDictionary()


def lock(analysis: Analysis) -> None:
    """Keep other processes out of the analysis's folder for as long as the analysis exists."""
    folder = analysis.layout.folder
    held = _HELD.get(folder.resolve()) or _Lock(folder)
    # One lock covers the inner analyses too, of which there may be more than files can be open.
    for each in (analysis, *analysis.outcomes, *analysis.sensitivity):
        _HELD[each.layout.folder.resolve()] = held
    weakref.finalize(analysis, id, held)  # the finaliser's reference is what keeps the lock alive
