"""The settings of the bootstrap's jobs, and what they hand on."""

from pathlib import Path

from msgspec import Struct

from mixladder.layout import Layout


class ResampleSettings(Struct, frozen=True):
    part: str
    first: int  # the numbers of its first and last replicates
    last: int
    models: tuple[str, ...]
    tests: tuple[tuple[str, ...], ...]
    seed: int


class BootstrapSettings(Struct, frozen=True):
    parts: tuple[str, ...]


class Batch(Struct, frozen=True):
    """Some replicates of a model's quantities or, with `smaller`, of the fall in deviance between two models."""

    model: str
    smaller: str | None = None
    omitted: str = ""  # why there are none
    labels: tuple[tuple[str, str, str, str], ...] = ()
    estimates: tuple[float | None, ...] = ()
    draws: tuple[tuple[float | None, ...], ...] = ()


def batches_file(layout: Layout, part: str) -> Path:
    return layout.folder / "bootstrap" / f"{part}.json"
