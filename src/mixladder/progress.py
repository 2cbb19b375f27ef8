"""Showing that long work is getting on."""

import sys
import time
from collections.abc import Iterator, Sequence

_QUIET_SECONDS = 5


def with_progress[Item](replicates: Sequence[Item], activity: str) -> Iterator[Item]:
    """The replicates, with a line on the standard error every few seconds."""
    shown = time.monotonic()
    for done, replicate in enumerate(replicates):
        if time.monotonic() - shown > _QUIET_SECONDS:
            print(f"{activity}: {done:,} of {len(replicates):,} replicates", file=sys.stderr, flush=True)
            shown = time.monotonic()
        yield replicate
