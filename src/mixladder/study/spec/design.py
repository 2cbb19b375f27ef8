"""The derived variables, the design and the user's own models."""

from msgspec import Struct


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
