"""The `means` block."""

from msgspec import Struct


class Means(Struct, frozen=True):
    pass
