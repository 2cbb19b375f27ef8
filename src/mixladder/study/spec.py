"""The study as frozen objects. The schema states each key's default and meaning."""

from msgspec import Struct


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


class Variable(Struct, frozen=True):
    """`english_z: {normalise: english, within: year}` has the kind "normalise" and the source "english"."""

    name: str
    kind: str
    source: str  # a column, or the text of an expression
    within: tuple[str, ...]


class Design(Struct, frozen=True):
    outcome: str | None
    subject: tuple[str, ...]  # several when numbering restarts in each cluster
    time: str | None
    time_origin: float | None
    focal: tuple[str, ...]
    controls: tuple[str, ...]
    clusters: tuple[tuple[str, ...], ...]  # school/class is ("school", "class")
    crossed: bool
    ladder: bool  # whether models A to G are generated


class Model(Struct, frozen=True):
    """One of the user's own models, with the study's settings where it has none of its own."""

    name: str
    formula: str
    method: str
    keep: str | None


class Study(Struct, frozen=True):
    name: str
    title: str
    output: str
    data: Source
    variables: tuple[Variable, ...]
    design: Design
    models: tuple[Model, ...]
    primary: str | None
    method: str
    seed: int
