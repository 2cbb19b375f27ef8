"""The `inference` block."""

from msgspec import Struct


class Inference(Struct, frozen=True):
    pass
