"""The `inference` block."""

from msgspec import Struct


class Resampling(Struct, frozen=True):
    replicates: int
    tests: tuple[tuple[str, ...], ...]  # pairs of models, the smaller first
    jobs: int
    models: tuple[str, ...] | None = None  # None: the primary model


class Inference(Struct, frozen=True):
    robust: bool = False
    profile: bool = False
    bootstrap: Resampling | None = None
