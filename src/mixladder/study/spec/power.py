"""The `power` block."""

from msgspec import Struct


class Power(Struct, frozen=True):
    sizes: tuple[int, ...]  # ascending
    fixed: dict[str, float]
    terms: tuple[str, ...]
    replicates: int
    alpha: float
    target: float
    of: str | None = None
    model: str | None = None
    formula: str | None = None
    jobs: int | None = None
