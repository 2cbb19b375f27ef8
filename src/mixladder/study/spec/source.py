"""Where the data come from, and how they are read."""

from msgspec import Struct

from mixladder.study.spec.simulate import Simulation


class Join(Struct, frozen=True):
    path: str  # absolute
    by: tuple[str, ...]


class Source(Struct, frozen=True):
    """The `data` block."""

    path: str | None  # absolute
    url: str | None
    sha256: str | None
    missing: tuple[str, ...] | dict[str, tuple[str, ...]] | None  # codes as typed; None when not stated
    categorical: dict[str, tuple[str, ...]]  # levels as typed, reference first; empty when not stated
    keep: str | None
    join: tuple[Join, ...]
    simulate: Simulation | None = None
